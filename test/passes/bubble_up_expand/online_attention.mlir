// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s

func.func @rows_split_in_all_results(%q: tensor<6x4xf32>, %k: tensor<5x4xf32>, %v: tensor<5x7xf32>, %scale: f32,
    %out: tensor<6x7xf32>, %max: tensor<6xf32>, %sum: tensor<6xf32>) -> tensor<2x3x7xf32> {
  %o:3 = iree_linalg_ext.online_attention <indexing_maps = [affine_map<(m, k1, k2, n) -> (m, k1)>, affine_map<(m, k1, k2, n) -> (k2, k1)>,
      affine_map<(m, k1, k2, n) -> (k2, n)>, affine_map<(m, k1, k2, n) -> ()>, affine_map<(m, k1, k2, n) -> (m, n)>,
      affine_map<(m, k1, k2, n) -> (m)>, affine_map<(m, k1, k2, n) -> (m)>]>
      ins(%q, %k, %v, %scale : tensor<6x4xf32>, tensor<5x4xf32>, tensor<5x7xf32>, f32)
      outs(%out, %max, %sum : tensor<6x7xf32>, tensor<6xf32>, tensor<6xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x7xf32>, tensor<6xf32>, tensor<6xf32>
  %r = tensor.expand_shape %o#0 [[0, 1], [2]] output_shape [2, 3, 7] : tensor<6x7xf32> into tensor<2x3x7xf32>
  return %r : tensor<2x3x7xf32>
}
// CHECK-LABEL: @rows_split_in_all_results(
// CHECK: online_attention
// CHECK: -> tensor<2x3x7xf32>, tensor<2x3xf32>, tensor<2x3xf32>
// CHECK-NEXT: return
