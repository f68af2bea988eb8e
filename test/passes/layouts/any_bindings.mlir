// RUN: %opt %s --pass=pack-contractions --check | filecheck %s

// tools/run_tests.py also runs this on IREE 3.10 and on stock MLIR, which has no barriers.
func.func @two_readers(%x: tensor<8x300xf32>) -> (tensor<8x300xf32>, tensor<8x300xf32>) {
  %w = arith.constant dense<0.5> : tensor<300x300xf32>
  %zero = arith.constant dense<0.0> : tensor<8x300xf32>
  %r = linalg.matmul ins(%x, %w : tensor<8x300xf32>, tensor<300x300xf32>) outs(%zero : tensor<8x300xf32>) -> tensor<8x300xf32>
  %negated = linalg.map {arith.negf} ins(%r : tensor<8x300xf32>) outs(%zero : tensor<8x300xf32>)
  return %r, %negated : tensor<8x300xf32>, tensor<8x300xf32>
}
// CHECK-LABEL: func.func @two_readers
//       CHECK:   linalg.mmt4d

func.func @complex_constant() -> tensor<2xcomplex<f32>> {
  %c = arith.constant dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>
  return %c : tensor<2xcomplex<f32>>
}
// CHECK-LABEL: func.func @complex_constant
//  CHECK-NEXT:   arith.constant dense<(1.0
