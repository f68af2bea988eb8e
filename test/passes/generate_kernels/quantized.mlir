// RUN: %opt %s --split-input-file --pass='generate-kernels{unit=AVX-512-VNNI}' | filecheck %s

func.func @zero_points(%a: tensor<16x8xi8>, %c: tensor<16x2xi32>) -> tensor<16x2xi32> {
  %w = arith.constant dense<"0x807F0102030405060708090A0B0C0D0E"> : tensor<8x2xi8>
  %0 = arith.constant 0 : i32
  %3 = arith.constant 3 : i32
  %r = linalg.quantized_matmul ins(%a, %w, %3, %0 : tensor<16x8xi8>, tensor<8x2xi8>, i32, i32) outs(%c : tensor<16x2xi32>) -> tensor<16x2xi32>
  return %r : tensor<16x2xi32>
}
// CHECK-LABEL: func.func @zero_points
//       CHECK:   flow.dispatch @contraction_0{{.*}}integer dot products of 4

// -----

func.func @weight_is_an_argument(%a: tensor<16x8xi8>, %w: tensor<8x2xi8>, %c: tensor<16x2xi32>) -> tensor<16x2xi32> {
  %r = linalg.matmul ins(%a, %w : tensor<16x8xi8>, tensor<8x2xi8>) outs(%c : tensor<16x2xi32>) -> tensor<16x2xi32>
  return %r : tensor<16x2xi32>
}
// CHECK-LABEL: func.func @weight_is_an_argument
//       CHECK:   flow.dispatch @contraction_0{{.*}}integer dot products of 2

// -----

func.func @zero_point_may_be_wide(%a: tensor<16x8xi8>, %zero: i32, %c: tensor<16x2xi32>) -> tensor<16x2xi32> {
  %w = arith.constant dense<"0x807F0102030405060708090A0B0C0D0E"> : tensor<8x2xi8>
  %0 = arith.constant 0 : i32
  %r = linalg.quantized_matmul ins(%a, %w, %zero, %0 : tensor<16x8xi8>, tensor<8x2xi8>, i32, i32) outs(%c : tensor<16x2xi32>) -> tensor<16x2xi32>
  return %r : tensor<16x2xi32>
}
// CHECK-LABEL: func.func @zero_point_may_be_wide
//       CHECK:   flow.dispatch @contraction_0{{.*}}no integer dot products, since its input, less its zero point, may need more than 9 bits

// -----

func.func @computed_zero_point(%a: tensor<16x8xi8>, %byte: i8, %c: tensor<16x2xi32>) -> tensor<16x2xi32> {
  %w = arith.constant dense<"0x807F0102030405060708090A0B0C0D0E"> : tensor<8x2xi8>
  %0 = arith.constant 0 : i32
  %zero = arith.extsi %byte : i8 to i32
  %r = linalg.quantized_matmul ins(%a, %w, %zero, %0 : tensor<16x8xi8>, tensor<8x2xi8>, i32, i32) outs(%c : tensor<16x2xi32>) -> tensor<16x2xi32>
  return %r : tensor<16x2xi32>
}
// CHECK-LABEL: func.func @computed_zero_point
//       CHECK:   flow.dispatch @contraction_0{{.*}}integer dot products of 4{{.*}}iree_reshape.sum = "exact"

// -----

func.func @depthwise(%a: tensor<1x9x16xi8>, %c: tensor<1x8x16xi32>) -> tensor<1x8x16xi32> {
  %w = arith.constant dense<"0x807F0102030405060708090A0B0C0D0E807F0102030405060708090A0B0C0D0E"> : tensor<2x16xi8>
  %r = linalg.depthwise_conv_1d_nwc_wc ins(%a, %w : tensor<1x9x16xi8>, tensor<2x16xi8>) outs(%c : tensor<1x8x16xi32>) -> tensor<1x8x16xi32>
  return %r : tensor<1x8x16xi32>
}
// The input is read where it lies.
// CHECK-LABEL: func.func @depthwise
//   CHECK-NOT:   flow.dispatch @elementwise
//       CHECK:   flow.dispatch @contraction_0{{.*}}integer dot products

// -----

func.func @range_in_one_pass(%x: tensor<8x64xf32>, %start: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %low = linalg.reduce {arith.minimumf} ins(%x : tensor<8x64xf32>) outs(%start : tensor<8xf32>) dimensions = [1]
  %high = linalg.reduce {arith.maximumf} ins(%x : tensor<8x64xf32>) outs(%start : tensor<8xf32>) dimensions = [1]
  return %low, %high : tensor<8xf32>, tensor<8xf32>
}
// CHECK-LABEL: func.func @range_in_one_pass
//       CHECK:   %[[BOTH:.+]]:2 = flow.dispatch @rows_0
//       CHECK:   return %[[BOTH]]#0, %[[BOTH]]#1

// -----

func.func @scales_are_arguments(%a: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %half = arith.constant dense<0.5> : tensor<8x8xf32>
  %third = arith.constant dense<0.3> : tensor<8x8xf32>
  %0 = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%half : tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = linalg.matmul ins(%c, %c : tensor<8x8xf32>, tensor<8x8xf32>) outs(%third : tensor<8x8xf32>) -> tensor<8x8xf32>
  %r = arith.addf %0, %1 : tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}
// CHECK-LABEL: func.func @scales_are_arguments
//       CHECK:   flow.dispatch @contraction_0{{.*}}(tensor<8x8xf32>, f32,
//       CHECK:   flow.dispatch @contraction_0{{.*}}(tensor<8x8xf32>, f32,
