// A whole table is dequantized, and 128 rows are looked up.
module {
  func.func @main(%arg0: tensor<16384x8x32xi8>, %arg1: tensor<16384x8xf32>, %arg2: tensor<128xi32>) -> tensor<128x256xf32> {
    %0 = tensor.empty() : tensor<16384x8x32xf32>
    %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %arg1 : tensor<16384x8x32xi8>, tensor<16384x8xf32>) outs(%0 : tensor<16384x8x32xf32>) {
    ^bb0(%in: i8, %in_0: f32, %out: f32):
      %4 = arith.sitofp %in : i8 to f32
      %5 = arith.mulf %4, %in_0 : f32
      linalg.yield %5 : f32
    } -> tensor<16384x8x32xf32>
    %collapsed = tensor.collapse_shape %1 [[0], [1, 2]] : tensor<16384x8x32xf32> into tensor<16384x256xf32>
    %2 = tensor.empty() : tensor<128x256xf32>
    %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%arg2 : tensor<128xi32>) outs(%2 : tensor<128x256xf32>) {
    ^bb0(%in: i32, %out: f32):
      %4 = linalg.index 1 : index
      %5 = arith.index_cast %in : i32 to index
      %extracted = tensor.extract %collapsed[%5, %4] : tensor<16384x256xf32>
      linalg.yield %extracted : f32
    } -> tensor<128x256xf32>
    return %3 : tensor<128x256xf32>
  }
}
