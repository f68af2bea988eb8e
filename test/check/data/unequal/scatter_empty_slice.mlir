// The rewrite repeats an index of a scatter whose slices are empty.
func.func @main(%u: tensor<0xf32>, %t: tensor<4x0xf32>) -> tensor<4x0xf32> {
  %z = arith.constant 0.0 : f32
  %v = tensor.splat %z : tensor<2x0xf32>
  %k = arith.constant dense<[0, 1]> : tensor<2xi32>
  %s = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true) ins(%v, %k : tensor<2x0xf32>, tensor<2xi32>) outs(%t : tensor<4x0xf32>) {
  ^bb0(%x: f32, %y: f32):
    iree_linalg_ext.yield %x : f32
  } -> tensor<4x0xf32>
  return %s : tensor<4x0xf32>
}

// -----

func.func @main(%u: tensor<0xf32>, %t: tensor<4x0xf32>) -> tensor<4x0xf32> {
  %z = arith.constant 0.0 : f32
  %v = tensor.splat %z : tensor<2x0xf32>
  %k = arith.constant dense<[0, 0]> : tensor<2xi32>
  %s = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true) ins(%v, %k : tensor<2x0xf32>, tensor<2xi32>) outs(%t : tensor<4x0xf32>) {
  ^bb0(%x: f32, %y: f32):
    iree_linalg_ext.yield %x : f32
  } -> tensor<4x0xf32>
  return %s : tensor<4x0xf32>
}
