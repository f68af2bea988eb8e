// RUN: %opt %s --split-input-file --pass=canonicalize-reshapes --check --explain --verify-diagnostics | filecheck %s

func.func @chain_becomes_one(%a: tensor<2x6xf32>) -> tensor<3x4xf32> {
  %f = flow.tensor.reshape %a : tensor<2x6xf32> -> tensor<12xf32>
  %g = flow.tensor.reshape %f : tensor<12xf32> -> tensor<4x3xf32>
  // expected-remark @+1 {{it both splits and merges dims}}
  %r = flow.tensor.reshape %g : tensor<4x3xf32> -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @chain_becomes_one(
// CHECK-NEXT: %[[R:.+]] = flow.tensor.reshape %arg0 : tensor<2x6xf32> -> tensor<3x4xf32>
// CHECK-NEXT: return %[[R]]

// -----

func.func @no_op_goes(%a: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %r = flow.tensor.reshape %a : tensor<?x?xf32>{%m, %n} -> tensor<?x?xf32>{%m, %n}
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @no_op_goes(
// CHECK-NEXT: return %arg0

// -----

func.func @round_trip_goes(%a: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %f = flow.tensor.reshape %a : tensor<?x?xf32>{%m, %n} -> tensor<?x?xf32>{%n, %m}
  %r = flow.tensor.reshape %f : tensor<?x?xf32>{%n, %m} -> tensor<?x?xf32>{%m, %n}
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @round_trip_goes(
// CHECK-NEXT: return %arg0

// -----

func.func @swapped_sizes_are_no_no_op(%a: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  // expected-remark @+1 {{it both splits and merges dims}}
  %r = flow.tensor.reshape %a : tensor<?x?xf32>{%m, %n} -> tensor<?x?xf32>{%n, %m}
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @swapped_sizes_are_no_no_op(
// CHECK-NEXT: %[[R:.+]] = flow.tensor.reshape %arg0 : tensor<?x?xf32>{%arg1, %arg2} -> tensor<?x?xf32>{%arg2, %arg1}
// CHECK-NEXT: return %[[R]]

// -----

func.func @only_splits(%a: tensor<?x12xf32>, %n: index) -> tensor<?x3x4xf32> {
  %r = flow.tensor.reshape %a : tensor<?x12xf32>{%n} -> tensor<?x3x4xf32>{%n}
  return %r : tensor<?x3x4xf32>
}
// CHECK-LABEL: @only_splits(
// CHECK-NOT: flow.
// CHECK: tensor.expand_shape %arg0 {{.*}} into tensor<?x3x4xf32>
// CHECK-NEXT: return

// -----

func.func @only_splits_dynamic_dim(%a: tensor<?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %all = arith.muli %m, %n : index
  %r = flow.tensor.reshape %a : tensor<?xf32>{%all} -> tensor<?x?xf32>{%m, %n}
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @only_splits_dynamic_dim(
// CHECK: tensor.expand_shape %arg0 {{.*}} output_shape [%arg1, %arg2]
// CHECK-NEXT: return

// -----

func.func @only_merges(%a: tensor<?x4x5xf32>, %n: index) -> tensor<?x5xf32> {
  %c4 = arith.constant 4 : index
  %rows = arith.muli %n, %c4 : index
  %r = flow.tensor.reshape %a : tensor<?x4x5xf32>{%n} -> tensor<?x5xf32>{%rows}
  return %r : tensor<?x5xf32>
}
// CHECK-LABEL: @only_merges(
// CHECK: tensor.collapse_shape %arg0 {{.*}} into tensor<?x5xf32>
// CHECK-NEXT: return

// -----

// Both sides have as many elements, so %rows is 4 times %n.
func.func @merges_into_an_unrelated_size(%a: tensor<?x4x5xf32>, %n: index, %rows: index) -> tensor<?x5xf32> {
  %r = flow.tensor.reshape %a : tensor<?x4x5xf32>{%n} -> tensor<?x5xf32>{%rows}
  return %r : tensor<?x5xf32>
}
// CHECK-LABEL: @merges_into_an_unrelated_size(
// CHECK-NEXT: tensor.collapse_shape %arg0 {{.*}} into tensor<?x5xf32>
// CHECK-NEXT: return

// -----

func.func @to_rank_0(%a: tensor<1x1xf32>) -> tensor<f32> {
  %r = flow.tensor.reshape %a : tensor<1x1xf32> -> tensor<f32>
  return %r : tensor<f32>
}
// CHECK-LABEL: @to_rank_0(
// CHECK-NEXT: tensor.collapse_shape %arg0 [] : tensor<1x1xf32> into tensor<f32>

// -----

func.func @from_rank_0(%a: tensor<f32>) -> tensor<1x1xf32> {
  %r = flow.tensor.reshape %a : tensor<f32> -> tensor<1x1xf32>
  return %r : tensor<1x1xf32>
}
// CHECK-LABEL: @from_rank_0(
// CHECK-NEXT: tensor.expand_shape %arg0 [] output_shape [1, 1]

// -----

func.func @empty_tensor(%a: tensor<0x12xf32>) -> tensor<0x3x4xf32> {
  %r = flow.tensor.reshape %a : tensor<0x12xf32> -> tensor<0x3x4xf32>
  return %r : tensor<0x3x4xf32>
}
// CHECK-LABEL: @empty_tensor(
// CHECK-NEXT: tensor.expand_shape %arg0 {{.*}} into tensor<0x3x4xf32>

// -----

func.func @no_flow_op_is_created(%a: tensor<2x6xf32>, %other: tensor<8xf32>) -> (tensor<3x4xf32>, tensor<2x4xf32>) {
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<2x6xf32> into tensor<12xf32>
  %r = tensor.expand_shape %f [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  // This does change, so the pass has seen the block.
  %control = flow.tensor.reshape %other : tensor<8xf32> -> tensor<2x4xf32>
  return %r, %control : tensor<3x4xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @no_flow_op_is_created(
// CHECK-NOT: flow.
// CHECK: tensor.expand_shape %arg1
// CHECK: return

// -----

func.func @after_a_dispatch(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %d = flow.dispatch.region -> (tensor<12xf32>) {
    %g_init = tensor.empty() : tensor<12xf32>
    %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
    ^bb0(%x: f32, %out: f32):
      %value = arith.negf %x : f32
      linalg.yield %value : f32
    } -> tensor<12xf32>
    flow.return %g : tensor<12xf32>
  }
  %f = flow.tensor.reshape %d : tensor<12xf32> -> tensor<2x6xf32>
  // expected-remark @+1 {{it stands beside a formed dispatch}}
  %r = flow.tensor.reshape %f : tensor<2x6xf32> -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @after_a_dispatch(
// CHECK: %[[D:.+]] = flow.dispatch.region
// CHECK: flow.tensor.reshape %[[D]] : tensor<12xf32> -> tensor<3x4xf32>
// CHECK-NEXT: return

// -----

func.func @before_dispatch_workgroups(%a: tensor<3x4xf32>) -> tensor<12xf32> {
  // expected-remark @+1 {{it stands beside a formed dispatch}}
  %f = flow.tensor.reshape %a : tensor<3x4xf32> -> tensor<12xf32>
  %r = flow.dispatch.workgroups(%f) : (tensor<12xf32>) -> %f = (%to: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<12xf32>>) {
    flow.return
  }
  return %r : tensor<12xf32>
}
// CHECK-LABEL: @before_dispatch_workgroups(
// CHECK-NEXT: flow.tensor.reshape %arg0
// CHECK-NEXT: flow.dispatch.workgroups

// -----

func.func @read_inside_a_dispatch(%a: tensor<3x4xf32>) -> tensor<12xf32> {
  // expected-remark @+1 {{it stands beside a formed dispatch}}
  %f = flow.tensor.reshape %a : tensor<3x4xf32> -> tensor<12xf32>
  %r = flow.dispatch.region -> (tensor<12xf32>) {
    %g_init = tensor.empty() : tensor<12xf32>
    %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        ins(%f : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
    ^bb0(%x: f32, %out: f32):
      %value = arith.negf %x : f32
      linalg.yield %value : f32
    } -> tensor<12xf32>
    flow.return %g : tensor<12xf32>
  }
  return %r : tensor<12xf32>
}
// CHECK-LABEL: @read_inside_a_dispatch(
// CHECK: flow.tensor.reshape
// CHECK: flow.dispatch.region
