// RUN: %opt %s --split-input-file --pass=bubble-up-expand --pass=fold-transposes --check | filecheck %s --check-prefixes=CHECK,MAPS
// RUN: %opt %s --split-input-file --pass='fold-transposes{into-indices}' --check --explain --verify-diagnostics | filecheck %s --check-prefixes=CHECK,INDICES
// RUN: %opt %s --split-input-file --pass=fold-transposes --explain 2>&1 | filecheck %s --check-prefix=HINT

// HINT: a scatter has no maps to fold a transpose into; into-indices=true enables the rewrite

func.func @paged_cache(%u: tensor<2x4x?x6xf32>, %i: tensor<?x1xi32>, %o: tensor<?x2x6xf32>) -> tensor<?x2x6xf32> {
  %c2 = arith.constant 2 : index
  %u_2 = tensor.dim %u, %c2 : tensor<2x4x?x6xf32>
  %t_init = tensor.empty(%u_2) : tensor<4x?x2x6xf32>
  %t = linalg.generic {indexing_maps = [affine_map<(p, i, j, k) -> (p, i, j, k)>, affine_map<(p, i, j, k) -> (i, j, p, k)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%u : tensor<2x4x?x6xf32>) outs(%t_init : tensor<4x?x2x6xf32>) {
  ^bb0(%x: f32, %out: f32):
    linalg.yield %x : f32
  } -> tensor<4x?x2x6xf32>
  %f = tensor.collapse_shape %t [[0, 1], [2], [3]] : tensor<4x?x2x6xf32> into tensor<?x2x6xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%f, %i : tensor<?x2x6xf32>, tensor<?x1xi32>) outs(%o : tensor<?x2x6xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<?x2x6xf32>
  return %r : tensor<?x2x6xf32>
}
// CHECK-LABEL: @paged_cache(
// MAPS: %[[T:.+]] = linalg.generic {{.*}} -> (d2, d0, d1, d3)>, {{.*}} -> (d0, d1, d2, d3)>]
// MAPS: iree_linalg_ext.scatter {{.*}} ins(%[[T]],
// INDICES: dimension_map = [0, 1] {{.*}} ins(%arg0, {{.*}} : tensor<2x4x?x6xf32>, tensor<2x4x?x2xi32>)

// -----

func.func @batch_dims_are_permuted(%u: tensor<2x3x6xf32>, %i: tensor<3x2xi32>, %o: tensor<9x6xf32>) -> tensor<9x6xf32> {
  %t_init = tensor.empty() : tensor<3x2x6xf32>
  %t = linalg.transpose ins(%u : tensor<2x3x6xf32>) outs(%t_init : tensor<3x2x6xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<3x2x6xf32>, tensor<3x2xi32>) outs(%o : tensor<9x6xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<9x6xf32>
  return %r : tensor<9x6xf32>
}
// CHECK-LABEL: @batch_dims_are_permuted(
// MAPS: linalg.transpose
// INDICES: dimension_map = [0] {{.*}} ins(%arg0, {{.*}} : tensor<2x3x6xf32>, tensor<2x3x{{(1x)?}}i32>)

// -----

func.func @no_slice_part(%u: tensor<2x3xf32>, %i: tensor<3x2x1xi32>, %o: tensor<9xf32>) -> tensor<9xf32> {
  %t_init = tensor.empty() : tensor<3x2xf32>
  %t = linalg.transpose ins(%u : tensor<2x3xf32>) outs(%t_init : tensor<3x2xf32>) permutation = [1, 0]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<3x2xf32>, tensor<3x2x1xi32>) outs(%o : tensor<9xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<9xf32>
  return %r : tensor<9xf32>
}
// CHECK-LABEL: @no_slice_part(
// INDICES: iree_linalg_ext.scatter {{.*}} ins(%arg0,

// -----

func.func @mask_follows(%u: tensor<2x3x6xf32>, %i: tensor<3xi32>, %m: tensor<3xi1>, %o: tensor<9x2x6xf32>) -> tensor<9x2x6xf32> {
  %t_init = tensor.empty() : tensor<3x2x6xf32>
  %t = linalg.transpose ins(%u : tensor<2x3x6xf32>) outs(%t_init : tensor<3x2x6xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i, %m : tensor<3x2x6xf32>, tensor<3xi32>, tensor<3xi1>) outs(%o : tensor<9x2x6xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<9x2x6xf32>
  return %r : tensor<9x2x6xf32>
}
// CHECK-LABEL: @mask_follows(
// INDICES: ins(%arg0, {{.*}} : tensor<2x3x6xf32>, tensor<2x3x2xi32>, tensor<2x3xi1>)

// -----

func.func @permuted_dimension_map(%u: tensor<2x3x6xf32>, %i: tensor<3x2xi32>, %o: tensor<5x7x2x6xf32>) -> tensor<5x7x2x6xf32> {
  %t_init = tensor.empty() : tensor<3x2x6xf32>
  %t = linalg.transpose ins(%u : tensor<2x3x6xf32>) outs(%t_init : tensor<3x2x6xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter dimension_map = [1, 0] unique_indices(true)
      ins(%t, %i : tensor<3x2x6xf32>, tensor<3x2xi32>) outs(%o : tensor<5x7x2x6xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<5x7x2x6xf32>
  return %r : tensor<5x7x2x6xf32>
}
// CHECK-LABEL: @permuted_dimension_map(
// INDICES: dimension_map = [1, 0, 2] {{.*}} ins(%arg0,

// -----

func.func @narrow_indices_are_widened(%u: tensor<200x3x2xf32>, %i: tensor<3xi8>, %o: tensor<5x200x2xf32>) -> tensor<5x200x2xf32> {
  %t_init = tensor.empty() : tensor<3x200x2xf32>
  %t = linalg.transpose ins(%u : tensor<200x3x2xf32>) outs(%t_init : tensor<3x200x2xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<3x200x2xf32>, tensor<3xi8>) outs(%o : tensor<5x200x2xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<5x200x2xf32>
  return %r : tensor<5x200x2xf32>
}
// CHECK-LABEL: @narrow_indices_are_widened(
// INDICES: ins(%arg0, {{.*}} : tensor<200x3x2xf32>, tensor<200x3x2xi64>)

// -----

func.func @duplicates_whose_order_is_kept(%u: tensor<2x5x6xf32>, %i: tensor<5x1xi32>, %o: tensor<3x2x6xf32>) -> tensor<3x2x6xf32> {
  %t_init = tensor.empty() : tensor<5x2x6xf32>
  %t = linalg.transpose ins(%u : tensor<2x5x6xf32>) outs(%t_init : tensor<5x2x6xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false)
      ins(%t, %i : tensor<5x2x6xf32>, tensor<5x1xi32>) outs(%o : tensor<3x2x6xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<3x2x6xf32>
  return %r : tensor<3x2x6xf32>
}
// CHECK-LABEL: @duplicates_whose_order_is_kept(
// INDICES: dimension_map = [0, 1] unique_indices(false) ins(%arg0,

// -----

func.func @duplicates_whose_order_would_change(%u: tensor<2x3x6xf32>, %i: tensor<3x2xi32>, %o: tensor<4x6xf32>) -> tensor<4x6xf32> {
  %t_init = tensor.empty() : tensor<3x2x6xf32>
  // expected-remark @+1 {{its indices may repeat, so the order of its updates matters}}
  %t = linalg.transpose ins(%u : tensor<2x3x6xf32>) outs(%t_init : tensor<3x2x6xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false)
      ins(%t, %i : tensor<3x2x6xf32>, tensor<3x2xi32>) outs(%o : tensor<4x6xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<4x6xf32>
  return %r : tensor<4x6xf32>
}
// CHECK-LABEL: @duplicates_whose_order_would_change(
// CHECK: %[[T:.+]] = linalg.transpose
// CHECK: ins(%[[T]], %arg1 :

// -----

func.func @last_dim_moves(%u: tensor<6x3xf32>, %i: tensor<3x1xi32>, %o: tensor<9x6xf32>) -> tensor<9x6xf32> {
  %t_init = tensor.empty() : tensor<3x6xf32>
  // expected-remark @+1 {{the indices would outgrow the updates}}
  %t = linalg.transpose ins(%u : tensor<6x3xf32>) outs(%t_init : tensor<3x6xf32>) permutation = [1, 0]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<3x6xf32>, tensor<3x1xi32>) outs(%o : tensor<9x6xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<9x6xf32>
  return %r : tensor<9x6xf32>
}
// CHECK-LABEL: @last_dim_moves(
// CHECK: %[[T:.+]] = linalg.transpose
// CHECK: ins(%[[T]], %arg1 :

// -----

func.func @unsigned_indices(%u: tensor<2x3x4xf32>, %i: tensor<3xui32>, %d: tensor<5x2x4xf32>) -> tensor<5x2x4xf32> {
  %t_init = tensor.empty() : tensor<3x2x4xf32>
  // expected-remark @+1 {{which arith can't compute}}
  %t = linalg.transpose ins(%u : tensor<2x3x4xf32>) outs(%t_init : tensor<3x2x4xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<3x2x4xf32>, tensor<3xui32>) outs(%d : tensor<5x2x4xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<5x2x4xf32>
  return %r : tensor<5x2x4xf32>
}
// CHECK-LABEL: @unsigned_indices(
// CHECK: linalg.transpose

// -----

func.func @transpose_of_the_destination(%a: tensor<3x3x4xf32>, %i: tensor<3xi32>) -> tensor<3x3x4xf32> {
  %t_init = tensor.empty() : tensor<3x3x4xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %t = linalg.transpose ins(%a : tensor<3x3x4xf32>) outs(%t_init : tensor<3x3x4xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<3x3x4xf32>, tensor<3xi32>) outs(%a : tensor<3x3x4xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<3x3x4xf32>
  return %r : tensor<3x3x4xf32>
}
// CHECK-LABEL: @transpose_of_the_destination(
// CHECK: linalg.transpose
