func.func @main(%x: tensor<3x4x8xf32>) -> tensor<12x4xcomplex<f32>> {
  %y = arith.negf %x : tensor<3x4x8xf32>
  %rows = tensor.collapse_shape %y [[0, 1], [2]] : tensor<3x4x8xf32> into tensor<12x8xf32>
  %r = iree_tensor_ext.bitcast %rows : tensor<12x8xf32> -> tensor<12x4xcomplex<f32>>
  return %r : tensor<12x4xcomplex<f32>>
}
