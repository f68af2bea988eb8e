// RUN: %opt %s --split-input-file --verify-diagnostics --pass=bubble-up-expand --explain | filecheck %s
// RUN: not %opt %s --split-input-file --verify-diagnostics 2>&1 | filecheck %s --check-prefix=MISSING
// RUN: not %opt %s --split-input-file 2>&1 | filecheck %s --check-prefix=PLAIN
// RUN: sed s/undeclared/other/ %s | not %opt --split-input-file --verify-diagnostics 2>&1 \
// RUN:   | filecheck %s --check-prefix=SURPRISE

// PLAIN:    verify_diagnostics.mlir:11:10: error: use of undeclared
// SURPRISE: <stdin>:11:10: error: unexpected error: use of
func.func @same_name() {
  // expected-error @+1 {{use of undeclared SSA value}}
  return %x : f32
}

// -----

// PLAIN: verify_diagnostics.mlir:19:3: error: 'func.return' op has 0 operands
func.func @same_name() -> f32 {
  // expected-error-re @below {{has {{[0-9]+}} operands}}
  return
}

// -----

// CHECK:   func.func @same_name
// MISSING: error: expected remark "{{.+}}" was not produced
func.func @same_name(%a: tensor<6x2xf32>, %b: tensor<2x2xf32>, %c: tensor<6x2xf32>) -> tensor<2x3x2xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<6x2xf32>, tensor<2x2xf32>) outs(%c : tensor<6x2xf32>) -> tensor<6x2xf32>
  %1 = tensor.expand_shape %0 [[0, 1], [2]] output_shape [2, 3, 2] : tensor<6x2xf32> into tensor<2x3x2xf32>
  // expected-remark @-1 {{is stopped by linalg.matmul on line 27}}
  return %1 : tensor<2x3x2xf32>
}
