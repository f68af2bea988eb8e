!t = tensor<9x64xf32>
func.func @main(%x: tensor<2x8x8x8xf32>) -> (!t, tensor<3x64x4x1xf32>) {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : !t
  %plain = linalg.unpack %x inner_dims_pos = [0, 1] inner_tiles = [8, 8] into %e : tensor<2x8x8x8xf32> -> !t
  %negated = arith.negf %plain : !t
  %tiles = tensor.empty() : tensor<3x64x4x1xf32>
  %packed = linalg.pack %negated padding_value(%zero : f32) inner_dims_pos = [0, 1] inner_tiles = [4, 1]
      into %tiles : !t -> tensor<3x64x4x1xf32>
  return %plain, %packed : !t, tensor<3x64x4x1xf32>
}
