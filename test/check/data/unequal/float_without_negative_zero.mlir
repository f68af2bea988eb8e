// This type has no -0, so a negation does not move through its extension.
func.func @main(%x: tensor<2xf8E4M3FNUZ>) -> tensor<2xf32> {
  %n = arith.negf %x : tensor<2xf8E4M3FNUZ>
  %r = arith.extf %n : tensor<2xf8E4M3FNUZ> to tensor<2xf32>
  return %r : tensor<2xf32>
}

// -----

func.func @main(%x: tensor<2xf8E4M3FNUZ>) -> tensor<2xf32> {
  %n = arith.extf %x : tensor<2xf8E4M3FNUZ> to tensor<2xf32>
  %r = arith.negf %n : tensor<2xf32>
  return %r : tensor<2xf32>
}
