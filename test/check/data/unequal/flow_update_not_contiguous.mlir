// flow.tensor.update writes one range of bytes.
func.func @main(%x: tensor<4x4xf32>, %y: tensor<2x2xf32>) -> tensor<4x4xf32> {
  %c0 = arith.constant 0 : index
  %r = tensor.insert_slice %y into %x[0, 0] [2, 2] [1, 1] : tensor<2x2xf32> into tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}

// -----

func.func @main(%x: tensor<4x4xf32>, %y: tensor<2x2xf32>) -> tensor<4x4xf32> {
  %c0 = arith.constant 0 : index
  %r = flow.tensor.update %y, %x[%c0, %c0] : tensor<2x2xf32> -> %x as tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
