// RUN: %opt %s --split-input-file --pass=generate-kernels --explain --verify-diagnostics=only-expected | grep -v flow.tensor.alloca | filecheck %s

func.func @op(%q: tensor<32x8xf32>, %kv: tensor<40x8xf32>, %init: tensor<32x8xf32>, %scale: f32) -> tensor<32x8xf32> {
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%q, %kv, %kv, %scale : tensor<32x8xf32>, tensor<40x8xf32>, tensor<40x8xf32>, f32) outs(%init : tensor<32x8xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<32x8xf32>
  return %r : tensor<32x8xf32>
}
// CHECK-LABEL: func.func @op
//  CHECK-NEXT:   %[[R:.+]] = flow.dispatch @attention_0
//  CHECK-NEXT:   return %[[R]]

// -----

func.func @masked_blocks_are_skipped(%q: tensor<32x8xf32>, %kv: tensor<40x8xf32>, %init: tensor<32x8xf32>, %mask: tensor<32x40xi1>) -> tensor<32x8xf32> {
  %scale = arith.constant 0.25 : f32
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, l)>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%q, %kv, %kv, %scale, %mask : tensor<32x8xf32>, tensor<40x8xf32>, tensor<40x8xf32>, f32, tensor<32x40xi1>) outs(%init : tensor<32x8xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<32x8xf32>
  return %r : tensor<32x8xf32>
}
// CHECK-LABEL: func.func @masked_blocks_are_skipped
//       CHECK:   flow.dispatch @attention_0{{.+}} masked ones are skipped

// -----

func.func @spelled_out(%q: tensor<32x8xf32>, %k: tensor<8x40xf32>, %v: tensor<40x8xf32>, %bias: tensor<32x40xf32>) -> tensor<32x8xf32> {
  %zeros = arith.constant dense<0.0> : tensor<32x40xf32>
  %products = linalg.matmul ins(%q, %k : tensor<32x8xf32>, tensor<8x40xf32>) outs(%zeros : tensor<32x40xf32>) -> tensor<32x40xf32>
  %scores = linalg.map {arith.addf} ins(%products, %bias : tensor<32x40xf32>, tensor<32x40xf32>) outs(%zeros : tensor<32x40xf32>)
  %weights = linalg.softmax dimension(1) ins(%scores : tensor<32x40xf32>) outs(%zeros : tensor<32x40xf32>) -> tensor<32x40xf32>
  %zero = arith.constant dense<0.0> : tensor<32x8xf32>
  %r = linalg.matmul ins(%weights, %v : tensor<32x40xf32>, tensor<40x8xf32>) outs(%zero : tensor<32x8xf32>) -> tensor<32x8xf32>
  return %r : tensor<32x8xf32>
}
// CHECK-LABEL: func.func @spelled_out
//  CHECK-NEXT:   %[[R:.+]] = flow.dispatch @attention_0
//  CHECK-NEXT:   return %[[R]]

// -----

func.func @weights_that_are_returned_are_stored(%q: tensor<32x8xf32>, %k: tensor<8x40xf32>, %v: tensor<40x8xf32>, %bias: tensor<32x40xf32>) -> (tensor<32x8xf32>, tensor<32x40xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<32x40xf32>
  %products = linalg.matmul ins(%q, %k : tensor<32x8xf32>, tensor<8x40xf32>) outs(%zeros : tensor<32x40xf32>) -> tensor<32x40xf32>
  %scores = linalg.map {arith.addf} ins(%products, %bias : tensor<32x40xf32>, tensor<32x40xf32>) outs(%zeros : tensor<32x40xf32>)
  %weights = linalg.softmax dimension(1) ins(%scores : tensor<32x40xf32>) outs(%zeros : tensor<32x40xf32>) -> tensor<32x40xf32>
  %zero = arith.constant dense<0.0> : tensor<32x8xf32>
  %r = linalg.matmul ins(%weights, %v : tensor<32x40xf32>, tensor<40x8xf32>) outs(%zero : tensor<32x8xf32>) -> tensor<32x8xf32>
  return %r, %weights : tensor<32x8xf32>, tensor<32x40xf32>
}
// CHECK-LABEL: func.func @weights_that_are_returned_are_stored
//       CHECK:   flow.dispatch @contraction_0
//       CHECK:   flow.dispatch @rows_0
//       CHECK:   flow.dispatch @contraction_1

