// RUN: %opt %s --split-input-file --pass=canonicalize-reshapes --check --explain --verify-diagnostics | filecheck %s

util.func @flow_around_expand(%a: tensor<4x1x32xf32>) -> tensor<4x1x8x4xf32> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %d = flow.tensor.reshape %a : tensor<4x1x32xf32> -> tensor<?x?x32xf32>{%c4, %c1}
  %w = tensor.expand_shape %d [[0], [1], [2, 3]] output_shape [%c4, %c1, 8, 4] : tensor<?x?x32xf32> into tensor<?x?x8x4xf32>
  %r = flow.tensor.reshape %w : tensor<?x?x8x4xf32>{%c4, %c1} -> tensor<4x1x8x4xf32>
  util.return %r : tensor<4x1x8x4xf32>
}
// CHECK-LABEL: @flow_around_expand(
// CHECK-NEXT: %[[R:.+]] = tensor.expand_shape %arg0 {{.*}} : tensor<4x1x32xf32> into tensor<4x1x8x4xf32>
// CHECK-NEXT: return %[[R]]

// -----

util.func @flow_around_collapse(%a: tensor<4x1x8x4xf32>) -> tensor<4x1x32xf32> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %d = flow.tensor.reshape %a : tensor<4x1x8x4xf32> -> tensor<?x?x8x4xf32>{%c4, %c1}
  %f = tensor.collapse_shape %d [[0], [1], [2, 3]] : tensor<?x?x8x4xf32> into tensor<?x?x32xf32>
  %r = flow.tensor.reshape %f : tensor<?x?x32xf32>{%c4, %c1} -> tensor<4x1x32xf32>
  util.return %r : tensor<4x1x32xf32>
}
// CHECK-LABEL: @flow_around_collapse(
// CHECK-NEXT: %[[R:.+]] = tensor.collapse_shape %arg0 {{.*}} : tensor<4x1x8x4xf32> into tensor<4x1x32xf32>
// CHECK-NEXT: return %[[R]]

// -----

func.func @casts_around_expand(%a: tensor<4x32xf32>) -> tensor<4x8x4xf32> {
  %c4 = arith.constant 4 : index
  %d = tensor.cast %a : tensor<4x32xf32> to tensor<?x32xf32>
  %w = tensor.expand_shape %d [[0], [1, 2]] output_shape [%c4, 8, 4] : tensor<?x32xf32> into tensor<?x8x4xf32>
  %r = tensor.cast %w : tensor<?x8x4xf32> to tensor<4x8x4xf32>
  return %r : tensor<4x8x4xf32>
}
// CHECK-LABEL: @casts_around_expand(
// CHECK-NEXT: %[[R:.+]] = tensor.expand_shape %arg0 {{.*}} : tensor<4x32xf32> into tensor<4x8x4xf32>
// CHECK-NEXT: return %[[R]]

// -----

func.func @one_size_is_really_dynamic(%a: tensor<?x1x32xf32>, %n: index) -> tensor<?x1x8x4xf32> {
  %c1 = arith.constant 1 : index
  %d = flow.tensor.reshape %a : tensor<?x1x32xf32>{%n} -> tensor<?x?x32xf32>{%n, %c1}
  %w = tensor.expand_shape %d [[0], [1], [2, 3]] output_shape [%n, %c1, 8, 4] : tensor<?x?x32xf32> into tensor<?x?x8x4xf32>
  %r = flow.tensor.reshape %w : tensor<?x?x8x4xf32>{%n, %c1} -> tensor<?x1x8x4xf32>{%n}
  return %r : tensor<?x1x8x4xf32>
}
// CHECK-LABEL: @one_size_is_really_dynamic(
// CHECK-NOT: flow.
// CHECK: %[[R:.+]] = tensor.expand_shape %arg0 {{.*}} into tensor<?x1x8x4xf32>
// CHECK-NEXT: return %[[R]]

// -----

