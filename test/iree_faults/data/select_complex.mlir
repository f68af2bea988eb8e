!t = tensor<32xcomplex<f32>>
func.func @main(%c: tensor<32xi1>, %a: !t, %b: !t) -> !t {
  %r = arith.select %c, %a, %b : tensor<32xi1>, !t
  return %r : !t
}
