// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s --check-prefixes=CHECK,WHOLE
// RUN: %opt %s --split-input-file --pass='bubble-up-expand{split-k2}' --check | filecheck %s --check-prefixes=CHECK,K2

func.func @batch(%q: tensor<6x10x8xf32>, %k: tensor<2x3x20x8xf32>, %v: tensor<6x20x16xf32>) -> tensor<6x10x16xf32> {
  %scale = arith.constant 0.5 : f32
  %f = tensor.collapse_shape %k [[0, 1], [2], [3]] : tensor<2x3x20x8xf32> into tensor<6x20x8xf32>
  %r_init = tensor.empty() : tensor<6x10x16xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%q, %f, %v, %scale : tensor<6x10x8xf32>, tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32) outs(%r_init : tensor<6x10x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x10x16xf32>
  return %r : tensor<6x10x16xf32>
}
// CHECK-LABEL: @batch(
// CHECK: ins({{.*}} : tensor<2x3x10x8xf32>, tensor<2x3x20x8xf32>, tensor<2x3x20x16xf32>, f32) outs({{.*}} : tensor<2x3x10x16xf32>)
// CHECK: tensor.collapse_shape

// -----

func.func @m_splits_mask(%q: tensor<6x?x8xf32>, %k: tensor<6x20x8xf32>, %v: tensor<6x20x16xf32>, %mask: tensor<6x?x20xf32>, %n: index)
    -> tensor<6x?x5x16xf32> {
  %c1 = arith.constant 1 : index
  %scale = arith.constant 0.5 : f32
  %q_1 = tensor.dim %q, %c1 : tensor<6x?x8xf32>
  %t_init = tensor.empty(%q_1) : tensor<6x?x16xf32>
  %t = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, k2)>, affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%q, %k, %v, %scale, %mask : tensor<6x?x8xf32>, tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32, tensor<6x?x20xf32>) outs(%t_init : tensor<6x?x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x?x16xf32>
  %r = tensor.expand_shape %t [[0], [1, 2], [3]] output_shape [6, %n, 5, 16] : tensor<6x?x16xf32> into tensor<6x?x5x16xf32>
  return %r : tensor<6x?x5x16xf32>
}
// CHECK-LABEL: @m_splits_mask(
// CHECK: ins({{.*}} : tensor<6x?x5x8xf32>, tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32, tensor<6x?x5x20xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @n(%q: tensor<6x10x8xf32>, %k: tensor<6x20x8xf32>, %v: tensor<6x20x16xf32>) -> tensor<6x10x4x4xf32> {
  %scale = arith.constant 0.5 : f32
  %t_init = tensor.empty() : tensor<6x10x16xf32>
  %t = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%q, %k, %v, %scale : tensor<6x10x8xf32>, tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32) outs(%t_init : tensor<6x10x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x10x16xf32>
  %r = tensor.expand_shape %t [[0], [1], [2, 3]] output_shape [6, 10, 4, 4] : tensor<6x10x16xf32> into tensor<6x10x4x4xf32>
  return %r : tensor<6x10x4x4xf32>
}
// CHECK-LABEL: @n(
// CHECK: ins(%arg0, %arg1, {{.*}} tensor<6x20x4x4xf32>, f32) outs({{.*}} : tensor<6x10x4x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @k1(%q: tensor<6x10x2x4xf32>, %k: tensor<6x20x8xf32>, %v: tensor<6x20x16xf32>) -> tensor<6x10x16xf32> {
  %scale = arith.constant 0.5 : f32
  %f = tensor.collapse_shape %q [[0], [1], [2, 3]] : tensor<6x10x2x4xf32> into tensor<6x10x8xf32>
  %r_init = tensor.empty() : tensor<6x10x16xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%f, %k, %v, %scale : tensor<6x10x8xf32>, tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32) outs(%r_init : tensor<6x10x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x10x16xf32>
  return %r : tensor<6x10x16xf32>
}
// CHECK-LABEL: @k1(
// CHECK: ins(%arg0, {{.*}} : tensor<6x10x2x4xf32>, tensor<6x20x2x4xf32>, tensor<6x20x16xf32>, f32)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @k2(%q: tensor<6x10x8xf32>, %k: tensor<6x4x5x8xf32>, %v: tensor<6x20x16xf32>, %mask: tensor<6x10x20xi1>) -> tensor<6x10x16xf32> {
  %scale = arith.constant 0.5 : f32
  // expected-remark @+1 {{split-k2=true enables the rewrite}}
  %f = tensor.collapse_shape %k [[0], [1, 2], [3]] : tensor<6x4x5x8xf32> into tensor<6x20x8xf32>
  %r_init = tensor.empty() : tensor<6x10x16xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, k2)>, affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%q, %f, %v, %scale, %mask : tensor<6x10x8xf32>, tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32, tensor<6x10x20xi1>) outs(%r_init : tensor<6x10x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x10x16xf32>
  return %r : tensor<6x10x16xf32>
}
// CHECK-LABEL: @k2(
// WHOLE: tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32, tensor<6x10x20xi1>)
// K2: tensor<6x4x5x8xf32>, tensor<6x4x5x16xf32>, f32, tensor<6x10x4x5xi1>)

