// Logits are computed for 64 positions, and only the last is kept.
module {
  func.func @main(%arg0: tensor<2x64x256xf32>, %arg1: tensor<256x8192xf32>, %arg2: tensor<8192xf32>) -> tensor<2x8192xf32> {
    %collapsed = tensor.collapse_shape %arg0 [[0, 1], [2]] : tensor<2x64x256xf32> into tensor<128x256xf32>
    %cst = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<128x8192xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<128x8192xf32>) -> tensor<128x8192xf32>
    %2 = linalg.matmul ins(%collapsed, %arg1 : tensor<128x256xf32>, tensor<256x8192xf32>) outs(%1 : tensor<128x8192xf32>) -> tensor<128x8192xf32>
    %expanded = tensor.expand_shape %2 [[0, 1], [2]] output_shape [2, 64, 8192] : tensor<128x8192xf32> into tensor<2x64x8192xf32>
    %3 = tensor.empty() : tensor<2x64x8192xf32>
    %4 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded, %arg2 : tensor<2x64x8192xf32>, tensor<8192xf32>) outs(%3 : tensor<2x64x8192xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %5 = arith.addf %in, %in_0 : f32
      linalg.yield %5 : f32
    } -> tensor<2x64x8192xf32>
    %extracted_slice = tensor.extract_slice %4[0, 63, 0] [2, 1, 8192] [1, 1, 1] : tensor<2x64x8192xf32> to tensor<2x8192xf32>
    return %extracted_slice : tensor<2x8192xf32>
  }
}
