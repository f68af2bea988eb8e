#each = affine_map<(i) -> (i)>
func.func @main(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %low_half = arith.constant 0xFFFFFFFF : i64
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : tensor<?xi32>
  %init = tensor.empty(%n) : tensor<?xi32>
  %r = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]}
      ins(%a, %b : tensor<?xi32>, tensor<?xi32>) outs(%init : tensor<?xi32>) {
  ^bb0(%x: i32, %y: i32, %out: i32):
    %wide_x = arith.extsi %x : i32 to i64
    %wide_y = arith.extsi %y : i32 to i64
    %dividend = arith.andi %wide_x, %low_half : i64
    %divisor = arith.andi %wide_y, %low_half : i64
    %quotient = arith.divsi %dividend, %divisor : i64
    %narrow = arith.trunci %quotient : i64 to i32
    linalg.yield %narrow : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}
