// In the other order, a partial sum may overflow.
func.func @main(%x: tensor<2x3xi32>, %init: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<2x3xi32>) outs(%init : tensor<i32>) {
  ^bb0(%a: i32, %sum: i32):
    %b = arith.addi %a, %sum overflow<nsw> : i32
    linalg.yield %b : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

// -----

func.func @main(%x: tensor<2x3xi32>, %init: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<2x3xi32>) outs(%init : tensor<i32>) {
  ^bb0(%a: i32, %sum: i32):
    %b = arith.addi %a, %sum overflow<nsw> : i32
    linalg.yield %b : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}
