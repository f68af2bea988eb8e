!t = tensor<32x32xf32>
func.func @main(%x: !t {iree.abi.output = 0 : index}) -> (!t, !t) {
  %e = tensor.empty() : !t
  %new = arith.negf %x : !t
  %old = linalg.transpose ins(%x : !t) outs(%e : !t) permutation = [1, 0]
  %sum = arith.addf %old, %new : !t
  return %new, %sum : !t, !t
}
