func.func @main(%x: tensor<4xf32>, %new: tensor<2xf32>) -> tensor<4xf32> {
  %r = tensor.insert_slice %new into %x[1] [2] [1] : tensor<2xf32> into tensor<4xf32>
  return %r : tensor<4xf32>
}
