// Two activations are concatenated, and padded for a convolution.
module {
  func.func @main(%arg0: tensor<1x16x64x64xf32>, %arg1: tensor<1x8x64x64xf32>, %arg2: tensor<8x24x3x3xf32>) -> tensor<1x8x64x64xf32> {
    %0 = tensor.empty() : tensor<1x16x64x64xf32>
    %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0 : tensor<1x16x64x64xf32>) outs(%0 : tensor<1x16x64x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %cst_1 = arith.constant 0.000000e+00 : f32
      %7 = arith.maximumf %in, %cst_1 : f32
      linalg.yield %7 : f32
    } -> tensor<1x16x64x64xf32>
    %2 = tensor.empty() : tensor<1x8x64x64xf32>
    %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg1 : tensor<1x8x64x64xf32>) outs(%2 : tensor<1x8x64x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %7 = arith.mulf %in, %in : f32
      linalg.yield %7 : f32
    } -> tensor<1x8x64x64xf32>
    %concat = tensor.concat dim(1) %1, %3 : (tensor<1x16x64x64xf32>, tensor<1x8x64x64xf32>) -> tensor<1x24x64x64xf32>
    %cst = arith.constant 0.000000e+00 : f32
    %padded = tensor.pad %concat low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg3: index, %arg4: index, %arg5: index, %arg6: index):
      tensor.yield %cst : f32
    } : tensor<1x24x64x64xf32> to tensor<1x24x66x66xf32>
    %cst_0 = arith.constant 0.000000e+00 : f32
    %4 = tensor.empty() : tensor<1x8x64x64xf32>
    %5 = linalg.fill ins(%cst_0 : f32) outs(%4 : tensor<1x8x64x64xf32>) -> tensor<1x8x64x64xf32>
    %6 = linalg.conv_2d_nchw_fchw ins(%padded, %arg2 : tensor<1x24x66x66xf32>, tensor<8x24x3x3xf32>) outs(%5 : tensor<1x8x64x64xf32>) -> tensor<1x8x64x64xf32>
    return %6 : tensor<1x8x64x64xf32>
  }
}
