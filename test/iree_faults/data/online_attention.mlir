!rows = tensor<2xf32>
!wide = tensor<2x160xf32>
func.func @main(%q: tensor<2x4xf32>, %v: !wide, %max: !rows, %sum: !rows) -> (!wide, !rows, !rows) {
  %scale = arith.constant 0.5 : f32
  %zero = arith.constant dense<0.0> : !wide
  %r:3 = iree_linalg_ext.online_attention <indexing_maps = [
      affine_map<(m, n, d, k) -> (m, d)>, affine_map<(m, n, d, k) -> (k, d)>, affine_map<(m, n, d, k) -> (k, n)>,
      affine_map<(m, n, d, k) -> ()>, affine_map<(m, n, d, k) -> (m, n)>, affine_map<(m, n, d, k) -> (m)>,
      affine_map<(m, n, d, k) -> (m)>]>
      ins(%q, %q, %v, %scale : tensor<2x4xf32>, tensor<2x4xf32>, !wide, f32)
      outs(%zero, %max, %sum : !wide, !rows, !rows) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> !wide, !rows, !rows
  return %r#0, %r#1, %r#2 : !wide, !rows, !rows
}
