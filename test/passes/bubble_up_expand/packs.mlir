// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s

func.func @expand_above_padded_pack(%a: tensor<7x6xf32>, %pad: f32) -> tensor<2x3x2x4xf32> {
  %p_init = tensor.empty() : tensor<6x2x4xf32>
  %p = linalg.pack %a padding_value(%pad : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [4] into %p_init
      : tensor<7x6xf32> -> tensor<6x2x4xf32>
  %r = tensor.expand_shape %p [[0, 1], [2], [3]] output_shape [2, 3, 2, 4] : tensor<6x2x4xf32> into tensor<2x3x2x4xf32>
  return %r : tensor<2x3x2x4xf32>
}
// CHECK-LABEL: @expand_above_padded_pack(
// CHECK: tensor.expand_shape %arg0
// CHECK: linalg.pack {{.*}} padding_value(%arg1 : f32) outer_dims_perm = [1, 2, 0] inner_dims_pos = [0]
// CHECK-NEXT: return

// -----

func.func @collapse_below_unpack_with_dynamic_tile(%a: tensor<2x3x?x?xf32>, %n: index) -> tensor<6x?xf32> {
  %c3 = arith.constant 3 : index
  %tile = tensor.dim %a, %c3 : tensor<2x3x?x?xf32>
  %c = tensor.collapse_shape %a [[0, 1], [2], [3]] : tensor<2x3x?x?xf32> into tensor<6x?x?xf32>
  %r_init = tensor.empty(%n) : tensor<6x?xf32>
  %r = linalg.unpack %c inner_dims_pos = [1] inner_tiles = [%tile] into %r_init
      : tensor<6x?x?xf32> -> tensor<6x?xf32>
  return %r : tensor<6x?xf32>
}
// CHECK-LABEL: @collapse_below_unpack_with_dynamic_tile(
// CHECK: %[[U:.+]] = linalg.unpack %arg0 inner_dims_pos = [2] inner_tiles = [%
// CHECK: tensor.collapse_shape %[[U]]

// -----

func.func @tiled_dim_stays(%a: tensor<2x3x4xf32>) -> tensor<2x4x3xf32> {
  %u_init = tensor.empty() : tensor<8x3xf32>
  %u = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %u_init
      : tensor<2x3x4xf32> -> tensor<8x3xf32>
  // expected-remark @+1 {{that dim is tiled}}
  %r = tensor.expand_shape %u [[0, 1], [2]] output_shape [2, 4, 3] : tensor<8x3xf32> into tensor<2x4x3xf32>
  return %r : tensor<2x4x3xf32>
}
// CHECK-LABEL: @tiled_dim_stays(
// CHECK: linalg.unpack %arg0
// CHECK: tensor.expand_shape
