// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s

// A split passes a result with several users once all of them want it.

func.func @diamond(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %left_init = tensor.empty() : tensor<12xf32>
  %left = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%g : tensor<12xf32>) outs(%left_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %right_init = tensor.empty() : tensor<12xf32>
  %right = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%g : tensor<12xf32>) outs(%right_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %s_init = tensor.empty() : tensor<12xf32>
  %s = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%left, %right : tensor<12xf32>, tensor<12xf32>) outs(%s_init : tensor<12xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @diamond(
// CHECK: %[[A:.+]] = tensor.expand_shape %arg0
// CHECK: linalg.generic {{.*}} ins(%[[A]] : tensor<3x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @residual(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %h_init = tensor.empty() : tensor<12xf32>
  %h = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%g : tensor<12xf32>) outs(%h_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %s_init = tensor.empty() : tensor<12xf32>
  %s = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%h, %g : tensor<12xf32>, tensor<12xf32>) outs(%s_init : tensor<12xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @residual(
// CHECK: %[[A:.+]] = tensor.expand_shape %arg0
// CHECK: linalg.generic {{.*}} ins(%[[A]] : tensor<3x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @two_slices_of_one_result(%a: tensor<4x24xf32>) -> (tensor<4x3x4xf32>, tensor<4x3x4xf32>) {
  %g_init = tensor.empty() : tensor<4x24xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<4x24xf32>) outs(%g_init : tensor<4x24xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<4x24xf32>
  %s = tensor.extract_slice %g[0, 0] [4, 12] [1, 1] : tensor<4x24xf32> to tensor<4x12xf32>
  %t = tensor.extract_slice %g[0, 12] [4, 12] [1, 1] : tensor<4x24xf32> to tensor<4x12xf32>
  %first = tensor.expand_shape %s [[0], [1, 2]] output_shape [4, 3, 4] : tensor<4x12xf32> into tensor<4x3x4xf32>
  %second = tensor.expand_shape %t [[0], [1, 2]] output_shape [4, 3, 4] : tensor<4x12xf32> into tensor<4x3x4xf32>
  return %first, %second : tensor<4x3x4xf32>, tensor<4x3x4xf32>
}
// CHECK-LABEL: @two_slices_of_one_result(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} outs({{.*}} : tensor<4x6x4xf32>)
// CHECK: tensor.extract_slice %[[G]][0, 0, 0]
// CHECK: tensor.extract_slice %[[G]][0, 3, 0]
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

// Only linalg ops ask for multi-use.
func.func @slice_with_another_user(%a: tensor<4x24xf32>) -> (tensor<4x3x4xf32>, tensor<4x12xf32>) {
  %s = tensor.extract_slice %a[0, 0] [4, 12] [1, 1] : tensor<4x24xf32> to tensor<4x12xf32>
  %r = tensor.expand_shape %s [[0], [1, 2]] output_shape [4, 3, 4] : tensor<4x12xf32> into tensor<4x3x4xf32>
  return %r, %s : tensor<4x3x4xf32>, tensor<4x12xf32>
}
// CHECK-LABEL: @slice_with_another_user(
// CHECK: %[[S:.+]] = tensor.extract_slice {{.*}} to tensor<4x3x4xf32>
// CHECK: %[[F:.+]] = tensor.collapse_shape %[[S]]
// CHECK: return %[[S]], %[[F]]

// -----

func.func @collapse_with_two_users(%a: tensor<3x4xf32>) -> tensor<12xf32> {
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%f : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %h_init = tensor.empty() : tensor<12xf32>
  %h = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%f : tensor<12xf32>) outs(%h_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %r_init = tensor.empty() : tensor<12xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%g, %h : tensor<12xf32>, tensor<12xf32>) outs(%r_init : tensor<12xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  return %r : tensor<12xf32>
}
// CHECK-LABEL: @collapse_with_two_users(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<3x4xf32>)
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<3x4xf32>)
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)
// CHECK: tensor.collapse_shape
