// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s

func.func @pad_other_dim(%a: tensor<12x5xf32>) -> tensor<3x4x8xf32> {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %a low[0, 1] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<12x5xf32> to tensor<12x8xf32>
  %r = tensor.expand_shape %p [[0, 1], [2]] output_shape [3, 4, 8] : tensor<12x8xf32> into tensor<3x4x8xf32>
  return %r : tensor<3x4x8xf32>
}
// CHECK-LABEL: @pad_other_dim(
// CHECK: tensor.pad {{.*}} low[0, 0, 1] high[0, 0, 2]
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @pad_whole_groups(%a: tensor<3x4xf32>) -> tensor<24xf32> {
  %zero = arith.constant 0.0 : f32
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %r = tensor.pad %f nofold low[4] high[8] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<12xf32> to tensor<24xf32>
  return %r : tensor<24xf32>
}
// CHECK-LABEL: @pad_whole_groups(
// CHECK: tensor.pad %arg0 nofold low[1, 0] high[2, 0]
// CHECK: tensor.collapse_shape {{.*}} tensor<6x4xf32> into tensor<24xf32>

// -----

func.func @pad_dynamic_amount(%a: tensor<3x4x?xf32>, %n: index) -> tensor<12x?xf32> {
  %zero = arith.constant 0.0 : f32
  %f = tensor.collapse_shape %a [[0, 1], [2]] : tensor<3x4x?xf32> into tensor<12x?xf32>
  %r = tensor.pad %f low[0, %n] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<12x?xf32> to tensor<12x?xf32>
  return %r : tensor<12x?xf32>
}
// CHECK-LABEL: @pad_dynamic_amount(
// CHECK: tensor.pad %arg0 low[0, 0, %arg1] high[0, 0, 1]
// CHECK: tensor.collapse_shape

// -----

