// The comparison sees that the sum wraps.
func.func @main(%t: tensor<index>) -> i1 {
  %x = tensor.extract %t[] : tensor<index>
  %one = arith.constant 1 : index
  %next = arith.addi %x, %one : index
  %r = arith.cmpi sgt, %next, %x : index
  %true = arith.constant true
  return %r : i1
}

// -----

func.func @main(%t: tensor<index>) -> i1 {
  %x = tensor.extract %t[] : tensor<index>
  %one = arith.constant 1 : index
  %next = arith.addi %x, %one : index
  %r = arith.cmpi sgt, %next, %x : index
  %true = arith.constant true
  return %true : i1
}
