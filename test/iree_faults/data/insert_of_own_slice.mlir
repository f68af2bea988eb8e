!t = tensor<32x32xf32>
func.func @main(%x: tensor<64x32xf32>) -> tensor<64x32xf32> {
  %all = arith.negf %x : tensor<64x32xf32>
  %top = tensor.extract_slice %all[0, 0] [32, 32] [1, 1] : tensor<64x32xf32> to !t
  %e = tensor.empty() : !t
  %new = linalg.transpose ins(%top : !t) outs(%e : !t) permutation = [1, 0]
  %r = tensor.insert_slice %new into %all[0, 0] [32, 32] [1, 1] : !t into tensor<64x32xf32>
  return %r : tensor<64x32xf32>
}
