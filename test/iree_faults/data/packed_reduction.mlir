// The right factor is the result of a reduction.
func.func @main(%a: tensor<9x?xf32>, %b: tensor<?x9x4xf32>) -> tensor<9x9xf32> {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %k = tensor.dim %b, %c0 : tensor<?x9x4xf32>
  %e = tensor.empty(%k) : tensor<?x9xf32>
  %ones = linalg.fill ins(%one : f32) outs(%e : tensor<?x9xf32>) -> tensor<?x9xf32>
  %sums = linalg.reduce {arith.addf} ins(%b : tensor<?x9x4xf32>) outs(%ones : tensor<?x9xf32>) dimensions = [2]
  %zero = arith.constant dense<0.0> : tensor<9x9xf32>
  %r = linalg.matmul ins(%a, %sums : tensor<9x?xf32>, tensor<?x9xf32>) outs(%zero : tensor<9x9xf32>) -> tensor<9x9xf32>
  return %r : tensor<9x9xf32>
}
