// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s

func.func @into_empty(%a: tensor<3x?xf32>) -> tensor<3x?xf32> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %n = tensor.dim %a, %c1 : tensor<3x?xf32>
  %flat = arith.muli %n, %c3 : index
  %e = tensor.empty(%flat) : tensor<?xf32>
  %w = tensor.expand_shape %e [[0, 1]] output_shape [3, %n] : tensor<?xf32> into tensor<3x?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<3x?xf32>) outs(%w : tensor<3x?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<3x?xf32>
  return %r : tensor<3x?xf32>
}
// CHECK-LABEL: @into_empty(
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: tensor.empty({{.*}}) : tensor<3x?xf32>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @into_fill() -> tensor<3x4xf32> {
  %one = arith.constant 1.0 : f32
  %e = tensor.empty() : tensor<12xf32>
  %f = linalg.fill ins(%one : f32) outs(%e : tensor<12xf32>) -> tensor<12xf32>
  %r = tensor.expand_shape %f [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @into_fill(
// CHECK-NEXT: arith.constant
// CHECK-NEXT: tensor.empty() : tensor<3x4xf32>
// CHECK-NEXT: linalg.fill {{.*}} -> tensor<3x4xf32>
// CHECK-NEXT: return

// -----

func.func @into_shared_fill() -> (tensor<12xf32>, tensor<3x4xf32>) {
  %one = arith.constant 1.0 : f32
  %e = tensor.empty() : tensor<3x4xf32>
  %f = linalg.fill ins(%one : f32) outs(%e : tensor<3x4xf32>) -> tensor<3x4xf32>
  %r = tensor.collapse_shape %f [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  return %r, %f : tensor<12xf32>, tensor<3x4xf32>
}
// CHECK-LABEL: @into_shared_fill(
// CHECK-DAG: linalg.fill {{.*}} -> tensor<3x4xf32>
// CHECK-DAG: linalg.fill {{.*}} -> tensor<12xf32>
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @into_splat_constant() -> tensor<3x4xf32> {
  %s = arith.constant dense<2.0> : tensor<12xf32>
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @into_splat_constant(
// CHECK-NEXT: %[[R:.+]] = arith.constant dense<2.0{{.*}}> : tensor<3x4xf32>
// CHECK-NEXT: return %[[R]]

// -----

func.func @other_constant_is_kept() -> tensor<2x2xf32> {
  %s = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %g_init = tensor.empty() : tensor<4xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%s : tensor<4xf32>) outs(%g_init : tensor<4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<4xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
// CHECK-LABEL: @other_constant_is_kept(
// CHECK: %[[S:.+]] = arith.constant {{.*}} : tensor<4xf32>
// CHECK: tensor.expand_shape %[[S]]
// CHECK: linalg.generic

// -----

func.func @expands_compose(%a: tensor<24xf32>) -> tensor<2x3x4xf32> {
  %w = tensor.expand_shape %a [[0, 1]] output_shape [2, 12] : tensor<24xf32> into tensor<2x12xf32>
  %r = tensor.expand_shape %w [[0], [1, 2]] output_shape [2, 3, 4] : tensor<2x12xf32> into tensor<2x3x4xf32>
  return %r : tensor<2x3x4xf32>
}
// CHECK-LABEL: @expands_compose(
// CHECK-NEXT: tensor.expand_shape %arg0 {{.*}} into tensor<2x3x4xf32>
// CHECK-NEXT: return

// -----

func.func @collapses_compose(%a: tensor<2x?x4xf32>) -> tensor<?xf32> {
  %f = tensor.collapse_shape %a [[0], [1, 2]] : tensor<2x?x4xf32> into tensor<2x?xf32>
  %r = tensor.collapse_shape %f [[0, 1]] : tensor<2x?xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}
// CHECK-LABEL: @collapses_compose(
// CHECK-NEXT: tensor.collapse_shape %arg0 {{.*}} into tensor<?xf32>
// CHECK-NEXT: return

// -----

func.func @inverse_pair_cancels(%a: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %r = tensor.expand_shape %f [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @inverse_pair_cancels(
// CHECK-NEXT: return %arg0

// -----

func.func @dynamic_inverse_pair_cancels(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %n = tensor.dim %a, %c1 : tensor<?x?xf32>
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %r = tensor.expand_shape %f [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @dynamic_inverse_pair_cancels(
// CHECK-NEXT: return %arg0

// -----

func.func @equal_types_do_not_cancel(%a: tensor<?x?xf32>, %other: tensor<16xf32>) -> (tensor<?x?xf32>, tensor<2x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %n = tensor.dim %a, %c1 : tensor<?x?xf32>
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %r = tensor.expand_shape %f [[0, 1]] output_shape [%n, %m] : tensor<?xf32> into tensor<?x?xf32>
  // This does change, so the pass has seen the block.
  %part = tensor.extract_slice %other[4] [8] [1] : tensor<16xf32> to tensor<8xf32>
  %control = tensor.expand_shape %part [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
  return %r, %control : tensor<?x?xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @equal_types_do_not_cancel(
// CHECK: tensor.collapse_shape %arg0
// CHECK: %[[R:.+]] = tensor.expand_shape
// CHECK: tensor.expand_shape %arg1 {{.*}} into tensor<4x4xf32>
// CHECK: return %[[R]]

// -----

func.func @cast_compatible_types_do_not_cancel(%a: tensor<?x4xf32>, %n: index, %other: tensor<16xf32>) -> (tensor<4x?xf32>, tensor<2x4xf32>) {
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %r = tensor.expand_shape %f [[0, 1]] output_shape [4, %n] : tensor<?xf32> into tensor<4x?xf32>
  // This does change, so the pass has seen the block.
  %part = tensor.extract_slice %other[4] [8] [1] : tensor<16xf32> to tensor<8xf32>
  %control = tensor.expand_shape %part [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
  return %r, %control : tensor<4x?xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @cast_compatible_types_do_not_cancel(
// CHECK-NOT: tensor.cast
// CHECK: %[[R:.+]] = tensor.expand_shape
// CHECK: tensor.expand_shape %arg2 {{.*}} into tensor<4x4xf32>
// CHECK: return %[[R]]

// -----

func.func @expand_passes_collapse_of_other_dims(%a: tensor<2x3x20xf32>) -> tensor<6x4x5xf32> {
  %f = tensor.collapse_shape %a [[0, 1], [2]] : tensor<2x3x20xf32> into tensor<6x20xf32>
  %r = tensor.expand_shape %f [[0], [1, 2]] output_shape [6, 4, 5] : tensor<6x20xf32> into tensor<6x4x5xf32>
  return %r : tensor<6x4x5xf32>
}
// CHECK-LABEL: @expand_passes_collapse_of_other_dims(
// CHECK-NEXT: tensor.expand_shape %arg0 {{.*}} into tensor<2x3x4x5xf32>
// CHECK-NEXT: tensor.collapse_shape {{.*}} into tensor<6x4x5xf32>
// CHECK-NEXT: return

// -----

func.func @rank_0_round_trip(%a: tensor<f32>) -> tensor<f32> {
  %w = tensor.expand_shape %a [] output_shape [1, 1] : tensor<f32> into tensor<1x1xf32>
  %r = tensor.collapse_shape %w [] : tensor<1x1xf32> into tensor<f32>
  return %r : tensor<f32>
}
// CHECK-LABEL: @rank_0_round_trip(
// CHECK-NEXT: return %arg0

// -----

func.func @argument_carries_no_split(%a: tensor<12xf32>) -> (tensor<3x4xf32>, tensor<12xf32>) {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  %h_init = tensor.empty() : tensor<12xf32>
  %h = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%h_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r, %h : tensor<3x4xf32>, tensor<12xf32>
}
// CHECK-LABEL: @argument_carries_no_split(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<12xf32>)

// -----

func.func @empty_carries_no_split(%a: tensor<12xf32>, %b: tensor<12xf32>) -> (tensor<3x4xf32>, tensor<12xf32>) {
  %e = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%e : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  %h = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%b : tensor<12xf32>) outs(%e : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r, %h : tensor<3x4xf32>, tensor<12xf32>
}
// CHECK-LABEL: @empty_carries_no_split(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)
// CHECK: linalg.generic {{.*}} ins(%arg1 : tensor<12xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @constant_carries_no_split(%a: tensor<4xf32>, %b: tensor<4xf32>) -> (tensor<2x2xf32>, tensor<4xf32>) {
  %s = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %g_init = tensor.empty() : tensor<4xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a, %s : tensor<4xf32>, tensor<4xf32>) outs(%g_init : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %v = arith.addf %x, %y : f32
    linalg.yield %v : f32
  } -> tensor<4xf32>
  %h_init = tensor.empty() : tensor<4xf32>
  %h = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%b, %s : tensor<4xf32>, tensor<4xf32>) outs(%h_init : tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %v = arith.addf %x, %y : f32
    linalg.yield %v : f32
  } -> tensor<4xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32>
  return %r, %h : tensor<2x2xf32>, tensor<4xf32>
}
// CHECK-LABEL: @constant_carries_no_split(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<2x2xf32>)
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @dead_ops_are_erased(%a: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%f : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @dead_ops_are_erased(
// CHECK-NEXT: tensor.empty() : tensor<3x4xf32>
// CHECK-NEXT: linalg.generic {{.*}} ins(%arg0 : tensor<3x4xf32>)
// CHECK-NOT: tensor.
// CHECK: return

// -----

func.func @complex_splat_stays(%other: tensor<16xf32>) -> (tensor<3x4xcomplex<f32>>, tensor<2x4xf32>) {
  %s = arith.constant dense<(1.0,2.0)> : tensor<12xcomplex<f32>>
  %r = tensor.expand_shape %s [[0, 1]] output_shape [3, 4] : tensor<12xcomplex<f32>> into tensor<3x4xcomplex<f32>>
  // This does change, so the pass has seen the block.
  %part = tensor.extract_slice %other[4] [8] [1] : tensor<16xf32> to tensor<8xf32>
  %control = tensor.expand_shape %part [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
  return %r, %control : tensor<3x4xcomplex<f32>>, tensor<2x4xf32>
}
// CHECK-LABEL: @complex_splat_stays(
// CHECK: arith.constant
// CHECK: tensor.expand_shape
// CHECK: tensor.expand_shape %arg0 {{.*}} into tensor<4x4xf32>
