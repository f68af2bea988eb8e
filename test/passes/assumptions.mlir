// RUN: %opt %s --split-input-file --pass=optimize --check | filecheck %s --check-prefixes=CHECK,SPLIT,OPT
// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check | filecheck %s --check-prefixes=CHECK,SPLIT
// RUN: %opt %s --split-input-file --pass=collapse-dims --check | filecheck %s --check-prefixes=CHECK,MERGE
// RUN: %opt %s --split-input-file --pass=canonicalize-reshapes --check | filecheck %s
// RUN: %opt %s --split-input-file --pass='fold-transposes{into-indices}' --check | filecheck %s
// RUN: %opt %s --split-input-file --pass=fold-unit-dims --check | filecheck %s
// RUN: %opt %s --split-input-file --pass=sink-reshapes --check | filecheck %s

// New ops are sized by values that still have what util.assume.int says, and no pass assumes more than that.

func.func @chained_assumptions(%a: tensor<?x6xf32>) -> tensor<?x2x3xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %a, %c0 : tensor<?x6xf32>
  %bounded = util.assume.int %rows<umin = 1, umax = 4096> : index
  %n = util.assume.int %bounded<udiv = 4> : index
  %g_init = tensor.empty(%n) : tensor<?x6xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x6xf32>) outs(%g_init : tensor<?x6xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x6xf32>
  %grid = tensor.expand_shape %g [[0], [1, 2]] output_shape [%n, 2, 3] : tensor<?x6xf32> into tensor<?x2x3xf32>
  %r_init = tensor.empty(%n) : tensor<?x2x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%grid : tensor<?x2x3xf32>) outs(%r_init : tensor<?x2x3xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x2x3xf32>
  return %r : tensor<?x2x3xf32>
}
// CHECK-LABEL: @chained_assumptions(
// CHECK: %[[N:.+]] = util.assume.int {{.*}}udiv = 4
// SPLIT: tensor.expand_shape %arg0 {{.*}} output_shape [%[[N]], 2, 3]
// SPLIT: tensor.empty(%[[N]]) : tensor<?x2x3xf32>
// MERGE: %[[ALL:.+]] = arith.muli %[[N]], %c6
// MERGE: tensor.empty(%[[ALL]]) : tensor<?xf32>

// -----

func.func @equal_sizes_with_different_assumptions(%a: tensor<?x6xf32>, %b: tensor<?x6xf32>) -> tensor<?x2x3xf32> {
  %c0 = arith.constant 0 : index
  %a_rows = tensor.dim %a, %c0 : tensor<?x6xf32>
  %b_rows = tensor.dim %b, %c0 : tensor<?x6xf32>
  %m = util.assume.int %a_rows<umin = 1, umax = 4096> : index
  %n = util.assume.int %b_rows<udiv = 4> : index
  %tied = flow.tensor.tie_shape %a : tensor<?x6xf32>{%m}
  %g_init = tensor.empty(%n) : tensor<?x6xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%tied : tensor<?x6xf32>) outs(%g_init : tensor<?x6xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x6xf32>
  %grid = tensor.expand_shape %g [[0], [1, 2]] output_shape [%n, 2, 3] : tensor<?x6xf32> into tensor<?x2x3xf32>
  %r_init = tensor.empty(%n) : tensor<?x2x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%grid : tensor<?x2x3xf32>) outs(%r_init : tensor<?x2x3xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x2x3xf32>
  return %r : tensor<?x2x3xf32>
}
// CHECK-LABEL: @equal_sizes_with_different_assumptions(
// CHECK: %[[N:.+]] = util.assume.int {{.*}}udiv = 4
// SPLIT: tensor.empty(%[[N]]) : tensor<?x2x3xf32>
// SPLIT: tensor.empty(%[[N]]) : tensor<?x2x3xf32>

// -----

