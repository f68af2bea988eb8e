// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s

func.func @expand_goes_up(%a: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %g_init = tensor.empty() : tensor<12x5xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<12x5xf32>) outs(%g_init : tensor<12x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12x5xf32>
  %h_init = tensor.empty() : tensor<12x5xf32>
  %h = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%g : tensor<12x5xf32>) outs(%h_init : tensor<12x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12x5xf32>
  %r = tensor.expand_shape %h [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @expand_goes_up(
// CHECK: %[[A:.+]] = tensor.expand_shape %arg0
// CHECK: %[[G:.+]] = linalg.generic {{.*}} ins(%[[A]] : tensor<3x4x5xf32>)
// CHECK: %[[H:.+]] = linalg.generic {{.*}} ins(%[[G]] : tensor<3x4x5xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return %[[H]]

// -----

func.func @collapse_goes_down(%a: tensor<3x4x5xf32>) -> tensor<12x5xf32> {
  %f = tensor.collapse_shape %a [[0, 1], [2]] : tensor<3x4x5xf32> into tensor<12x5xf32>
  %g_init = tensor.empty() : tensor<12x5xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%f : tensor<12x5xf32>) outs(%g_init : tensor<12x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12x5xf32>
  %h_init = tensor.empty() : tensor<12x5xf32>
  %h = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%g : tensor<12x5xf32>) outs(%h_init : tensor<12x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12x5xf32>
  return %h : tensor<12x5xf32>
}
// CHECK-LABEL: @collapse_goes_down(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} ins(%arg0 : tensor<3x4x5xf32>)
// CHECK: %[[H:.+]] = linalg.generic {{.*}} ins(%[[G]] : tensor<3x4x5xf32>)
// CHECK: %[[R:.+]] = tensor.collapse_shape %[[H]]
// CHECK-NEXT: return %[[R]]

// -----

func.func @ops_meet_at_one_rank(%a: tensor<12x10xf32>, %b: tensor<3x4x10xf32>) -> tensor<12x2x5xf32> {
  %g_init = tensor.empty() : tensor<12x10xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<12x10xf32>) outs(%g_init : tensor<12x10xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12x10xf32>
  %w = tensor.expand_shape %g [[0], [1, 2]] output_shape [12, 2, 5] : tensor<12x10xf32> into tensor<12x2x5xf32>
  %f = tensor.collapse_shape %b [[0, 1], [2]] : tensor<3x4x10xf32> into tensor<12x10xf32>
  %e = tensor.expand_shape %f [[0], [1, 2]] output_shape [12, 2, 5] : tensor<12x10xf32> into tensor<12x2x5xf32>
  %r_init = tensor.empty() : tensor<12x2x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%w, %e : tensor<12x2x5xf32>, tensor<12x2x5xf32>) outs(%r_init : tensor<12x2x5xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %v = arith.addf %x, %y : f32
    linalg.yield %v : f32
  } -> tensor<12x2x5xf32>
  return %r : tensor<12x2x5xf32>
}
// CHECK-LABEL: @ops_meet_at_one_rank(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} outs({{.*}} : tensor<3x4x2x5xf32>)
// CHECK: linalg.generic {{.*}} ins(%[[G]], {{.*}} : tensor<3x4x2x5xf32>, tensor<3x4x2x5xf32>)

// -----

func.func @permuted_maps(%a: tensor<5x12xf32>) -> tensor<3x4x5xf32> {
  %g_init = tensor.empty() : tensor<12x5xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<5x12xf32>) outs(%g_init : tensor<12x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12x5xf32>
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @permuted_maps(
// CHECK: tensor.expand_shape %arg0 {{.*}} into tensor<5x3x4xf32>
// CHECK: (d0, d1, d2) -> (d2, d0, d1)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @broadcast_operands(%rows: tensor<12xf32>, %columns: tensor<5xf32>) -> tensor<3x4x5xf32> {
  %g_init = tensor.empty() : tensor<12x5xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%rows, %columns : tensor<12xf32>, tensor<5xf32>) outs(%g_init : tensor<12x5xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %v = arith.addf %x, %y : f32
    linalg.yield %v : f32
  } -> tensor<12x5xf32>
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @broadcast_operands(
// CHECK: linalg.generic {{.*}} ins({{.*}}, %arg1 : tensor<3x4xf32>, tensor<5xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @scalar_and_rank_0_operands(%a: tensor<12xf32>, %s: f32, %t: tensor<f32>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> ()>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a, %s, %t : tensor<12xf32>, f32, tensor<f32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %y: f32, %z: f32, %out: f32):
    %sum = arith.addf %x, %y : f32
    %v = arith.mulf %sum, %z : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @scalar_and_rank_0_operands(
// CHECK: linalg.generic {{.*}} ins({{.*}}, %arg1, %arg2 : tensor<3x4xf32>, f32, tensor<f32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @several_results(%a: tensor<12x5xf32>) -> (tensor<3x4x5xf32>, tensor<5x12xf32>) {
  %g_init0 = tensor.empty() : tensor<12x5xf32>
  %g_init1 = tensor.empty() : tensor<5x12xf32>
  %g:2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<12x5xf32>) outs(%g_init0, %g_init1 : tensor<12x5xf32>, tensor<5x12xf32>) {
  ^bb0(%x: f32, %out0: f32, %out1: f32):
    %v = arith.negf %x : f32
    linalg.yield %x, %v : f32, f32
  } -> (tensor<12x5xf32>, tensor<5x12xf32>)
  %r = tensor.expand_shape %g#0 [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  return %r, %g#1 : tensor<3x4x5xf32>, tensor<5x12xf32>
}
// CHECK-LABEL: @several_results(
// CHECK: %[[G:.+]]:2 = linalg.generic {{.*}} outs({{.*}} : tensor<3x4x5xf32>, tensor<5x3x4xf32>)
// CHECK: %[[F:.+]] = tensor.collapse_shape %[[G]]#1
// CHECK: return %[[G]]#0, %[[F]]

// -----

func.func @destination_is_read(%a: tensor<12xf32>, %b: tensor<12xf32>) -> tensor<3x4xf32> {
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%b : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.addf %x, %out : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @destination_is_read(
// CHECK: %[[B:.+]] = tensor.expand_shape %arg1
// CHECK: linalg.generic {{.*}} outs(%[[B]] : tensor<3x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @one_value_in_two_operands(%a: tensor<6x6xf32>) -> tensor<2x3x6xf32> {
  %g_init = tensor.empty() : tensor<6x6xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a, %a : tensor<6x6xf32>, tensor<6x6xf32>) outs(%g_init : tensor<6x6xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %v = arith.addf %x, %y : f32
    linalg.yield %v : f32
  } -> tensor<6x6xf32>
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [2, 3, 6] : tensor<6x6xf32> into tensor<2x3x6xf32>
  return %r : tensor<2x3x6xf32>
}
// CHECK-LABEL: @one_value_in_two_operands(
// CHECK: linalg.generic {{.*}} ins({{.*}} : tensor<2x3x6xf32>, tensor<6x2x3xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @diagonal(%a: tensor<6x6xf32>) -> tensor<2x3xf32> {
  %g_init = tensor.empty() : tensor<6xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<6x6xf32>) outs(%g_init : tensor<6xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<6xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}
// CHECK-LABEL: @diagonal(
// CHECK: linalg.generic {{.*}} ins({{.*}} : tensor<2x3x2x3xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @index_of_split_loop(%a: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %g_init = tensor.empty() : tensor<12x5xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<12x5xf32>) outs(%g_init : tensor<12x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %index = linalg.index 0 : index
    %int = arith.index_cast %index : index to i32
    %float = arith.sitofp %int : i32 to f32
    %v = arith.addf %x, %float : f32
    linalg.yield %v : f32
  } -> tensor<12x5xf32>
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @index_of_split_loop(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4x5xf32>)
// CHECK-DAG: linalg.index 0
// CHECK-DAG: linalg.index 1
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @index_of_later_loop(%a: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %g_init = tensor.empty() : tensor<12x5xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<12x5xf32>) outs(%g_init : tensor<12x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %index = linalg.index 1 : index
    %int = arith.index_cast %index : index to i32
    %float = arith.sitofp %int : i32 to f32
    %v = arith.addf %x, %float : f32
    linalg.yield %v : f32
  } -> tensor<12x5xf32>
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @index_of_later_loop(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4x5xf32>)
// CHECK: linalg.index 2
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @nested_splits_combine(%a: tensor<2x12xf32>) -> tensor<6x4xf32> {
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<2x12xf32> into tensor<24xf32>
  %g_init = tensor.empty() : tensor<24xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%f : tensor<24xf32>) outs(%g_init : tensor<24xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<24xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [6, 4] : tensor<24xf32> into tensor<6x4xf32>
  return %r : tensor<6x4xf32>
}
// CHECK-LABEL: @nested_splits_combine(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<2x3x4xf32>)

// -----

// 2x3 and 3x2 have no common refinement. The later reshape goes first.
func.func @crossing_splits(%a: tensor<2x3xf32>) -> tensor<3x2xf32> {
  // expected-remark @+1 {{already split in a way that crosses this one}}
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %g_init = tensor.empty() : tensor<6xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%f : tensor<6xf32>) outs(%g_init : tensor<6xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<6xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 2] : tensor<6xf32> into tensor<3x2xf32>
  return %r : tensor<3x2xf32>
}
// CHECK-LABEL: @crossing_splits(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x2xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @compound_index_stays_whole(%a: tensor<8x6xf32>, %w: tensor<3xf32>, %z: tensor<6x6xf32>) -> tensor<2x3x6xf32> {
  %g = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i + k, j)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %w : tensor<8x6xf32>, tensor<3xf32>) outs(%z : tensor<6x6xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %product = arith.mulf %x, %y : f32
    %v = arith.addf %product, %out : f32
    linalg.yield %v : f32
  } -> tensor<6x6xf32>
  // expected-remark @+1 {{part of a compound index}}
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [2, 3, 6] : tensor<6x6xf32> into tensor<2x3x6xf32>
  return %r : tensor<2x3x6xf32>
}
// CHECK-LABEL: @compound_index_stays_whole(
// CHECK: linalg.generic {{.*}} outs(%arg2 : tensor<6x6xf32>)

// -----

func.func @unit_dims_are_not_spread(%a: tensor<12xf32>) -> tensor<12x1xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{fold-unit-dims removes them}}
  %w = tensor.expand_shape %g [[0, 1]] output_shape [12, 1] : tensor<12xf32> into tensor<12x1xf32>
  %r_init = tensor.empty() : tensor<12x1xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%w : tensor<12x1xf32>) outs(%r_init : tensor<12x1xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12x1xf32>
  return %r : tensor<12x1xf32>
}
// CHECK-LABEL: @unit_dims_are_not_spread(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<12xf32>)
// CHECK: linalg.generic {{.*}} ins({{.*}} : tensor<12x1xf32>)

// -----

func.func @split_goes_up_without_its_unit_dim(%a: tensor<12xf32>) -> tensor<3x1x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %g [[0, 1, 2]] output_shape [3, 1, 4] : tensor<12xf32> into tensor<3x1x4xf32>
  return %r : tensor<3x1x4xf32>
}
// CHECK-LABEL: @split_goes_up_without_its_unit_dim(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)
// CHECK: tensor.expand_shape {{.*}} into tensor<3x1x4xf32>
