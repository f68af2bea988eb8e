// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s

func.func @collapse_of_source(%a: tensor<2x3x4xf32>, %d: tensor<4x6xf32>) -> tensor<4x6xf32> {
  %c = tensor.collapse_shape %a [[0, 1], [2]] : tensor<2x3x4xf32> into tensor<6x4xf32>
  %r = iree_linalg_ext.map_store %c into %d {
  ^bb0(%i: index, %j: index):
    %true = arith.constant true
    iree_linalg_ext.yield %j, %i, %true : index, index, i1
  } : tensor<6x4xf32> into tensor<4x6xf32> -> tensor<4x6xf32>
  return %r : tensor<4x6xf32>
}
// CHECK-LABEL: @collapse_of_source(
// CHECK-NOT: _shape
// CHECK: map_store %arg0
// CHECK: arith.muli
// CHECK: arith.addi

// -----

func.func @destination_stays(%a: tensor<6x4xf32>, %d: tensor<4x6xf32>) -> tensor<4x2x3xf32> {
  %s = iree_linalg_ext.map_store %a into %d {
  ^bb0(%i: index, %j: index):
    %true = arith.constant true
    iree_linalg_ext.yield %j, %i, %true : index, index, i1
  } : tensor<6x4xf32> into tensor<4x6xf32> -> tensor<4x6xf32>
  // expected-remark @+1 {{its body computes the index into that dim}}
  %r = tensor.expand_shape %s [[0], [1, 2]] output_shape [4, 2, 3] : tensor<4x6xf32> into tensor<4x2x3xf32>
  return %r : tensor<4x2x3xf32>
}
// CHECK-LABEL: @destination_stays(
// CHECK: map_store
// CHECK: tensor.expand_shape
