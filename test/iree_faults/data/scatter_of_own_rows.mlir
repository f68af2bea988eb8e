func.func @main(%x: tensor<?x32xf32>) -> tensor<?x32xf32> {
  %places = arith.constant dense<[1, 0]> : tensor<2xi32>
  %rows = tensor.extract_slice %x[0, 0] [2, 32] [1, 1] : tensor<?x32xf32> to tensor<2x32xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%rows, %places : tensor<2x32xf32>, tensor<2xi32>) outs(%x : tensor<?x32xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<?x32xf32>
  return %r : tensor<?x32xf32>
}
