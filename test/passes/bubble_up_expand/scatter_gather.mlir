// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s

func.func @slice_through_updates(%u: tensor<?x4x4x8xf16>, %i: tensor<?x1xi32>, %o: tensor<?x16x8xf16>) -> tensor<?x16x8xf16> {
  %f = tensor.collapse_shape %u [[0], [1, 2], [3]] : tensor<?x4x4x8xf16> into tensor<?x16x8xf16>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%f, %i : tensor<?x16x8xf16>, tensor<?x1xi32>) outs(%o : tensor<?x16x8xf16>) {
  ^bb0(%new: f16, %old: f16):
    iree_linalg_ext.yield %new : f16
  } -> tensor<?x16x8xf16>
  return %r : tensor<?x16x8xf16>
}
// CHECK-LABEL: @slice_through_updates(
// CHECK: %[[O:.+]] = tensor.expand_shape %arg2
// CHECK: ins(%arg0, %arg1 : {{.*}}) outs(%[[O]] : tensor<?x4x4x8xf16>)
// CHECK: tensor.collapse_shape

// -----

func.func @slice_through_destination(%u: tensor<?x16x8xf16>, %i: tensor<?x1xi32>, %o: tensor<?x4x4x8xf16>) -> tensor<?x16x8xf16> {
  %f = tensor.collapse_shape %o [[0], [1, 2], [3]] : tensor<?x4x4x8xf16> into tensor<?x16x8xf16>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %i : tensor<?x16x8xf16>, tensor<?x1xi32>) outs(%f : tensor<?x16x8xf16>) {
  ^bb0(%new: f16, %old: f16):
    iree_linalg_ext.yield %new : f16
  } -> tensor<?x16x8xf16>
  return %r : tensor<?x16x8xf16>
}
// CHECK-LABEL: @slice_through_destination(
// CHECK: %[[U:.+]] = tensor.expand_shape %arg0
// CHECK: ins(%[[U]], %arg1 : {{.*}}) outs(%arg2 : tensor<?x4x4x8xf16>)
// CHECK: tensor.collapse_shape

// -----

func.func @slice_through_result(%u: tensor<3x16xf32>, %i: tensor<3x1xi32>, %o: tensor<9x16xf32>) -> tensor<9x4x4xf32> {
  %s = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %i : tensor<3x16xf32>, tensor<3x1xi32>) outs(%o : tensor<9x16xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<9x16xf32>
  %r = tensor.expand_shape %s [[0], [1, 2]] output_shape [9, 4, 4] : tensor<9x16xf32> into tensor<9x4x4xf32>
  return %r : tensor<9x4x4xf32>
}
// CHECK-LABEL: @slice_through_result(
// CHECK: ins({{.*}}, %arg1 : tensor<3x4x4xf32>, tensor<3x1xi32>) outs({{.*}} : tensor<9x4x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @batch_splits_indices(%u: tensor<4x?x8xf32>, %i: tensor<?x1xi32>, %o: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %f = tensor.collapse_shape %u [[0, 1], [2]] : tensor<4x?x8xf32> into tensor<?x8xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%f, %i : tensor<?x8xf32>, tensor<?x1xi32>) outs(%o : tensor<?x8xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<?x8xf32>
  return %r : tensor<?x8xf32>
}
// CHECK-LABEL: @batch_splits_indices(
// CHECK: %[[I:.+]] = tensor.expand_shape %arg1
// CHECK: ins(%arg0, %[[I]] : tensor<4x?x8xf32>, tensor<4x?x1xi32>) outs(%arg2
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @batch_through_indices(%u: tensor<6x8xf32>, %i: tensor<2x3x1xi32>, %o: tensor<9x8xf32>) -> tensor<9x8xf32> {
  %f = tensor.collapse_shape %i [[0, 1], [2]] : tensor<2x3x1xi32> into tensor<6x1xi32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %f : tensor<6x8xf32>, tensor<6x1xi32>) outs(%o : tensor<9x8xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<9x8xf32>
  return %r : tensor<9x8xf32>
}
// CHECK-LABEL: @batch_through_indices(
// CHECK: ins({{.*}}, %arg1 : tensor<2x3x8xf32>, tensor<2x3x1xi32>) outs(%arg2

