// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s

func.func @leading_dim(%a: tensor<12x8xf32>) -> tensor<3x4x4xcomplex<f32>> {
  %b = flow.tensor.bitcast %a : tensor<12x8xf32> -> tensor<12x4xcomplex<f32>>
  %r = tensor.expand_shape %b [[0, 1], [2]] output_shape [3, 4, 4] : tensor<12x4xcomplex<f32>> into tensor<3x4x4xcomplex<f32>>
  return %r : tensor<3x4x4xcomplex<f32>>
}
// CHECK-LABEL: @leading_dim(
// CHECK: flow.tensor.bitcast {{.*}} : tensor<3x4x8xf32> -> tensor<3x4x4xcomplex<f32>>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @dynamic_collapse_goes_below(%a: tensor<?x4x8xi32>) -> tensor<?x32xi8> {
  %c0 = arith.constant 0 : index
  %f = tensor.collapse_shape %a [[0, 1], [2]] : tensor<?x4x8xi32> into tensor<?x8xi32>
  %n = tensor.dim %f, %c0 : tensor<?x8xi32>
  %r = iree_tensor_ext.bitcast %f : tensor<?x8xi32>{%n} -> tensor<?x32xi8>{%n}
  return %r : tensor<?x32xi8>
}
// CHECK-LABEL: @dynamic_collapse_goes_below(
// CHECK: iree_tensor_ext.bitcast %arg0 : tensor<?x4x8xi32>{{{.*}}} -> tensor<?x4x32xi8>
// CHECK: tensor.collapse_shape

// -----

func.func @last_dim_scales_up(%a: tensor<24xf32>) -> tensor<3x4xcomplex<f32>> {
  %b = flow.tensor.bitcast %a : tensor<24xf32> -> tensor<12xcomplex<f32>>
  %r = tensor.expand_shape %b [[0, 1]] output_shape [3, 4] : tensor<12xcomplex<f32>> into tensor<3x4xcomplex<f32>>
  return %r : tensor<3x4xcomplex<f32>>
}
// CHECK-LABEL: @last_dim_scales_up(
// CHECK: flow.tensor.bitcast {{.*}} : tensor<3x8xf32> -> tensor<3x4xcomplex<f32>>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @last_dim_scales_down(%a: tensor<6xi32>) -> tensor<3x8xi8> {
  %b = iree_tensor_ext.bitcast %a : tensor<6xi32> -> tensor<24xi8>
  %r = tensor.expand_shape %b [[0, 1]] output_shape [3, 8] : tensor<24xi8> into tensor<3x8xi8>
  return %r : tensor<3x8xi8>
}
// CHECK-LABEL: @last_dim_scales_down(
// CHECK: iree_tensor_ext.bitcast {{.*}} : tensor<3x2xi32> -> tensor<3x8xi8>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @dynamic_last_dim(%a: tensor<?xi32>, %n: index) -> tensor<?x8xi8> {
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %words = arith.muli %n, %c2 : index
  %bytes = arith.muli %n, %c8 : index
  %b = flow.tensor.bitcast %a : tensor<?xi32>{%words} -> tensor<?xi8>{%bytes}
  %r = tensor.expand_shape %b [[0, 1]] output_shape [%n, 8] : tensor<?xi8> into tensor<?x8xi8>
  return %r : tensor<?x8xi8>
}
// CHECK-LABEL: @dynamic_last_dim(
// CHECK: flow.tensor.bitcast {{.*}} : tensor<?x2xi32>{{{.*}}} -> tensor<?x8xi8>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @same_width(%a: tensor<12xi32>) -> tensor<3x4xf32> {
  %b = flow.tensor.bitcast %a : tensor<12xi32> -> tensor<12xf32>
  %r = tensor.expand_shape %b [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @same_width(
// CHECK: flow.tensor.bitcast {{.*}} : tensor<3x4xi32> -> tensor<3x4xf32>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @bitcast_that_drops_a_dim(%a: tensor<12x2xf32>) -> tensor<3x4xcomplex<f32>> {
  %b = flow.tensor.bitcast %a : tensor<12x2xf32> -> tensor<12xcomplex<f32>>
  %r = tensor.expand_shape %b [[0, 1]] output_shape [3, 4] : tensor<12xcomplex<f32>> into tensor<3x4xcomplex<f32>>
  return %r : tensor<3x4xcomplex<f32>>
}
// CHECK-LABEL: @bitcast_that_drops_a_dim(
// CHECK: flow.tensor.bitcast {{.*}} : tensor<3x4x2xf32> -> tensor<3x4xcomplex<f32>>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @expand_inside_an_element(%a: tensor<3xi32>) -> tensor<6x2xi8> {
  %b = flow.tensor.bitcast %a : tensor<3xi32> -> tensor<12xi8>
  // expected-remark @+1 {{the split would fall inside one element}}
  %r = tensor.expand_shape %b [[0, 1]] output_shape [6, 2] : tensor<12xi8> into tensor<6x2xi8>
  return %r : tensor<6x2xi8>
}
// CHECK-LABEL: @expand_inside_an_element(
// CHECK: flow.tensor.bitcast %arg0 : tensor<3xi32> -> tensor<12xi8>

// -----

func.func @collapse_inside_an_element(%a: tensor<4x3xf32>) -> tensor<6xcomplex<f32>> {
  // expected-remark @+1 {{the split would fall inside one element}}
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<4x3xf32> into tensor<12xf32>
  %r = flow.tensor.bitcast %f : tensor<12xf32> -> tensor<6xcomplex<f32>>
  return %r : tensor<6xcomplex<f32>>
}
// CHECK-LABEL: @collapse_inside_an_element(
// CHECK: flow.tensor.bitcast {{.*}} : tensor<12xf32> -> tensor<6xcomplex<f32>>

// -----

// The bitcast needs a unit dim, which does not reach its producer.
func.func @one_element_for_each_group(%a: tensor<3xi32>, %b: tensor<3xi32>) -> tensor<3x4xi8> {
  %g_init = tensor.empty() : tensor<3xi32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a, %b : tensor<3xi32>, tensor<3xi32>) outs(%g_init : tensor<3xi32>) {
  ^bb0(%x: i32, %y: i32, %out: i32):
    %value = arith.addi %x, %y : i32
    linalg.yield %value : i32
  } -> tensor<3xi32>
  %bytes = flow.tensor.bitcast %g : tensor<3xi32> -> tensor<12xi8>
  // expected-remark @+1 {{it only adds or removes unit dims}}
  %r = tensor.expand_shape %bytes [[0, 1]] output_shape [3, 4] : tensor<12xi8> into tensor<3x4xi8>
  return %r : tensor<3x4xi8>
}
// CHECK-LABEL: @one_element_for_each_group(
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<3xi32>, tensor<3xi32>)
// CHECK: flow.tensor.bitcast
