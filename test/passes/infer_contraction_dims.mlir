// RUN: %opt %s --split-input-file --pass=infer-contraction-dims | filecheck %s
// RUN: %opt %s --split-input-file --pass='infer-contraction-dims{tile-batch=2 tile-m=32 tile-n=16 tile-k=8}' | filecheck %s --check-prefix=TILE
// RUN: not %opt %s --split-input-file --pass='infer-contraction-dims{tile-m=-4}' 2>&1 | filecheck %s --check-prefix=NEGATIVE

// NEGATIVE: tile-m must be from 0

func.func @matmul(%a: tensor<4x6xf32>, %b: tensor<6x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x5xf32>) outs(%c : tensor<4x5xf32>) -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @matmul(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1], other = [], sizes = [4, 5, 6]}
// TILE-LABEL: @matmul(
// TILE: tile_sizes = [32, 16, 8]

// -----

func.func @matmul_transposed_lhs(%a: tensor<6x4xf32>, %b: tensor<6x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<6x4xf32>, tensor<6x5xf32>) outs(%c : tensor<4x5xf32>) -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @matmul_transposed_lhs(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1], other = [], sizes = [4, 5, 6]}
// TILE-LABEL: @matmul_transposed_lhs(
// TILE: tile_sizes = [32, 16, 8]

// -----

