// RUN: %opt %s --split-input-file --pass=decompose-attention --check --explain --verify-diagnostics | filecheck %s

func.func @plain(%q: tensor<6x4xf32>, %k: tensor<7x4xf32>, %v: tensor<7x3xf32>, %scale: f32) -> tensor<6x3xf32> {
  %init = tensor.empty() : tensor<6x3xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%q, %k, %v, %scale : tensor<6x4xf32>, tensor<7x4xf32>, tensor<7x3xf32>, f32) outs(%init : tensor<6x3xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x3xf32>
  return %r : tensor<6x3xf32>
}
// CHECK-LABEL: func.func @plain
//       CHECK:   ins(%arg0, %arg1 : {{.+}} outs(%{{.+}} : tensor<6x7xf32>)
//       CHECK:   arith.mulf %{{.+}}, %arg3
//       CHECK:   arith.maximumf
//       CHECK:   math.exp
//       CHECK:   ins(%{{.+}}, %arg2 : tensor<6x7xf32>, tensor<7x3xf32>)
//       CHECK:   arith.divf

// -----

func.func @boolean_mask(%q: tensor<6x4xf32>, %kv: tensor<?x4xf32>, %mask: tensor<6x?xi1>, %scale: f32) -> tensor<6x4xf32> {
  %init = tensor.empty() : tensor<6x4xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, l)>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%q, %kv, %kv, %scale, %mask : tensor<6x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, f32, tensor<6x?xi1>) outs(%init : tensor<6x4xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x4xf32>
  return %r : tensor<6x4xf32>
}
// CHECK-LABEL: func.func @boolean_mask
//       CHECK:   ins(%arg2 : tensor<6x?xi1>) outs(%{{.+}} : tensor<6x?xf32>)
//       CHECK:   arith.select
//   CHECK-NOT:   iree_linalg_ext.attention

// -----

func.func @region_reads_its_indices(%q: tensor<6x4xf32>, %kv: tensor<6x4xf32>, %scale: f32) -> tensor<6x4xf32> {
  %init = tensor.empty() : tensor<6x4xf32>
  %hidden = arith.constant 0xFF800000 : f32
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%q, %kv, %kv, %scale : tensor<6x4xf32>, tensor<6x4xf32>, tensor<6x4xf32>, f32) outs(%init : tensor<6x4xf32>) {
  ^bb0(%score: f32):
    %row = iree_linalg_ext.index 0 : index
    %column = iree_linalg_ext.index 3 : index
    %is_past = arith.cmpi ule, %column, %row : index
    %causal = arith.select %is_past, %score, %hidden : f32
    iree_linalg_ext.yield %causal : f32
  } -> tensor<6x4xf32>
  return %r : tensor<6x4xf32>
}
// CHECK-LABEL: func.func @region_reads_its_indices
//   CHECK-DAG:   %[[ROW:.+]] = linalg.index 0
//   CHECK-DAG:   %[[COLUMN:.+]] = linalg.index 1
//       CHECK:   arith.cmpi ule, %[[COLUMN]], %[[ROW]]

// -----

func.func @grouped_heads_in_f16(%q: tensor<2x3x6x4xf16>, %kv: tensor<2x7x4xf16>, %scale: f16) -> tensor<2x3x6x4xf16> {
  %init = tensor.empty() : tensor<2x3x6x4xf16>
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(b, g, m, n, k, l) -> (b, g, m, k)>, affine_map<(b, g, m, n, k, l) -> (b, l, k)>,
      affine_map<(b, g, m, n, k, l) -> (b, l, n)>, affine_map<(b, g, m, n, k, l) -> ()>, affine_map<(b, g, m, n, k, l) -> (b, g, m, n)>]>
      ins(%q, %kv, %kv, %scale : tensor<2x3x6x4xf16>, tensor<2x7x4xf16>, tensor<2x7x4xf16>, f16) outs(%init : tensor<2x3x6x4xf16>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<2x3x6x4xf16>
  return %r : tensor<2x3x6x4xf16>
}
// CHECK-LABEL: func.func @grouped_heads_in_f16
//       CHECK:   ins(%arg0, %arg1 : {{.+}} outs(%{{.+}} : tensor<2x3x6x7xf32>)
//       CHECK:   ins(%{{.+}}, %arg1 : tensor<2x3x6x7xf16>, tensor<2x7x4xf16>) outs(%{{.+}} : tensor<2x3x6x4xf32>)

// -----

func.func @dynamic_scores_are_made_in_blocks(%x: tensor<?x4xf32>, %init: tensor<?x4xf32>, %scale: f32) -> tensor<?x4xf32> {
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%x, %x, %x, %scale : tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, f32) outs(%init : tensor<?x4xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}
// CHECK-LABEL: func.func @dynamic_scores_are_made_in_blocks
//       CHECK:   scf.for
//       CHECK:     tensor.extract_slice %arg0
//       CHECK:     math.exp
//       CHECK:     tensor.insert_slice
