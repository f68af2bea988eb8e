// A difference of sizes may be negative.
func.func @main(%m: index, %n: index) -> index {
  %r = arith.subi %m, %n : index
  return %r : index
}

// -----

func.func @main(%m: index, %n: index) -> index {
  %r = arith.subi %m, %n overflow<nuw> : index
  return %r : index
}
