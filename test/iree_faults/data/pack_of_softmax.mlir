func.func @main(%x: tensor<16x?xf32>) -> tensor<2x?x8x1xf32> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<16x?xf32>
  %rows = tensor.empty(%n) : tensor<16x?xf32>
  %shares = linalg.softmax dimension(1) ins(%x : tensor<16x?xf32>) outs(%rows : tensor<16x?xf32>) -> tensor<16x?xf32>
  %weights = math.tanh %shares : tensor<16x?xf32>
  %tiles = tensor.empty(%n) : tensor<2x?x8x1xf32>
  %r = linalg.pack %weights inner_dims_pos = [0, 1] inner_tiles = [8, 1] into %tiles
      : tensor<16x?xf32> -> tensor<2x?x8x1xf32>
  return %r : tensor<2x?x8x1xf32>
}
