// RUN: %opt %s --split-input-file --pass='bubble-up-expand{multi-use reductions named-ops}' --allow-unregistered-dialect --explain --verify-diagnostics | filecheck %s

// What no option lifts, and what a rewrite keeps.

func.func @unknown_op(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %u = "other.op"(%a) {kept} : (tensor<12xf32>) -> tensor<12xf32>
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%u : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{is stopped by other.op}}
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @unknown_op(
// CHECK: %[[U:.+]] = "other.op"(%arg0) {kept} : (tensor<12xf32>) -> tensor<12xf32>
// CHECK: tensor.expand_shape %[[U]]
// CHECK: linalg.generic

// -----

func.func @region_of_unknown_op(%a: tensor<12xf32>, %other: tensor<16xf32>) -> (tensor<12xf32>, tensor<2x4xf32>) {
  "other.region"() ({
    %g_init = tensor.empty() : tensor<12xf32>
    %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
    ^bb0(%x: f32, %out: f32):
      %value = arith.negf %x : f32
      linalg.yield %value : f32
    } -> tensor<12xf32>
    %w = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
    "other.yield"(%w) : (tensor<3x4xf32>) -> ()
  }) : () -> ()
  // This does change, so the pass has seen the block.
  %part = tensor.extract_slice %other[4] [8] [1] : tensor<16xf32> to tensor<8xf32>
  %control = tensor.expand_shape %part [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
  return %a, %control : tensor<12xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @region_of_unknown_op(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} ins(%arg0 : tensor<12xf32>)
// CHECK: tensor.expand_shape %[[G]]
// CHECK: tensor.expand_shape %arg1 {{.*}} into tensor<4x4xf32>

// -----

func.func @encoded_operand(%a: tensor<12xf32>, %b: tensor<12xf32, #iree_encoding.identity>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a, %b : tensor<12xf32>, tensor<12xf32, #iree_encoding.identity>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{a tensor with an encoding}}
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @encoded_operand(
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 :

// -----

func.func @lowering_config(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) attrs = {lowering_config = #iree_codegen.lowering_config<tile_sizes = [[4]]>} {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{an attribute that is tied to its loops}}
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @lowering_config(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<12xf32>) {{.*}}lowering_config

// -----

func.func @other_attributes_are_kept(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) attrs = {note = "kept"} {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @other_attributes_are_kept(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>) attrs = {note = "kept"}

// -----

func.func @contraction_attribute_is_dropped(%a: tensor<12x7xf32>, %b: tensor<7x5xf32>, %z: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %g = linalg.matmul {iree_reshape.contraction = {batch = [], k = [2], m = [0], n = [1], other = [], sizes = [12, 5, 7]}} ins(%a, %b : tensor<12x7xf32>, tensor<7x5xf32>) outs(%z : tensor<12x5xf32>) -> tensor<12x5xf32>
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @contraction_attribute_is_dropped(
// CHECK-NOT: iree_reshape.contraction
// CHECK: return

// -----

func.func @at_most_16_loops(%a: tensor<131072xf32>) -> tensor<2x2x2x2x2x2x2x2x2x2x2x2x2x2x2x2x2xf32> {
  %g_init = tensor.empty() : tensor<131072xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<131072xf32>) outs(%g_init : tensor<131072xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<131072xf32>
  // expected-remark @+1 {{it would have more than 16 loops}}
  %r = tensor.expand_shape %g [[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]] output_shape [2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2] : tensor<131072xf32> into tensor<2x2x2x2x2x2x2x2x2x2x2x2x2x2x2x2x2xf32>
  return %r : tensor<2x2x2x2x2x2x2x2x2x2x2x2x2x2x2x2x2xf32>
}
// CHECK-LABEL: @at_most_16_loops(
// CHECK: linalg.generic {{.*}} d14, d15) ->

// -----

func.func @opaque_reshape(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{run canonicalize-reshapes first}}
  %r = flow.tensor.reshape %g : tensor<12xf32> -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @opaque_reshape(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<12xf32>)
// CHECK: flow.tensor.reshape

// -----

func.func @contradictory_sizes(%a: tensor<12xf32>, %b: tensor<10xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  // expected-remark @+1 {{sizes that contradict each other}}
  %d = tensor.cast %a : tensor<12xf32> to tensor<?xf32>
  // expected-remark @+1 {{sizes that contradict each other}}
  %e = tensor.cast %b : tensor<10xf32> to tensor<?xf32>
  %d_0 = tensor.dim %d, %c0 : tensor<?xf32>
  %g_init = tensor.empty(%d_0) : tensor<?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%d, %e : tensor<?xf32>, tensor<?xf32>) outs(%g_init : tensor<?xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  // expected-remark @+1 {{sizes that contradict each other}}
  %r = tensor.expand_shape %g [[0, 1]] output_shape [%c3, 4] : tensor<?xf32> into tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}
// CHECK-LABEL: @contradictory_sizes(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<?xf32>)
// CHECK: tensor.expand_shape
