// RUN: %opt %s --split-input-file --pass=generate-kernels --explain --verify-diagnostics=only-expected | grep -v flow.tensor.alloca | filecheck %s

func.func @pad_is_not_stored(%x: tensor<1x8x6x6xf32>, %w: tensor<8x8x3x3xf32>) -> tensor<1x8x6x6xf32> {
  %padding = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %v: index):
    tensor.yield %padding : f32
  } : tensor<1x8x6x6xf32> to tensor<1x8x8x8xf32>
  %zero = arith.constant dense<0.0> : tensor<1x8x6x6xf32>
  %r = linalg.conv_2d_nchw_fchw ins(%padded, %w : tensor<1x8x8x8xf32>, tensor<8x8x3x3xf32>) outs(%zero : tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  return %r : tensor<1x8x6x6xf32>
}
// CHECK-LABEL: func.func @pad_is_not_stored
//  CHECK-NEXT:   %[[R:.+]] = flow.dispatch @contraction_0
//  CHECK-NEXT:   return %[[R]]

// -----

// Only the kernels know how the tensor between them lies, so its type stays and nothing transposes it.
util.global private @w1 = #flow.parameter.named<"model"::"w1"> : tensor<32x3x3x3xf32>
util.global private @w2 = #flow.parameter.named<"model"::"w2"> : tensor<32x32x3x3xf32>
func.func @channels_last_between_convolutions(%x: tensor<1x3x9x9xf32>) -> tensor<1x32x5x5xf32> {
  %w1 = util.global.load @w1 : tensor<32x3x3x3xf32>
  %w2 = util.global.load @w2 : tensor<32x32x3x3xf32>
  %zero1 = arith.constant dense<0.0> : tensor<1x32x7x7xf32>
  %zero2 = arith.constant dense<0.0> : tensor<1x32x5x5xf32>
  %first = linalg.conv_2d_nchw_fchw ins(%x, %w1 : tensor<1x3x9x9xf32>, tensor<32x3x3x3xf32>) outs(%zero1 : tensor<1x32x7x7xf32>) -> tensor<1x32x7x7xf32>
  %r = linalg.conv_2d_nchw_fchw ins(%first, %w2 : tensor<1x32x7x7xf32>, tensor<32x32x3x3xf32>) outs(%zero2 : tensor<1x32x5x5xf32>) -> tensor<1x32x5x5xf32>
  return %r : tensor<1x32x5x5xf32>
}
// The first kernel runs along the channels, as its packed filter shows, and yet stores only whole vectors.
// CHECK-LABEL: stream.executable private @elementwise_0
//       CHECK: func.func @contraction_0(
//   CHECK-NOT:   llvm.store {{.+}} : f32, !llvm.ptr
//       CHECK:   return
//       CHECK: func.func @channels_last_between_convolutions
//       CHECK:   %[[FIRST:.+]] = flow.dispatch @contraction_0{{.+}} a packed weight
//   CHECK-NOT:   linalg.
//       CHECK:   flow.dispatch @contraction_1{{.+}}%[[FIRST]]

// -----

func.func @pooling(%x: tensor<1x6x6x8xf32>) -> tensor<1x3x3x8xf32> {
  %window = tensor.empty() : tensor<2x2xf32>
  %lowest = arith.constant dense<0xFF800000> : tensor<1x3x3x8xf32>
  %r = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
      ins(%x, %window : tensor<1x6x6x8xf32>, tensor<2x2xf32>) outs(%lowest : tensor<1x3x3x8xf32>) -> tensor<1x3x3x8xf32>
  return %r : tensor<1x3x3x8xf32>
}
// CHECK-LABEL: func.func @pooling
//  CHECK-NEXT:   flow.dispatch @contraction_0

// -----

// A transposed convolution with a stride of 2. One phase writes the even places, and the other the odd ones.
func.func @phases(%x: tensor<1x8x5xf32>, %w: tensor<8x8x2xf32>) -> tensor<1x8x10xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x8x11xf32>
  %stuffed = tensor.insert_slice %x into %zeros[0, 0, 1] [1, 8, 5] [1, 1, 2] : tensor<1x8x5xf32> into tensor<1x8x11xf32>
  %zero = arith.constant dense<0.0> : tensor<1x8x10xf32>
  %r = linalg.conv_1d_ncw_fcw ins(%stuffed, %w : tensor<1x8x11xf32>, tensor<8x8x2xf32>) outs(%zero : tensor<1x8x10xf32>) -> tensor<1x8x10xf32>
  return %r : tensor<1x8x10xf32>
}
// CHECK-LABEL: func.func @phases
//   CHECK-NOT:   tensor.insert_slice
//       CHECK:   %[[EVEN:.+]] = flow.dispatch @contraction_0
//  CHECK-NEXT:   %[[ALL:.+]] = flow.dispatch @contraction_1{{.+}} -> %[[EVEN]]
//  CHECK-NEXT:   return %[[ALL]]
