// The expand_shape moves above the squaring, and then stops at the sum. Try --explain and --graph.
#whole = affine_map<(i, j) -> (i, j)>
#rows = affine_map<(i, j) -> (i)>
#line = affine_map<(i) -> (i)>
func.func @row_sums(%x: tensor<32x64xf32>, %zeros: tensor<32xf32>) -> tensor<4x8xf32> {
  %sums = linalg.generic {indexing_maps = [#whole, #rows], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<32x64xf32>) outs(%zeros : tensor<32xf32>) {
  ^bb0(%a: f32, %sum: f32):
    %next = arith.addf %a, %sum : f32
    linalg.yield %next : f32
  } -> tensor<32xf32>
  %empty = tensor.empty() : tensor<32xf32>
  %squares = linalg.generic {indexing_maps = [#line, #line], iterator_types = ["parallel"]}
      ins(%sums : tensor<32xf32>) outs(%empty : tensor<32xf32>) {
  ^bb0(%a: f32, %out: f32):
    %square = arith.mulf %a, %a : f32
    linalg.yield %square : f32
  } -> tensor<32xf32>
  %grid = tensor.expand_shape %squares [[0, 1]] output_shape [4, 8] : tensor<32xf32> into tensor<4x8xf32>
  return %grid : tensor<4x8xf32>
}
