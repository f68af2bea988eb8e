func.func @main(%x: tensor<?x?xf32>) -> tensor<2x2xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
  %a = arith.index_cast %rows : index to i64
  %b = arith.index_cast %columns : index to i64
  %r = tensor.from_elements %a, %b, %b, %a : tensor<2x2xi64>
  return %r : tensor<2x2xi64>
}
