// RUN: %opt %s --pass=canonicalize-reshapes | filecheck %s

// With a static source, the unpack would not verify.
func.func @spare_tiles_keep_their_dynamic_type(%a: tensor<3x5x4xf32>) -> tensor<8x5xf32> {
  %d = tensor.cast %a : tensor<3x5x4xf32> to tensor<?x5x4xf32>
  %r_init = tensor.empty() : tensor<8x5xf32>
  %r = linalg.unpack %d inner_dims_pos = [0] inner_tiles = [4] into %r_init
      : tensor<?x5x4xf32> -> tensor<8x5xf32>
  return %r : tensor<8x5xf32>
}
// CHECK-LABEL: @spare_tiles_keep_their_dynamic_type(
// CHECK: linalg.unpack {{.*}} : tensor<?x5x4xf32>
