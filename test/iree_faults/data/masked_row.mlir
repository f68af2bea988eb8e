!t = tensor<1x4x4xf32>
func.func @main(%x: !t, %mask: !t) -> !t {
  %scale = arith.constant 0.5 : f32
  %e = tensor.empty() : !t
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, n, d, k) -> (b, m, d)>, affine_map<(b, m, n, d, k) -> (b, k, d)>,
      affine_map<(b, m, n, d, k) -> (b, k, n)>, affine_map<(b, m, n, d, k) -> ()>,
      affine_map<(b, m, n, d, k) -> (b, m, k)>, affine_map<(b, m, n, d, k) -> (b, m, n)>]>
      ins(%x, %x, %x, %scale, %mask : !t, !t, !t, f32, !t) outs(%e : !t) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> !t
  return %r : !t
}
