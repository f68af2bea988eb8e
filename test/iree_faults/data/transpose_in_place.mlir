!t = tensor<32x32xf32>
func.func @main(%x: !t {iree.abi.output = 0 : index}) -> !t {
  %e = tensor.empty() : !t
  %r = linalg.transpose ins(%x : !t) outs(%e : !t) permutation = [1, 0]
  return %r : !t
}
