// The bytes of an encoded tensor are in another order.
#e = #iree_encoding.testing<>
func.func @main(%x: tensor<4x4xf32, #e>) -> tensor<4x4xf32> {
  %r = iree_encoding.unset_encoding %x : tensor<4x4xf32, #e> -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}

// -----

#e = #iree_encoding.testing<>
func.func @main(%x: tensor<4x4xf32, #e>) -> tensor<4x4xf32> {
  %r = flow.tensor.reshape %x : tensor<4x4xf32, #e> -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
