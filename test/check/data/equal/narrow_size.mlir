// The argument equals a size, which is therefore below 128.
func.func @main(%t: tensor<?xf32>, %a: i8) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %w = arith.index_cast %a : i8 to index
  %ok = arith.cmpi eq, %w, %n : index
  cf.assert %ok, "length"
  return %n : index
}

// -----

func.func @main(%t: tensor<?xf32>, %a: i8) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %w = arith.index_cast %a : i8 to index
  %ok = arith.cmpi eq, %w, %n : index
  cf.assert %ok, "length"
  %c = arith.constant 127 : index
  %m = arith.minsi %n, %c : index
  return %m : index
}
