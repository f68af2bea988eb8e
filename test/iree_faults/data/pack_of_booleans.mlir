func.func @main(%x: tensor<7x5xi1>) -> tensor<2x5x4x1xi1> {
  %false = arith.constant false
  %e = tensor.empty() : tensor<2x5x4x1xi1>
  %r = linalg.pack %x padding_value(%false : i1) inner_dims_pos = [0, 1] inner_tiles = [4, 1] into %e
      : tensor<7x5xi1> -> tensor<2x5x4x1xi1>
  return %r : tensor<2x5x4x1xi1>
}
