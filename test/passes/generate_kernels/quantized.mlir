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
//       CHECK:   flow.dispatch @contraction_0
//   CHECK-NOT:   integer dot products

// -----

func.func @zero_point_may_be_wide(%a: tensor<16x8xi8>, %zero: i32, %c: tensor<16x2xi32>) -> tensor<16x2xi32> {
  %w = arith.constant dense<"0x807F0102030405060708090A0B0C0D0E"> : tensor<8x2xi8>
  %0 = arith.constant 0 : i32
  %r = linalg.quantized_matmul ins(%a, %w, %zero, %0 : tensor<16x8xi8>, tensor<8x2xi8>, i32, i32) outs(%c : tensor<16x2xi32>) -> tensor<16x2xi32>
  return %r : tensor<16x2xi32>
}
// CHECK-LABEL: func.func @zero_point_may_be_wide
//       CHECK:   flow.dispatch @contraction_0{{.*}}no integer dot products, since its input is not bytes times a scale
