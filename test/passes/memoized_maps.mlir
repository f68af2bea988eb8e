// RUN: %opt %s --pass=fold-unit-dims --check | filecheck %s

// A convolution that IREE made generic still carries its old maps. IREE trusts them if it names the op again.

#input = affine_map<(n, f, x, c, k) -> (n, c, x + k)>
#filter = affine_map<(n, f, x, c, k) -> (f, c, k)>
#output = affine_map<(n, f, x, c, k) -> (n, f, x)>
func.func @old_maps_are_dropped(%x: tensor<1x2x6xf32>, %w: tensor<4x2x3xf32>, %init: tensor<1x4x4xf32>) -> tensor<1x4x4xf32> {
  %r = linalg.generic {indexing_maps = [#input, #filter, #output], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %w : tensor<1x2x6xf32>, tensor<4x2x3xf32>) outs(%init : tensor<1x4x4xf32>)
      attrs = {linalg.memoized_indexing_maps = [#input, #filter, #output]} {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> tensor<1x4x4xf32>
  return %r : tensor<1x4x4xf32>
}
// CHECK-LABEL: func.func @old_maps_are_dropped
//       CHECK:   linalg.generic {{.+}} outs(%{{.+}} : tensor<4x4xf32>) {
//   CHECK-NOT:   memoized
