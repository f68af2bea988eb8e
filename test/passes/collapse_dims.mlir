// RUN: %opt %s --split-input-file --pass=collapse-dims --check --explain --verify-diagnostics | filecheck %s

func.func @elementwise_chain(%a: tensor<?x4x?xf32>) -> tensor<?x4x?xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?x4x?xf32>
  %a_2 = tensor.dim %a, %c2 : tensor<?x4x?xf32>
  %g_init = tensor.empty(%a_0, %a_2) : tensor<?x4x?xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%a : tensor<?x4x?xf32>) outs(%g_init : tensor<?x4x?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<?x4x?xf32>
  %g_0 = tensor.dim %g, %c0 : tensor<?x4x?xf32>
  %g_2 = tensor.dim %g, %c2 : tensor<?x4x?xf32>
  %r_init = tensor.empty(%g_0, %g_2) : tensor<?x4x?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%g : tensor<?x4x?xf32>) outs(%r_init : tensor<?x4x?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<?x4x?xf32>
  return %r : tensor<?x4x?xf32>
}
// CHECK-LABEL: @elementwise_chain(
// CHECK: tensor.collapse_shape %arg0 {{.*}} into tensor<?xf32>
// CHECK: %[[G:.+]] = linalg.generic {{.*}} outs({{.*}} : tensor<?xf32>)
// CHECK: %[[H:.+]] = linalg.generic {{.*}} ins(%[[G]] : tensor<?xf32>)
// CHECK: tensor.expand_shape %[[H]]

// -----

func.func @adjacent_in_every_operand(%a: tensor<5x3x4xf32>, %b: tensor<5xf32>) -> tensor<3x4x5xf32> {
  %r_init = tensor.empty() : tensor<3x4x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (k, i, j)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%a, %b : tensor<5x3x4xf32>, tensor<5xf32>) outs(%r_init : tensor<3x4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %v = arith.addf %x, %y : f32
    linalg.yield %v : f32
  } -> tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @adjacent_in_every_operand(
// CHECK: linalg.generic {{.*}} ins({{.*}}, %arg1 : tensor<5x12xf32>, tensor<5xf32>) outs({{.*}} : tensor<12x5xf32>)

// -----

func.func @loops_of_each_kind(%a: tensor<2x3x4x5xf32>, %z: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>, affine_map<(i, j, k, l) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%a : tensor<2x3x4x5xf32>) outs(%z : tensor<2x3xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.addf %x, %out : f32
    linalg.yield %v : f32
  } -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}
// CHECK-LABEL: @loops_of_each_kind(
// CHECK: ["parallel", "reduction"]} ins({{.*}} : tensor<6x20xf32>)

// -----

func.func @order_of_reduction_is_kept(%a: tensor<4x5xf32>, %z: tensor<f32>, %other: tensor<4x4xf32>) -> (tensor<f32>, tensor<2x4xf32>) {
  %r = linalg.generic {indexing_maps = [affine_map<(k, l) -> (l, k)>, affine_map<(k, l) -> ()>],
      iterator_types = ["reduction", "reduction"]} ins(%a : tensor<4x5xf32>) outs(%z : tensor<f32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.addf %x, %out : f32
    linalg.yield %v : f32
  } -> tensor<f32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  return %r, %control : tensor<f32>, tensor<2x4xf32>
}
// CHECK-LABEL: @order_of_reduction_is_kept(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<4x5xf32>)
// CHECK: tensor.collapse_shape %arg2

// -----

func.func @index(%a: tensor<3x?x5xf32>) -> tensor<3x?x5xf32> {
  %c1 = arith.constant 1 : index
  %a_1 = tensor.dim %a, %c1 : tensor<3x?x5xf32>
  %r_init = tensor.empty(%a_1) : tensor<3x?x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%a : tensor<3x?x5xf32>) outs(%r_init : tensor<3x?x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %index = linalg.index 1 : index
    %int = arith.index_cast %index : index to i32
    %float = arith.sitofp %int : i32 to f32
    %v = arith.addf %x, %float : f32
    linalg.yield %v : f32
  } -> tensor<3x?x5xf32>
  return %r : tensor<3x?x5xf32>
}
// CHECK-LABEL: @index(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<?xf32>)
// CHECK: linalg.index 0
// CHECK: arith.divui
// CHECK: arith.remui

// -----

