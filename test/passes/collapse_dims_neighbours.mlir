// RUN: %opt %s --split-input-file --pass=collapse-dims --check | filecheck %s

func.func @before_a_pack(%a: tensor<4x8xf32>, %z: tensor<2x2x2x4xf32>, %other: tensor<4x4xf32>) -> (tensor<2x2x2x4xf32>, tensor<2x4xf32>) {
  %g_init = tensor.empty() : tensor<4x8xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<4x8xf32>) outs(%g_init : tensor<4x8xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<4x8xf32>
  %r = linalg.pack %g inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %z : tensor<4x8xf32> -> tensor<2x2x2x4xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  return %r, %control : tensor<2x2x2x4xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @before_a_pack(
// CHECK-NOT: _shape
// CHECK: linalg.pack
// CHECK-NOT: _shape
// CHECK: tensor.collapse
// CHECK-SAME: %arg2

// -----

func.func @after_an_unpack(%a: tensor<2x2x2x4xf32>, %z: tensor<4x8xf32>, %other: tensor<4x4xf32>) -> (tensor<4x8xf32>, tensor<2x4xf32>) {
  %u = linalg.unpack %a inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %z : tensor<2x2x2x4xf32> -> tensor<4x8xf32>
  %r_init = tensor.empty() : tensor<4x8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%u : tensor<4x8xf32>) outs(%r_init : tensor<4x8xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<4x8xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  return %r, %control : tensor<4x8xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @after_an_unpack(
// CHECK-NOT: _shape
// CHECK: linalg.unpack
// CHECK-NOT: _shape
// CHECK: tensor.collapse
// CHECK-SAME: %arg2

// -----

func.func @before_an_encoding(%a: tensor<4x8xf32>, %other: tensor<4x4xf32>) -> (tensor<4x8xf32, #iree_encoding.identity>, tensor<2x4xf32>) {
  %g_init = tensor.empty() : tensor<4x8xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<4x8xf32>) outs(%g_init : tensor<4x8xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<4x8xf32>
  %e = iree_encoding.set_encoding %g : tensor<4x8xf32> -> tensor<4x8xf32, #iree_encoding.identity>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  return %e, %control : tensor<4x8xf32, #iree_encoding.identity>, tensor<2x4xf32>
}
// CHECK-LABEL: @before_an_encoding(
// CHECK-NOT: _shape
// CHECK: set_encoding
// CHECK-NOT: _shape
// CHECK: tensor.collapse
// CHECK-SAME: %arg1

// -----

func.func @beside_a_lowering_config(%a: tensor<3x4xf32>, %other: tensor<4x4xf32>) -> (tensor<3x4xf32>, tensor<2x4xf32>) {
  %g_init = tensor.empty() : tensor<3x4xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<3x4xf32>) outs(%g_init : tensor<3x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%g : tensor<3x4xf32>) outs(%r_init : tensor<3x4xf32>) attrs = {lowering_config = #iree_codegen.lowering_config<tile_sizes = [[1, 4]]>} {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  return %r, %control : tensor<3x4xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @beside_a_lowering_config(
// CHECK-NOT: _shape
// CHECK: lowering_config
// CHECK-NOT: _shape
// CHECK: tensor.collapse
// CHECK-SAME: %arg1

// -----

func.func @merges_no_further_than_its_neighbours(%a: tensor<2x6xf32>, %b: tensor<6xf32>) -> tensor<2x6xf32> {
  %g_init = tensor.empty() : tensor<2x6xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<2x6xf32>) outs(%g_init : tensor<2x6xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<2x6xf32>
  %w = tensor.expand_shape %g [[0], [1, 2]] output_shape [2, 2, 3] : tensor<2x6xf32> into tensor<2x2x3xf32>
  %h_init = tensor.empty() : tensor<2x2x3xf32>
  %h = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%w : tensor<2x2x3xf32>) outs(%h_init : tensor<2x2x3xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<2x2x3xf32>
  %f = tensor.collapse_shape %h [[0], [1, 2]] : tensor<2x2x3xf32> into tensor<2x6xf32>
  %r_init = tensor.empty() : tensor<2x6xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%f, %b : tensor<2x6xf32>, tensor<6xf32>) outs(%r_init : tensor<2x6xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<2x6xf32>
  return %r : tensor<2x6xf32>
}
// CHECK-LABEL: @merges_no_further_than_its_neighbours(
// CHECK-NOT: _shape
// CHECK: linalg.generic {{.*}} tensor<2x6xf32>
// CHECK-NOT: _shape
