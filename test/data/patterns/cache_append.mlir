// The filled part of a cache is joined to a new row, which is also stored.
module {
  func.func @main(%arg0: tensor<2048x8x64xf32>, %arg1: tensor<8x1x64xf32>, %arg2: tensor<8x64xf32>, %arg3: tensor<i32>) -> (tensor<8x?xf32>, tensor<2048x8x64xf32>) {
    %extracted = tensor.extract %arg3[] : tensor<i32>
    %0 = arith.index_cast %extracted : i32 to index
    %c1 = arith.constant 1 : index
    %1 = arith.addi %0, %c1 : index
    %extracted_slice = tensor.extract_slice %arg0[0, 0, 0] [%0, 8, 64] [1, 1, 1] : tensor<2048x8x64xf32> to tensor<?x8x64xf32>
    %2 = tensor.empty(%0) : tensor<8x?x64xf32>
    %transposed = linalg.transpose ins(%extracted_slice : tensor<?x8x64xf32>) outs(%2 : tensor<8x?x64xf32>) permutation = [1, 0, 2] 
    %concat = tensor.concat dim(1) %transposed, %arg1 : (tensor<8x?x64xf32>, tensor<8x1x64xf32>) -> tensor<8x?x64xf32>
    %cst = arith.constant 0.000000e+00 : f32
    %3 = tensor.empty(%1) : tensor<8x?xf32>
    %4 = linalg.fill ins(%cst : f32) outs(%3 : tensor<8x?xf32>) -> tensor<8x?xf32>
    %5 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg2, %concat : tensor<8x64xf32>, tensor<8x?x64xf32>) outs(%4 : tensor<8x?xf32>) {
    ^bb0(%in: f32, %in_2: f32, %out: f32):
      %7 = arith.mulf %in, %in_2 : f32
      %8 = arith.addf %7, %out : f32
      linalg.yield %8 : f32
    } -> tensor<8x?xf32>
    %extracted_slice_0 = tensor.extract_slice %concat[0, %0, 0] [8, 1, 64] [1, 1, 1] : tensor<8x?x64xf32> to tensor<8x1x64xf32>
    %6 = tensor.empty() : tensor<1x8x64xf32>
    %transposed_1 = linalg.transpose ins(%extracted_slice_0 : tensor<8x1x64xf32>) outs(%6 : tensor<1x8x64xf32>) permutation = [1, 0, 2] 
    %inserted_slice = tensor.insert_slice %transposed_1 into %arg0[%0, 0, 0] [1, 8, 64] [1, 1, 1] : tensor<1x8x64xf32> into tensor<2048x8x64xf32>
    return %5, %inserted_slice : tensor<8x?xf32>, tensor<2048x8x64xf32>
  }
}