// -----

func.func @k2_is_found_by_the_maps(%q: tensor<6x10x8xf32>, %k: tensor<6x20x8xf32>, %v: tensor<6x16x4x5xf32>) -> tensor<6x10x16xf32> {
  %scale = arith.constant 0.5 : f32
  // expected-remark @+1 {{split-k2=true enables the rewrite}}
  %f = tensor.collapse_shape %v [[0], [1], [2, 3]] : tensor<6x16x4x5xf32> into tensor<6x16x20xf32>
  %r_init = tensor.empty() : tensor<6x10x16xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(k2, n, b, k1, m) -> (b, m, k1)>, affine_map<(k2, n, b, k1, m) -> (b, k2, k1)>,
      affine_map<(k2, n, b, k1, m) -> (b, n, k2)>, affine_map<(k2, n, b, k1, m) -> ()>,
      affine_map<(k2, n, b, k1, m) -> (b, m, n)>]>
      ins(%q, %k, %f, %scale : tensor<6x10x8xf32>, tensor<6x20x8xf32>, tensor<6x16x20xf32>, f32) outs(%r_init : tensor<6x10x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x10x16xf32>
  return %r : tensor<6x10x16xf32>
}
// CHECK-LABEL: @k2_is_found_by_the_maps(
// WHOLE: tensor<6x20x8xf32>, tensor<6x16x20xf32>, f32)
// K2: tensor<6x4x5x8xf32>, tensor<6x16x4x5xf32>, f32)

// -----

func.func @batch_crosses_without_k2(%q: tensor<6x10x8xf32>, %k: tensor<2x3x4x5x8xf32>, %v: tensor<6x20x16xf32>) -> tensor<6x10x16xf32> {
  %scale = arith.constant 0.5 : f32
  // expected-remark @+1 {{split-k2=true enables the rewrite}}
  %f = tensor.collapse_shape %k [[0, 1], [2, 3], [4]] : tensor<2x3x4x5x8xf32> into tensor<6x20x8xf32>
  %r_init = tensor.empty() : tensor<6x10x16xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%q, %f, %v, %scale : tensor<6x10x8xf32>, tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32) outs(%r_init : tensor<6x10x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x10x16xf32>
  return %r : tensor<6x10x16xf32>
}
// CHECK-LABEL: @batch_crosses_without_k2(
// WHOLE: tensor<2x3x20x8xf32>, tensor<2x3x20x16xf32>, f32)
// K2: tensor<2x3x4x5x8xf32>, tensor<2x3x4x5x16xf32>, f32)

// -----