func.func @scatter(%u: tensor<2x?x4x5xf32>, %i: tensor<2x?x2xi32>, %m: tensor<2x?xi1>, %o: tensor<8x9x4x5xf32>) -> tensor<8x9x4x5xf32> {
  %r = iree_linalg_ext.scatter dimension_map = [0, 1] unique_indices(true)
      ins(%u, %i, %m : tensor<2x?x4x5xf32>, tensor<2x?x2xi32>, tensor<2x?xi1>) outs(%o : tensor<8x9x4x5xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<8x9x4x5xf32>
  return %r : tensor<8x9x4x5xf32>
}
// CHECK-LABEL: @scatter(
// CHECK: ins({{.*}} : tensor<?x20xf32>, tensor<?x2xi32>, tensor<?xi1>) outs({{.*}} : tensor<8x9x20xf32>)

// -----

func.func @gather(%t: tensor<9x4x5xf32>, %i: tensor<2x3xi32>) -> tensor<2x3x4x5xf32> {
  %r_init = tensor.empty() : tensor<2x3x4x5xf32>
  %r = iree_linalg_ext.gather dimension_map = [0]
      ins(%t, %i : tensor<9x4x5xf32>, tensor<2x3xi32>) outs(%r_init : tensor<2x3x4x5xf32>) -> tensor<2x3x4x5xf32>
  return %r : tensor<2x3x4x5xf32>
}
// CHECK-LABEL: @gather(
// CHECK: ins({{.*}} : tensor<9x20xf32>, tensor<6xi32>) outs({{.*}} : tensor<6x20xf32>)

// -----

func.func @attention_with_dynamic_k2(%q: tensor<2x3x4x8xf32>, %k: tensor<2x3x?x5x8xf32>, %v: tensor<2x3x?x5x6xf32>) -> tensor<2x3x4x6xf32> {
  %scale = arith.constant 0.5 : f32
  %low = arith.constant -1.0e4 : f32
  %r_init = tensor.empty() : tensor<2x3x4x6xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, h, m, k1, p, t, n) -> (b, h, m, k1)>, affine_map<(b, h, m, k1, p, t, n) -> (b, h, p, t, k1)>,
      affine_map<(b, h, m, k1, p, t, n) -> (b, h, p, t, n)>, affine_map<(b, h, m, k1, p, t, n) -> ()>,
      affine_map<(b, h, m, k1, p, t, n) -> (b, h, m, n)>]>
      ins(%q, %k, %v, %scale : tensor<2x3x4x8xf32>, tensor<2x3x?x5x8xf32>, tensor<2x3x?x5x6xf32>, f32) outs(%r_init : tensor<2x3x4x6xf32>) {
  ^bb0(%score: f32):
    %row = iree_linalg_ext.index 2 : index
    %column = iree_linalg_ext.index 5 : index
    %seen = arith.cmpi ule, %column, %row : index
    %masked = arith.select %seen, %score, %low : f32
    iree_linalg_ext.yield %masked : f32
  } -> tensor<2x3x4x6xf32>
  return %r : tensor<2x3x4x6xf32>
}
// CHECK-LABEL: @attention_with_dynamic_k2(
// CHECK: ins({{.*}} : tensor<6x4x8xf32>, tensor<6x?x8xf32>, tensor<6x?x6xf32>, f32)
// CHECK: iree_linalg_ext.index 1

// -----

