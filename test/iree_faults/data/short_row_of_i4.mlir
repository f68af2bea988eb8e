func.func @main(%x: tensor<10xi8>) -> tensor<10xi4> {
  %r = arith.trunci %x : tensor<10xi8> to tensor<10xi4>
  return %r : tensor<10xi4>
}