func.func @range_alone(%a: tensor<?x6xf32>) -> tensor<?x2x3xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %a, %c0 : tensor<?x6xf32>
  %n = util.assume.int %rows<umin = 1, umax = 4096> : index
  %g_init = tensor.empty(%n) : tensor<?x6xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x6xf32>) outs(%g_init : tensor<?x6xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x6xf32>
  %grid = tensor.expand_shape %g [[0], [1, 2]] output_shape [%n, 2, 3] : tensor<?x6xf32> into tensor<?x2x3xf32>
  %r_init = tensor.empty(%n) : tensor<?x2x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%grid : tensor<?x2x3xf32>) outs(%r_init : tensor<?x2x3xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x2x3xf32>
  return %r : tensor<?x2x3xf32>
}
// CHECK-LABEL: @range_alone(
// CHECK: %[[N:.+]] = util.assume.int
// SPLIT: tensor.expand_shape %arg0 {{.*}} output_shape [%[[N]], 2, 3]

// -----

func.func @several_results_of_one_assumption(%a: tensor<?x?x6xf32>) -> tensor<?x?x2x3xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %a, %c0 : tensor<?x?x6xf32>
  %columns = tensor.dim %a, %c1 : tensor<?x?x6xf32>
  %n:2 = util.assume.int %rows<udiv = 2>, %columns[<udiv = 4>, <udiv = 8>] : index, index
  %g_init = tensor.empty(%n#0, %n#1) : tensor<?x?x6xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%a : tensor<?x?x6xf32>) outs(%g_init : tensor<?x?x6xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x?x6xf32>
  %grid = tensor.expand_shape %g [[0], [1], [2, 3]] output_shape [%n#0, %n#1, 2, 3] : tensor<?x?x6xf32> into tensor<?x?x2x3xf32>
  %r_init = tensor.empty(%n#0, %n#1) : tensor<?x?x2x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>, affine_map<(i, j, k, l) -> (i, j, k, l)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%grid : tensor<?x?x2x3xf32>) outs(%r_init : tensor<?x?x2x3xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x?x2x3xf32>
  return %r : tensor<?x?x2x3xf32>
}
// CHECK-LABEL: @several_results_of_one_assumption(
// CHECK: %[[N:.+]]:2 = util.assume.int
// SPLIT: tensor.expand_shape %arg0 {{.*}} output_shape [%[[N]]#0, %[[N]]#1, 2, 3]
// MERGE: arith.muli %[[N]]#0, %[[N]]#1

// -----

func.func @assumed_product(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %a, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %a, %c1 : tensor<?x?xf32>
  %all = arith.muli %rows, %columns : index
  %n = util.assume.int %all<umax = 65536> : index
  %r_init = tensor.empty(%rows, %columns) : tensor<?x?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x?xf32>) outs(%r_init : tensor<?x?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @assumed_product(
// CHECK: %[[N:.+]] = util.assume.int
// MERGE: tensor.empty(%[[N]]) : tensor<?xf32>

// -----

func.func @product_of_an_assumed_factor(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %a, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %a, %c1 : tensor<?x?xf32>
  %unassumed = arith.muli %rows, %columns : index
  %n = util.assume.int %rows<udiv = 4> : index
  %r_init = tensor.empty(%n, %columns) : tensor<?x?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x?xf32>) outs(%r_init : tensor<?x?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @product_of_an_assumed_factor(
// CHECK: %[[N:.+]] = util.assume.int
// MERGE: %[[ALL:.+]] = arith.muli %[[N]],
// MERGE: tensor.empty(%[[ALL]]) : tensor<?xf32>

// -----

func.func @assumed_sum(%a: tensor<?x6xf32>, %b: tensor<?x6xf32>) -> tensor<?x2x3xf32> {
  %c0 = arith.constant 0 : index
  %a_rows = tensor.dim %a, %c0 : tensor<?x6xf32>
  %b_rows = tensor.dim %b, %c0 : tensor<?x6xf32>
  %sum = arith.addi %a_rows, %b_rows : index
  %n = util.assume.int %sum<umax = 4096> : index
  %both = tensor.concat dim(0) %a, %b : (tensor<?x6xf32>, tensor<?x6xf32>) -> tensor<?x6xf32>
  %g_init = tensor.empty(%n) : tensor<?x6xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%both : tensor<?x6xf32>) outs(%g_init : tensor<?x6xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x6xf32>
  %grid = tensor.expand_shape %g [[0], [1, 2]] output_shape [%n, 2, 3] : tensor<?x6xf32> into tensor<?x2x3xf32>
  %r_init = tensor.empty(%n) : tensor<?x2x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%grid : tensor<?x2x3xf32>) outs(%r_init : tensor<?x2x3xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x2x3xf32>
  return %r : tensor<?x2x3xf32>
}
// CHECK-LABEL: @assumed_sum(
// CHECK: %[[N:.+]] = util.assume.int
// SPLIT: tensor.empty(%[[N]]) : tensor<?x2x3xf32>
// SPLIT: tensor.empty(%[[N]]) : tensor<?x2x3xf32>

// -----

func.func @sum_of_assumed_terms(%a: tensor<?x6xf32>, %b: tensor<?x6xf32>) -> tensor<?x2x3xf32> {
  %c0 = arith.constant 0 : index
  %a_rows = tensor.dim %a, %c0 : tensor<?x6xf32>
  %b_rows = tensor.dim %b, %c0 : tensor<?x6xf32>
  %unassumed = arith.addi %a_rows, %b_rows : index
  %m:2 = util.assume.int %a_rows<udiv = 4>, %b_rows<udiv = 4> : index, index
  %n = arith.addi %m#0, %m#1 : index
  %both = tensor.concat dim(0) %a, %b : (tensor<?x6xf32>, tensor<?x6xf32>) -> tensor<?x6xf32>
  %g_init = tensor.empty(%n) : tensor<?x6xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%both : tensor<?x6xf32>) outs(%g_init : tensor<?x6xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x6xf32>
  %grid = tensor.expand_shape %g [[0], [1, 2]] output_shape [%n, 2, 3] : tensor<?x6xf32> into tensor<?x2x3xf32>
  %r_init = tensor.empty(%n) : tensor<?x2x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%grid : tensor<?x2x3xf32>) outs(%r_init : tensor<?x2x3xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x2x3xf32>
  return %r : tensor<?x2x3xf32>
}
// CHECK-LABEL: @sum_of_assumed_terms(
// CHECK: %[[M:.+]]:2 = util.assume.int
// CHECK: %[[N:.+]] = arith.addi %[[M]]#0, %[[M]]#1
// SPLIT: tensor.empty(%[[N]]) : tensor<?x2x3xf32>
// SPLIT: tensor.empty(%[[N]]) : tensor<?x2x3xf32>

// -----

// The factor is known to be bounded, but only the product is known to be a multiple of 8.
func.func @divisor_of_a_size_that_is_split(%a: tensor<?xf32>) -> tensor<?x2xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %length = tensor.dim %a, %c0 : tensor<?xf32>
  %unassumed = arith.divui %length, %c2 : index
  %bounded = util.assume.int %unassumed<umax = 4096> : index
  %n = util.assume.int %length<udiv = 8> : index
  %half = arith.divui %n, %c2 : index
  %g_init = tensor.empty(%n) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a : tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %grid = tensor.expand_shape %g [[0, 1]] output_shape [%half, 2] : tensor<?xf32> into tensor<?x2xf32>
  %r_init = tensor.empty(%half) : tensor<?x2xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%grid : tensor<?x2xf32>) outs(%r_init : tensor<?x2xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<?x2xf32>
  return %r : tensor<?x2xf32>
}
// CHECK-LABEL: @divisor_of_a_size_that_is_split(
// CHECK: %[[N:.+]] = util.assume.int {{.*}}udiv = 8
// SPLIT: %[[HALF:.+]] = arith.divui %[[N]],
// SPLIT: tensor.expand_shape %arg0 {{.*}} output_shape [%[[HALF]], 2]

// -----

func.func @select_that_replaces_a_concat(%a: tensor<?x3xf32>, %b: tensor<?x3xf32>) -> tensor<?x6xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %b, %c0 : tensor<?x3xf32>
  %n = util.assume.int %rows<udiv = 4> : index
  %tied = flow.tensor.tie_shape %b : tensor<?x3xf32>{%n}
  %r = tensor.concat dim(1) %a, %tied : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x6xf32>
  return %r : tensor<?x6xf32>
}
// CHECK-LABEL: @select_that_replaces_a_concat(
// CHECK: %[[N:.+]] = util.assume.int
// OPT: tensor.empty(%[[N]]) : tensor<?x2x3xf32>

// -----

// A dynamic size may hide that the slices of a scatter or a gather are smaller than its table's.
func.func @scatter_of_smaller_slices(%u: tensor<2x2x2xf32>, %i: tensor<2xi32>, %a: tensor<4x2x3xf32>, %other: tensor<1x8xf32>) -> (tensor<4x?x?xf32>, tensor<1x4xf32>) {
  %updates_cast = tensor.cast %u : tensor<2x2x2xf32> to tensor<2x?x?xf32>
  %updates = util.optimization_barrier %updates_cast : tensor<2x?x?xf32>
  %table_cast = tensor.cast %a : tensor<4x2x3xf32> to tensor<4x?x?xf32>
  %table = util.optimization_barrier %table_cast : tensor<4x?x?xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%updates, %i : tensor<2x?x?xf32>, tensor<2xi32>) outs(%table : tensor<4x?x?xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<4x?x?xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[0, 2] [1, 4] [1, 1] : tensor<1x8xf32> to tensor<1x4xf32>
  return %r, %control : tensor<4x?x?xf32>, tensor<1x4xf32>
}
// CHECK-LABEL: @scatter_of_smaller_slices(
// CHECK: scatter {{.*}} : tensor<2x?x?xf32>, tensor<2xi32>) outs(%{{.+}} : tensor<4x?x?xf32>)
// OPT: tensor.extract_slice {{.*}} to tensor<4xf32>

// -----

func.func @scatter_of_unit_slices(%u: tensor<2x1xf32>, %i: tensor<2xi32>, %a: tensor<4x3xf32>, %other: tensor<1x8xf32>) -> (tensor<4x?xf32>, tensor<1x4xf32>) {
  %table_cast = tensor.cast %a : tensor<4x3xf32> to tensor<4x?xf32>
  %table = util.optimization_barrier %table_cast : tensor<4x?xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %i : tensor<2x1xf32>, tensor<2xi32>) outs(%table : tensor<4x?xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<4x?xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[0, 2] [1, 4] [1, 1] : tensor<1x8xf32> to tensor<1x4xf32>
  return %r, %control : tensor<4x?xf32>, tensor<1x4xf32>
}
// CHECK-LABEL: @scatter_of_unit_slices(
// CHECK: scatter {{.*}} : tensor<2x1xf32>, tensor<2xi32>) outs(%{{.+}} : tensor<4x?xf32>)
// OPT: tensor.extract_slice {{.*}} to tensor<4xf32>

// -----

func.func @scatter_of_smaller_slices_behind_a_cast(%u: tensor<2x2xf32>, %i: tensor<2xi32>, %a: tensor<4x3xf32>, %other: tensor<1x8xf32>) -> (tensor<4x?xf32>, tensor<1x4xf32>) {
  %table = tensor.cast %a : tensor<4x3xf32> to tensor<4x?xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %i : tensor<2x2xf32>, tensor<2xi32>) outs(%table : tensor<4x?xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<4x?xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[0, 2] [1, 4] [1, 1] : tensor<1x8xf32> to tensor<1x4xf32>
  return %r, %control : tensor<4x?xf32>, tensor<1x4xf32>
}
// CHECK-LABEL: @scatter_of_smaller_slices_behind_a_cast(
// CHECK: scatter {{.*}} : tensor<2x2xf32>, tensor<2xi32>) outs(%{{.+}} : tensor<4x?xf32>)
// OPT: tensor.extract_slice {{.*}} to tensor<4xf32>

// -----

func.func @smaller_slices_that_are_collapsed(%u: tensor<2x2x2xf32>, %i: tensor<2xi32>, %a: tensor<4x7xf32>, %other: tensor<1x8xf32>) -> (tensor<4x?xf32>, tensor<1x4xf32>) {
  %n_init = tensor.empty() : tensor<2x2x2xf32>
  %n = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%u : tensor<2x2x2xf32>) outs(%n_init : tensor<2x2x2xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<2x2x2xf32>
  %updates = tensor.collapse_shape %n [[0], [1, 2]] : tensor<2x2x2xf32> into tensor<2x4xf32>
  %table_cast = tensor.cast %a : tensor<4x7xf32> to tensor<4x?xf32>
  %table = util.optimization_barrier %table_cast : tensor<4x?xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%updates, %i : tensor<2x4xf32>, tensor<2xi32>) outs(%table : tensor<4x?xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<4x?xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[0, 2] [1, 4] [1, 1] : tensor<1x8xf32> to tensor<1x4xf32>
  return %r, %control : tensor<4x?xf32>, tensor<1x4xf32>
}
// CHECK-LABEL: @smaller_slices_that_are_collapsed(
// CHECK: scatter {{.*}} : tensor<2x4xf32>, tensor<2xi32>) outs(%{{.+}} : tensor<4x?xf32>)
// OPT: tensor.extract_slice {{.*}} to tensor<4xf32>

// -----

func.func @smaller_slices_that_are_transposed(%u: tensor<2x3x2xf32>, %i: tensor<3xi32>, %a: tensor<4x5x3xf32>, %other: tensor<1x8xf32>) -> (tensor<4x?x?xf32>, tensor<1x4xf32>) {
  %t_init = tensor.empty() : tensor<3x2x2xf32>
  %t = linalg.transpose ins(%u : tensor<2x3x2xf32>) outs(%t_init : tensor<3x2x2xf32>) permutation = [1, 0, 2]
  %table_cast = tensor.cast %a : tensor<4x5x3xf32> to tensor<4x?x?xf32>
  %table = util.optimization_barrier %table_cast : tensor<4x?x?xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<3x2x2xf32>, tensor<3xi32>) outs(%table : tensor<4x?x?xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<4x?x?xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[0, 2] [1, 4] [1, 1] : tensor<1x8xf32> to tensor<1x4xf32>
  return %r, %control : tensor<4x?x?xf32>, tensor<1x4xf32>
}
// CHECK-LABEL: @smaller_slices_that_are_transposed(
// CHECK: scatter {{.*}} outs(%{{.+}} : tensor<4x?x?xf32>)
// OPT: tensor.extract_slice {{.*}} to tensor<4xf32>

// -----

func.func @batch_of_smaller_slices_still_changes(%u: tensor<1x2x2xf32>, %i: tensor<1x2x1xi32>, %a: tensor<4x3xf32>) -> tensor<4x?xf32> {
  %table_cast = tensor.cast %a : tensor<4x3xf32> to tensor<4x?xf32>
  %table = util.optimization_barrier %table_cast : tensor<4x?xf32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %i : tensor<1x2x2xf32>, tensor<1x2x1xi32>) outs(%table : tensor<4x?xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<4x?xf32>
  return %r : tensor<4x?xf32>
}
// CHECK-LABEL: @batch_of_smaller_slices_still_changes(
// OPT: scatter {{.*}} : tensor<2x2xf32>, tensor<2xi32>) outs(%{{.+}} : tensor<4x?xf32>)

// -----

func.func @gather_of_smaller_slices(%a: tensor<4x2x3xf32>, %i: tensor<2xi32>, %o: tensor<2x2x2xf32>, %other: tensor<1x8xf32>) -> (tensor<2x?x?xf32>, tensor<1x4xf32>) {
  %table_cast = tensor.cast %a : tensor<4x2x3xf32> to tensor<4x?x?xf32>
  %table = util.optimization_barrier %table_cast : tensor<4x?x?xf32>
  %init_cast = tensor.cast %o : tensor<2x2x2xf32> to tensor<2x?x?xf32>
  %init = util.optimization_barrier %init_cast : tensor<2x?x?xf32>
  %r = iree_linalg_ext.gather dimension_map = [0]
      ins(%table, %i : tensor<4x?x?xf32>, tensor<2xi32>) outs(%init : tensor<2x?x?xf32>) -> tensor<2x?x?xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[0, 2] [1, 4] [1, 1] : tensor<1x8xf32> to tensor<1x4xf32>
  return %r, %control : tensor<2x?x?xf32>, tensor<1x4xf32>
}
// CHECK-LABEL: @gather_of_smaller_slices(
// CHECK: gather {{.*}} : tensor<4x?x?xf32>, tensor<2xi32>) outs(%{{.+}} : tensor<2x?x?xf32>)
// OPT: tensor.extract_slice {{.*}} to tensor<4xf32>

// -----

func.func @gather_of_unit_slices(%a: tensor<4x3xf32>, %i: tensor<2xi32>, %other: tensor<1x8xf32>) -> (tensor<2x1xf32>, tensor<1x4xf32>) {
  %table_cast = tensor.cast %a : tensor<4x3xf32> to tensor<4x?xf32>
  %table = util.optimization_barrier %table_cast : tensor<4x?xf32>
  %init = tensor.empty() : tensor<2x1xf32>
  %r = iree_linalg_ext.gather dimension_map = [0]
      ins(%table, %i : tensor<4x?xf32>, tensor<2xi32>) outs(%init : tensor<2x1xf32>) -> tensor<2x1xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[0, 2] [1, 4] [1, 1] : tensor<1x8xf32> to tensor<1x4xf32>
  return %r, %control : tensor<2x1xf32>, tensor<1x4xf32>
}
// CHECK-LABEL: @gather_of_unit_slices(
// CHECK: gather {{.*}} : tensor<4x?xf32>, tensor<2xi32>) outs(%{{.+}} : tensor<2x1xf32>)
// OPT: tensor.extract_slice {{.*}} to tensor<4xf32>

// -----

// An unreachable block may use a value before it is defined.
func.func @unreachable_cycle(%a: tensor<4x6xf32>) -> tensor<24xf32> {
  %reached_init = tensor.empty() : tensor<4x6xf32>
  %reached = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<4x6xf32>) outs(%reached_init : tensor<4x6xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<4x6xf32>
  %r = tensor.collapse_shape %reached [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
  return %r : tensor<24xf32>
^unreachable:
  %g_init = tensor.empty() : tensor<24xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%flat : tensor<24xf32>) outs(%g_init : tensor<24xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<24xf32>
  %grid = tensor.expand_shape %g [[0, 1]] output_shape [4, 6] : tensor<24xf32> into tensor<4x6xf32>
  %h_init = tensor.empty() : tensor<4x6xf32>
  %h = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%grid : tensor<4x6xf32>) outs(%h_init : tensor<4x6xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<4x6xf32>
  %flat = tensor.collapse_shape %h [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
  return %flat : tensor<24xf32>
}
// CHECK-LABEL: @unreachable_cycle(
// MERGE: ins(%{{.+}} : tensor<24xf32>)
// CHECK: ^bb1:
// CHECK: ins(%{{.+}} : tensor<24xf32>)
// CHECK: tensor.expand_shape
// CHECK: ins(%{{.+}} : tensor<4x6xf32>)

// -----

func.func @unreachable_reader_of_a_rewritten_op(%a: tensor<1x6xf32> {iree.abi.output = 0 : index}) -> tensor<1x6xf32> {
  %r_init = tensor.empty() : tensor<1x6xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<1x6xf32>) outs(%r_init : tensor<1x6xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<1x6xf32>
  return %r : tensor<1x6xf32>
^unreachable:
  %cycle = tensor.insert_slice %r into %cycle[0, 0] [1, 6] [1, 1] : tensor<1x6xf32> into tensor<1x6xf32>
  return %cycle : tensor<1x6xf32>
}
// CHECK-LABEL: @unreachable_reader_of_a_rewritten_op(
// OPT: ins(%{{.+}} : tensor<6xf32>)
// CHECK: ^bb1:
// CHECK: tensor.insert_slice
