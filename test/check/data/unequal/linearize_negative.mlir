// The basis may be negative.
func.func @main(%a: index, %b: index, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %m = arith.addi %n, %c0 : index
  %r = affine.linearize_index [%a, %b] by (%m) : index
  return %r : index
}

// -----

func.func @main(%a: index, %b: index, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %m = arith.maxsi %n, %c0 : index
  %r = affine.linearize_index [%a, %b] by (%m) : index
  return %r : index
}
