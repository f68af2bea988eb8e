!operand = tensor<2x3x16x1xf32>
!result = tensor<2x2x16x16xf32>
func.func @main(%a: !operand, %b: !operand) -> !result {
  %zero = arith.constant dense<0.0> : !result
  %r = linalg.mmt4d ins(%a, %b : !operand, !operand) outs(%zero : !result) -> !result
  return %r : !result
}
