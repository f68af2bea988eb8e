// RUN: %opt %s --split-input-file --pass=generate-kernels --explain --verify-diagnostics=only-expected | grep -v flow.tensor.alloca | filecheck %s

func.func @constant_is_packed_at_build_time(%x: tensor<16x2xf32>) -> tensor<16x32xf32> {
  %w = arith.constant dense<[[0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15., 16., 17., 18., 19., 20., 21., 22., 23., 24., 25., 26., 27., 28., 29., 30., 31.],
      [32., 33., 34., 35., 36., 37., 38., 39., 40., 41., 42., 43., 44., 45., 46., 47., 48., 49., 50., 51., 52., 53., 54., 55., 56., 57., 58., 59., 60., 61., 62., 63.]]> : tensor<2x32xf32>
  %zero = arith.constant dense<0.0> : tensor<16x32xf32>
  %r = linalg.matmul ins(%x, %w : tensor<16x2xf32>, tensor<2x32xf32>) outs(%zero : tensor<16x32xf32>) -> tensor<16x32xf32>
  return %r : tensor<16x32xf32>
}
//   CHECK-NOT: util.initializer
//       CHECK: func.func @constant_is_packed_at_build_time
//  CHECK-NEXT:   %[[W:.+]] = arith.constant dense_resource<packed_weight_0>
//  CHECK-NEXT:   flow.dispatch {{.+}}%[[W]]{{.+}} a packed weight

// -----

util.global private @w = #flow.parameter.named<"model"::"w"> : tensor<2x32xf32>
func.func @parameter_is_packed_in_an_initializer(%x: tensor<16x2xf32>) -> tensor<16x32xf32> {
  %w = util.global.load @w : tensor<2x32xf32>
  %zero = arith.constant dense<0.0> : tensor<16x32xf32>
  %r = linalg.matmul ins(%x, %w : tensor<16x2xf32>, tensor<2x32xf32>) outs(%zero : tensor<16x32xf32>) -> tensor<16x32xf32>
  return %r : tensor<16x32xf32>
}
//   CHECK-NOT: util.global private @w
//       CHECK: util.initializer
//  CHECK-NEXT:   %[[STORED:.+]] = flow.tensor.constant #flow.parameter.named<"model"::"w">
//  CHECK-NEXT:   %[[PACKED:.+]] = flow.dispatch {{.+}}(%[[STORED]])
//  CHECK-NEXT:   util.global.store %[[PACKED]], @[[GLOBAL:[a-z_0-9]+]]
//       CHECK: func.func @parameter_is_packed_in_an_initializer
//  CHECK-NEXT:   %[[W:.+]] = util.global.load immutable @[[GLOBAL]]
//  CHECK-NEXT:   flow.dispatch {{.+}}%[[W]]{{.+}} a packed weight

// -----

// Keeping both layouts would take more memory.
util.global private @w = #flow.parameter.named<"model"::"w"> : tensor<2x32xf32>
func.func @shared_weight_is_not_packed(%x: tensor<16x2xf32>) -> (tensor<16x32xf32>, tensor<2x32xf32>) {
  %w = util.global.load @w : tensor<2x32xf32>
  %zero = arith.constant dense<0.0> : tensor<16x32xf32>
  %r = linalg.matmul ins(%x, %w : tensor<16x2xf32>, tensor<2x32xf32>) outs(%zero : tensor<16x32xf32>) -> tensor<16x32xf32>
  return %r, %w : tensor<16x32xf32>, tensor<2x32xf32>
}
//   CHECK-NOT: util.initializer
//       CHECK: func.func @shared_weight_is_not_packed
//  CHECK-NEXT:   %[[W:.+]] = util.global.load @w : tensor<2x32xf32>
//  CHECK-NEXT:   flow.dispatch {{.+}}%[[W]]

// -----

util.global private mutable @w = #flow.parameter.named<"model"::"w"> : tensor<2x32xf32>
func.func @mutable_global_is_no_weight(%x: tensor<16x2xf32>) -> tensor<16x32xf32> {
  %w = util.global.load @w : tensor<2x32xf32>
  %zero = arith.constant dense<0.0> : tensor<16x32xf32>
  %r = linalg.matmul ins(%x, %w : tensor<16x2xf32>, tensor<2x32xf32>) outs(%zero : tensor<16x32xf32>) -> tensor<16x32xf32>
  return %r : tensor<16x32xf32>
}
//   CHECK-NOT: util.initializer
//       CHECK: func.func @mutable_global_is_no_weight
//  CHECK-NEXT:   %[[W:.+]] = util.global.load @w : tensor<2x32xf32>
//  CHECK-NEXT:   flow.dispatch {{.+}}%[[W]]
