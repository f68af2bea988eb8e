// RUN: %opt %s --split-input-file --pass=pack-contractions --explain --verify-diagnostics | filecheck %s

func.func @small_constant_is_folded(%x: tensor<16x2xf32>, %init: tensor<16x8xf32>) -> tensor<16x8xf32> {
  %w = arith.constant dense<[[0., 1., 2., 3., 4., 5., 6., 7.], [10., 11., 12., 13., 14., 15., 16., 17.]]> : tensor<2x8xf32>
  %r = linalg.matmul ins(%x, %w : tensor<16x2xf32>, tensor<2x8xf32>) outs(%init : tensor<16x8xf32>) -> tensor<16x8xf32>
  return %r : tensor<16x8xf32>
}
// CHECK-LABEL: func.func @small_constant_is_folded
//       CHECK:   %[[W:.+]] = arith.constant dense<{{.+}}3.000000e+00{{[^0-9]+}}1.000000e+01{{.+}} : tensor<2x2x4x1xf32>
//       CHECK:   linalg.mmt4d ins(%{{.+}}, %[[W]] :

// -----

util.global private @w = #flow.parameter.named<"model"::"w"> : tensor<6x8xf32>
func.func @parameter(%x: tensor<16x6xf32>, %init: tensor<16x8xf32>) -> tensor<16x8xf32> {
  %w = util.global.load @w : tensor<6x8xf32>
  %r = linalg.matmul ins(%x, %w : tensor<16x6xf32>, tensor<6x8xf32>) outs(%init : tensor<16x8xf32>) -> tensor<16x8xf32>
  return %r : tensor<16x8xf32>
}
//       CHECK: util.global private @w : tensor<2x6x4x1xf32>
//       CHECK: util.initializer
//       CHECK:   %[[STORED:.+]] = flow.tensor.constant #flow.parameter.named<"model"::"w">
//       CHECK:   %[[PACKED:.+]] = linalg.pack %[[STORED]]
//       CHECK:   util.global.store %[[PACKED]], @w
//       CHECK: func.func @parameter
//       CHECK:   %[[W:.+]] = util.global.load immutable @w
//       CHECK:   linalg.mmt4d ins(%{{.+}}, %[[W]] :

// -----

util.global private @w = #flow.parameter.named<"model"::"w"> : tensor<6x8xf32>
func.func @shared_by_two_matmuls(%x: tensor<16x6xf32>, %y: tensor<16x6xf32>, %init: tensor<16x8xf32>) -> tensor<16x8xf32> {
  %w = util.global.load @w : tensor<6x8xf32>
  %first = linalg.matmul ins(%x, %w : tensor<16x6xf32>, tensor<6x8xf32>) outs(%init : tensor<16x8xf32>) -> tensor<16x8xf32>
  %r = linalg.matmul ins(%y, %w : tensor<16x6xf32>, tensor<6x8xf32>) outs(%first : tensor<16x8xf32>) -> tensor<16x8xf32>
  return %r : tensor<16x8xf32>
}
//       CHECK: util.global private @w : tensor<2x6x4x1xf32>
//   CHECK-NOT: util.global private
//       CHECK: func.func @shared_by_two_matmuls
//       CHECK:   %[[W:.+]] = util.global.load immutable @w
//       CHECK:   linalg.mmt4d ins(%{{.+}}, %[[W]] :
//       CHECK:   %[[AGAIN:.+]] = util.global.load immutable @w
//       CHECK:   linalg.mmt4d ins(%{{.+}}, %[[AGAIN]] :

// -----

util.global private @w = #flow.parameter.named<"model"::"w"> : tensor<6x8xf32>
func.func @few_rows_get_k_last(%x: tensor<1x6xf32>, %init: tensor<1x8xf32>) -> tensor<1x8xf32> {
  %w = util.global.load @w : tensor<6x8xf32>
  // expected-remark @below {{is not rewritten: it has too few rows or columns to fill a tile}}
  %r = linalg.matmul ins(%x, %w : tensor<1x6xf32>, tensor<6x8xf32>) outs(%init : tensor<1x8xf32>) -> tensor<1x8xf32>
  return %r : tensor<1x8xf32>
}
//       CHECK: util.global private @w : tensor<8x6xf32>
//       CHECK: func.func @few_rows_get_k_last
//       CHECK:   linalg.matmul {{.+}} : tensor<1x6xf32>, tensor<8x6xf32>)