// -----

func.func @batch_splits_mask(%u: tensor<2x3x8xf32>, %i: tensor<6x1xi32>, %m: tensor<6xi1>, %o: tensor<9x8xf32>) -> tensor<9x8xf32> {
  %f = tensor.collapse_shape %u [[0, 1], [2]] : tensor<2x3x8xf32> into tensor<6x8xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%f, %i, %m : tensor<6x8xf32>, tensor<6x1xi32>, tensor<6xi1>) outs(%o : tensor<9x8xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<9x8xf32>
  return %r : tensor<9x8xf32>
}
// CHECK-LABEL: @batch_splits_mask(
// CHECK: ins(%arg0, {{.*}} : tensor<2x3x8xf32>, tensor<2x3x1xi32>, tensor<2x3xi1>)

// -----

func.func @omitted_depth_dim(%u: tensor<2x3x8xf32>, %i: tensor<6xi32>, %o: tensor<9x8xf32>) -> tensor<9x8xf32> {
  %f = tensor.collapse_shape %u [[0, 1], [2]] : tensor<2x3x8xf32> into tensor<6x8xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%f, %i : tensor<6x8xf32>, tensor<6xi32>) outs(%o : tensor<9x8xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<9x8xf32>
  return %r : tensor<9x8xf32>
}
// CHECK-LABEL: @omitted_depth_dim(
// CHECK: ins(%arg0, {{.*}} : tensor<2x3x8xf32>, tensor<2x3xi32>)

// -----

func.func @deep_permuted_indices(%u: tensor<2x3x2x4xf32>, %i: tensor<6x2xi32>, %o: tensor<5x7x8xf32>) -> tensor<5x7x8xf32> {
  %f = tensor.collapse_shape %u [[0, 1], [2, 3]] : tensor<2x3x2x4xf32> into tensor<6x8xf32>
  %r = iree_linalg_ext.scatter dimension_map = [1, 0] unique_indices(true)
      ins(%f, %i : tensor<6x8xf32>, tensor<6x2xi32>) outs(%o : tensor<5x7x8xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<5x7x8xf32>
  return %r : tensor<5x7x8xf32>
}
// CHECK-LABEL: @deep_permuted_indices(
// CHECK: dimension_map = [1, 0] {{.*}} : tensor<2x3x2x4xf32>, tensor<2x3x2xi32>) outs({{.*}} : tensor<5x7x2x4xf32>)

// -----

func.func @duplicate_indices_and_combiner(%u: tensor<2x3x8xf32>, %i: tensor<6x1xi32>, %o: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %f = tensor.collapse_shape %u [[0, 1], [2]] : tensor<2x3x8xf32> into tensor<6x8xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false)
      ins(%f, %i : tensor<6x8xf32>, tensor<6x1xi32>) outs(%o : tensor<2x8xf32>) {
  ^bb0(%new: f32, %old: f32):
    %sum = arith.addf %new, %old : f32
    iree_linalg_ext.yield %sum : f32
  } -> tensor<2x8xf32>
  return %r : tensor<2x8xf32>
}
// CHECK-LABEL: @duplicate_indices_and_combiner(
// CHECK: unique_indices(false) ins(%arg0,
// CHECK: arith.addf

// -----

