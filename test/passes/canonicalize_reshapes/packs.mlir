// RUN: %opt %s --split-input-file --pass=canonicalize-reshapes --check --explain --verify-diagnostics | filecheck %s

func.func @pack_that_moves_nothing(%a: tensor<1x12xf32>) -> tensor<1x3x1x4xf32> {
  %r_init = tensor.empty() : tensor<1x3x1x4xf32>
  %r = linalg.pack %a inner_dims_pos = [0, 1] inner_tiles = [1, 4] into %r_init
      : tensor<1x12xf32> -> tensor<1x3x1x4xf32>
  return %r : tensor<1x3x1x4xf32>
}
// CHECK-LABEL: @pack_that_moves_nothing(
// CHECK-NEXT: tensor.expand_shape %arg0
// CHECK-NEXT: return

// -----

func.func @dynamic_pack_that_moves_nothing(%a: tensor<?xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : tensor<?xf32>
  %c4 = arith.constant 4 : index
  %tiles = arith.ceildivui %n, %c4 : index
  %r_init = tensor.empty(%tiles) : tensor<?x4xf32>
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %r_init
      : tensor<?xf32> -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}
// CHECK-LABEL: @dynamic_pack_that_moves_nothing(
// CHECK-NOT: linalg.pack
// CHECK: tensor.expand_shape %arg0

// -----

func.func @unpack_that_moves_nothing(%a: tensor<5x3x4xf32>) -> tensor<5x12xf32> {
  %r_init = tensor.empty() : tensor<5x12xf32>
  %r = linalg.unpack %a inner_dims_pos = [1] inner_tiles = [4] into %r_init
      : tensor<5x3x4xf32> -> tensor<5x12xf32>
  return %r : tensor<5x12xf32>
}
// CHECK-LABEL: @unpack_that_moves_nothing(
// CHECK-NEXT: tensor.collapse_shape %arg0
// CHECK-NEXT: return

// -----

