// These are too large for --check.
// RUN: %opt %s --split-input-file --pass=decompose-attention --explain --verify-diagnostics | filecheck %s

// 256 MB of scores, in two blocks.
func.func @blocks(%x: tensor<8192x4xf32>, %init: tensor<8192x4xf32>, %scale: f32) -> tensor<8192x4xf32> {
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%x, %x, %x, %scale : tensor<8192x4xf32>, tensor<8192x4xf32>, tensor<8192x4xf32>, f32) outs(%init : tensor<8192x4xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<8192x4xf32>
  return %r : tensor<8192x4xf32>
}
// CHECK-LABEL: func.func @blocks
//       CHECK:   scf.for
//       CHECK:     tensor.empty() : tensor<4096x8192xf32>

// -----

// A block has 16 rows at least.
func.func @many_keys(%q: tensor<64x4xf32>, %kv: tensor<4000000x4xf32>, %scale: f32) -> tensor<64x4xf32> {
  %init = tensor.empty() : tensor<64x4xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%q, %kv, %kv, %scale : tensor<64x4xf32>, tensor<4000000x4xf32>, tensor<4000000x4xf32>, f32) outs(%init : tensor<64x4xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<64x4xf32>
  return %r : tensor<64x4xf32>
}
// CHECK-LABEL: func.func @many_keys
//       CHECK:   scf.for
//       CHECK:     tensor.empty() : tensor<16x4000000xf32>
