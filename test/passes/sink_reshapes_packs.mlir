// RUN: %opt %s --split-input-file --pass=sink-reshapes --check --explain --verify-diagnostics | filecheck %s

func.func @expand_below_pack(%a: tensor<6x5xf32>, %b: tensor<5x8xf32>, %c: tensor<6x8xf32>) -> tensor<2x3x2x4xf32> {
  %m = linalg.matmul ins(%a, %b : tensor<6x5xf32>, tensor<5x8xf32>) outs(%c : tensor<6x8xf32>) -> tensor<6x8xf32>
  %e = tensor.expand_shape %m [[0, 1], [2]] output_shape [2, 3, 8] : tensor<6x8xf32> into tensor<2x3x8xf32>
  %r_init = tensor.empty() : tensor<2x3x2x4xf32>
  %r = linalg.pack %e inner_dims_pos = [2] inner_tiles = [4] into %r_init
      : tensor<2x3x8xf32> -> tensor<2x3x2x4xf32>
  return %r : tensor<2x3x2x4xf32>
}
// CHECK-LABEL: @expand_below_pack(
// CHECK: %[[M:.+]] = linalg.matmul
// CHECK: %[[P:.+]] = linalg.pack %[[M]]
// CHECK: tensor.expand_shape %[[P]]
