util.global private @bias = dense<[[1.0, 2.0]]> : tensor<1x2xf32>
func.func @main(%x: tensor<1x16xf32>, %w: tensor<16x2xf32>) -> tensor<1x2xf32> {
  %bias = util.global.load @bias : tensor<1x2xf32>
  %r = linalg.matmul ins(%x, %w : tensor<1x16xf32>, tensor<16x2xf32>)
      outs(%bias : tensor<1x2xf32>) -> tensor<1x2xf32>
  return %r : tensor<1x2xf32>
}
