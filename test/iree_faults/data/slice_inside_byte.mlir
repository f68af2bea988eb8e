func.func @main(%x: tensor<32xi4>) -> tensor<16xi8> {
  %s = tensor.extract_slice %x[3] [16] [1] : tensor<32xi4> to tensor<16xi4>
  %r = arith.extsi %s : tensor<16xi4> to tensor<16xi8>
  return %r : tensor<16xi8>
}
