// RUN: %opt %s --split-input-file --pass=optimize --check --explain --verify-diagnostics | filecheck %s

func.func @producer_joins_pack(%a: tensor<16x5x3xf32>) -> tensor<2x15x8xf32> {
  %g_init = tensor.empty() : tensor<16x5x3xf32>
  %g = linalg.map { arith.negf } ins(%a : tensor<16x5x3xf32>) outs(%g_init : tensor<16x5x3xf32>)
  %c = tensor.collapse_shape %g [[0], [1, 2]] : tensor<16x5x3xf32> into tensor<16x15xf32>
  %r_init = tensor.empty() : tensor<2x15x8xf32>
  // expected-remark @below {{its result is returned or stored, so it has to be written out}}
  %r = linalg.pack %c inner_dims_pos = [0] inner_tiles = [8] into %r_init
      : tensor<16x15xf32> -> tensor<2x15x8xf32>
  return %r : tensor<2x15x8xf32>
}
// CHECK-LABEL: @producer_joins_pack(
// CHECK: %[[G:.+]] = linalg.map
// CHECK: %[[P:.+]] = linalg.pack %[[G]]
// CHECK: tensor.collapse_shape %[[P]]

// -----

func.func @unpack_joins_consumer(%a: tensor<2x15x8xf32>) -> tensor<16x5x3xf32> {
  %u_init = tensor.empty() : tensor<16x15xf32>
  // expected-remark @below {{it reads the tensor without those tiles}}
  %u = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [8] into %u_init
      : tensor<2x15x8xf32> -> tensor<16x15xf32>
  %e = tensor.expand_shape %u [[0], [1, 2]] output_shape [16, 5, 3] : tensor<16x15xf32> into tensor<16x5x3xf32>
  %r_init = tensor.empty() : tensor<16x5x3xf32>
  %r = linalg.map { arith.negf } ins(%e : tensor<16x5x3xf32>) outs(%r_init : tensor<16x5x3xf32>)
  return %r : tensor<16x5x3xf32>
}
// CHECK-LABEL: @unpack_joins_consumer(
// CHECK: tensor.expand_shape %arg0
// CHECK: %[[U:.+]] = linalg.unpack
// CHECK: ins(%[[U]] :

// -----

func.func @unit_dims_go(%a: tensor<1x8x3xf32>) -> tensor<1x2x3x4xf32> {
  %r_init = tensor.empty() : tensor<1x2x3x4xf32>
  // expected-remark @below {{its result is returned or stored, so it has to be written out}}
  %r = linalg.pack %a inner_dims_pos = [1] inner_tiles = [4] into %r_init
      : tensor<1x8x3xf32> -> tensor<1x2x3x4xf32>
  return %r : tensor<1x2x3x4xf32>
}
// CHECK-LABEL: @unit_dims_go(
// CHECK: linalg.pack {{.*}} inner_dims_pos = [0] {{.*}} : tensor<8x3xf32> -> tensor<2x3x4xf32>
