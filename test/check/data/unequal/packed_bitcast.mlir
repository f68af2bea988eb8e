// A bitcast from packed booleans is no reshape, and accepts tensors that are not empty.
func.func @main(%x: tensor<?xi1, #iree_encoding.packed_storage>, %y: tensor<?xf32>) -> (tensor<?xi1>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %n = tensor.dim %x, %c0 : tensor<?xi1, #iree_encoding.packed_storage>
  %m = arith.divui %n, %c8 : index
  %r = flow.tensor.bitcast %x : tensor<?xi1, #iree_encoding.packed_storage>{%n} -> tensor<?xi1>{%m}
  %o = tensor.cast %r : tensor<?xi1> to tensor<?xi1>
  return %o, %y : tensor<?xi1>, tensor<?xf32>
}

// -----

func.func @main(%x: tensor<?xi1, #iree_encoding.packed_storage>, %y: tensor<?xf32>) -> (tensor<?xi1>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %n = tensor.dim %x, %c0 : tensor<?xi1, #iree_encoding.packed_storage>
  %m = arith.divui %n, %c8 : index
  %r = flow.tensor.bitcast %x : tensor<?xi1, #iree_encoding.packed_storage>{%n} -> tensor<?xi1>{%m}
  %t = arith.constant true
  %o = tensor.splat %t[%c0] : tensor<?xi1>
  return %o, %y : tensor<?xi1>, tensor<?xf32>
}
