// A bias is added at rank 2, the result is split into 4 heads, and each head is scaled at rank 3.
// The expand_shape between the two keeps them from fusing; bubble-up-expand moves it to the arguments.
func.func @split_heads(%x: tensor<16x32xf32>, %bias: tensor<32xf32>, %scale: tensor<4xf32>)
    -> tensor<16x4x8xf32> {
  %flat = tensor.empty() : tensor<16x32xf32>
  %biased = linalg.generic {
      indexing_maps = [affine_map<(s, c) -> (s, c)>, affine_map<(s, c) -> (c)>, affine_map<(s, c) -> (s, c)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%x, %bias : tensor<16x32xf32>, tensor<32xf32>) outs(%flat : tensor<16x32xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %sum = arith.addf %a, %b : f32
    linalg.yield %sum : f32
  } -> tensor<16x32xf32>

  %heads = tensor.expand_shape %biased [[0], [1, 2]] output_shape [16, 4, 8]
      : tensor<16x32xf32> into tensor<16x4x8xf32>

  %split = tensor.empty() : tensor<16x4x8xf32>
  %scaled = linalg.generic {
      indexing_maps = [affine_map<(s, h, d) -> (s, h, d)>, affine_map<(s, h, d) -> (h)>,
                       affine_map<(s, h, d) -> (s, h, d)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%heads, %scale : tensor<16x4x8xf32>, tensor<4xf32>) outs(%split : tensor<16x4x8xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %product = arith.mulf %a, %b : f32
    linalg.yield %product : f32
  } -> tensor<16x4x8xf32>
  return %scaled : tensor<16x4x8xf32>
}

// CHECK-DAG: tensor.expand_shape %arg0 {{.+}} into tensor<16x4x8xf32>
// CHECK-DAG: tensor.expand_shape %arg1 {{.+}} into tensor<4x8xf32>
// CHECK:     %[[BIASED:.+]] = linalg.generic
// CHECK-NOT: tensor.expand_shape
// CHECK:     linalg.generic {{.+}} ins(%[[BIASED]], %arg2
