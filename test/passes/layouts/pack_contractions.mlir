// RUN: %opt %s --split-input-file --pass=pack-contractions --check --explain --verify-diagnostics | filecheck %s

// With no target, the tiles are 4x4x1. Both operands get k last.
func.func @matmul(%a: tensor<16x5xf32>, %b: tensor<5x8xf32>) -> tensor<16x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<16x8xf32>
  %r = linalg.matmul ins(%a, %b : tensor<16x5xf32>, tensor<5x8xf32>) outs(%zero : tensor<16x8xf32>) -> tensor<16x8xf32>
  return %r : tensor<16x8xf32>
}
// CHECK-LABEL: func.func @matmul
//   CHECK-DAG:   %[[A:.+]] = linalg.pack %arg0 {{.+}} -> tensor<4x5x4x1xf32>
//   CHECK-DAG:   %[[B:.+]] = linalg.pack %arg1 outer_dims_perm = [1, 0] {{.+}} -> tensor<2x5x4x1xf32>
//       CHECK:   %[[R:.+]] = linalg.mmt4d ins(%[[A]], %[[B]] :
//       CHECK:   linalg.unpack %[[R]] {{.+}} tensor<4x2x4x4xf32> -> tensor<16x8xf32>

// -----

func.func @partial_tiles_are_padded(%a: tensor<13x5xf32>, %b: tensor<5x9xf32>) -> tensor<13x9xf32> {
  %zero = arith.constant dense<0.0> : tensor<13x9xf32>
  %r = linalg.matmul ins(%a, %b : tensor<13x5xf32>, tensor<5x9xf32>) outs(%zero : tensor<13x9xf32>) -> tensor<13x9xf32>
  return %r : tensor<13x9xf32>
}
// CHECK-LABEL: func.func @partial_tiles_are_padded
// CHECK-COUNT-2: linalg.pack {{.+}} padding_value
//       CHECK:   linalg.unpack {{.+}} tensor<4x3x4x4xf32> -> tensor<13x9xf32>

// -----

func.func @dynamic_batch_and_rows(%a: tensor<?x?x5xf32>, %b: tensor<?x5x8xf32>, %c: tensor<?x?x8xf32>) -> tensor<?x?x8xf32> {
  %r = linalg.batch_matmul ins(%a, %b : tensor<?x?x5xf32>, tensor<?x5x8xf32>) outs(%c : tensor<?x?x8xf32>) -> tensor<?x?x8xf32>
  return %r : tensor<?x?x8xf32>
}
// CHECK-LABEL: func.func @dynamic_batch_and_rows
//       CHECK:   linalg.batch_mmt4d {{.+}} -> tensor<?x?x2x4x4xf32>
//       CHECK:   linalg.unpack {{.+}} -> tensor<?x?x8xf32>

// -----

func.func @two_row_loops_are_tiled_as_one(%a: tensor<3x6x5xf32>, %b: tensor<8x5xf32>) -> tensor<3x6x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<3x6x8xf32>
  %r = linalg.contract indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (n, k)>, affine_map<(b, m, n, k) -> (b, m, n)>]
      ins(%a, %b : tensor<3x6x5xf32>, tensor<8x5xf32>) outs(%zero : tensor<3x6x8xf32>) -> tensor<3x6x8xf32>
  return %r : tensor<3x6x8xf32>
}
// CHECK-LABEL: func.func @two_row_loops_are_tiled_as_one
//       CHECK:   linalg.pack {{.+}} tensor<18x5xf32> -> tensor<5x5x4x1xf32>
//       CHECK:   linalg.mmt4d

// -----

func.func @integers_stay_narrow(%a: tensor<8x6xi8>, %b: tensor<6x8xi8>) -> tensor<8x8xi32> {
  %zero = arith.constant dense<0> : tensor<8x8xi32>
  %r = linalg.matmul ins(%a, %b : tensor<8x6xi8>, tensor<6x8xi8>) outs(%zero : tensor<8x8xi32>) -> tensor<8x8xi32>
  return %r : tensor<8x8xi32>
}
// CHECK-LABEL: func.func @integers_stay_narrow
//       CHECK:   linalg.mmt4d ins({{.+}} : tensor<2x6x4x1xi8>, tensor<2x6x4x1xi8>) {{.+}} -> tensor<2x2x4x4xi32>

