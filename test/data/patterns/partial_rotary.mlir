// A rotary embedding of the first 32 of 80 features.
module {
  func.func @main(%arg0: tensor<32x256x80xf32>, %arg1: tensor<256x32xf32>, %arg2: tensor<256x32xf32>) -> tensor<32x256x80xf32> {
    %extracted_slice = tensor.extract_slice %arg0[0, 0, 0] [32, 256, 32] [1, 1, 1] : tensor<32x256x80xf32> to tensor<32x256x32xf32>
    %extracted_slice_0 = tensor.extract_slice %arg0[0, 0, 32] [32, 256, 48] [1, 1, 1] : tensor<32x256x80xf32> to tensor<32x256x48xf32>
    %extracted_slice_1 = tensor.extract_slice %arg0[0, 0, 0] [32, 256, 16] [1, 1, 1] : tensor<32x256x80xf32> to tensor<32x256x16xf32>
    %extracted_slice_2 = tensor.extract_slice %arg0[0, 0, 16] [32, 256, 16] [1, 1, 1] : tensor<32x256x80xf32> to tensor<32x256x16xf32>
    %0 = tensor.empty() : tensor<32x256x16xf32>
    %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_2 : tensor<32x256x16xf32>) outs(%0 : tensor<32x256x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %4 = arith.negf %in : f32
      linalg.yield %4 : f32
    } -> tensor<32x256x16xf32>
    %concat = tensor.concat dim(2) %1, %extracted_slice_1 : (tensor<32x256x16xf32>, tensor<32x256x16xf32>) -> tensor<32x256x32xf32>
    %2 = tensor.empty() : tensor<32x256x32xf32>
    %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice, %concat, %arg1, %arg2 : tensor<32x256x32xf32>, tensor<32x256x32xf32>, tensor<256x32xf32>, tensor<256x32xf32>) outs(%2 : tensor<32x256x32xf32>) {
    ^bb0(%in: f32, %in_4: f32, %in_5: f32, %in_6: f32, %out: f32):
      %4 = arith.mulf %in, %in_5 : f32
      %5 = arith.mulf %in_4, %in_6 : f32
      %6 = arith.addf %4, %5 : f32
      linalg.yield %6 : f32
    } -> tensor<32x256x32xf32>
    %concat_3 = tensor.concat dim(2) %3, %extracted_slice_0 : (tensor<32x256x32xf32>, tensor<32x256x48xf32>) -> tensor<32x256x80xf32>
    return %concat_3 : tensor<32x256x80xf32>
  }
}