func.func @batch_matmul(%a: tensor<3x4x6xf32>, %b: tensor<3x6x5xf32>, %c: tensor<3x4x5xf32>) -> tensor<3x4x5xf32> {
  %r = linalg.batch_matmul ins(%a, %b : tensor<3x4x6xf32>, tensor<3x6x5xf32>) outs(%c : tensor<3x4x5xf32>) -> tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @batch_matmul(
// CHECK: iree_reshape.contraction = {batch = [0], k = [3], m = [1], n = [2], other = [], sizes = [3, 4, 5, 6]}
// TILE-LABEL: @batch_matmul(
// TILE: tile_sizes = [2, 32, 16, 8]

// -----

func.func @mmt4d(%a: tensor<2x3x4x7xf32>, %b: tensor<5x3x6x7xf32>, %c: tensor<2x5x4x6xf32>) -> tensor<2x5x4x6xf32> {
  %r = linalg.mmt4d ins(%a, %b : tensor<2x3x4x7xf32>, tensor<5x3x6x7xf32>) outs(%c : tensor<2x5x4x6xf32>) -> tensor<2x5x4x6xf32>
  return %r : tensor<2x5x4x6xf32>
}
// CHECK-LABEL: @mmt4d(
// CHECK: iree_reshape.contraction = {batch = [], k = [2, 5], m = [0, 3], n = [1, 4], other = [], sizes = [2, 5, 3, 4, 6, 7]}
// TILE-LABEL: @mmt4d(
// TILE: tile_sizes = [0, 0, 0, 32, 16, 8]

// -----

func.func @matvec_has_no_n(%a: tensor<4x6xf32>, %b: tensor<6xf32>, %c: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.matvec ins(%a, %b : tensor<4x6xf32>, tensor<6xf32>) outs(%c : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
// CHECK-LABEL: @matvec_has_no_n(
// CHECK: iree_reshape.contraction = {batch = [], k = [1], m = [0], n = [], other = [], sizes = [4, 6]}
// TILE-LABEL: @matvec_has_no_n(
// TILE: tile_sizes = [32, 8]

// -----

func.func @vecmat_has_no_m(%a: tensor<6xf32>, %b: tensor<6x5xf32>, %c: tensor<5xf32>) -> tensor<5xf32> {
  %r = linalg.vecmat ins(%a, %b : tensor<6xf32>, tensor<6x5xf32>) outs(%c : tensor<5xf32>) -> tensor<5xf32>
  return %r : tensor<5xf32>
}
// CHECK-LABEL: @vecmat_has_no_m(
// CHECK: iree_reshape.contraction = {batch = [], k = [1], m = [], n = [0], other = [], sizes = [5, 6]}
// TILE-LABEL: @vecmat_has_no_m(
// TILE: tile_sizes = [16, 8]

// -----

func.func @dot_has_only_k(%a: tensor<6xf32>, %b: tensor<6xf32>, %c: tensor<f32>) -> tensor<f32> {
  %r = linalg.dot ins(%a, %b : tensor<6xf32>, tensor<6xf32>) outs(%c : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
// CHECK-LABEL: @dot_has_only_k(
// CHECK: iree_reshape.contraction = {batch = [], k = [0], m = [], n = [], other = [], sizes = [6]}
// TILE-LABEL: @dot_has_only_k(
// TILE: tile_sizes = [8]

// -----

func.func @contract(%a: tensor<6x4xf32>, %b: tensor<5x6xf32>, %c: tensor<5x4xf32>) -> tensor<5x4xf32> {
  %r = linalg.contract indexing_maps = [affine_map<(k, n, m) -> (k, m)>, affine_map<(k, n, m) -> (n, k)>, affine_map<(k, n, m) -> (n, m)>]
      ins(%a, %b : tensor<6x4xf32>, tensor<5x6xf32>) outs(%c : tensor<5x4xf32>) -> tensor<5x4xf32>
  return %r : tensor<5x4xf32>
}
// CHECK-LABEL: @contract(
// CHECK: iree_reshape.contraction = {batch = [], k = [0], m = [2], n = [1], other = [], sizes = [6, 5, 4]}
// TILE-LABEL: @contract(
// TILE: tile_sizes = [8, 16, 32]

// -----

func.func @outer_product_has_no_k(%a: tensor<4xf32>, %b: tensor<5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m, n) -> (m)>, affine_map<(m, n) -> (n)>, affine_map<(m, n) -> (m, n)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : tensor<4xf32>, tensor<5xf32>) outs(%c : tensor<4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %p = arith.mulf %x, %y : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @outer_product_has_no_k(
// CHECK: iree_reshape.contraction = {batch = [], k = [], m = [0], n = [1], other = [], sizes = [4, 5]}

// -----

// The first m loop is the inner one in memory.
func.func @tile_follows_layout(%a: tensor<2x4x6xf32>, %b: tensor<6x5xf32>, %c: tensor<2x4x5xf32>) -> tensor<2x4x5xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m1, k, m0, n) -> (m0, m1, k)>, affine_map<(m1, k, m0, n) -> (k, n)>, affine_map<(m1, k, m0, n) -> (m0, m1, n)>],
      iterator_types = ["parallel", "reduction", "parallel", "parallel"]}
      ins(%a, %b : tensor<2x4x6xf32>, tensor<6x5xf32>) outs(%c : tensor<2x4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %p = arith.mulf %x, %y : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  } -> tensor<2x4x5xf32>
  return %r : tensor<2x4x5xf32>
}
// CHECK-LABEL: @tile_follows_layout(
// CHECK: iree_reshape.contraction = {batch = [], k = [1], m = [0, 2], n = [3], other = [], sizes = [4, 6, 2, 5]}
// TILE-LABEL: @tile_follows_layout(
// TILE: tile_sizes = [32, 8, 0, 16]

// -----

func.func @static_in_one_operand(%a: tensor<?x?xf32>, %b: tensor<6x?xf32>, %c: tensor<4x?xf32>) -> tensor<4x?xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<6x?xf32>) outs(%c : tensor<4x?xf32>) -> tensor<4x?xf32>
  return %r : tensor<4x?xf32>
}
// CHECK-LABEL: @static_in_one_operand(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1], other = [], sizes = [4, -1, 6]}

// -----

func.func @one_sided_reduction(%a: tensor<4x6x3xf32>, %b: tensor<6x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m, n, k, j) -> (m, k, j)>, affine_map<(m, n, k, j) -> (k, n)>, affine_map<(m, n, k, j) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%a, %b : tensor<4x6x3xf32>, tensor<6x5xf32>) outs(%c : tensor<4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %p = arith.mulf %x, %y : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @one_sided_reduction(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1], other = [3], sizes = [4, 5, 6, 3]}
// TILE-LABEL: @one_sided_reduction(
// TILE: tile_sizes = [32, 16, 8, 0]