func.func @unit_k2_is_never_made(%q: tensor<6x10x8xf32>, %k: tensor<6x20x1x8xf32>, %v: tensor<6x20x16xf32>, %other: tensor<16xf32>) -> (tensor<6x10x16xf32>, tensor<2x4xf32>) {
  %scale = arith.constant 0.5 : f32
  %f = tensor.collapse_shape %k [[0], [1, 2], [3]] : tensor<6x20x1x8xf32> into tensor<6x20x8xf32>
  %r_init = tensor.empty() : tensor<6x10x16xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%q, %f, %v, %scale : tensor<6x10x8xf32>, tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32) outs(%r_init : tensor<6x10x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x10x16xf32>
  // This does change, so the pass has seen the block.
  %part = tensor.extract_slice %other[4] [8] [1] : tensor<16xf32> to tensor<8xf32>
  %control = tensor.expand_shape %part [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
  return %r, %control : tensor<6x10x16xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @unit_k2_is_never_made(
// CHECK: tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32)
// CHECK: tensor.expand_shape %arg3 {{.*}} into tensor<4x4xf32>

// -----

func.func @causal_indices_are_renumbered(%q: tensor<6x10x8xf32>, %k: tensor<6x10x8xf32>, %v: tensor<6x10x16xf32>) -> tensor<2x3x10x16xf32> {
  %scale = arith.constant 0.5 : f32
  %low = arith.constant -1.0e4 : f32
  %t_init = tensor.empty() : tensor<6x10x16xf32>
  %t = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%q, %k, %v, %scale : tensor<6x10x8xf32>, tensor<6x10x8xf32>, tensor<6x10x16xf32>, f32) outs(%t_init : tensor<6x10x16xf32>) {
  ^bb0(%score: f32):
    %row = iree_linalg_ext.index 1 : index
    %column = iree_linalg_ext.index 3 : index
    %seen = arith.cmpi ule, %column, %row : index
    %masked = arith.select %seen, %score, %low : f32
    iree_linalg_ext.yield %masked : f32
  } -> tensor<6x10x16xf32>
  %r = tensor.expand_shape %t [[0, 1], [2], [3]] output_shape [2, 3, 10, 16] : tensor<6x10x16xf32> into tensor<2x3x10x16xf32>
  return %r : tensor<2x3x10x16xf32>
}
// CHECK-LABEL: @causal_indices_are_renumbered(
// CHECK: outs({{.*}} : tensor<2x3x10x16xf32>)
// CHECK-DAG: iree_linalg_ext.index 2
// CHECK-DAG: iree_linalg_ext.index 4
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @causal_row_is_split(%q: tensor<6x10x8xf32>, %k: tensor<6x10x8xf32>, %v: tensor<6x10x16xf32>) -> tensor<6x2x5x16xf32> {
  %scale = arith.constant 0.5 : f32
  %low = arith.constant -1.0e4 : f32
  %t_init = tensor.empty() : tensor<6x10x16xf32>
  %t = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%q, %k, %v, %scale : tensor<6x10x8xf32>, tensor<6x10x8xf32>, tensor<6x10x16xf32>, f32) outs(%t_init : tensor<6x10x16xf32>) {
  ^bb0(%score: f32):
    %row = iree_linalg_ext.index 1 : index
    %column = iree_linalg_ext.index 3 : index
    %seen = arith.cmpi ule, %column, %row : index
    %masked = arith.select %seen, %score, %low : f32
    iree_linalg_ext.yield %masked : f32
  } -> tensor<6x10x16xf32>
  %r = tensor.expand_shape %t [[0], [1, 2], [3]] output_shape [6, 2, 5, 16] : tensor<6x10x16xf32> into tensor<6x2x5x16xf32>
  return %r : tensor<6x2x5x16xf32>
}
// CHECK-LABEL: @causal_row_is_split(
// CHECK: outs({{.*}} : tensor<6x2x5x16xf32>)
// CHECK-DAG: iree_linalg_ext.index 1
// CHECK-DAG: iree_linalg_ext.index 2
// CHECK-DAG: iree_linalg_ext.index 4
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @one_value_is_query_key_and_value(%a: tensor<6x10x8xf32>) -> tensor<6x2x5x8xf32> {
  %scale = arith.constant 0.5 : f32
  %t_init = tensor.empty() : tensor<6x10x8xf32>
  %t = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%a, %a, %a, %scale : tensor<6x10x8xf32>, tensor<6x10x8xf32>, tensor<6x10x8xf32>, f32) outs(%t_init : tensor<6x10x8xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x10x8xf32>
  %r = tensor.expand_shape %t [[0], [1, 2], [3]] output_shape [6, 2, 5, 8] : tensor<6x10x8xf32> into tensor<6x2x5x8xf32>
  return %r : tensor<6x2x5x8xf32>
}
// CHECK-LABEL: @one_value_is_query_key_and_value(
// CHECK: %[[Q:.+]] = tensor.expand_shape %arg0
// CHECK: ins(%[[Q]], %arg0, %arg0,
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @mask_is_dynamic_where_the_query_is_static(%q: tensor<6x10x8xf32>, %k: tensor<6x20x8xf32>, %v: tensor<6x20x16xf32>, %mask: tensor<?x?xf32>)
    -> tensor<6x2x5x16xf32> {
  %scale = arith.constant 0.5 : f32
  %t_init = tensor.empty() : tensor<6x10x16xf32>
  %t = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (m, k2)>, affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%q, %k, %v, %scale, %mask : tensor<6x10x8xf32>, tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32, tensor<?x?xf32>) outs(%t_init : tensor<6x10x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x10x16xf32>
  %r = tensor.expand_shape %t [[0], [1, 2], [3]] output_shape [6, 2, 5, 16] : tensor<6x10x16xf32> into tensor<6x2x5x16xf32>
  return %r : tensor<6x2x5x16xf32>
}
// CHECK-LABEL: @mask_is_dynamic_where_the_query_is_static(
// CHECK: outs({{.*}} : tensor<6x2x5x16xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @heads_that_share_key_and_value(%q: tensor<2x6x10x8xf32>, %k: tensor<2x20x8xf32>, %v: tensor<2x20x16xf32>)
    -> tensor<2x2x3x10x16xf32> {
  %scale = arith.constant 0.5 : f32
  %t_init = tensor.empty() : tensor<2x6x10x16xf32>
  %t = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, h, m, k1, k2, n) -> (b, h, m, k1)>, affine_map<(b, h, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, h, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, h, m, k1, k2, n) -> ()>,
      affine_map<(b, h, m, k1, k2, n) -> (b, h, m, n)>]>
      ins(%q, %k, %v, %scale : tensor<2x6x10x8xf32>, tensor<2x20x8xf32>, tensor<2x20x16xf32>, f32) outs(%t_init : tensor<2x6x10x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<2x6x10x16xf32>
  %r = tensor.expand_shape %t [[0], [1, 2], [3], [4]] output_shape [2, 2, 3, 10, 16] : tensor<2x6x10x16xf32> into tensor<2x2x3x10x16xf32>
  return %r : tensor<2x2x3x10x16xf32>
}
// CHECK-LABEL: @heads_that_share_key_and_value(
// CHECK: ins({{.*}}, %arg1, %arg2, {{.*}} outs({{.*}} : tensor<2x2x3x10x16xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return
