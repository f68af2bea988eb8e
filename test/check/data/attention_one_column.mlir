util.func public @main(%q: tensor<1x4xf32>, %k: tensor<3x4xf32>, %v: tensor<3x1xf32>, %scale: f32) -> tensor<1x1xf32> {
  %empty = tensor.empty() : tensor<1x1xf32>
  %r = "iree_linalg_ext.attention"(%q, %k, %v, %scale, %empty) <{indexing_maps = [
      affine_map<(m, k1, k2, n) -> (m, k1)>, affine_map<(m, k1, k2, n) -> (k2, k1)>, affine_map<(m, k1, k2, n) -> (k2, n)>,
      affine_map<(m, k1, k2, n) -> ()>, affine_map<(m, k1, k2, n) -> (m, n)>]}> ({
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  }) : (tensor<1x4xf32>, tensor<3x4xf32>, tensor<3x1xf32>, f32, tensor<1x1xf32>) -> tensor<1x1xf32>
  util.return %r : tensor<1x1xf32>
}
