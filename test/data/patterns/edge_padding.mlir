// A signal is padded with copies of its first and last samples, by nested concats.
module {
  func.func @main(%arg0: tensor<8x16x4096xf32>) -> tensor<8x16x4101xf32> {
    %extracted_slice = tensor.extract_slice %arg0[0, 0, 0] [8, 16, 1] [1, 1, 1] : tensor<8x16x4096xf32> to tensor<8x16x1xf32>
    %extracted_slice_0 = tensor.extract_slice %arg0[0, 0, 4095] [8, 16, 1] [1, 1, 1] : tensor<8x16x4096xf32> to tensor<8x16x1xf32>
    %concat = tensor.concat dim(2) %extracted_slice, %extracted_slice : (tensor<8x16x1xf32>, tensor<8x16x1xf32>) -> tensor<8x16x2xf32>
    %concat_1 = tensor.concat dim(2) %extracted_slice_0, %extracted_slice_0, %extracted_slice_0 : (tensor<8x16x1xf32>, tensor<8x16x1xf32>, tensor<8x16x1xf32>) -> tensor<8x16x3xf32>
    %concat_2 = tensor.concat dim(2) %concat, %arg0, %concat_1 : (tensor<8x16x2xf32>, tensor<8x16x4096xf32>, tensor<8x16x3xf32>) -> tensor<8x16x4101xf32>
    %0 = tensor.empty() : tensor<8x16x4101xf32>
    %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%concat_2 : tensor<8x16x4101xf32>) outs(%0 : tensor<8x16x4101xf32>) {
    ^bb0(%in: f32, %out: f32):
      %cst = arith.constant 0.000000e+00 : f32
      %2 = arith.maximumf %in, %cst : f32
      linalg.yield %2 : f32
    } -> tensor<8x16x4101xf32>
    return %1 : tensor<8x16x4101xf32>
  }
}