func.func @pack_that_pads_stays(%a: tensor<10xf32>, %pad: f32) -> tensor<3x4xf32> {
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.pack %a padding_value(%pad : f32) inner_dims_pos = [0] inner_tiles = [4] into %r_init
      : tensor<10xf32> -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @pack_that_pads_stays(
// CHECK: linalg.pack

// -----

func.func @unpack_undoes_padded_pack(%a: tensor<?x3xf32>, %pad: f32) -> tensor<?x3xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : tensor<?x3xf32>
  %c4 = arith.constant 4 : index
  %tiles = arith.ceildivui %n, %c4 : index
  %p_init = tensor.empty(%tiles) : tensor<3x?x4xf32>
  %p = linalg.pack %a padding_value(%pad : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [4] into %p_init
      : tensor<?x3xf32> -> tensor<3x?x4xf32>
  %r_init = tensor.empty(%n) : tensor<?x3xf32>
  %r = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [4] into %r_init
      : tensor<3x?x4xf32> -> tensor<?x3xf32>
  return %r : tensor<?x3xf32>
}
// CHECK-LABEL: @unpack_undoes_padded_pack(
// CHECK-NEXT: return %arg0

// -----

func.func @unpack_takes_a_corner(%a: tensor<7x3xf32>, %pad: f32) -> tensor<6x3xf32> {
  %p_init = tensor.empty() : tensor<2x3x4xf32>
  %p = linalg.pack %a padding_value(%pad : f32) inner_dims_pos = [0] inner_tiles = [4] into %p_init
      : tensor<7x3xf32> -> tensor<2x3x4xf32>
  %r_init = tensor.empty() : tensor<6x3xf32>
  %r = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [4] into %r_init
      : tensor<2x3x4xf32> -> tensor<6x3xf32>
  return %r : tensor<6x3xf32>
}
// CHECK-LABEL: @unpack_takes_a_corner(
// CHECK-NEXT: tensor.extract_slice %arg0[0, 0] [6, 3]
// CHECK-NEXT: return

// -----

func.func @padded_pair_transposes(%a: tensor<7x3xf32>, %pad: f32) -> tensor<3x7xf32> {
  %p_init = tensor.empty() : tensor<2x3x4xf32>
  %p = linalg.pack %a padding_value(%pad : f32) inner_dims_pos = [0] inner_tiles = [4] into %p_init
      : tensor<7x3xf32> -> tensor<2x3x4xf32>
  %r_init = tensor.empty() : tensor<3x7xf32>
  %r = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [4] into %r_init
      : tensor<2x3x4xf32> -> tensor<3x7xf32>
  return %r : tensor<3x7xf32>
}
// CHECK-LABEL: @padded_pair_transposes(
// CHECK-NOT: pack
// CHECK: linalg.generic
// CHECK-SAME: ins(%arg0
// CHECK-NOT: pack

// -----

func.func @unpack_reads_padding(%a: tensor<6x3xf32>, %pad: f32) -> tensor<7x3xf32> {
  %p_init = tensor.empty() : tensor<2x3x4xf32>
  %p = linalg.pack %a padding_value(%pad : f32) inner_dims_pos = [0] inner_tiles = [4] into %p_init
      : tensor<6x3xf32> -> tensor<2x3x4xf32>
  // expected-remark @+2 {{can't be shown to leave out all of the pack's padding}}
  %r_init = tensor.empty() : tensor<7x3xf32>
  %r = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [4] into %r_init
      : tensor<2x3x4xf32> -> tensor<7x3xf32>
  return %r : tensor<7x3xf32>
}
// CHECK-LABEL: @unpack_reads_padding(
// CHECK: linalg.pack
// CHECK: linalg.unpack

// -----

func.func @pack_undoes_unpack(%a: tensor<2x3x4xf32>, %pad: f32) -> tensor<2x3x4xf32> {
  %u_init = tensor.empty() : tensor<8x3xf32>
  %u = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %u_init
      : tensor<2x3x4xf32> -> tensor<8x3xf32>
  %r_init = tensor.empty() : tensor<2x3x4xf32>
  %r = linalg.pack %u padding_value(%pad : f32) inner_dims_pos = [0] inner_tiles = [4] into %r_init
      : tensor<8x3xf32> -> tensor<2x3x4xf32>
  return %r : tensor<2x3x4xf32>
}
// CHECK-LABEL: @pack_undoes_unpack(
// CHECK-NEXT: return %arg0

// -----

func.func @pack_refills_padding(%a: tensor<2x3x4xf32>, %pad: f32) -> tensor<2x3x4xf32> {
  %u_init = tensor.empty() : tensor<7x3xf32>
  %u = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %u_init
      : tensor<2x3x4xf32> -> tensor<7x3xf32>
  // expected-remark @+2 {{which the pack would fill with other values}}
  %r_init = tensor.empty() : tensor<2x3x4xf32>
  %r = linalg.pack %u padding_value(%pad : f32) inner_dims_pos = [0] inner_tiles = [4] into %r_init
      : tensor<7x3xf32> -> tensor<2x3x4xf32>
  return %r : tensor<2x3x4xf32>
}
// CHECK-LABEL: @pack_refills_padding(
// CHECK: linalg.unpack
// CHECK: linalg.pack

// -----

func.func @cancel_across_a_reshape(%a: tensor<2x6x4xf32>) -> tensor<2x2x3x4xf32> {
  %u_init = tensor.empty() : tensor<8x6xf32>
  %u = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %u_init
      : tensor<2x6x4xf32> -> tensor<8x6xf32>
  %e = tensor.expand_shape %u [[0], [1, 2]] output_shape [8, 2, 3] : tensor<8x6xf32> into tensor<8x2x3xf32>
  %r_init = tensor.empty() : tensor<2x2x3x4xf32>
  %r = linalg.pack %e inner_dims_pos = [0] inner_tiles = [4] into %r_init
      : tensor<8x2x3xf32> -> tensor<2x2x3x4xf32>
  return %r : tensor<2x2x3x4xf32>
}
// CHECK-LABEL: @cancel_across_a_reshape(
// CHECK-NEXT: tensor.expand_shape %arg0
// CHECK-NEXT: return

// -----

func.func @other_tiles_combine(%a: tensor<2x3x4xf32>) -> tensor<4x3x2xf32> {
  %u_init = tensor.empty() : tensor<8x3xf32>
  %u = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %u_init
      : tensor<2x3x4xf32> -> tensor<8x3xf32>
  %r_init = tensor.empty() : tensor<4x3x2xf32>
  %r = linalg.pack %u inner_dims_pos = [0] inner_tiles = [2] into %r_init
      : tensor<8x3xf32> -> tensor<4x3x2xf32>
  return %r : tensor<4x3x2xf32>
}
// CHECK-LABEL: @other_tiles_combine(
// CHECK-NOT: pack
// CHECK: linalg.generic
// CHECK-SAME: tensor<2x3x2x2xf32>) outs({{.*}} : tensor<2x2x3x2xf32>)
// CHECK-NOT: pack

// -----

func.func @crossing_tiles(%a: tensor<2x5x3xf32>) -> tensor<3x5x2xf32> {
  %u_init = tensor.empty() : tensor<6x5xf32>
  %u = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [3] into %u_init
      : tensor<2x5x3xf32> -> tensor<6x5xf32>
  // expected-remark @+2 {{their tiles cross}}
  %r_init = tensor.empty() : tensor<3x5x2xf32>
  %r = linalg.pack %u inner_dims_pos = [0] inner_tiles = [2] into %r_init
      : tensor<6x5xf32> -> tensor<3x5x2xf32>
  return %r : tensor<3x5x2xf32>
}
// CHECK-LABEL: @crossing_tiles(
// CHECK: linalg.unpack
// CHECK: linalg.pack

// -----

func.func @cancelling_goes_before_combining(%a: tensor<2x3x4xf32>) -> tensor<8x3xf32> {
  %u_init = tensor.empty() : tensor<8x3xf32>
  %u = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %u_init
      : tensor<2x3x4xf32> -> tensor<8x3xf32>
  %p_init = tensor.empty() : tensor<4x3x2xf32>
  %p = linalg.pack %u inner_dims_pos = [0] inner_tiles = [2] into %p_init
      : tensor<8x3xf32> -> tensor<4x3x2xf32>
  %r_init = tensor.empty() : tensor<8x3xf32>
  %r = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [2] into %r_init
      : tensor<4x3x2xf32> -> tensor<8x3xf32>
  return %r : tensor<8x3xf32>
}
// CHECK-LABEL: @cancelling_goes_before_combining(
// CHECK: %[[R:.+]] = linalg.unpack %arg0
// CHECK-NEXT: return %[[R]]

// -----

func.func @placed_pack_stays(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  // expected-remark @+2 {{placed on a device}}
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %r_init {stream.affinity = #hal.device.promise<@gpu>}
      : tensor<12xf32> -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @placed_pack_stays(
// CHECK: linalg.pack