func.func @attention_mask_keeps_heads_apart(%q: tensor<2x3x4x8xf32>, %k: tensor<2x3x5x8xf32>, %v: tensor<2x3x5x6xf32>, %mask: tensor<2x4x5xf32>, %other: tensor<4x4xf32>)
    -> (tensor<2x3x4x6xf32>, tensor<2x4xf32>) {
  %scale = arith.constant 0.5 : f32
  %r_init = tensor.empty() : tensor<2x3x4x6xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, h, m, k1, k2, n) -> (b, h, m, k1)>, affine_map<(b, h, m, k1, k2, n) -> (b, h, k2, k1)>,
      affine_map<(b, h, m, k1, k2, n) -> (b, h, k2, n)>, affine_map<(b, h, m, k1, k2, n) -> ()>,
      affine_map<(b, h, m, k1, k2, n) -> (b, m, k2)>, affine_map<(b, h, m, k1, k2, n) -> (b, h, m, n)>]>
      ins(%q, %k, %v, %scale, %mask : tensor<2x3x4x8xf32>, tensor<2x3x5x8xf32>, tensor<2x3x5x6xf32>, f32, tensor<2x4x5xf32>) outs(%r_init : tensor<2x3x4x6xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<2x3x4x6xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  return %r, %control : tensor<2x3x4x6xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @attention_mask_keeps_heads_apart(
// CHECK: ins(%arg0, %arg1, %arg2,
// CHECK: tensor.collapse_shape %arg4

// -----

func.func @consumer_holds_producer_back(%a: tensor<2x3x4xf32>, %b: tensor<4xf32>) -> tensor<2x3x4xf32> {
  %g_init = tensor.empty() : tensor<2x3x4xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%a : tensor<2x3x4xf32>) outs(%g_init : tensor<2x3x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<2x3x4xf32>
  %r_init = tensor.empty() : tensor<2x3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%g, %b : tensor<2x3x4xf32>, tensor<4xf32>) outs(%r_init : tensor<2x3x4xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %v = arith.addf %x, %y : f32
    linalg.yield %v : f32
  } -> tensor<2x3x4xf32>
  return %r : tensor<2x3x4xf32>
}
// CHECK-LABEL: @consumer_holds_producer_back(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} outs({{.*}} : tensor<6x4xf32>)
// CHECK: linalg.generic {{.*}} ins(%[[G]], %arg1 : tensor<6x4xf32>, tensor<4xf32>)

// -----

func.func @named_producer_holds_epilogue_back(%a: tensor<3x4x7xf32>, %b: tensor<3x7x5xf32>, %z: tensor<3x4x5xf32>, %other: tensor<4x4xf32>) -> (tensor<3x4x5xf32>, tensor<2x4xf32>) {
  %p = linalg.batch_matmul ins(%a, %b : tensor<3x4x7xf32>, tensor<3x7x5xf32>) outs(%z : tensor<3x4x5xf32>) -> tensor<3x4x5xf32>
  %r_init = tensor.empty() : tensor<3x4x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%p : tensor<3x4x5xf32>) outs(%r_init : tensor<3x4x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<3x4x5xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  return %r, %control : tensor<3x4x5xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @named_producer_holds_epilogue_back(
// CHECK: %[[P:.+]] = linalg.batch_matmul
// CHECK: linalg.generic {{.*}} ins(%[[P]] : tensor<3x4x5xf32>)
// CHECK: tensor.collapse_shape %arg3

// -----

func.func @gathering_consumer_holds_producer_back(%a: tensor<3x4xf32>, %i: tensor<5xindex>, %other: tensor<4x4xf32>) -> (tensor<5xf32>, tensor<2x4xf32>) {
  %c0 = arith.constant 0 : index
  %g_init = tensor.empty() : tensor<3x4xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<3x4xf32>) outs(%g_init : tensor<3x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  %e = tensor.empty() : tensor<5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%i : tensor<5xindex>) outs(%e : tensor<5xf32>) {
    ^bb0(%row: index, %out: f32):
    %v = tensor.extract %g[%row, %c0] : tensor<3x4xf32>
    linalg.yield %v : f32
  } -> tensor<5xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  return %r, %control : tensor<5xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @gathering_consumer_holds_producer_back(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} ins(%arg0 : tensor<3x4xf32>)
// CHECK: tensor.extract %[[G]]
// CHECK: tensor.collapse_shape %arg2

// -----

func.func @split_that_bought_nothing(%a: tensor<12x7xf32>, %b: tensor<7x5xf32>, %z: tensor<3x4x5xf32>) -> tensor<3x4x5xf32> {
  %w = tensor.expand_shape %a [[0, 1], [2]] output_shape [3, 4, 7] : tensor<12x7xf32> into tensor<3x4x7xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, n, k) -> (i, j, k)>, affine_map<(i, j, n, k) -> (k, n)>, affine_map<(i, j, n, k) -> (i, j, n)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%w, %b : tensor<3x4x7xf32>, tensor<7x5xf32>) outs(%z : tensor<3x4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %product = arith.mulf %x, %y : f32
    %v = arith.addf %product, %out : f32
    linalg.yield %v : f32
  } -> tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @split_that_bought_nothing(
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<12x7xf32>, tensor<7x5xf32>)

// -----

func.func @reshape_between_ops_goes(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  %w = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%w : tensor<3x4xf32>) outs(%r_init : tensor<3x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @reshape_between_ops_goes(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} ins(%arg0 : tensor<12xf32>)
// CHECK: linalg.generic {{.*}} ins(%[[G]] : tensor<12xf32>)

// -----

func.func @reshape_that_stays(%a: tensor<12xf32>, %b: tensor<4xf32>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{the loops to merge are not side by side in every operand}}
  %w = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%w, %b : tensor<3x4xf32>, tensor<4xf32>) outs(%r_init : tensor<3x4xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %v = arith.addf %x, %y : f32
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @reshape_that_stays(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)

// -----

func.func @transpose_stays_named(%a: tensor<2x3x4xf32>) -> tensor<4x2x3xf32> {
  %r_init = tensor.empty() : tensor<4x2x3xf32>
  %r = linalg.transpose ins(%a : tensor<2x3x4xf32>) outs(%r_init : tensor<4x2x3xf32>) permutation = [2, 0, 1]
  return %r : tensor<4x2x3xf32>
}
// CHECK-LABEL: @transpose_stays_named(
// CHECK: linalg.transpose ins({{.*}} : tensor<6x4xf32>) {{.*}} permutation = [1, 0]

// -----

func.func @empty_loop(%a: tensor<3x0xf32>, %other: tensor<4x4xf32>) -> (tensor<3x0xf32>, tensor<2x4xf32>) {
  %r_init = tensor.empty() : tensor<3x0xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<3x0xf32>) outs(%r_init : tensor<3x0xf32>) {
  ^bb0(%x: f32, %out: f32):
    %index = linalg.index 0 : index
    %int = arith.index_cast %index : index to i32
    %float = arith.sitofp %int : i32 to f32
    %v = arith.addf %x, %float : f32
    linalg.yield %v : f32
  } -> tensor<3x0xf32>
  // This does change, so the pass has seen the block.
  %control = tensor.extract_slice %other[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  return %r, %control : tensor<3x0xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @empty_loop(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<3x0xf32>)
// CHECK: tensor.collapse_shape %arg1
