// RUN: %opt %s --split-input-file --pass=canonicalize-reshapes --check --explain --verify-diagnostics | filecheck %s

func.func @to_expand(%a: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %r_shape = tensor.from_elements %c3, %c4, %c5 : tensor<3xindex>
  %r = tensor.reshape %a(%r_shape) : (tensor<12x5xf32>, tensor<3xindex>) -> tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @to_expand(
// CHECK-NEXT: tensor.expand_shape %arg0 {{.*}} into tensor<3x4x5xf32>
// CHECK-NEXT: return

// -----

func.func @to_collapse(%a: tensor<?x4x5xf32>) -> tensor<?x5xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %n = tensor.dim %a, %c0 : tensor<?x4x5xf32>
  %rows = arith.muli %n, %c4 : index
  %r_shape = tensor.from_elements %rows, %c5 : tensor<2xindex>
  %r = tensor.reshape %a(%r_shape) : (tensor<?x4x5xf32>, tensor<2xindex>) -> tensor<?x5xf32>
  return %r : tensor<?x5xf32>
}
// CHECK-LABEL: @to_collapse(
// CHECK-NEXT: tensor.collapse_shape %arg0 {{.*}} into tensor<?x5xf32>
// CHECK-NEXT: return

// -----

func.func @to_both(%a: tensor<2x6xf32>) -> tensor<3x4xf32> {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %r_shape = tensor.from_elements %c3, %c4 : tensor<2xindex>
  %r = tensor.reshape %a(%r_shape) : (tensor<2x6xf32>, tensor<2xindex>) -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @to_both(
// CHECK-NEXT: tensor.collapse_shape %arg0 {{.*}} into tensor<12xf32>
// CHECK-NEXT: tensor.expand_shape {{.*}} into tensor<3x4xf32>
// CHECK-NEXT: return

// -----

func.func @to_nothing(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %n = tensor.dim %a, %c1 : tensor<?x?xf32>
  %r_shape = tensor.from_elements %m, %n : tensor<2xindex>
  %r = tensor.reshape %a(%r_shape) : (tensor<?x?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @to_nothing(
// CHECK-NEXT: return %arg0

// -----

func.func @swapped_sizes(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %n = tensor.dim %a, %c1 : tensor<?x?xf32>
  %r_shape = tensor.from_elements %n, %m : tensor<2xindex>
  %r = tensor.reshape %a(%r_shape) : (tensor<?x?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @swapped_sizes(
// CHECK: tensor.collapse_shape %arg0
// CHECK: %[[R:.+]] = tensor.expand_shape
// CHECK-NEXT: return %[[R]]

// -----

// PyTorch's view(2, s, -1, 8).
func.func @view_with_inferred_size(%a: tensor<2x?x48xf32>) -> tensor<2x?x?x8xf32> {
  %c1 = arith.constant 1 : index
  %i2 = arith.constant 2 : i64
  %i8 = arith.constant 8 : i64
  %i16 = arith.constant 16 : i64
  %i96 = arith.constant 96 : i64
  %n = tensor.dim %a, %c1 : tensor<2x?x48xf32>
  %s = arith.index_cast %n : index to i64
  %all = arith.muli %s, %i96 : i64
  %known = arith.muli %s, %i16 : i64
  %heads = arith.divui %all, %known : i64
  %r_shape = tensor.from_elements %i2, %s, %heads, %i8 : tensor<4xi64>
  %r = tensor.reshape %a(%r_shape) : (tensor<2x?x48xf32>, tensor<4xi64>) -> tensor<2x?x?x8xf32>
  return %r : tensor<2x?x?x8xf32>
}
// CHECK-LABEL: @view_with_inferred_size(
// CHECK-NOT: arith.divui
// CHECK: tensor.expand_shape %arg0 {{.*}} into tensor<2x?x6x8xf32>
// CHECK-NOT: tensor.reshape
// CHECK: return

// -----

func.func @signed_division(%a: tensor<?x48xf32>) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %i8 = arith.constant 8 : i64
  %i48 = arith.constant 48 : i64
  %n = tensor.dim %a, %c0 : tensor<?x48xf32>
  %s = arith.index_cast %n : index to i64
  %all = arith.muli %s, %i48 : i64
  %rows = arith.divsi %all, %i8 : i64
  %r_shape = tensor.from_elements %rows, %i8 : tensor<2xi64>
  %r = tensor.reshape %a(%r_shape) : (tensor<?x48xf32>, tensor<2xi64>) -> tensor<?x8xf32>
  return %r : tensor<?x8xf32>
}
// CHECK-LABEL: @signed_division(
// CHECK-NOT: tensor.reshape
// CHECK: return

// -----

func.func @constant_shape(%a: tensor<12xf32>) -> tensor<?x?xf32> {
  %shape = arith.constant dense<[3, 4]> : tensor<2xi64>
  %r = tensor.reshape %a(%shape) : (tensor<12xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @constant_shape(
// CHECK: tensor.expand_shape %arg0 {{.*}} into tensor<3x4xf32>
// CHECK-NOT: tensor.reshape
// CHECK: return

// -----

func.func @size_follows_from_the_total(%a: tensor<?x12xf32>, %n: index) -> tensor<?x3x4xf32> {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %r_shape = tensor.from_elements %n, %c3, %c4 : tensor<3xindex>
  %r = tensor.reshape %a(%r_shape) : (tensor<?x12xf32>, tensor<3xindex>) -> tensor<?x3x4xf32>
  return %r : tensor<?x3x4xf32>
}
// CHECK-LABEL: @size_follows_from_the_total(
// CHECK: tensor.expand_shape %arg0 {{.*}} into tensor<?x3x4xf32>
// CHECK-NEXT: return

// -----

func.func @to_rank_0(%a: tensor<1x1xf32>) -> tensor<f32> {
  %shape = arith.constant dense<> : tensor<0xindex>
  %r = tensor.reshape %a(%shape) : (tensor<1x1xf32>, tensor<0xindex>) -> tensor<f32>
  return %r : tensor<f32>
}
// CHECK-LABEL: @to_rank_0(
// CHECK: tensor.collapse_shape %arg0 []

// -----

func.func @empty_tensor(%a: tensor<0x12xf32>) -> tensor<0x3x4xf32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %r_shape = tensor.from_elements %c0, %c3, %c4 : tensor<3xindex>
  %r = tensor.reshape %a(%r_shape) : (tensor<0x12xf32>, tensor<3xindex>) -> tensor<0x3x4xf32>
  return %r : tensor<0x3x4xf32>
}
// CHECK-LABEL: @empty_tensor(
// CHECK-NEXT: tensor.expand_shape %arg0 {{.*}} into tensor<0x3x4xf32>

// -----

func.func @unrelated_sizes(%a: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %r_shape = tensor.from_elements %m, %n : tensor<2xindex>
  // expected-remark @+1 {{can't be shown to line up}}
  %r = tensor.reshape %a(%r_shape) : (tensor<?x?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @unrelated_sizes(
// CHECK: tensor.reshape %arg0

// -----

func.func @shape_is_data(%a: tensor<?x?xf32>, %shape: tensor<2xindex>) -> tensor<?x?xf32> {
  // expected-remark @+1 {{can't be shown to line up}}
  %r = tensor.reshape %a(%shape) : (tensor<?x?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @shape_is_data(
// CHECK: tensor.reshape %arg0(%arg1)

// -----

// Were the expand first, IREE would spread both halves, and part the ops around them.
func.func @collapse_then_expand_keeps_its_order(%a: tensor<2x3x20xf32>, %other: tensor<8xf32>) -> (tensor<6x4x5xf32>, tensor<2x4xf32>) {
  %c = tensor.collapse_shape %a [[0, 1], [2]] : tensor<2x3x20xf32> into tensor<6x20xf32>
  %r = tensor.expand_shape %c [[0], [1, 2]] output_shape [6, 4, 5] : tensor<6x20xf32> into tensor<6x4x5xf32>
  // This does change, so the pass has seen the block.
  %control = flow.tensor.reshape %other : tensor<8xf32> -> tensor<2x4xf32>
  return %r, %control : tensor<6x4x5xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @collapse_then_expand_keeps_its_order(
// CHECK-NEXT: tensor.collapse_shape %arg0
// CHECK-NEXT: tensor.expand_shape
// CHECK: tensor.expand_shape %arg1
