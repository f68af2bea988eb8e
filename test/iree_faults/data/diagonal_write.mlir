func.func @main(%x: tensor<8xf32>, %m: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %n = arith.negf %m : tensor<8x8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<8xf32>) outs(%n : tensor<8x8xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}