// -----

// An mmt4d would extend the sign.
func.func @unsigned_integers_are_widened_first(%a: tensor<8x6xi8>, %b: tensor<6x8xi8>) -> tensor<8x8xi32> {
  %zero = arith.constant dense<0> : tensor<8x8xi32>
  %r = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<8x6xi8>, tensor<6x8xi8>) outs(%zero : tensor<8x8xi32>) -> tensor<8x8xi32>
  return %r : tensor<8x8xi32>
}
// CHECK-LABEL: func.func @unsigned_integers_are_widened_first
// CHECK-COUNT-2: arith.extui
//       CHECK:   linalg.mmt4d ins({{.+}} : tensor<2x6x4x1xi32>, tensor<2x6x4x1xi32>)

// -----

func.func @few_rows(%a: tensor<2x5xf32>, %b: tensor<5x8xf32>, %c: tensor<2x8xf32>) -> tensor<2x8xf32> {
  // expected-remark @below {{linalg.matmul is not rewritten: it has too few rows or columns to fill a tile}}
  %r = linalg.matmul ins(%a, %b : tensor<2x5xf32>, tensor<5x8xf32>) outs(%c : tensor<2x8xf32>) -> tensor<2x8xf32>
  return %r : tensor<2x8xf32>
}
// CHECK-LABEL: func.func @few_rows
//  CHECK-NEXT:   linalg.matmul ins(%arg0, %arg1

// -----

func.func @complex(%a: tensor<8x8xcomplex<f32>>, %c: tensor<8x8xcomplex<f32>>) -> tensor<8x8xcomplex<f32>> {
  // expected-remark @below {{is not rewritten: no mmt4d sums its type of element}}
  %r = linalg.matmul ins(%a, %a : tensor<8x8xcomplex<f32>>, tensor<8x8xcomplex<f32>>) outs(%c : tensor<8x8xcomplex<f32>>) -> tensor<8x8xcomplex<f32>>
  return %r : tensor<8x8xcomplex<f32>>
}
// CHECK-LABEL: func.func @complex
//  CHECK-NEXT:   linalg.matmul

// -----

func.func @no_elements(%a: tensor<8x0xf32>, %b: tensor<0x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  // expected-remark @below {{is not rewritten: it has no elements}}
  %r = linalg.matmul ins(%a, %b : tensor<8x0xf32>, tensor<0x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}
// CHECK-LABEL: func.func @no_elements
//  CHECK-NEXT:   linalg.matmul

// -----

// IREE would fuse the softmax and its epilogue with the pack, and fail to tile that.
func.func @barrier_between_a_softmax_and_a_pack(%x: tensor<16x?xf32>, %w: tensor<?x8xf32>) -> tensor<16x8xf32> {
  %shares = linalg.softmax dimension(1) ins(%x : tensor<16x?xf32>) outs(%x : tensor<16x?xf32>) -> tensor<16x?xf32>
  %weights = linalg.map {math.tanh} ins(%shares : tensor<16x?xf32>) outs(%shares : tensor<16x?xf32>)
  %zero = arith.constant dense<0.0> : tensor<16x8xf32>
  %r = linalg.matmul ins(%weights, %w : tensor<16x?xf32>, tensor<?x8xf32>) outs(%zero : tensor<16x8xf32>) -> tensor<16x8xf32>
  return %r : tensor<16x8xf32>
}
// CHECK-LABEL: func.func @barrier_between_a_softmax_and_a_pack
//       CHECK:   %[[FENCED:.+]] = iree_tensor_ext.compute_barrier.start
//       CHECK:   linalg.pack %[[FENCED]]
