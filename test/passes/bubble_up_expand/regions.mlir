// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s

util.func @in_util_func(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  util.return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @in_util_func(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @in_scf_for(%a: tensor<12xf32>, %b: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%carried = %b) -> tensor<3x4xf32> {
    %f = tensor.collapse_shape %carried [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
    %g_init = tensor.empty() : tensor<12xf32>
    %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
        iterator_types = ["parallel"]} ins(%f, %a : tensor<12xf32>, tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
    ^bb0(%x: f32, %y: f32, %out: f32):
      %value = arith.addf %x, %y : f32
      linalg.yield %value : f32
    } -> tensor<12xf32>
    %w = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
    scf.yield %w : tensor<3x4xf32>
  }
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @in_scf_for(
// CHECK: scf.for
// CHECK: %[[G:.+]] = linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)
// CHECK: scf.yield %[[G]]

// -----

// The expand asserts that 4 divides the size, which need not hold in the other branch.
func.func @dynamic_expand_stays_in_its_branch(%a: tensor<?xf32>, %b: tensor<?x4xf32>, %n: index, %p: i1) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%a_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %r = scf.if %p -> tensor<?x4xf32> {
    %g_0 = tensor.dim %g, %c0 : tensor<?xf32>
    %h_init = tensor.empty(%g_0) : tensor<?xf32>
    %h = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        ins(%g : tensor<?xf32>) outs(%h_init : tensor<?xf32>) {
    ^bb0(%x: f32, %out: f32):
      %value = arith.negf %x : f32
      linalg.yield %value : f32
    } -> tensor<?xf32>
    // expected-remark @+1 {{it is in another block}}
    %w = tensor.expand_shape %h [[0, 1]] output_shape [%n, 4] : tensor<?xf32> into tensor<?x4xf32>
    scf.yield %w : tensor<?x4xf32>
  } else {
    scf.yield %b : tensor<?x4xf32>
  }
  return %r : tensor<?x4xf32>
}
// CHECK-LABEL: @dynamic_expand_stays_in_its_branch(
// CHECK-NOT: tensor.expand_shape
// CHECK: scf.if
// CHECK: tensor.expand_shape
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<?x4xf32>)

// -----

func.func @static_size_stays_in_its_branch(%a: tensor<?xf32>, %b: tensor<3x4xf32>, %p: i1) -> tensor<3x4xf32> {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%a_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %r = scf.if %p -> tensor<3x4xf32> {
    %s = tensor.cast %g : tensor<?xf32> to tensor<12xf32>
    // expected-remark @+1 {{it is in another block}}
    %w = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
    scf.yield %w : tensor<3x4xf32>
  } else {
    scf.yield %b : tensor<3x4xf32>
  }
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @static_size_stays_in_its_branch(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<?xf32>)
// CHECK: scf.if

// -----

func.func @use_in_a_region_is_another_user(%a: tensor<12xf32>, %p: i1) -> (tensor<3x4xf32>, tensor<12xf32>) {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{multi-use=true enables the rewrite}}
  %w = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %r = scf.if %p -> tensor<12xf32> {
    scf.yield %g : tensor<12xf32>
  } else {
    scf.yield %a : tensor<12xf32>
  }
  return %w, %r : tensor<3x4xf32>, tensor<12xf32>
}
// CHECK-LABEL: @use_in_a_region_is_another_user(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<12xf32>)

// -----

func.func @captured_value_keeps_its_shape(%a: tensor<3x4xf32>, %b: tensor<12xf32>, %p: i1) -> tensor<12xf32> {
  // expected-remark @+1 {{it is in another block}}
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%f : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %r = scf.if %p -> tensor<12xf32> {
    scf.yield %g : tensor<12xf32>
  } else {
    scf.yield %b : tensor<12xf32>
  }
  return %r : tensor<12xf32>
}
// CHECK-LABEL: @captured_value_keeps_its_shape(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} ins(%arg0 : tensor<3x4xf32>)
// CHECK: %[[F:.+]] = tensor.collapse_shape %[[G]]
// CHECK: scf.yield %[[F]]

// -----

func.func @dispatch_region_is_left_alone(%a: tensor<12xf32>, %other: tensor<16xf32>) -> (tensor<3x4xf32>, tensor<2x4xf32>) {
  %r = flow.dispatch.region -> (tensor<3x4xf32>) {
    %g_init = tensor.empty() : tensor<12xf32>
    %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
    ^bb0(%x: f32, %out: f32):
      %value = arith.negf %x : f32
      linalg.yield %value : f32
    } -> tensor<12xf32>
    %w = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
    flow.return %w : tensor<3x4xf32>
  }
  // This does change, so the pass has seen the block.
  %part = tensor.extract_slice %other[4] [8] [1] : tensor<16xf32> to tensor<8xf32>
  %control = tensor.expand_shape %part [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
  return %r, %control : tensor<3x4xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @dispatch_region_is_left_alone(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} ins(%arg0 : tensor<12xf32>)
// CHECK: tensor.expand_shape %[[G]]
// CHECK: tensor.expand_shape %arg1 {{.*}} into tensor<4x4xf32>

// -----

func.func @dispatch_workgroups_is_left_alone(%a: tensor<12xf32>, %other: tensor<16xf32>) -> (tensor<3x4xf32>, tensor<2x4xf32>) {
  %r = flow.dispatch.workgroups(%a) : (tensor<12xf32>) -> tensor<3x4xf32> =
      (%in: !iree_tensor_ext.dispatch.tensor<readonly:tensor<12xf32>>, %to: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<3x4xf32>>) {
    %t = iree_tensor_ext.dispatch.tensor.load %in, offsets = [0], sizes = [12], strides = [1]
        : !iree_tensor_ext.dispatch.tensor<readonly:tensor<12xf32>> -> tensor<12xf32>
    %g_init = tensor.empty() : tensor<12xf32>
    %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        ins(%t : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
    ^bb0(%x: f32, %out: f32):
      %value = arith.negf %x : f32
      linalg.yield %value : f32
    } -> tensor<12xf32>
    %w = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
    iree_tensor_ext.dispatch.tensor.store %w, %to, offsets = [0, 0], sizes = [3, 4], strides = [1, 1]
        : tensor<3x4xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<3x4xf32>>
    flow.return
  }
  // This does change, so the pass has seen the block.
  %part = tensor.extract_slice %other[4] [8] [1] : tensor<16xf32> to tensor<8xf32>
  %control = tensor.expand_shape %part [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
  return %r, %control : tensor<3x4xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @dispatch_workgroups_is_left_alone(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} outs({{.*}} : tensor<12xf32>)
// CHECK: tensor.expand_shape %[[G]]
// CHECK: tensor.expand_shape %arg1 {{.*}} into tensor<4x4xf32>