func.func @pad_body_reads_its_index(%a: tensor<12x5xf32>) -> tensor<3x4x8xf32> {
  %p = tensor.pad %a low[0, 1] high[0, 2] {
  ^bb0(%i: index, %j: index):
    %int = arith.index_cast %i : index to i32
    %float = arith.sitofp %int : i32 to f32
    tensor.yield %float : f32
  } : tensor<12x5xf32> to tensor<12x8xf32>
  %r = tensor.expand_shape %p [[0, 1], [2]] output_shape [3, 4, 8] : tensor<12x8xf32> into tensor<3x4x8xf32>
  return %r : tensor<3x4x8xf32>
}
// CHECK-LABEL: @pad_body_reads_its_index(
// CHECK: tensor.pad {{.*}} low[0, 0, 1] high[0, 0, 2]
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @pad_inside_a_group(%a: tensor<9xf32>) -> tensor<3x4xf32> {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %a low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<9xf32> to tensor<12xf32>
  // expected-remark @+1 {{is not known to cover whole groups}}
  %r = tensor.expand_shape %p [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @pad_inside_a_group(
// CHECK: tensor.pad %arg0 low[1] high[2]

// -----

func.func @concat_other_dim(%a: tensor<12x2xf32>, %b: tensor<12x?xf32>) -> tensor<3x4x?xf32> {
  %c1 = arith.constant 1 : index
  %j = tensor.concat dim(1) %a, %b : (tensor<12x2xf32>, tensor<12x?xf32>) -> tensor<12x?xf32>
  %n = tensor.dim %j, %c1 : tensor<12x?xf32>
  %r = tensor.expand_shape %j [[0, 1], [2]] output_shape [3, 4, %n] : tensor<12x?xf32> into tensor<3x4x?xf32>
  return %r : tensor<3x4x?xf32>
}
// CHECK-LABEL: @concat_other_dim(
// CHECK: tensor.concat dim(2) {{.*}} : (tensor<3x4x2xf32>, tensor<3x4x?xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @concat_whole_groups(%a: tensor<3x4xf32>, %b: tensor<8xf32>) -> tensor<20xf32> {
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %r = tensor.concat dim(0) %f, %b : (tensor<12xf32>, tensor<8xf32>) -> tensor<20xf32>
  return %r : tensor<20xf32>
}
// CHECK-LABEL: @concat_whole_groups(
// CHECK: tensor.concat dim(0) %arg0, {{.*}} : (tensor<3x4xf32>, tensor<2x4xf32>) -> tensor<5x4xf32>
// CHECK-NEXT: tensor.collapse_shape

// -----

func.func @concat_dynamic_groups(%a: tensor<?x4xf32>, %b: tensor<?x4xf32>) -> tensor<?xf32> {
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %g = tensor.collapse_shape %b [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %r = tensor.concat dim(0) %f, %g : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
// CHECK-LABEL: @concat_dynamic_groups(
// CHECK: tensor.concat dim(0) %arg0, %arg1
// CHECK: tensor.collapse_shape

// -----

func.func @concat_one_value_twice(%a: tensor<8xf32>) -> tensor<4x4xf32> {
  %j = tensor.concat dim(0) %a, %a : (tensor<8xf32>, tensor<8xf32>) -> tensor<16xf32>
  %r = tensor.expand_shape %j [[0, 1]] output_shape [4, 4] : tensor<16xf32> into tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
// CHECK-LABEL: @concat_one_value_twice(
// CHECK: tensor.concat dim(0) {{.*}} : (tensor<2x4xf32>, tensor<2x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @concat_inside_a_group(%a: tensor<5xf32>, %b: tensor<7xf32>) -> tensor<3x4xf32> {
  %j = tensor.concat dim(0) %a, %b : (tensor<5xf32>, tensor<7xf32>) -> tensor<12xf32>
  // expected-remark @+1 {{whole groups}}
  %r = tensor.expand_shape %j [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @concat_inside_a_group(
// CHECK: tensor.concat dim(0) %arg0, %arg1

// -----

func.func @softmax_expand_goes_up(%a: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %s_init = tensor.empty() : tensor<12x5xf32>
  %s = linalg.softmax dimension(1) ins(%a : tensor<12x5xf32>) outs(%s_init : tensor<12x5xf32>) -> tensor<12x5xf32>
  %r = tensor.expand_shape %s [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @softmax_expand_goes_up(
// CHECK: linalg.softmax dimension(2) ins({{.*}} : tensor<3x4x5xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @softmax_collapse_goes_down(%a: tensor<5x?x4xf32>) -> tensor<5x?xf32> {
  %c1 = arith.constant 1 : index
  %f = tensor.collapse_shape %a [[0], [1, 2]] : tensor<5x?x4xf32> into tensor<5x?xf32>
  %f_1 = tensor.dim %f, %c1 : tensor<5x?xf32>
  %r_init = tensor.empty(%f_1) : tensor<5x?xf32>
  %r = linalg.softmax dimension(0) ins(%f : tensor<5x?xf32>) outs(%r_init : tensor<5x?xf32>) -> tensor<5x?xf32>
  return %r : tensor<5x?xf32>
}
// CHECK-LABEL: @softmax_collapse_goes_down(
// CHECK: linalg.softmax dimension(0) ins(%arg0 : tensor<5x?x4xf32>)
// CHECK: tensor.collapse_shape

// -----

func.func @softmax_normalized_dim(%a: tensor<5x12xf32>) -> tensor<5x3x4xf32> {
  %s_init = tensor.empty() : tensor<5x12xf32>
  %s = linalg.softmax dimension(1) ins(%a : tensor<5x12xf32>) outs(%s_init : tensor<5x12xf32>) -> tensor<5x12xf32>
  // expected-remark @+1 {{it normalizes over that dim}}
  %r = tensor.expand_shape %s [[0], [1, 2]] output_shape [5, 3, 4] : tensor<5x12xf32> into tensor<5x3x4xf32>
  return %r : tensor<5x3x4xf32>
}
// CHECK-LABEL: @softmax_normalized_dim(
// CHECK: linalg.softmax dimension(1) ins(%arg0