// -----

util.global private @w = #flow.parameter.named<"model"::"w"> : tensor<8x6xf32>
func.func @good_layout_is_not_copied(%x: tensor<6xf32>, %init: tensor<8xf32>) -> tensor<8xf32> {
  %w = util.global.load @w : tensor<8x6xf32>
  // expected-remark @below {{is not rewritten: it has too few rows or columns to fill a tile}}
  %r = linalg.matvec ins(%w, %x : tensor<8x6xf32>, tensor<6xf32>) outs(%init : tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
//       CHECK: util.global private @w = #flow.parameter.named
//  CHECK-NEXT: func.func @good_layout_is_not_copied

// -----

util.global private @w = #flow.parameter.named<"model"::"w"> : tensor<6x8xf32>
func.func @also_read_as_stored(%x: tensor<16x6xf32>, %init: tensor<16x8xf32>) -> (tensor<16x8xf32>, tensor<6x8xf32>) {
  %w = util.global.load @w : tensor<6x8xf32>
  // expected-remark @below {{linalg.pack is not rewritten: its weight is also read in another layout}}
  %r = linalg.matmul ins(%x, %w : tensor<16x6xf32>, tensor<6x8xf32>) outs(%init : tensor<16x8xf32>) -> tensor<16x8xf32>
  return %r, %w : tensor<16x8xf32>, tensor<6x8xf32>
}
//       CHECK: util.global private @w = #flow.parameter.named
//  CHECK-NEXT: func.func @also_read_as_stored

// -----

util.global private mutable @w = #flow.parameter.named<"model"::"w"> : tensor<6x8xf32>
func.func @mutable_global_is_no_weight(%x: tensor<16x6xf32>, %init: tensor<16x8xf32>) -> tensor<16x8xf32> {
  %w = util.global.load @w : tensor<6x8xf32>
  %r = linalg.matmul ins(%x, %w : tensor<16x6xf32>, tensor<6x8xf32>) outs(%init : tensor<16x8xf32>) -> tensor<16x8xf32>
  return %r : tensor<16x8xf32>
}
//       CHECK: util.global private mutable @w = #flow.parameter.named
//  CHECK-NEXT: func.func @mutable_global_is_no_weight
//       CHECK:   %[[W:.+]] = util.global.load @w
//       CHECK:   linalg.pack %[[W]]

// -----

// With the transpose gone, IREE would scatter into the global itself.
util.global private @bias = dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
func.func @copy_of_a_destination_stays(%rows: tensor<1xi32>, %update: tensor<1x2xi32>) -> tensor<2x2xi32> {
  %bias = util.global.load @bias : tensor<2x2xi32>
  %empty = tensor.empty() : tensor<2x2xi32>
  // expected-remark @below {{linalg.transpose is not rewritten: a change here could make IREE overwrite an argument or a constant}}
  %copy = linalg.transpose ins(%bias : tensor<2x2xi32>) outs(%empty : tensor<2x2xi32>) permutation = [1, 0]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%update, %rows : tensor<1x2xi32>, tensor<1xi32>) outs(%copy : tensor<2x2xi32>) {
  ^bb0(%new: i32, %old: i32):
    iree_linalg_ext.yield %new : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
// CHECK-LABEL: func.func @copy_of_a_destination_stays
//       CHECK:   %[[COPY:.+]] = linalg.transpose
//       CHECK:   iree_linalg_ext.scatter {{.*}} outs(%[[COPY]] :

// -----

func.func @folded_splat_takes_in_its_reshape() -> tensor<6xf32> {
  %splat = arith.constant dense<1.5> : tensor<2x3xf32>
  %empty = tensor.empty() : tensor<3x2xf32>
  %copy = linalg.transpose ins(%splat : tensor<2x3xf32>) outs(%empty : tensor<3x2xf32>) permutation = [1, 0]
  %r = tensor.collapse_shape %copy [[0, 1]] : tensor<3x2xf32> into tensor<6xf32>
  return %r : tensor<6xf32>
}
// CHECK-LABEL: func.func @folded_splat_takes_in_its_reshape
//  CHECK-NEXT:   %[[SPLAT:.+]] = arith.constant dense<1.500000e+00> : tensor<6xf32>
//  CHECK-NEXT:   return %[[SPLAT]]
