// RUN: %opt %s --split-input-file --pass=optimize --check --explain --verify-diagnostics | filecheck %s

func.func @interleaved_slices_become_a_transpose(%a: tensor<4x6x5xf32>) -> tensor<2x3x20xf32> {
  %s0 = tensor.extract_slice %a[0, 0, 0] [2, 3, 5] [2, 2, 1] : tensor<4x6x5xf32> to tensor<2x3x5xf32>
  %s1 = tensor.extract_slice %a[1, 0, 0] [2, 3, 5] [2, 2, 1] : tensor<4x6x5xf32> to tensor<2x3x5xf32>
  %s2 = tensor.extract_slice %a[0, 1, 0] [2, 3, 5] [2, 2, 1] : tensor<4x6x5xf32> to tensor<2x3x5xf32>
  %s3 = tensor.extract_slice %a[1, 1, 0] [2, 3, 5] [2, 2, 1] : tensor<4x6x5xf32> to tensor<2x3x5xf32>
  // expected-remark @below {{its result is returned or stored, so it has to be written out}}
  %r = tensor.concat dim(2) %s0, %s1, %s2, %s3 : (tensor<2x3x5xf32>, tensor<2x3x5xf32>, tensor<2x3x5xf32>, tensor<2x3x5xf32>) -> tensor<2x3x20xf32>
  return %r : tensor<2x3x20xf32>
}
// CHECK-LABEL: @interleaved_slices_become_a_transpose(
// CHECK: %[[CELLS:.+]] = tensor.expand_shape %arg0 {{.*}} into tensor<2x2x3x2x5xf32>
// CHECK: linalg.generic {{.*}} ins(%[[CELLS]] :
// CHECK-NEXT: ^bb0(%[[X:.+]]: f32, %{{.+}}: f32):
// CHECK-NEXT: linalg.yield %[[X]]
// CHECK-NOT: slice
// CHECK-NOT: concat

// -----

func.func @slices_in_order_are_their_source(%a: tensor<3x8xf32>) -> tensor<3x8xf32> {
  %p = tensor.extract_slice %a[0, 0] [3, 4] [1, 1] : tensor<3x8xf32> to tensor<3x4xf32>
  %q = tensor.extract_slice %a[0, 4] [3, 4] [1, 1] : tensor<3x8xf32> to tensor<3x4xf32>
  %r = tensor.concat dim(1) %p, %q : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x8xf32>
  return %r : tensor<3x8xf32>
}
// CHECK-LABEL: @slices_in_order_are_their_source(
// CHECK-NEXT: return %arg0

// -----

func.func @repeats_become_a_broadcast(%a: tensor<3x4xf32>) -> tensor<3x8xf32> {
  // expected-remark @below {{its result is returned or stored, so it has to be written out}}
  %r = tensor.concat dim(1) %a, %a : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x8xf32>
  return %r : tensor<3x8xf32>
}
// CHECK-LABEL: @repeats_become_a_broadcast(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<3x4xf32>) outs(%{{.+}} : tensor<3x2x4xf32>)
// CHECK-NOT: slice
// CHECK-NOT: concat

// -----

func.func @roll_becomes_a_gather(%a: tensor<3x7xf32>) -> tensor<3x7xf32> {
  %p = tensor.extract_slice %a[0, 2] [3, 5] [1, 1] : tensor<3x7xf32> to tensor<3x5xf32>
  %q = tensor.extract_slice %a[0, 0] [3, 2] [1, 1] : tensor<3x7xf32> to tensor<3x2xf32>
  %r = tensor.concat dim(1) %p, %q : (tensor<3x5xf32>, tensor<3x2xf32>) -> tensor<3x7xf32>
  return %r : tensor<3x7xf32>
}
// CHECK-LABEL: @roll_becomes_a_gather(
// CHECK-NOT: slice
// CHECK-NOT: concat
// CHECK: tensor.extract %arg0[
// CHECK-NOT: slice
// CHECK-NOT: concat

// -----

func.func @rolls_along_two_dims_are_one_gather(%a: tensor<5x7xf32>) -> tensor<5x7xf32> {
  %p = tensor.extract_slice %a[0, 2] [5, 5] [1, 1] : tensor<5x7xf32> to tensor<5x5xf32>
  %q = tensor.extract_slice %a[0, 0] [5, 2] [1, 1] : tensor<5x7xf32> to tensor<5x2xf32>
  %c = tensor.concat dim(1) %p, %q : (tensor<5x5xf32>, tensor<5x2xf32>) -> tensor<5x7xf32>
  %u = tensor.extract_slice %c[1, 0] [4, 7] [1, 1] : tensor<5x7xf32> to tensor<4x7xf32>
  %v = tensor.extract_slice %c[0, 0] [1, 7] [1, 1] : tensor<5x7xf32> to tensor<1x7xf32>
  %r = tensor.concat dim(0) %u, %v : (tensor<4x7xf32>, tensor<1x7xf32>) -> tensor<5x7xf32>
  return %r : tensor<5x7xf32>
}
// CHECK-LABEL: @rolls_along_two_dims_are_one_gather(
// CHECK: linalg.generic
// CHECK: tensor.extract %arg0[
// CHECK-NOT: linalg.generic
// CHECK-NOT: slice
// CHECK-NOT: concat