// -----

func.func @loop_only_in_result(%a: tensor<4x6xf32>, %b: tensor<6xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m, j, k) -> (m, k)>, affine_map<(m, j, k) -> (k)>, affine_map<(m, j, k) -> (m, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<4x6xf32>, tensor<6xf32>) outs(%c : tensor<4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %p = arith.mulf %x, %y : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @loop_only_in_result(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [], other = [1], sizes = [4, 5, 6]}

// -----

func.func @diagonal_fits_no_role(%a: tensor<4x6xf32>, %b: tensor<6x5x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m, j, k) -> (m, k)>, affine_map<(m, j, k) -> (k, j, j)>, affine_map<(m, j, k) -> (m, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<4x6xf32>, tensor<6x5x5xf32>) outs(%c : tensor<4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %p = arith.mulf %x, %y : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @diagonal_fits_no_role(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [], other = [1], sizes = [4, 5, 6]}

// -----

func.func @constant_in_map(%a: tensor<1x4x6xf32>, %b: tensor<6x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (0, m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<1x4x6xf32>, tensor<6x5xf32>) outs(%c : tensor<4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %p = arith.mulf %x, %y : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @constant_in_map(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1], other = [], sizes = [4, 5, 6]}

// -----

func.func @widening_casts(%a: tensor<4x6xi8>, %b: tensor<6x5xi8>, %c: tensor<4x5xi32>) -> tensor<4x5xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xi8>, tensor<6x5xi8>) outs(%c : tensor<4x5xi32>) -> tensor<4x5xi32>
  return %r : tensor<4x5xi32>
}
// CHECK-LABEL: @widening_casts(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1], other = [], sizes = [4, 5, 6]}

// -----

func.func @cast_after_multiply(%a: tensor<4x6xf16>, %b: tensor<6x5xf16>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<4x6xf16>, tensor<6x5xf16>) outs(%c : tensor<4x5xf32>) {
  ^bb0(%x: f16, %y: f16, %acc: f32):
    %p = arith.mulf %y, %x : f16
    %w = arith.extf %p : f16 to f32
    %s = arith.addf %w, %acc : f32
    linalg.yield %s : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @cast_after_multiply(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1], other = [], sizes = [4, 5, 6]}

// -----

func.func @complex(%a: tensor<4x6xcomplex<f32>>, %b: tensor<6x5xcomplex<f32>>, %c: tensor<4x5xcomplex<f32>>) -> tensor<4x5xcomplex<f32>> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xcomplex<f32>>, tensor<6x5xcomplex<f32>>) outs(%c : tensor<4x5xcomplex<f32>>) -> tensor<4x5xcomplex<f32>>
  return %r : tensor<4x5xcomplex<f32>>
}
// CHECK-LABEL: @complex(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1], other = [], sizes = [4, 5, 6]}

// -----

func.func @boolean(%a: tensor<4x6xi1>, %b: tensor<6x5xi1>, %c: tensor<4x5xi1>) -> tensor<4x5xi1> {
  %r = linalg.matmul ins(%a, %b : tensor<4x6xi1>, tensor<6x5xi1>) outs(%c : tensor<4x5xi1>) -> tensor<4x5xi1>
  return %r : tensor<4x5xi1>
}
// CHECK-LABEL: @boolean(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1], other = [], sizes = [4, 5, 6]}

// -----

func.func @stale_attribute_is_replaced(%a: tensor<4x6xf32>, %b: tensor<6x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.matmul {iree_reshape.contraction = {m = [2], tile_sizes = [1]}}
      ins(%a, %b : tensor<4x6xf32>, tensor<6x5xf32>) outs(%c : tensor<4x5xf32>) -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @stale_attribute_is_replaced(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1], other = [], sizes = [4, 5, 6]}

