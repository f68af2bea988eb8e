// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s

func.func @whole_dim(%a: tensor<8x12xf32>) -> tensor<3x3x4xf32> {
  %s = tensor.extract_slice %a[2, 0] [3, 12] [1, 1] : tensor<8x12xf32> to tensor<3x12xf32>
  %r = tensor.expand_shape %s [[0], [1, 2]] output_shape [3, 3, 4] : tensor<3x12xf32> into tensor<3x3x4xf32>
  return %r : tensor<3x3x4xf32>
}
// CHECK-LABEL: @whole_dim(
// CHECK: %[[A:.+]] = tensor.expand_shape %arg0 {{.*}} into tensor<8x3x4xf32>
// CHECK: tensor.extract_slice %[[A]][2, 0, 0] [3, 3, 4] [1, 1, 1]
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @whole_groups(%a: tensor<20xf32>) -> tensor<3x4xf32> {
  %s = tensor.extract_slice %a[4] [12] [1] : tensor<20xf32> to tensor<12xf32>
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @whole_groups(
// CHECK: %[[A:.+]] = tensor.expand_shape %arg0 {{.*}} into tensor<5x4xf32>
// CHECK: tensor.extract_slice %[[A]][1, 0] [3, 4] [1, 1]
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @through_slice_to_producer(%a: tensor<20xf32>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<20xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<20xf32>) outs(%g_init : tensor<20xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<20xf32>
  %s = tensor.extract_slice %g[4] [12] [1] : tensor<20xf32> to tensor<12xf32>
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @through_slice_to_producer(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} outs({{.*}} : tensor<5x4xf32>)
// CHECK: tensor.extract_slice %[[G]]
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @collapse_goes_below(%a: tensor<5x4xf32>) -> tensor<8xf32> {
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<5x4xf32> into tensor<20xf32>
  %r = tensor.extract_slice %f[8] [8] [1] : tensor<20xf32> to tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @collapse_goes_below(
// CHECK: tensor.extract_slice %arg0[2, 0] [2, 4] [1, 1]
// CHECK-NEXT: tensor.collapse_shape

// -----

func.func @dynamic_offset_in_another_dim(%a: tensor<8x12xf32>, %o: index) -> tensor<3x3x4xf32> {
  %s = tensor.extract_slice %a[%o, 0] [3, 12] [1, 1] : tensor<8x12xf32> to tensor<3x12xf32>
  %r = tensor.expand_shape %s [[0], [1, 2]] output_shape [3, 3, 4] : tensor<3x12xf32> into tensor<3x3x4xf32>
  return %r : tensor<3x3x4xf32>
}
// CHECK-LABEL: @dynamic_offset_in_another_dim(
// CHECK: tensor.extract_slice {{.*}}[%arg1, 0, 0] [3, 3, 4]
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @dynamic_offset_on_whole_groups(%a: tensor<40xf32>, %group: index) -> tensor<3x4xf32> {
  %c4 = arith.constant 4 : index
  %o = arith.muli %group, %c4 : index
  %s = tensor.extract_slice %a[%o] [12] [1] : tensor<40xf32> to tensor<12xf32>
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @dynamic_offset_on_whole_groups(
// CHECK: tensor.extract_slice {{.*}}[%arg1, 0] [3, 4]
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @offset_is_a_sum_of_whole_groups(%a: tensor<40xf32>, %group: index) -> tensor<3x4xf32> {
  %o = affine.apply affine_map<()[s] -> (s * 4 + 8)>()[%group]
  %s = tensor.extract_slice %a[%o] [12] [1] : tensor<40xf32> to tensor<12xf32>
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @offset_is_a_sum_of_whole_groups(
// CHECK: tensor.extract_slice {{.*}} : tensor<10x4xf32> to tensor<3x4xf32>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @dynamic_length(%a: tensor<40xf32>, %length: index, %n: index) -> tensor<?x4xf32> {
  %s = tensor.extract_slice %a[4] [%length] [1] : tensor<40xf32> to tensor<?xf32>
  %r = tensor.expand_shape %s [[0, 1]] output_shape [%n, 4] : tensor<?xf32> into tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}
// CHECK-LABEL: @dynamic_length(
// CHECK: tensor.extract_slice {{.*}}[1, 0] [%arg2, 4]
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @whole_dynamic_dim(%a: tensor<8x?xf32>, %n: index) -> tensor<3x?x4xf32> {
  %c1 = arith.constant 1 : index
  %all = tensor.dim %a, %c1 : tensor<8x?xf32>
  %s = tensor.extract_slice %a[2, 0] [3, %all] [1, 1] : tensor<8x?xf32> to tensor<3x?xf32>
  %r = tensor.expand_shape %s [[0], [1, 2]] output_shape [3, %n, 4] : tensor<3x?xf32> into tensor<3x?x4xf32>
  return %r : tensor<3x?x4xf32>
}
// CHECK-LABEL: @whole_dynamic_dim(
// CHECK: tensor.extract_slice {{.*}} : tensor<8x?x4xf32> to tensor<3x?x4xf32>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @rank_reducing(%a: tensor<8x12xf32>, %o: index) -> tensor<3x4xf32> {
  %s = tensor.extract_slice %a[%o, 0] [1, 12] [1, 1] : tensor<8x12xf32> to tensor<12xf32>
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @rank_reducing(
// CHECK: tensor.extract_slice {{.*}}[%arg1, 0, 0] [1, 3, 4] {{.*}} to tensor<3x4xf32>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @rank_reducing_keeps_a_unit_dim(%a: tensor<8x2x12xf32>) -> tensor<1x3x4xf32> {
  %s = tensor.extract_slice %a[3, 1, 0] [1, 1, 12] [1, 1, 1] : tensor<8x2x12xf32> to tensor<1x12xf32>
  %r = tensor.expand_shape %s [[0], [1, 2]] output_shape [1, 3, 4] : tensor<1x12xf32> into tensor<1x3x4xf32>
  return %r : tensor<1x3x4xf32>
}
// CHECK-LABEL: @rank_reducing_keeps_a_unit_dim(
// CHECK: tensor.extract_slice {{.*}}[3, 1, 0, 0] [1, 1, 3, 4] {{.*}} to tensor<1x3x4xf32>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @stride_in_another_dim(%a: tensor<8x12xf32>) -> tensor<4x3x4xf32> {
  %s = tensor.extract_slice %a[0, 0] [4, 12] [2, 1] : tensor<8x12xf32> to tensor<4x12xf32>
  %r = tensor.expand_shape %s [[0], [1, 2]] output_shape [4, 3, 4] : tensor<4x12xf32> into tensor<4x3x4xf32>
  return %r : tensor<4x3x4xf32>
}
// CHECK-LABEL: @stride_in_another_dim(
// CHECK: tensor.extract_slice {{.*}} [4, 3, 4] [2, 1, 1]
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @offset_inside_a_group(%a: tensor<20xf32>) -> tensor<3x4xf32> {
  %s = tensor.extract_slice %a[2] [12] [1] : tensor<20xf32> to tensor<12xf32>
  // expected-remark @+1 {{is not known to cover whole groups}}
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @offset_inside_a_group(
// CHECK: tensor.extract_slice %arg0[2] [12]

// -----

func.func @unknown_offset(%a: tensor<20xf32>, %o: index) -> tensor<3x4xf32> {
  %s = tensor.extract_slice %a[%o] [12] [1] : tensor<20xf32> to tensor<12xf32>
  // expected-remark @+1 {{whole groups}}
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @unknown_offset(
// CHECK: tensor.extract_slice %arg0[%arg1] [12]

// -----

func.func @source_is_not_whole_groups(%a: tensor<21xf32>) -> tensor<3x4xf32> {
  %s = tensor.extract_slice %a[0] [12] [1] : tensor<21xf32> to tensor<12xf32>
  // expected-remark @+1 {{whole groups}}
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @source_is_not_whole_groups(
// CHECK: tensor.extract_slice %arg0[0] [12]

// -----

func.func @dynamic_source_may_not_be_whole_groups(%a: tensor<?xf32>) -> tensor<3x4xf32> {
  %s = tensor.extract_slice %a[0] [12] [1] : tensor<?xf32> to tensor<12xf32>
  // expected-remark @+1 {{whole groups}}
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @dynamic_source_may_not_be_whole_groups(
// CHECK: tensor.extract_slice %arg0[0] [12]

// -----

func.func @stride_in_the_split_dim(%a: tensor<24xf32>) -> tensor<3x4xf32> {
  %s = tensor.extract_slice %a[0] [12] [2] : tensor<24xf32> to tensor<12xf32>
  // expected-remark @+1 {{it takes that dim with a stride}}
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @stride_in_the_split_dim(
// CHECK: tensor.extract_slice %arg0[0] [12] [2]

// -----

func.func @insert_whole_dim(%a: tensor<3x12xf32>, %b: tensor<8x12xf32>) -> tensor<8x3x4xf32> {
  %s = tensor.insert_slice %a into %b[2, 0] [3, 12] [1, 1] : tensor<3x12xf32> into tensor<8x12xf32>
  %r = tensor.expand_shape %s [[0], [1, 2]] output_shape [8, 3, 4] : tensor<8x12xf32> into tensor<8x3x4xf32>
  return %r : tensor<8x3x4xf32>
}
// CHECK-LABEL: @insert_whole_dim(
// CHECK: tensor.insert_slice {{.*}}[2, 0, 0] [3, 3, 4] {{.*}} : tensor<3x3x4xf32> into tensor<8x3x4xf32>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @insert_whole_groups(%a: tensor<3x4xf32>, %b: tensor<20xf32>) -> tensor<20xf32> {
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %r = tensor.insert_slice %f into %b[4] [12] [1] : tensor<12xf32> into tensor<20xf32>
  return %r : tensor<20xf32>
}
// CHECK-LABEL: @insert_whole_groups(
// CHECK: tensor.insert_slice %arg0 into {{.*}}[1, 0] [3, 4] {{.*}} into tensor<5x4xf32>
// CHECK-NEXT: tensor.collapse_shape

// -----

func.func @insert_through_destination(%a: tensor<12xf32>, %b: tensor<8x3x4xf32>, %o: index) -> tensor<8x12xf32> {
  %f = tensor.collapse_shape %b [[0], [1, 2]] : tensor<8x3x4xf32> into tensor<8x12xf32>
  %r = tensor.insert_slice %a into %f[%o, 0] [1, 12] [1, 1] : tensor<12xf32> into tensor<8x12xf32>
  return %r : tensor<8x12xf32>
}
// CHECK-LABEL: @insert_through_destination(
// CHECK: tensor.insert_slice {{.*}} into %arg1[%arg2, 0, 0] [1, 3, 4] {{.*}} : tensor<3x4xf32> into
// CHECK-NEXT: tensor.collapse_shape

// -----

func.func @insert_inside_a_group(%a: tensor<6xf32>, %b: tensor<20xf32>) -> tensor<5x4xf32> {
  %s = tensor.insert_slice %a into %b[4] [6] [1] : tensor<6xf32> into tensor<20xf32>
  // expected-remark @+1 {{whole groups}}
  %r = tensor.expand_shape %s [[0, 1]] output_shape [5, 4] : tensor<20xf32> into tensor<5x4xf32>
  return %r : tensor<5x4xf32>
}
// CHECK-LABEL: @insert_inside_a_group(
// CHECK: tensor.insert_slice %arg0 into %arg1[4] [6]

// -----

// The slice takes the inner split first, and only then fits the outer one.
func.func @slice_of_one_innermost_group(%a: tensor<2x3x4xf32>) -> tensor<4xf32> {
  %flat = tensor.collapse_shape %a [[0, 1, 2]] : tensor<2x3x4xf32> into tensor<24xf32>
  %r = tensor.extract_slice %flat[12] [4] [1] : tensor<24xf32> to tensor<4xf32>
  return %r : tensor<4xf32>
}
// CHECK-LABEL: func.func @slice_of_one_innermost_group
//  CHECK-NEXT:   %[[R:.+]] = tensor.extract_slice %arg0[1, 0, 0] [1, 1, 4] [1, 1, 1]
//  CHECK-NEXT:   return %[[R]]
