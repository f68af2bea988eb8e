// No one constant is large, but together they overflow a size of 2^7.
func.func @main(%t: tensor<?xf32>) -> index {
  %zero = arith.constant 0 : index
  %three = arith.constant 3 : index
  %bits = arith.constant 29 : index
  %n = tensor.dim %t, %zero : tensor<?xf32>
  %large = arith.shli %n, %bits : index
  %third = arith.divui %large, %three : index
  %larger = arith.shli %third, %bits : index
  %r = arith.shrsi %larger, %bits : index
  return %r : index
}

// -----

func.func @main(%t: tensor<?xf32>) -> index {
  %zero = arith.constant 0 : index
  %three = arith.constant 3 : index
  %bits = arith.constant 29 : index
  %n = tensor.dim %t, %zero : tensor<?xf32>
  %large = arith.shli %n, %bits : index
  %third = arith.divui %large, %three : index
  %larger = arith.shli %third, %bits : index
  %r = arith.shrsi %larger, %bits : index
  return %third : index
}
