// RUN: %opt %s --split-input-file --pass=fold-transposes --check --explain --verify-diagnostics | filecheck %s

func.func @through_a_slice(%a: tensor<5x3x4xf32>) -> tensor<4x5xf32> {
  %t_init = tensor.empty() : tensor<3x4x5xf32>
  %t = linalg.transpose ins(%a : tensor<5x3x4xf32>) outs(%t_init : tensor<3x4x5xf32>) permutation = [1, 2, 0]
  %s = tensor.extract_slice %t[1, 0, 0] [1, 4, 5] [1, 1, 1] : tensor<3x4x5xf32> to tensor<4x5xf32>
  %r_init = tensor.empty() : tensor<4x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%s : tensor<4x5xf32>) outs(%r_init : tensor<4x5xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @through_a_slice(
// CHECK-NOT: linalg.transpose
// CHECK: %[[S:.+]] = tensor.extract_slice %arg0[0, 1, 0] [5, 1, 4]
// CHECK: linalg.generic {{.*}} ins(%[[S]] : tensor<5x4xf32>)

// -----

func.func @only_the_returned_slice_is_transposed(%a: tensor<5x4xf32>) -> tensor<2x5xf32> {
  %t_init = tensor.empty() : tensor<4x5xf32>
  %t = linalg.transpose ins(%a : tensor<5x4xf32>) outs(%t_init : tensor<4x5xf32>) permutation = [1, 0]
  %r = tensor.extract_slice %t[1, 0] [2, 5] [1, 1] : tensor<4x5xf32> to tensor<2x5xf32>
  return %r : tensor<2x5xf32>
}
// CHECK-LABEL: @only_the_returned_slice_is_transposed(
// CHECK-NEXT: %[[S:.+]] = tensor.extract_slice %arg0[0, 1] [5, 2]
// CHECK: linalg.generic {{.*}} ins(%[[S]] : tensor<5x2xf32>) outs({{.*}} : tensor<2x5xf32>)

// -----

func.func @into_the_indices_of_an_extract(%a: tensor<6x5xf32>) -> tensor<5x2x3xf32> {
  %t_init = tensor.empty() : tensor<5x6xf32>
  %t = linalg.transpose ins(%a : tensor<6x5xf32>) outs(%t_init : tensor<5x6xf32>) permutation = [1, 0]
  %w = tensor.expand_shape %t [[0], [1, 2]] output_shape [5, 2, 3] : tensor<5x6xf32> into tensor<5x2x3xf32>
  %r_init = tensor.empty() : tensor<5x2x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%r_init : tensor<5x2x3xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = linalg.index 2 : index
    %y = tensor.extract %w[%i, %j, %k] : tensor<5x2x3xf32>
    linalg.yield %y : f32
  } -> tensor<5x2x3xf32>
  return %r : tensor<5x2x3xf32>
}
// CHECK-LABEL: @into_the_indices_of_an_extract(
// CHECK-NOT: linalg.transpose
// CHECK: %[[W:.+]] = tensor.expand_shape %arg0 {{.*}} into tensor<2x3x5xf32>
// CHECK: %[[I:.+]] = linalg.index 0
// CHECK: %[[J:.+]] = linalg.index 1
// CHECK: %[[K:.+]] = linalg.index 2
// CHECK: tensor.extract %[[W]][%[[J]], %[[K]], %[[I]]]

// -----

func.func @collapse_before_an_extract_keeps_it(%a: tensor<6x5xf32>) -> tensor<2x2x2xf32> {
  %t_init = tensor.empty() : tensor<5x6xf32>
  // expected-remark @+1 {{a reshape stands before it}}
  %t = linalg.transpose ins(%a : tensor<6x5xf32>) outs(%t_init : tensor<5x6xf32>) permutation = [1, 0]
  %w = tensor.collapse_shape %t [[0, 1]] : tensor<5x6xf32> into tensor<30xf32>
  %r_init = tensor.empty() : tensor<2x2x2xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%r_init : tensor<2x2x2xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %y = tensor.extract %w[%i] : tensor<30xf32>
    linalg.yield %y : f32
  } -> tensor<2x2x2xf32>
  return %r : tensor<2x2x2xf32>
}
// CHECK-LABEL: @collapse_before_an_extract_keeps_it(
// CHECK: linalg.transpose