// -----

// An attribute from before the body changed goes too.
func.func @max_plus_is_refused(%a: tensor<4x6xf32>, %b: tensor<6x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<4x6xf32>, tensor<6x5xf32>) outs(%c : tensor<4x5xf32>) attrs = {iree_reshape.contraction = {m = [0]}} {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %p = arith.addf %x, %y : f32
    %s = arith.maximumf %acc, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @max_plus_is_refused(
// CHECK-NOT: iree_reshape.contraction

// -----

func.func @square_of_one_input_is_refused(%a: tensor<4x6xf32>, %b: tensor<6x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<4x6xf32>, tensor<6x5xf32>) outs(%c : tensor<4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %p = arith.mulf %x, %x : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @square_of_one_input_is_refused(
// CHECK-NOT: iree_reshape.contraction

// -----

func.func @no_accumulation_is_refused(%a: tensor<4x6xf32>, %b: tensor<6x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<4x6xf32>, tensor<6x5xf32>) outs(%c : tensor<4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %p = arith.mulf %x, %y : f32
    %s = arith.addf %x, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @no_accumulation_is_refused(
// CHECK-NOT: iree_reshape.contraction

// -----

func.func @negated_input(%a: tensor<4x6xf32>, %b: tensor<6x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<4x6xf32>, tensor<6x5xf32>) outs(%c : tensor<4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %n = arith.negf %x : f32
    %p = arith.mulf %n, %y : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @negated_input(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1]

// -----

// The sign of each product would depend on how many follow it.
func.func @negated_sum_is_refused(%a: tensor<4x6xf32>, %b: tensor<6x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<4x6xf32>, tensor<6x5xf32>) outs(%c : tensor<4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %n = arith.negf %acc : f32
    %p = arith.mulf %x, %y : f32
    %s = arith.addf %n, %p : f32
    linalg.yield %s : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @negated_sum_is_refused(
// CHECK-NOT: iree_reshape.contraction

// -----

func.func @bitwise_is_refused(%a: tensor<4x6xi32>, %b: tensor<6x5xi32>, %c: tensor<4x5xi32>) -> tensor<4x5xi32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<4x6xi32>, tensor<6x5xi32>) outs(%c : tensor<4x5xi32>) {
  ^bb0(%x: i32, %y: i32, %acc: i32):
    %p = arith.andi %x, %y : i32
    %s = arith.ori %acc, %p : i32
    linalg.yield %s : i32
  } -> tensor<4x5xi32>
  return %r : tensor<4x5xi32>
}
// CHECK-LABEL: @bitwise_is_refused(
// CHECK-NOT: iree_reshape.contraction

// -----

func.func @convolution_is_refused(%a: tensor<6xf32>, %b: tensor<3xf32>, %c: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.conv_1d ins(%a, %b : tensor<6xf32>, tensor<3xf32>) outs(%c : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
// CHECK-LABEL: @convolution_is_refused(
// CHECK-NOT: iree_reshape.contraction

// -----

func.func @inside_scf(%a: tensor<4x6xf32>, %b: tensor<6x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = scf.execute_region -> tensor<4x5xf32> {
    %t = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x5xf32>) outs(%c : tensor<4x5xf32>) -> tensor<4x5xf32>
    scf.yield %t : tensor<4x5xf32>
  }
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @inside_scf(
// CHECK: iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1], other = [], sizes = [4, 5, 6]}

// -----

func.func @dispatch_is_left_alone(%a: tensor<4x6xf32>, %b: tensor<6x5xf32>, %c: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = flow.dispatch.region -> (tensor<4x5xf32>) {
    %t = linalg.matmul ins(%a, %b : tensor<4x6xf32>, tensor<6x5xf32>) outs(%c : tensor<4x5xf32>) -> tensor<4x5xf32>
    flow.return %t : tensor<4x5xf32>
  }
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @dispatch_is_left_alone(
// CHECK-NOT: iree_reshape.contraction
