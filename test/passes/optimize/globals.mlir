// RUN: %opt %s --pass=optimize --check --explain --verify-diagnostics | filecheck %s

// expected-remark @below {{a convolution reads it, and keeps its unit dims}}
util.global private @filter = dense<[[1.0, 2.0]]> : tensor<1x2xf32>
util.global private @bias = dense<[[1.0, 2.0, 3.0]]> : tensor<1x3xf32>
util.func public @main(%a: tensor<1x4xf32>, %z: tensor<1x3xf32>) -> tensor<1x3xf32> {
  %f = util.global.load @filter : tensor<1x2xf32>
  %b = util.global.load @bias : tensor<1x3xf32>
  %c = linalg.conv_2d ins(%a, %f : tensor<1x4xf32>, tensor<1x2xf32>) outs(%z : tensor<1x3xf32>) -> tensor<1x3xf32>
  %init = tensor.empty() : tensor<1x3xf32>
  // expected-remark @below {{it only adds or removes unit dims}}
  %r = linalg.map { arith.addf } ins(%c, %b : tensor<1x3xf32>, tensor<1x3xf32>) outs(%init : tensor<1x3xf32>)
  util.return %r : tensor<1x3xf32>
}
// CHECK: @filter = {{.*}} : tensor<1x2xf32>
// CHECK: @bias = {{.*}} : tensor<3xf32>