func.func @constant_output_shape(%a: tensor<12xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %d = tensor.cast %a : tensor<12xf32> to tensor<?xf32>
  %w = tensor.expand_shape %d [[0, 1]] output_shape [%c3, %c4] : tensor<?xf32> into tensor<?x?xf32>
  %w_0 = tensor.dim %w, %c0 : tensor<?x?xf32>
  %w_1 = tensor.dim %w, %c1 : tensor<?x?xf32>
  %r_init = tensor.empty(%w_0, %w_1) : tensor<?x?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%w : tensor<?x?xf32>) outs(%r_init : tensor<?x?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @constant_output_shape(
// CHECK-SAME: -> tensor<?x?xf32>
// CHECK: tensor.expand_shape %arg0 {{.*}} into tensor<3x4xf32>
// CHECK: %[[G:.+]] = linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)
// CHECK: %[[R:.+]] = tensor.cast %[[G]] : tensor<3x4xf32> to tensor<?x?xf32>
// CHECK: return %[[R]]

// -----

func.func @forward_through_ops(%a: tensor<4x6xf32>, %b: tensor<6x5xf32>, %z: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %d = tensor.cast %a : tensor<4x6xf32> to tensor<?x?xf32>
  %d_0 = tensor.dim %d, %c0 : tensor<?x?xf32>
  %d_1 = tensor.dim %d, %c1 : tensor<?x?xf32>
  %g_init = tensor.empty(%d_0, %d_1) : tensor<?x?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%d : tensor<?x?xf32>) outs(%g_init : tensor<?x?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?x?xf32>
  %r = linalg.matmul ins(%g, %b : tensor<?x?xf32>, tensor<6x5xf32>) outs(%z : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @forward_through_ops(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} ins(%arg0 : tensor<4x6xf32>)
// CHECK: linalg.matmul ins(%[[G]], %arg1 : tensor<4x6xf32>, tensor<6x5xf32>) outs({{.*}} : tensor<4x5xf32>)

// -----

func.func @backward_through_ops(%a: tensor<?x?xf32>) -> tensor<3x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?x?xf32>
  %a_1 = tensor.dim %a, %c1 : tensor<?x?xf32>
  %g_init = tensor.empty(%a_0, %a_1) : tensor<?x?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x?xf32>) outs(%g_init : tensor<?x?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?x?xf32>
  %g_1 = tensor.dim %g, %c1 : tensor<?x?xf32>
  %g_0 = tensor.dim %g, %c0 : tensor<?x?xf32>
  %t_init = tensor.empty(%g_1, %g_0) : tensor<?x?xf32>
  %t = linalg.transpose ins(%g : tensor<?x?xf32>) outs(%t_init : tensor<?x?xf32>) permutation = [1, 0]
  %r = tensor.cast %t : tensor<?x?xf32> to tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @backward_through_ops(
// CHECK-SAME: %arg0: tensor<?x?xf32>
// CHECK: tensor.cast %arg0 : tensor<?x?xf32> to tensor<4x3xf32>
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<4x3xf32>)
// CHECK: %[[T:.+]] = linalg.transpose
// CHECK-NEXT: return %[[T]]

// -----

func.func @backward_through_collapse(%a: tensor<?x4xf32>) -> tensor<12xf32> {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?x4xf32>
  %g_init = tensor.empty(%a_0) : tensor<?x4xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x4xf32>) outs(%g_init : tensor<?x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?x4xf32>
  %f = tensor.collapse_shape %g [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %r = tensor.cast %f : tensor<?xf32> to tensor<12xf32>
  return %r : tensor<12xf32>
}
// CHECK-LABEL: @backward_through_collapse(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)
// CHECK: %[[R:.+]] = tensor.collapse_shape {{.*}} into tensor<12xf32>
// CHECK-NEXT: return %[[R]]

// -----

func.func @through_slice_pad_and_concat(%a: tensor<4x6xf32>) -> tensor<?x2xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %d = tensor.cast %a : tensor<4x6xf32> to tensor<?x?xf32>
  %n = tensor.dim %d, %c0 : tensor<?x?xf32>
  %s = tensor.extract_slice %d[0, 1] [%n, 2] [1, 1] : tensor<?x?xf32> to tensor<?x2xf32>
  %p = tensor.pad %s low[1, 0] high[2, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<?x2xf32> to tensor<?x2xf32>
  %r = tensor.concat dim(0) %p, %p : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  return %r : tensor<?x2xf32>
}
// CHECK-LABEL: @through_slice_pad_and_concat(
// CHECK: tensor.extract_slice %arg0{{.*}} to tensor<4x2xf32>
// CHECK: tensor.pad
// CHECK: tensor<4x2xf32> to tensor<7x2xf32>
// CHECK: tensor.concat {{.*}} -> tensor<14x2xf32>

// -----

// The destination's rows may be longer than the updates', so their size stays unknown.
func.func @through_scatter(%u: tensor<3x8xf32>, %i: tensor<?x1xi32>, %o: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %d = tensor.cast %u : tensor<3x8xf32> to tensor<?x?xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%d, %i : tensor<?x?xf32>, tensor<?x1xi32>) outs(%o : tensor<?x?xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @through_scatter(
// CHECK: ins(%arg0, {{.*}} : tensor<3x8xf32>, tensor<3x1xi32>) outs(%arg2 : tensor<?x?xf32>)

// -----

func.func @through_attention(%q: tensor<2x3x4xf32>, %k: tensor<?x?x?xf32>, %v: tensor<?x5x6xf32>) -> tensor<?x?x6xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %scale = arith.constant 0.5 : f32
  %d = tensor.cast %q : tensor<2x3x4xf32> to tensor<?x?x?xf32>
  %d_0 = tensor.dim %d, %c0 : tensor<?x?x?xf32>
  %d_1 = tensor.dim %d, %c1 : tensor<?x?x?xf32>
  %r_init = tensor.empty(%d_0, %d_1) : tensor<?x?x6xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%d, %k, %v, %scale : tensor<?x?x?xf32>, tensor<?x?x?xf32>, tensor<?x5x6xf32>, f32) outs(%r_init : tensor<?x?x6xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<?x?x6xf32>
  return %r : tensor<?x?x6xf32>
}
// CHECK-LABEL: @through_attention(
// CHECK: ins(%arg0, {{.*}} : tensor<2x3x4xf32>, tensor<2x5x4xf32>, tensor<2x5x6xf32>, f32) outs({{.*}} : tensor<2x3x6xf32>)

// -----

func.func @through_bitcast(%a: tensor<?x8xi32>) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %b = flow.tensor.bitcast %a : tensor<?x8xi32>{%c3} -> tensor<?x8xf32>{%c3}
  %b_0 = tensor.dim %b, %c0 : tensor<?x8xf32>
  %r_init = tensor.empty(%b_0) : tensor<?x8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%b : tensor<?x8xf32>) outs(%r_init : tensor<?x8xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?x8xf32>
  return %r : tensor<?x8xf32>
}
// CHECK-LABEL: @through_bitcast(
// CHECK: flow.tensor.bitcast {{.*}} : tensor<3x8xi32> -> tensor<3x8xf32>

// -----

func.func @other_user_keeps_its_type(%a: tensor<4x32xf32>) -> (tensor<4x8x4xf32>, tensor<?x32xf32>) {
  %c4 = arith.constant 4 : index
  %d = flow.tensor.reshape %a : tensor<4x32xf32> -> tensor<?x32xf32>{%c4}
  %w = tensor.expand_shape %d [[0], [1, 2]] output_shape [%c4, 8, 4] : tensor<?x32xf32> into tensor<?x8x4xf32>
  %r = flow.tensor.reshape %w : tensor<?x8x4xf32>{%c4} -> tensor<4x8x4xf32>
  return %r, %d : tensor<4x8x4xf32>, tensor<?x32xf32>
}
// CHECK-LABEL: @other_user_keeps_its_type(
// CHECK-DAG: %[[R:.+]] = tensor.expand_shape %arg0 {{.*}} into tensor<4x8x4xf32>
// CHECK-DAG: %[[D:.+]] = tensor.cast %arg0 : tensor<4x32xf32> to tensor<?x32xf32>
// CHECK: return %[[R]], %[[D]]

// -----

func.func @cast_pair_goes(%a: tensor<4x0xf32>) -> tensor<4x0xf32> {
  %d = tensor.cast %a : tensor<4x0xf32> to tensor<?x?xf32>
  %r = tensor.cast %d : tensor<?x?xf32> to tensor<4x0xf32>
  return %r : tensor<4x0xf32>
}
// CHECK-LABEL: @cast_pair_goes(
// CHECK-NEXT: return %arg0

// -----

func.func @size_of_a_branch_stays_in_it(%a: tensor<?xf32>, %b: tensor<12xf32>, %p: i1, %other: tensor<8xf32>) -> (tensor<12xf32>, tensor<2x4xf32>) {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%a_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %r = scf.if %p -> tensor<12xf32> {
    %s = tensor.cast %g : tensor<?xf32> to tensor<12xf32>
    scf.yield %s : tensor<12xf32>
  } else {
    scf.yield %b : tensor<12xf32>
  }
  // This does change, so the pass has seen the block.
  %control = flow.tensor.reshape %other : tensor<8xf32> -> tensor<2x4xf32>
  return %r, %control : tensor<12xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @size_of_a_branch_stays_in_it(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<?xf32>)
// CHECK: scf.if
// CHECK: tensor.cast
// CHECK: tensor.expand_shape %arg3

// -----

func.func @flow_slice_sizes(%a: tensor<8x4xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %t = flow.tensor.slice %a[%c0, %c0 for %c3, %c4] : tensor<8x4xf32> -> tensor<?x4xf32>{%c3}
  %t_0 = tensor.dim %t, %c0 : tensor<?x4xf32>
  %r_init = tensor.empty(%t_0) : tensor<?x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%t : tensor<?x4xf32>) outs(%r_init : tensor<?x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}
// CHECK-LABEL: @flow_slice_sizes(
// CHECK: linalg.generic {{.*}} ins(%{{.+}} : tensor<3x4xf32>)

// -----

func.func @flow_update_sizes(%a: tensor<?x4xf32>, %b: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %t = flow.tensor.update %a, %b[%c0, %c0] : tensor<?x4xf32>{%c2} -> %b as tensor<?x4xf32>{%c3}
  %t_0 = tensor.dim %t, %c0 : tensor<?x4xf32>
  %r_init = tensor.empty(%t_0) : tensor<?x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%t : tensor<?x4xf32>) outs(%r_init : tensor<?x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}
// CHECK-LABEL: @flow_update_sizes(
// CHECK: linalg.generic {{.*}} ins(%{{.+}} : tensor<3x4xf32>)

// -----

func.func @dispatch_result_sizes(%a: tensor<3x4xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %d = flow.dispatch.region -> (tensor<?x4xf32>{%c3}) {
    %g_init = tensor.empty() : tensor<3x4xf32>
    %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
        iterator_types = ["parallel", "parallel"]} ins(%a : tensor<3x4xf32>) outs(%g_init : tensor<3x4xf32>) {
    ^bb0(%x: f32, %out: f32):
      %value = arith.negf %x : f32
      linalg.yield %value : f32
    } -> tensor<3x4xf32>
    %k = tensor.cast %g : tensor<3x4xf32> to tensor<?x4xf32>
    flow.return %k : tensor<?x4xf32>
  }
  %d_0 = tensor.dim %d, %c0 : tensor<?x4xf32>
  %r_init = tensor.empty(%d_0) : tensor<?x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%d : tensor<?x4xf32>) outs(%r_init : tensor<?x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}
// CHECK-LABEL: @dispatch_result_sizes(
// CHECK: flow.return
// CHECK: linalg.generic {{.*}} ins(%{{.+}} : tensor<3x4xf32>)

// -----

func.func @size_reaches_into_a_branch(%a: tensor<12xf32>, %b: tensor<?xf32>, %p: i1) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %d = tensor.cast %a : tensor<12xf32> to tensor<?xf32>
  %r = scf.if %p -> tensor<?xf32> {
    %d_0 = tensor.dim %d, %c0 : tensor<?xf32>
    %g_init = tensor.empty(%d_0) : tensor<?xf32>
    %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        ins(%d : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
    ^bb0(%x: f32, %out: f32):
      %value = arith.negf %x : f32
      linalg.yield %value : f32
    } -> tensor<?xf32>
    scf.yield %g : tensor<?xf32>
  } else {
    scf.yield %b : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
// CHECK-LABEL: @size_reaches_into_a_branch(
// CHECK: scf.if
// CHECK: linalg.generic {{.*}} ins(%{{.+}} : tensor<12xf32>)

// -----

// Both factors may be -1.
func.func @product_of_one_fixes_no_factor(%x: tensor<8xf32>, %a: index, %b: index, %other: tensor<8xf32>) -> (tensor<1xf32>, tensor<?xf32>, tensor<2x4xf32>) {
  %n = arith.muli %a, %b : index
  %p = tensor.extract_slice %x[0] [%n] [1] : tensor<8xf32> to tensor<?xf32>
  %c = tensor.cast %p : tensor<?xf32> to tensor<1xf32>
  %c2 = arith.constant 2 : index
  %o = arith.addi %a, %c2 : index
  %s = tensor.extract_slice %x[0] [%o] [1] : tensor<8xf32> to tensor<?xf32>
  // This does change, so the pass has seen the block.
  %control = flow.tensor.reshape %other : tensor<8xf32> -> tensor<2x4xf32>
  return %c, %s, %control : tensor<1xf32>, tensor<?xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @product_of_one_fixes_no_factor(
// CHECK: %[[LENGTH:.+]] = arith.addi
// CHECK: tensor.extract_slice %arg0[0] [%[[LENGTH]]]
// CHECK: tensor.expand_shape %arg3
