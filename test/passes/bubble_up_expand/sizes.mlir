// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s

func.func @one_dynamic_size(%a: tensor<?x5xf32>, %n: index) -> tensor<?x4x5xf32> {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?x5xf32>
  %g_init = tensor.empty(%a_0) : tensor<?x5xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x5xf32>) outs(%g_init : tensor<?x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?x5xf32>
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [%n, 4, 5] : tensor<?x5xf32> into tensor<?x4x5xf32>
  return %r : tensor<?x4x5xf32>
}
// CHECK-LABEL: @one_dynamic_size(
// CHECK: tensor.expand_shape %arg0 {{.*}} output_shape [%arg1, 4, 5]
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<?x4x5xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @two_dynamic_sizes_in_a_group(%a: tensor<?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%a_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %index = linalg.index 0 : index
    %int = arith.index_cast %index : index to i32
    %float = arith.sitofp %int : i32 to f32
    %value = arith.addf %x, %float : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @two_dynamic_sizes_in_a_group(
// CHECK: tensor.expand_shape %arg0 {{.*}} output_shape [%arg1, %arg2]
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<?x?xf32>)
// CHECK: arith.muli {{.*}}, %arg2
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @dynamic_collapse_splits_the_other_operand(%a: tensor<?x?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %f_0 = tensor.dim %f, %c0 : tensor<?xf32>
  %r_init = tensor.empty(%f_0) : tensor<?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%f, %b : tensor<?xf32>, tensor<?xf32>) outs(%r_init : tensor<?xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  return %r : tensor<?xf32>
}
// CHECK-LABEL: @dynamic_collapse_splits_the_other_operand(
// CHECK: %[[B:.+]] = tensor.expand_shape %arg1
// CHECK: linalg.generic {{.*}} ins(%arg0, %[[B]] : tensor<?x?xf32>, tensor<?x?xf32>)
// CHECK: tensor.collapse_shape

// -----

func.func @size_computed_after_the_op(%a: tensor<?xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%a_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %all = tensor.dim %g, %c0 : tensor<?xf32>
  %n = arith.divui %all, %c4 : index
  %r = tensor.expand_shape %g [[0, 1]] output_shape [%n, 4] : tensor<?xf32> into tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}
// CHECK-LABEL: @size_computed_after_the_op(
// CHECK: tensor.expand_shape %arg0
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<?x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @size_from_affine_apply(%a: tensor<?xf32>) -> tensor<4x?xf32> {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%a_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %all = tensor.dim %g, %c0 : tensor<?xf32>
  %n = affine.apply affine_map<()[s] -> (s floordiv 4)>()[%all]
  %r = tensor.expand_shape %g [[0, 1]] output_shape [4, %n] : tensor<?xf32> into tensor<4x?xf32>
  return %r : tensor<4x?xf32>
}
// CHECK-LABEL: @size_from_affine_apply(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<4x?xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @late_arithmetic_is_hoisted(%a: tensor<?xf32>, %p: index, %n: index) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%a_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %m = arith.addi %p, %c1 : index
  %r = tensor.expand_shape %g [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @late_arithmetic_is_hoisted(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<?x?xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @sizes_through_assume(%a: tensor<?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%a_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %rows = util.assume.int %m<umin = 1, umax = 64> : index
  %r = tensor.expand_shape %g [[0, 1]] output_shape [%rows, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @sizes_through_assume(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<?x?xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @sizes_of_a_later_tensor(%a: tensor<?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%a_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %b_0 = tensor.dim %b, %c0 : tensor<?x?xf32>
  %b_1 = tensor.dim %b, %c1 : tensor<?x?xf32>
  %h_init = tensor.empty(%b_0, %b_1) : tensor<?x?xf32>
  %h = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%b : tensor<?x?xf32>) outs(%h_init : tensor<?x?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?x?xf32>
  %m = tensor.dim %h, %c0 : tensor<?x?xf32>
  %n = tensor.dim %h, %c1 : tensor<?x?xf32>
  %w = tensor.expand_shape %g [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  %w_0 = tensor.dim %w, %c0 : tensor<?x?xf32>
  %w_1 = tensor.dim %w, %c1 : tensor<?x?xf32>
  %r_init = tensor.empty(%w_0, %w_1) : tensor<?x?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%w, %h : tensor<?x?xf32>, tensor<?x?xf32>) outs(%r_init : tensor<?x?xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @sizes_of_a_later_tensor(
// CHECK: tensor.expand_shape %arg0
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<?x?xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @late_size_follows_from_the_others(%a: tensor<?xf32>, %n: index) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%a_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %late = util.optimization_barrier %n : index
  %r = tensor.expand_shape %g [[0, 1]] output_shape [%late, 4] : tensor<?xf32> into tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}
// CHECK-LABEL: @late_size_follows_from_the_others(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<?x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @sizes_known_too_late(%a: tensor<?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%a_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %rows = util.optimization_barrier %m : index
  %columns = util.optimization_barrier %n : index
  // expected-remark @+1 {{a size of the split is not known until after it}}
  %r = tensor.expand_shape %g [[0, 1]] output_shape [%rows, %columns] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @sizes_known_too_late(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<?xf32>)
// CHECK: tensor.expand_shape

// -----

func.func @division_stays_behind_an_assertion(%a: tensor<?xf32>, %p: index, %q: index, %n: index, %ok: i1) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%a_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  cf.assert %ok, "the divisor is 0"
  %m = arith.divui %p, %q : index
  // expected-remark @+1 {{a size of the split is not known until after it}}
  %r = tensor.expand_shape %g [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @division_stays_behind_an_assertion(
// CHECK: cf.assert
// CHECK: arith.divui

// -----

func.func @loop_static_in_one_operand(%a: tensor<12xf32>, %b: tensor<?xf32>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a, %b : tensor<12xf32>, tensor<?xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @loop_static_in_one_operand(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @across_a_cast(%a: tensor<12xf32>, %n: index) -> tensor<?x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %d = tensor.cast %g : tensor<12xf32> to tensor<?xf32>
  %r = tensor.expand_shape %d [[0, 1]] output_shape [%n, 4] : tensor<?xf32> into tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}
// CHECK-LABEL: @across_a_cast(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<{{.}}x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @size_0_beside_the_split(%a: tensor<0x12xf32>) -> tensor<0x3x4xf32> {
  %g_init = tensor.empty() : tensor<0x12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<0x12xf32>) outs(%g_init : tensor<0x12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<0x12xf32>
  %r = tensor.expand_shape %g [[0], [1, 2]] output_shape [0, 3, 4] : tensor<0x12xf32> into tensor<0x3x4xf32>
  return %r : tensor<0x3x4xf32>
}
// CHECK-LABEL: @size_0_beside_the_split(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<0x3x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @all_unit_group(%a: tensor<1x12xf32>) -> tensor<1x1x3x4xf32> {
  %g_init = tensor.empty() : tensor<1x12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<1x12xf32>) outs(%g_init : tensor<1x12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<1x12xf32>
  %r = tensor.expand_shape %g [[0, 1], [2, 3]] output_shape [1, 1, 3, 4] : tensor<1x12xf32> into tensor<1x1x3x4xf32>
  return %r : tensor<1x1x3x4xf32>
}
// CHECK-LABEL: @all_unit_group(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<1x3x4xf32>)
// CHECK: tensor.expand_shape {{.*}} into tensor<1x1x3x4xf32>

// -----

func.func @rank_0(%a: tensor<f32>, %other: tensor<16xf32>) -> (tensor<1x1xf32>, tensor<2x4xf32>) {
  %g_init = tensor.empty() : tensor<f32>
  %g = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []}
      ins(%a : tensor<f32>) outs(%g_init : tensor<f32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<f32>
  %r = tensor.expand_shape %g [] output_shape [1, 1] : tensor<f32> into tensor<1x1xf32>
  // This does change, so the pass has seen the block.
  %part = tensor.extract_slice %other[4] [8] [1] : tensor<16xf32> to tensor<8xf32>
  %control = tensor.expand_shape %part [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
  return %r, %control : tensor<1x1xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @rank_0(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<f32>)
// CHECK: tensor.expand_shape
// CHECK: tensor.expand_shape %arg1 {{.*}} into tensor<4x4xf32>