// -----

func.func @unrelated_pieces_become_a_select(%a: tensor<3x4xf32>, %b: tensor<3x4xf32>) -> tensor<3x8xf32> {
  %r = tensor.concat dim(1) %a, %b : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x8xf32>
  return %r : tensor<3x8xf32>
}
// CHECK-LABEL: @unrelated_pieces_become_a_select(
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 :
// CHECK: arith.select
// CHECK-NOT: slice
// CHECK-NOT: concat

// -----

func.func @stack_of_rank_reducing_inserts(%a: tensor<3x4xf32>, %b: tensor<3x4xf32>) -> tensor<3x4x2xf32> {
  %e = tensor.empty() : tensor<3x4x2xf32>
  %h = tensor.insert_slice %a into %e[0, 0, 0] [3, 4, 1] [1, 1, 1] : tensor<3x4xf32> into tensor<3x4x2xf32>
  %r = tensor.insert_slice %b into %h[0, 0, 1] [3, 4, 1] [1, 1, 1] : tensor<3x4xf32> into tensor<3x4x2xf32>
  return %r : tensor<3x4x2xf32>
}
// CHECK-LABEL: @stack_of_rank_reducing_inserts(
// CHECK: arith.select
// CHECK-NOT: slice
// CHECK-NOT: concat

// -----

func.func @inserts_with_a_gap_stay(%a: tensor<3x4xf32>, %b: tensor<3x4xf32>, %d: tensor<3x4x3xf32>, %other: tensor<1x8xf32>) -> (tensor<3x4x3xf32>, tensor<1x4xf32>) {
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %h = tensor.insert_slice %a into %d[0, 0, 0] [3, 4, 1] [1, 1, 1] : tensor<3x4xf32> into tensor<3x4x3xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %r = tensor.insert_slice %b into %h[0, 0, 2] [3, 4, 1] [1, 1, 1] : tensor<3x4xf32> into tensor<3x4x3xf32>
  // This does change, so the pass has seen the block.
  // expected-remark @below {{its result is returned or stored, so it has to be written out}}
  %control = tensor.extract_slice %other[0, 2] [1, 4] [1, 1] : tensor<1x8xf32> to tensor<1x4xf32>
  return %r, %control : tensor<3x4x3xf32>, tensor<1x4xf32>
}
// CHECK-LABEL: @inserts_with_a_gap_stay(
// CHECK-COUNT-2: tensor.insert_slice
// CHECK: tensor.collapse_shape %arg3

// -----

func.func @contiguous_pieces_stay(%a: tensor<3x4xf32>, %b: tensor<3x4xf32>) -> tensor<6x4xf32> {
  // expected-remark @+1 {{IREE writes its pieces in place}}
  %r = tensor.concat dim(0) %a, %b : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<6x4xf32>
  return %r : tensor<6x4xf32>
}
// CHECK-LABEL: @contiguous_pieces_stay(
// CHECK-NEXT: tensor.concat

// -----

func.func @contiguous_pieces_join_an_elementwise_reader(%a: tensor<3x4xf32>, %b: tensor<3x4xf32>) -> tensor<6x4xf32> {
  %c = tensor.concat dim(0) %a, %b : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<6x4xf32>
  %r_init = tensor.empty() : tensor<6x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%c : tensor<6x4xf32>) outs(%r_init : tensor<6x4xf32>) {
  ^bb0(%x0: f32, %out: f32):
    %y = arith.negf %x0 : f32
    linalg.yield %y : f32
  } -> tensor<6x4xf32>
  return %r : tensor<6x4xf32>
}
// CHECK-LABEL: @contiguous_pieces_join_an_elementwise_reader(
// CHECK: arith.select
// CHECK-NOT: _shape
// CHECK: linalg.generic {{.*}} tensor<2x3x4xf32>

// -----

