// RUN: %opt %s --split-input-file --pass=optimize --check --explain --verify-diagnostics | filecheck %s

func.func @elementwise_ops_meet(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %n_init = tensor.empty() : tensor<12xf32>
  %n = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%n_init : tensor<12xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<12xf32>
  %w = tensor.expand_shape %n [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%w : tensor<3x4xf32>) outs(%r_init : tensor<3x4xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @elementwise_ops_meet(
// CHECK: tensor.expand_shape %arg0 {{.*}}
// CHECK-NOT: _shape

// -----

func.func @nothing_to_fuse_with(%a: tensor<12xf32>, %other: tensor<1x8xf32>) -> (tensor<3x4xf32>, tensor<1x4xf32>) {
  %n_init = tensor.empty() : tensor<12xf32>
  %n = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%n_init : tensor<12xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %n [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  // This does change, so the pass has seen the block.
  // expected-remark @below {{its result is returned or stored, so it has to be written out}}
  %control = tensor.extract_slice %other[0, 2] [1, 4] [1, 1] : tensor<1x8xf32> to tensor<1x4xf32>
  return %r, %control : tensor<3x4xf32>, tensor<1x4xf32>
}
// CHECK-LABEL: @nothing_to_fuse_with(
// CHECK: %[[N:.+]] = linalg.generic
// CHECK: tensor.expand_shape %[[N]]
// CHECK: tensor.collapse_shape %arg1

// -----

func.func @epilogue_is_not_traded(%a: tensor<2x5xf32>, %b: tensor<5x12xf32>, %c: tensor<2x12xf32>) -> tensor<2x3x4xf32> {
  %m = linalg.matmul ins(%a, %b : tensor<2x5xf32>, tensor<5x12xf32>) outs(%c : tensor<2x12xf32>) -> tensor<2x12xf32>
  %n_init = tensor.empty() : tensor<2x12xf32>
  %n = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%m : tensor<2x12xf32>) outs(%n_init : tensor<2x12xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<2x12xf32>
  // expected-remark @+1 {{would block as many fusions as it enables}}
  %w = tensor.expand_shape %n [[0], [1, 2]] output_shape [2, 3, 4] : tensor<2x12xf32> into tensor<2x3x4xf32>
  %r_init = tensor.empty() : tensor<2x3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%w : tensor<2x3x4xf32>) outs(%r_init : tensor<2x3x4xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<2x3x4xf32>
  return %r : tensor<2x3x4xf32>
}
// CHECK-LABEL: @epilogue_is_not_traded(
// CHECK: %[[M:.+]] = linalg.matmul
// CHECK: linalg.generic {{.*}} ins(%[[M]] :

// -----

func.func @matmul_keeps_m_n_and_k(%a: tensor<2x5xf32>, %b: tensor<5x12xf32>, %c: tensor<2x12xf32>) -> tensor<2x3x4xf32> {
  %m = linalg.matmul ins(%a, %b : tensor<2x5xf32>, tensor<5x12xf32>) outs(%c : tensor<2x12xf32>) -> tensor<2x12xf32>
  // expected-remark @+1 {{a matmul with a split m, n or k loop}}
  %w = tensor.expand_shape %m [[0], [1, 2]] output_shape [2, 3, 4] : tensor<2x12xf32> into tensor<2x3x4xf32>
  %r_init = tensor.empty() : tensor<2x3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%w : tensor<2x3x4xf32>) outs(%r_init : tensor<2x3x4xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<2x3x4xf32>
  return %r : tensor<2x3x4xf32>
}
// CHECK-LABEL: @matmul_keeps_m_n_and_k(
// CHECK: linalg.matmul

// -----

func.func @harmless_before_a_matmul(%a: tensor<10xf32>, %b: tensor<5x12xf32>, %c: tensor<2x12xf32>) -> tensor<2x12xf32> {
  %n_init = tensor.empty() : tensor<10xf32>
  %n = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%a : tensor<10xf32>) outs(%n_init : tensor<10xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<10xf32>
  // expected-remark @+1 {{would not fuse without it either}}
  %w = tensor.expand_shape %n [[0, 1]] output_shape [2, 5] : tensor<10xf32> into tensor<2x5xf32>
  %r = linalg.matmul ins(%w, %b : tensor<2x5xf32>, tensor<5x12xf32>) outs(%c : tensor<2x12xf32>) -> tensor<2x12xf32>
  return %r : tensor<2x12xf32>
}
// CHECK-LABEL: @harmless_before_a_matmul(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<10xf32>)

// -----

func.func @batch_loop_splits_to_absorb_a_transpose(%p: tensor<6x4x5xf32>, %v: tensor<2x5x3x7xf32>, %c: tensor<6x4x7xf32>) -> tensor<6x4x7xf32> {
  %t_init = tensor.empty() : tensor<2x3x5x7xf32>
  %t = linalg.transpose ins(%v : tensor<2x5x3x7xf32>) outs(%t_init : tensor<2x3x5x7xf32>) permutation = [0, 2, 1, 3]
  %f = tensor.collapse_shape %t [[0, 1], [2], [3]] : tensor<2x3x5x7xf32> into tensor<6x5x7xf32>
  %r = linalg.batch_matmul ins(%p, %f : tensor<6x4x5xf32>, tensor<6x5x7xf32>) outs(%c : tensor<6x4x7xf32>) -> tensor<6x4x7xf32>
  return %r : tensor<6x4x7xf32>
}
// CHECK-LABEL: @batch_loop_splits_to_absorb_a_transpose(
// CHECK-NOT: linalg.transpose
// CHECK: linalg.generic {{.*}} ins(%{{.+}}, %arg1 : tensor<2x3x4x5xf32>, tensor<2x5x3x7xf32>)

// -----

func.func @dequantized_groups_split_k(%x: tensor<2x12xf32>, %q: tensor<5x3x4xi8>, %s: tensor<5x3xf32>, %c: tensor<2x5xf32>) -> tensor<2x5xf32> {
  %d_init = tensor.empty() : tensor<5x3x4xf32>
  %d = linalg.generic {indexing_maps = [affine_map<(n, g, k) -> (n, g, k)>, affine_map<(n, g, k) -> (n, g)>, affine_map<(n, g, k) -> (n, g, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%q, %s : tensor<5x3x4xi8>, tensor<5x3xf32>) outs(%d_init : tensor<5x3x4xf32>) {
  ^bb0(%x0: i8, %x1: f32, %out: f32):
    %f = arith.sitofp %x0 : i8 to f32
    %y = arith.mulf %f, %x1 : f32
    linalg.yield %y : f32
  } -> tensor<5x3x4xf32>
  %w = tensor.collapse_shape %d [[0], [1, 2]] : tensor<5x3x4xf32> into tensor<5x12xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : tensor<2x12xf32>, tensor<5x12xf32>) outs(%c : tensor<2x5xf32>) {
  ^bb0(%x0: f32, %x1: f32, %out: f32):
    %p = arith.mulf %x0, %x1 : f32
    %y = arith.addf %p, %out : f32
    linalg.yield %y : f32
  } -> tensor<2x5xf32>
  return %r : tensor<2x5xf32>
}
// CHECK-LABEL: @dequantized_groups_split_k(
// CHECK: %[[WEIGHTS:.+]] = linalg.generic
// CHECK: linalg.generic {{.*}} ins(%{{.+}}, %[[WEIGHTS]] : tensor<2x3x4xf32>, tensor<5x3x4xf32>)

// -----

func.func @group_norm_joins_its_affine_tail(%a: tensor<2x12xf32>, %z: tensor<2xf32>, %g: tensor<6xf32>) -> tensor<6x4xf32> {
  %sum = linalg.generic {indexing_maps = [affine_map<(g, i) -> (g, i)>, affine_map<(g, i) -> (g)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<2x12xf32>) outs(%z : tensor<2xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.addf %x0, %out : f32
    linalg.yield %y : f32
  } -> tensor<2xf32>
  %n_init = tensor.empty() : tensor<2x12xf32>
  %n = linalg.generic {indexing_maps = [affine_map<(g, i) -> (g, i)>, affine_map<(g, i) -> (g)>, affine_map<(g, i) -> (g, i)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%a, %sum : tensor<2x12xf32>, tensor<2xf32>) outs(%n_init : tensor<2x12xf32>) {
  ^bb0(%x0: f32, %x1: f32, %out: f32):
    %y = arith.subf %x0, %x1 : f32
    linalg.yield %y : f32
  } -> tensor<2x12xf32>
  %e = tensor.expand_shape %n [[0], [1, 2]] output_shape [2, 3, 4] : tensor<2x12xf32> into tensor<2x3x4xf32>
  %c = tensor.collapse_shape %e [[0, 1], [2]] : tensor<2x3x4xf32> into tensor<6x4xf32>
  %r_init = tensor.empty() : tensor<6x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(c, i) -> (c, i)>, affine_map<(c, i) -> (c)>, affine_map<(c, i) -> (c, i)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%c, %g : tensor<6x4xf32>, tensor<6xf32>) outs(%r_init : tensor<6x4xf32>) {
  ^bb0(%x0: f32, %x1: f32, %out: f32):
    %y = arith.mulf %x0, %x1 : f32
    linalg.yield %y : f32
  } -> tensor<6x4xf32>
  return %r : tensor<6x4xf32>
}
// CHECK-LABEL: @group_norm_joins_its_affine_tail(
// CHECK: %[[X:.+]] = tensor.expand_shape %arg0
// CHECK: linalg.generic {{.*}}"reduction", "reduction"]} ins(%[[X]] :
// CHECK: %[[NORMED:.+]] = linalg.generic
// CHECK: linalg.generic {{.*}} ins(%[[NORMED]], %{{.+}} : tensor<2x3x4xf32>, tensor<2x3xf32>)

// -----

func.func @slice_is_read_in_place(%qkv: tensor<5x36xf32>) -> tensor<5x3x4xf32> {
  // expected-remark @below {{IREE reads it in place}}
  %k = tensor.extract_slice %qkv[0, 12] [5, 12] [1, 1] : tensor<5x36xf32> to tensor<5x12xf32>
  %h = tensor.expand_shape %k [[0], [1, 2]] output_shape [5, 3, 4] : tensor<5x12xf32> into tensor<5x3x4xf32>
  %r_init = tensor.empty() : tensor<5x3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%h : tensor<5x3x4xf32>) outs(%r_init : tensor<5x3x4xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<5x3x4xf32>
  return %r : tensor<5x3x4xf32>
}
// CHECK-LABEL: @slice_is_read_in_place(
// CHECK: tensor.expand_shape %arg0 {{.*}}
// CHECK: %[[K:.+]] = tensor.extract_slice %{{.+}}[0, 3, 0] [5, 3, 4]
// CHECK: linalg.generic {{.*}} ins(%[[K]] :

// -----

func.func @convolution_keeps_its_loops(%a: tensor<6x9xf32>, %f: tensor<3xf32>, %c: tensor<6x7xf32>) -> tensor<2x3x7xf32> {
  %v = linalg.generic {indexing_maps = [affine_map<(c, w, k) -> (c, w + k)>, affine_map<(c, w, k) -> (k)>, affine_map<(c, w, k) -> (c, w)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %f : tensor<6x9xf32>, tensor<3xf32>) outs(%c : tensor<6x7xf32>) {
  ^bb0(%x0: f32, %x1: f32, %out: f32):
    %p = arith.mulf %x0, %x1 : f32
    %y = arith.addf %p, %out : f32
    linalg.yield %y : f32
  } -> tensor<6x7xf32>
  // expected-remark @+1 {{back ends match a convolution}}
  %w = tensor.expand_shape %v [[0, 1], [2]] output_shape [2, 3, 7] : tensor<6x7xf32> into tensor<2x3x7xf32>
  %r_init = tensor.empty() : tensor<2x3x7xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%w : tensor<2x3x7xf32>) outs(%r_init : tensor<2x3x7xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<2x3x7xf32>
  return %r : tensor<2x3x7xf32>
}
// CHECK-LABEL: @convolution_keeps_its_loops(
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 :

// -----

func.func @unit_batch_hides_a_weight_transpose(%x: tensor<1x2x5xf32>, %w: tensor<3x5xf32>, %c: tensor<1x2x3xf32>) -> tensor<1x2x3xf32> {
  %t_init = tensor.empty() : tensor<5x3xf32>
  %t = linalg.transpose ins(%w : tensor<3x5xf32>) outs(%t_init : tensor<5x3xf32>) permutation = [1, 0]
  %u = tensor.expand_shape %t [[0, 1], [2]] output_shape [1, 5, 3] : tensor<5x3xf32> into tensor<1x5x3xf32>
  %r = linalg.batch_matmul ins(%x, %u : tensor<1x2x5xf32>, tensor<1x5x3xf32>) outs(%c : tensor<1x2x3xf32>) -> tensor<1x2x3xf32>
  return %r : tensor<1x2x3xf32>
}
// CHECK-LABEL: @unit_batch_hides_a_weight_transpose(
// CHECK-NOT: linalg.transpose
// CHECK: linalg.generic {{.*}} ins(%{{.+}}, %arg1 : tensor<2x5xf32>, tensor<3x5xf32>)

// -----

func.func @opaque_reshape_is_raised_and_moved(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %n_init = tensor.empty() : tensor<12xf32>
  %n = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%n_init : tensor<12xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<12xf32>
  %shape = arith.constant dense<[3, 4]> : tensor<2xi64>
  %w = tensor.reshape %n(%shape) : (tensor<12xf32>, tensor<2xi64>) -> tensor<3x4xf32>
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%w : tensor<3x4xf32>) outs(%r_init : tensor<3x4xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @opaque_reshape_is_raised_and_moved(
// CHECK: tensor.expand_shape %arg0 {{.*}}
// CHECK-NOT: shape

// -----

func.func @scatter_takes_a_transpose_into_its_indices(%u: tensor<2x3x6xf32>, %i: tensor<3xi32>, %cache: tensor<9x2x6xf32>) -> tensor<9x2x6xf32> {
  %t_init = tensor.empty() : tensor<3x2x6xf32>
  %t = linalg.transpose ins(%u : tensor<2x3x6xf32>) outs(%t_init : tensor<3x2x6xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<3x2x6xf32>, tensor<3xi32>) outs(%cache : tensor<9x2x6xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<9x2x6xf32>
  return %r : tensor<9x2x6xf32>
}
// CHECK-LABEL: @scatter_takes_a_transpose_into_its_indices(
// CHECK-NOT: linalg.transpose
// CHECK: iree_linalg_ext.scatter dimension_map = [0, 1] {{.*}} ins(%arg0,
