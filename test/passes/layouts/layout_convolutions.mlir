// RUN: %opt %s --split-input-file --pass=layout-convolutions --check --explain --verify-diagnostics | filecheck %s

func.func @patches(%x: tensor<1x3x6x6xf32>, %w: tensor<8x3x3x3xf32>) -> tensor<1x8x4x4xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x8x4x4xf32>
  %r = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x3x6x6xf32>, tensor<8x3x3x3xf32>) outs(%zero : tensor<1x8x4x4xf32>) -> tensor<1x8x4x4xf32>
  return %r : tensor<1x8x4x4xf32>
}
// CHECK-LABEL: func.func @patches
//       CHECK:   tensor.extract
//       CHECK:   } -> tensor<16x3x3x3xf32>
//       CHECK:   linalg.mmt4d ins({{.+}} : tensor<4x27x4x1xf32>, tensor<2x27x4x1xf32>)

// -----

func.func @strided_and_dilated_1d(%x: tensor<1x4x23xf32>, %w: tensor<8x4x3xf32>) -> tensor<1x8x9xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x8x9xf32>
  %r = linalg.conv_1d_ncw_fcw {strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}
      ins(%x, %w : tensor<1x4x23xf32>, tensor<8x4x3xf32>) outs(%zero : tensor<1x8x9xf32>) -> tensor<1x8x9xf32>
  return %r : tensor<1x8x9xf32>
}
// CHECK-LABEL: func.func @strided_and_dilated_1d
//       CHECK:   linalg.mmt4d ins({{.+}} : tensor<3x12x4x1xf32>, tensor<2x12x4x1xf32>)

// -----

func.func @groups_are_a_batch(%x: tensor<1x2x3x6x6xf32>, %w: tensor<2x8x3x3x3xf32>) -> tensor<1x2x8x4x4xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x2x8x4x4xf32>
  %r = linalg.conv_2d_ngchw_gfchw ins(%x, %w : tensor<1x2x3x6x6xf32>, tensor<2x8x3x3x3xf32>) outs(%zero : tensor<1x2x8x4x4xf32>) -> tensor<1x2x8x4x4xf32>
  return %r : tensor<1x2x8x4x4xf32>
}
// CHECK-LABEL: func.func @groups_are_a_batch
//       CHECK:   linalg.batch_mmt4d ins({{.+}} : tensor<2x4x27x4x1xf32>, tensor<2x2x27x4x1xf32>)

// -----

// Without the barriers, IREE folds the transposes back in and does not vectorize it.
func.func @depthwise(%x: tensor<1x8x6x6xf32>, %w: tensor<8x3x3xf32>) -> tensor<1x8x4x4xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x8x4x4xf32>
  %r = linalg.depthwise_conv_2d_nchw_chw ins(%x, %w : tensor<1x8x6x6xf32>, tensor<8x3x3xf32>) outs(%zero : tensor<1x8x4x4xf32>) -> tensor<1x8x4x4xf32>
  return %r : tensor<1x8x4x4xf32>
}
// CHECK-LABEL: func.func @depthwise
//       CHECK:   iree_tensor_ext.compute_barrier.start %{{.+}} : tensor<1x6x6x8xf32>
//       CHECK:   iree_tensor_ext.compute_barrier.start %{{.+}} : tensor<3x3x8xf32>
//       CHECK:   linalg.generic {{.+}} -> (d0 + d3, d1 + d4, d2)>{{.+}} : tensor<6x6x8xf32>, tensor<3x3x8xf32>)
//       CHECK:   ins(%{{.+}} : tensor<1x4x4x8xf32>) outs(%{{.+}} : tensor<1x8x4x4xf32>)

// -----

func.func @pooling_and_its_pad(%x: tensor<1x8x4x4xf32>, %window: tensor<3x3xf32>) -> tensor<1x8x4x4xf32> {
  %low = arith.constant -1.0e30 : f32
  %init = tensor.splat %low : tensor<1x8x4x4xf32>
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %low : f32
  } : tensor<1x8x4x4xf32> to tensor<1x8x6x6xf32>
  %r = linalg.pooling_nchw_max ins(%padded, %window : tensor<1x8x6x6xf32>, tensor<3x3xf32>) outs(%init : tensor<1x8x4x4xf32>) -> tensor<1x8x4x4xf32>
  return %r : tensor<1x8x4x4xf32>
}
// CHECK-LABEL: func.func @pooling_and_its_pad
//       CHECK:   linalg.generic {{.+}} : tensor<6x6x8xf32>, tensor<3x3xf32>)

// -----

func.func @few_channels(%x: tensor<1x3x6x6xf32>, %w: tensor<3x3x3xf32>, %init: tensor<1x3x4x4xf32>) -> tensor<1x3x4x4xf32> {
  // expected-remark @below {{is not rewritten: it has too few channels to fill a vector}}
  %r = linalg.depthwise_conv_2d_nchw_chw ins(%x, %w : tensor<1x3x6x6xf32>, tensor<3x3x3xf32>) outs(%init : tensor<1x3x4x4xf32>) -> tensor<1x3x4x4xf32>
  return %r : tensor<1x3x4x4xf32>
}
// CHECK-LABEL: func.func @few_channels
//  CHECK-NEXT:   linalg.depthwise_conv_2d_nchw_chw
