func.func @main(%q: tensor<2x?x16xf32>, %kv: tensor<2x?x16xf32>) -> tensor<2x?x16xf32> {
  %scale = arith.constant 0.5 : f32
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %q, %c1 : tensor<2x?x16xf32>
  %init = tensor.empty(%rows) : tensor<2x?x16xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(h, m, n, k, l) -> (h, m, k)>, affine_map<(h, m, n, k, l) -> (h, l, k)>,
      affine_map<(h, m, n, k, l) -> (h, l, n)>, affine_map<(h, m, n, k, l) -> ()>, affine_map<(h, m, n, k, l) -> (h, m, n)>]>
      ins(%q, %kv, %kv, %scale : tensor<2x?x16xf32>, tensor<2x?x16xf32>, tensor<2x?x16xf32>, f32) outs(%init : tensor<2x?x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<2x?x16xf32>
  return %r : tensor<2x?x16xf32>
}