// -----

func.func @few_queries_are_split(%q: tensor<2x8xf32>, %kv: tensor<40x8xf32>, %init: tensor<2x8xf32>, %scale: f32) -> tensor<2x8xf32> {
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%q, %kv, %kv, %scale : tensor<2x8xf32>, tensor<40x8xf32>, tensor<40x8xf32>, f32) outs(%init : tensor<2x8xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<2x8xf32>
  return %r : tensor<2x8xf32>
}
// CHECK-LABEL: func.func @few_queries_are_split
//   CHECK-NOT:   iree_linalg_ext.attention
//       CHECK:   flow.dispatch @contraction_0
//       CHECK:   flow.dispatch @rows_0
//       CHECK:   flow.dispatch @contraction_1

// -----

func.func @dynamic_heads_are_split(%q: tensor<16x?xf32>, %kv: tensor<40x?xf32>, %init: tensor<16x?xf32>, %scale: f32) -> tensor<16x?xf32> {
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%q, %kv, %kv, %scale : tensor<16x?xf32>, tensor<40x?xf32>, tensor<40x?xf32>, f32) outs(%init : tensor<16x?xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<16x?xf32>
  return %r : tensor<16x?xf32>
}
// CHECK-LABEL: func.func @dynamic_heads_are_split
//   CHECK-NOT:   iree_linalg_ext.attention
//       CHECK:   flow.dispatch @contraction_0
//       CHECK:   flow.dispatch @rows_0
//       CHECK:   flow.dispatch @contraction_1

// -----

func.func @huge_heads_are_split(%q: tensor<16x4096xf32>, %kv: tensor<40x4096xf32>, %init: tensor<16x4096xf32>, %scale: f32) -> tensor<16x4096xf32> {
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%q, %kv, %kv, %scale : tensor<16x4096xf32>, tensor<40x4096xf32>, tensor<40x4096xf32>, f32) outs(%init : tensor<16x4096xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<16x4096xf32>
  return %r : tensor<16x4096xf32>
}
// CHECK-LABEL: func.func @huge_heads_are_split
//   CHECK-NOT:   iree_linalg_ext.attention
//       CHECK:   flow.dispatch @contraction_0
//       CHECK:   flow.dispatch @rows_0
//       CHECK:   flow.dispatch @contraction_1

// -----

func.func @f64_is_split(%q: tensor<16x8xf64>, %kv: tensor<40x8xf64>, %init: tensor<16x8xf64>, %scale: f64) -> tensor<16x8xf64> {
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%q, %kv, %kv, %scale : tensor<16x8xf64>, tensor<40x8xf64>, tensor<40x8xf64>, f64) outs(%init : tensor<16x8xf64>) {
  ^bb0(%score: f64):
    iree_linalg_ext.yield %score : f64
  } -> tensor<16x8xf64>
  return %r : tensor<16x8xf64>
}
// CHECK-LABEL: func.func @f64_is_split
//   CHECK-NOT:   iree_linalg_ext.attention
//       CHECK:   flow.dispatch @contraction_0
//       CHECK:   flow.dispatch @rows_0
//       CHECK:   flow.dispatch @contraction_1

// -----

func.func @op_that_stays_gives_zeros_for_masked_rows(%q: tensor<2x8xf32> {iree.abi.output = 0 : index}, %kv: tensor<40x8xf32>, %init: tensor<2x8xf32>, %scale: f32, %mask: tensor<2x40xi1>) -> tensor<2x8xf32> {
  // expected-remark @below {{iree_linalg_ext.attention is not rewritten}}
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, l)>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%q, %kv, %kv, %scale, %mask : tensor<2x8xf32>, tensor<40x8xf32>, tensor<40x8xf32>, f32, tensor<2x40xi1>) outs(%init : tensor<2x8xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<2x8xf32>
  return %r : tensor<2x8xf32>
}
// CHECK-LABEL: func.func @op_that_stays_gives_zeros_for_masked_rows
//       CHECK:   %[[R:.+]] = iree_linalg_ext.attention
//       CHECK:   %[[SEES_A_KEY:.+]] = flow.dispatch @rows_0
//       CHECK:   flow.dispatch @elementwise_0::@elementwise_0(%[[SEES_A_KEY]], %[[R]],