func.func @no_slice_part(%u: tensor<2x3xf32>, %i: tensor<6x1xi32>, %o: tensor<9xf32>) -> tensor<9xf32> {
  %f = tensor.collapse_shape %u [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%f, %i : tensor<6xf32>, tensor<6x1xi32>) outs(%o : tensor<9xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<9xf32>
  return %r : tensor<9xf32>
}
// CHECK-LABEL: @no_slice_part(
// CHECK: ins(%arg0, {{.*}} : tensor<2x3xf32>, tensor<2x3x1xi32>) outs(%arg2

// -----

func.func @updates_are_a_view_of_the_destination(%a: tensor<3x2x4xf32>, %i: tensor<3xi32>) -> tensor<3x8xf32> {
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %f = tensor.collapse_shape %a [[0], [1, 2]] : tensor<3x2x4xf32> into tensor<3x8xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%f, %i : tensor<3x8xf32>, tensor<3xi32>) outs(%f : tensor<3x8xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<3x8xf32>
  return %r : tensor<3x8xf32>
}
// CHECK-LABEL: @updates_are_a_view_of_the_destination(
// CHECK: %[[FLAT:.+]] = tensor.collapse_shape
// CHECK: ins(%[[FLAT]], %arg1 : {{.*}}) outs(%[[FLAT]] :

// -----

func.func @indexed_dim_stays_whole(%u: tensor<3x8xf32>, %i: tensor<3x1xi32>, %o: tensor<12x8xf32>) -> tensor<3x4x8xf32> {
  %s = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %i : tensor<3x8xf32>, tensor<3x1xi32>) outs(%o : tensor<12x8xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<12x8xf32>
  // expected-remark @+1 {{that dim is picked by its indices}}
  %r = tensor.expand_shape %s [[0, 1], [2]] output_shape [3, 4, 8] : tensor<12x8xf32> into tensor<3x4x8xf32>
  return %r : tensor<3x4x8xf32>
}
// CHECK-LABEL: @indexed_dim_stays_whole(
// CHECK: outs(%arg2 : tensor<12x8xf32>)

// -----

func.func @only_the_slice_split_crosses(%u: tensor<3x8xf32>, %i: tensor<3x1xi32>, %o: tensor<12x8xf32>) -> tensor<3x4x2x4xf32> {
  %s = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %i : tensor<3x8xf32>, tensor<3x1xi32>) outs(%o : tensor<12x8xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<12x8xf32>
  // expected-remark @+1 {{that dim is picked by its indices}}
  %r = tensor.expand_shape %s [[0, 1], [2, 3]] output_shape [3, 4, 2, 4] : tensor<12x8xf32> into tensor<3x4x2x4xf32>
  return %r : tensor<3x4x2x4xf32>
}
// CHECK-LABEL: @only_the_slice_split_crosses(
// CHECK: outs({{.*}} : tensor<12x2x4xf32>)
// CHECK: tensor.expand_shape {{.*}} into tensor<3x4x2x4xf32>

// -----

func.func @depth_dim_stays_whole(%u: tensor<3xf32>, %i: tensor<3x2x2xi32>, %o: tensor<2x3x4x5xf32>) -> tensor<2x3x4x5xf32> {
  // expected-remark @+1 {{that dim holds the entries of one index}}
  %f = tensor.collapse_shape %i [[0], [1, 2]] : tensor<3x2x2xi32> into tensor<3x4xi32>
  %r = iree_linalg_ext.scatter dimension_map = [0, 1, 2, 3] unique_indices(true)
      ins(%u, %f : tensor<3xf32>, tensor<3x4xi32>) outs(%o : tensor<2x3x4x5xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<2x3x4x5xf32>
  return %r : tensor<2x3x4x5xf32>
}
// CHECK-LABEL: @depth_dim_stays_whole(
// CHECK: ins({{.*}} : tensor<3xf32>, tensor<3x4xi32>)

// -----

func.func @gather_slice_through_result(%t: tensor<9x16xf32>, %i: tensor<3x1xi32>) -> tensor<3x4x4xf32> {
  %g_init = tensor.empty() : tensor<3x16xf32>
  %g = iree_linalg_ext.gather dimension_map = [0]
      ins(%t, %i : tensor<9x16xf32>, tensor<3x1xi32>) outs(%g_init : tensor<3x16xf32>) -> tensor<3x16xf32>
  %r = tensor.expand_shape %g [[0], [1, 2]] output_shape [3, 4, 4] : tensor<3x16xf32> into tensor<3x4x4xf32>
  return %r : tensor<3x4x4xf32>
}
// CHECK-LABEL: @gather_slice_through_result(
// CHECK: iree_linalg_ext.gather {{.*}} : tensor<9x4x4xf32>, tensor<3x1xi32>) outs({{.*}} : tensor<3x4x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @gather_slice_through_source(%t: tensor<?x4x4xf32>, %i: tensor<3xi32>) -> tensor<3x16xf32> {
  %f = tensor.collapse_shape %t [[0], [1, 2]] : tensor<?x4x4xf32> into tensor<?x16xf32>
  %r_init = tensor.empty() : tensor<3x16xf32>
  %r = iree_linalg_ext.gather dimension_map = [0]
      ins(%f, %i : tensor<?x16xf32>, tensor<3xi32>) outs(%r_init : tensor<3x16xf32>) -> tensor<3x16xf32>
  return %r : tensor<3x16xf32>
}
// CHECK-LABEL: @gather_slice_through_source(
// CHECK: ins(%arg0, %arg1 : {{.*}}) outs({{.*}} : tensor<3x4x4xf32>)
// CHECK: tensor.collapse_shape

// -----

func.func @gather_batch(%t: tensor<5x7x8xf32>, %i: tensor<?x2xi32>, %n: index) -> tensor<4x?x8xf32> {
  %c0 = arith.constant 0 : index
  %all = tensor.dim %i, %c0 : tensor<?x2xi32>
  %g_init = tensor.empty(%all) : tensor<?x8xf32>
  %g = iree_linalg_ext.gather dimension_map = [1, 0]
      ins(%t, %i : tensor<5x7x8xf32>, tensor<?x2xi32>) outs(%g_init : tensor<?x8xf32>) -> tensor<?x8xf32>
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [4, %n, 8] : tensor<?x8xf32> into tensor<4x?x8xf32>
  return %r : tensor<4x?x8xf32>
}
// CHECK-LABEL: @gather_batch(
// CHECK: dimension_map = [1, 0] ins(%arg0, {{.*}} : tensor<5x7x8xf32>, tensor<4x?x2xi32>) outs({{.*}} : tensor<4x?x8xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @gather_indexed_dim_stays_whole(%t: tensor<3x4x8xf32>, %i: tensor<5xi32>) -> tensor<5x8xf32> {
  // expected-remark @+1 {{that dim is picked by its indices}}
  %f = tensor.collapse_shape %t [[0, 1], [2]] : tensor<3x4x8xf32> into tensor<12x8xf32>
  %r_init = tensor.empty() : tensor<5x8xf32>
  %r = iree_linalg_ext.gather dimension_map = [0]
      ins(%f, %i : tensor<12x8xf32>, tensor<5xi32>) outs(%r_init : tensor<5x8xf32>) -> tensor<5x8xf32>
  return %r : tensor<5x8xf32>
}
// CHECK-LABEL: @gather_indexed_dim_stays_whole(
// CHECK: ins({{.*}} : tensor<12x8xf32>, tensor<5xi32>)

// -----

// The split would be right as MLIR, but IREE 3.14 compiles it to wrong values.
func.func @updates_are_the_destination(%a: tensor<6x5xf32>, %i: tensor<2x3xi32>) -> tensor<6x5xf32> {
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %flat = tensor.collapse_shape %i [[0, 1]] : tensor<2x3xi32> into tensor<6xi32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%a, %flat : tensor<6x5xf32>, tensor<6xi32>) outs(%a : tensor<6x5xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<6x5xf32>
  return %r : tensor<6x5xf32>
}
// CHECK-LABEL: @updates_are_the_destination(
// CHECK: iree_linalg_ext.scatter {{.*}} ins(%arg0, %{{.+}} : tensor<6x5xf32>, tensor<6xi32>)
