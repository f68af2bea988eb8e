// The digits are in range, and a size does not overflow.
func.func @main(%t: tensor<?xf32>) -> index {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %n = tensor.dim %t, %zero : tensor<?xf32>
  %digit = arith.remui %n, %four : index
  %at = affine.linearize_index [%n, %digit] by (4) : index
  %r = arith.muli %at, %four : index
  return %r : index
}

// -----

func.func @main(%t: tensor<?xf32>) -> index {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %n = tensor.dim %t, %zero : tensor<?xf32>
  %digit = arith.remui %n, %four : index
  %at = affine.linearize_index disjoint [%n, %digit] by (4) : index
  %r = arith.muli %at, %four overflow<nsw, nuw> : index
  return %r : index
}