func.func @pieces_of_two_sizes_stay(%a: tensor<3x4xf32>, %b: tensor<3x5xf32>) -> tensor<3x9xf32> {
  // expected-remark @+1 {{its pieces differ in size}}
  %r = tensor.concat dim(1) %a, %b : (tensor<3x4xf32>, tensor<3x5xf32>) -> tensor<3x9xf32>
  return %r : tensor<3x9xf32>
}
// CHECK-LABEL: @pieces_of_two_sizes_stay(
// CHECK-NEXT: tensor.concat

// -----

func.func @dynamic_pieces_stay(%a: tensor<3x?xf32>, %b: tensor<3x?xf32>, %other: tensor<1x8xf32>) -> (tensor<3x?xf32>, tensor<1x4xf32>) {
  // expected-remark @+1 {{a piece of dynamic length may be empty}}
  %r = tensor.concat dim(1) %a, %b : (tensor<3x?xf32>, tensor<3x?xf32>) -> tensor<3x?xf32>
  // This does change, so the pass has seen the block.
  // expected-remark @below {{its result is returned or stored, so it has to be written out}}
  %control = tensor.extract_slice %other[0, 2] [1, 4] [1, 1] : tensor<1x8xf32> to tensor<1x4xf32>
  return %r, %control : tensor<3x?xf32>, tensor<1x4xf32>
}
// CHECK-LABEL: @dynamic_pieces_stay(
// CHECK-NEXT: tensor.concat
// CHECK: tensor.collapse_shape %arg2

// -----

func.func @five_pieces_stay(%a: tensor<3x4xf32>, %b: tensor<3x4xf32>) -> tensor<3x20xf32> {
  // expected-remark @+1 {{more than 4 pieces}}
  %r = tensor.concat dim(1) %a, %b, %a, %b, %a : (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x20xf32>
  return %r : tensor<3x20xf32>
}
// CHECK-LABEL: @five_pieces_stay(
// CHECK-NEXT: tensor.concat

// -----

func.func @attributes_are_kept(%a: tensor<4x2xf32>, %b: tensor<4x2xf32>) -> tensor<4x4xf32> {
  %c = tensor.concat dim(1) %a, %b {my.tag = "keep"} : (tensor<4x2xf32>, tensor<4x2xf32>) -> tensor<4x4xf32>
  return %c : tensor<4x4xf32>
}
// CHECK-LABEL: @attributes_are_kept(
// CHECK: linalg.generic {{.*}} attrs = {{.*}}my.tag = "keep"

// -----

func.func @many_runs_are_no_gather(%a: tensor<9xf32>) -> tensor<10xf32> {
  // expected-remark @below {{IREE reads it in place}}
  %s0 = tensor.extract_slice %a[5] [2] [1] : tensor<9xf32> to tensor<2xf32>
  // expected-remark @below {{IREE reads it in place}}
  %s1 = tensor.extract_slice %a[0] [2] [1] : tensor<9xf32> to tensor<2xf32>
  // expected-remark @below {{IREE reads it in place}}
  %s2 = tensor.extract_slice %a[3] [2] [1] : tensor<9xf32> to tensor<2xf32>
  // expected-remark @below {{IREE reads it in place}}
  %s3 = tensor.extract_slice %a[7] [2] [1] : tensor<9xf32> to tensor<2xf32>
  // expected-remark @below {{IREE reads it in place}}
  %s4 = tensor.extract_slice %a[1] [2] [1] : tensor<9xf32> to tensor<2xf32>
  // expected-remark @+1 {{more than 4 pieces}}
  %r = tensor.concat dim(0) %s0, %s1, %s2, %s3, %s4
      : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<10xf32>
  return %r : tensor<10xf32>
}
// CHECK-LABEL: @many_runs_are_no_gather(
// CHECK: tensor.concat

// -----

// A unit dim that a reshape adds beside a split is not the dim after it.
func.func @repeated_along_a_new_unit_dim(%a: tensor<3x4xf32>) -> tensor<3x3x2x2xf32> {
  %piece = tensor.expand_shape %a [[0], [1, 2, 3]] output_shape [3, 1, 2, 2] : tensor<3x4xf32> into tensor<3x1x2x2xf32>
  // expected-remark @below {{its result is returned or stored, so it has to be written out}}
  %r = tensor.concat dim(1) %piece, %piece, %piece
    : (tensor<3x1x2x2xf32>, tensor<3x1x2x2xf32>, tensor<3x1x2x2xf32>) -> tensor<3x3x2x2xf32>
  return %r : tensor<3x3x2x2xf32>
}
// CHECK-LABEL: @repeated_along_a_new_unit_dim(
// CHECK: linalg.generic {{.+}} ins(%{{.+}} : tensor<3x2x2xf32>) outs(%{{.+}} : tensor<3x3x2x2xf32>)
// CHECK-NOT: tensor.concat
