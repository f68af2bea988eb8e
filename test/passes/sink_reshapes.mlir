// RUN: %opt %s --split-input-file --pass=sink-reshapes --check --explain --verify-diagnostics | filecheck %s

func.func @matmul_epilogue(%a: tensor<12x7xf32>, %b: tensor<7x5xf32>, %z: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %p = linalg.matmul ins(%a, %b : tensor<12x7xf32>, tensor<7x5xf32>) outs(%z : tensor<12x5xf32>) -> tensor<12x5xf32>
  %w = tensor.expand_shape %p [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  %g_init = tensor.empty() : tensor<3x4x5xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%w : tensor<3x4x5xf32>) outs(%g_init : tensor<3x4x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<3x4x5xf32>
  %r_init = tensor.empty() : tensor<3x4x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%g : tensor<3x4x5xf32>) outs(%r_init : tensor<3x4x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @matmul_epilogue(
// CHECK: %[[P:.+]] = linalg.matmul
// CHECK: %[[G:.+]] = linalg.generic {{.*}} ins(%[[P]] : tensor<12x5xf32>)
// CHECK: %[[H:.+]] = linalg.generic {{.*}} ins(%[[G]] : tensor<12x5xf32>)
// CHECK: tensor.expand_shape %[[H]]

// -----

func.func @other_operands_are_collapsed(%a: tensor<12x7xf32>, %b: tensor<7x5xf32>, %z: tensor<12x5xf32>, %bias: tensor<5xf32>, %residual: tensor<3x4x5xf32>)
    -> tensor<3x4x5xf32> {
  %p = linalg.matmul ins(%a, %b : tensor<12x7xf32>, tensor<7x5xf32>) outs(%z : tensor<12x5xf32>) -> tensor<12x5xf32>
  %w = tensor.expand_shape %p [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  %r_init = tensor.empty() : tensor<3x4x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%w, %bias, %residual : tensor<3x4x5xf32>, tensor<5xf32>, tensor<3x4x5xf32>) outs(%r_init : tensor<3x4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %third: f32, %out: f32):
    %sum = arith.addf %x, %y : f32
    %value = arith.addf %sum, %third : f32
    linalg.yield %value : f32
  } -> tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @other_operands_are_collapsed(
// CHECK: %[[P:.+]] = linalg.matmul
// CHECK: %[[F:.+]] = tensor.collapse_shape %arg4
// CHECK: linalg.generic {{.*}} ins(%[[P]], %arg3, %[[F]] :

// -----

func.func @dynamic_reduction_with_index(%a: tensor<?x7xf32>, %z: tensor<?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %p = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : tensor<?x7xf32>) outs(%z : tensor<?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.addf %x, %out : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %w = tensor.expand_shape %p [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  %w_0 = tensor.dim %w, %c0 : tensor<?x?xf32>
  %w_1 = tensor.dim %w, %c1 : tensor<?x?xf32>
  %r_init = tensor.empty(%w_0, %w_1) : tensor<?x?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%w : tensor<?x?xf32>) outs(%r_init : tensor<?x?xf32>) {
  ^bb0(%x: f32, %out: f32):
    %index = linalg.index 1 : index
    %int = arith.index_cast %index : index to i32
    %float = arith.sitofp %int : i32 to f32
    %value = arith.addf %x, %float : f32
    linalg.yield %value : f32
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @dynamic_reduction_with_index(
// CHECK: %[[P:.+]] = linalg.generic {{.*}}"reduction"
// CHECK: %[[G:.+]] = linalg.generic {{.*}} ins(%[[P]] : tensor<?xf32>)
// CHECK: arith.remui
// CHECK: tensor.expand_shape %[[G]] {{.*}} output_shape [%arg2, %arg3]

// -----

func.func @unit_dim(%a: tensor<12x7xf32>, %b: tensor<7x5xf32>, %z: tensor<12x5xf32>) -> tensor<1x12x5xf32> {
  %p = linalg.matmul ins(%a, %b : tensor<12x7xf32>, tensor<7x5xf32>) outs(%z : tensor<12x5xf32>) -> tensor<12x5xf32>
  %w = tensor.expand_shape %p [[0, 1], [2]] output_shape [1, 12, 5] : tensor<12x5xf32> into tensor<1x12x5xf32>
  %r_init = tensor.empty() : tensor<1x12x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%w : tensor<1x12x5xf32>) outs(%r_init : tensor<1x12x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<1x12x5xf32>
  return %r : tensor<1x12x5xf32>
}
// CHECK-LABEL: @unit_dim(
// CHECK: %[[P:.+]] = linalg.matmul
// CHECK: linalg.generic {{.*}} ins(%[[P]] : tensor<12x5xf32>)

// -----

func.func @rank_0(%a: tensor<7xf32>, %z: tensor<f32>) -> tensor<1x1xf32> {
  %p = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%a : tensor<7xf32>) outs(%z : tensor<f32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.addf %x, %out : f32
    linalg.yield %value : f32
  } -> tensor<f32>
  %w = tensor.expand_shape %p [] output_shape [1, 1] : tensor<f32> into tensor<1x1xf32>
  %r_init = tensor.empty() : tensor<1x1xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%w : tensor<1x1xf32>) outs(%r_init : tensor<1x1xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<1x1xf32>
  return %r : tensor<1x1xf32>
}
// CHECK-LABEL: @rank_0(
// CHECK: %[[P:.+]] = linalg.generic {{.*}}"reduction"
// CHECK: linalg.generic {{.*}} ins(%[[P]] : tensor<f32>)

// -----

func.func @two_epilogues(%a: tensor<12x7xf32>, %b: tensor<7x5xf32>, %z: tensor<12x5xf32>) -> (tensor<3x4x5xf32>, tensor<3x4x5xf32>) {
  %p = linalg.matmul ins(%a, %b : tensor<12x7xf32>, tensor<7x5xf32>) outs(%z : tensor<12x5xf32>) -> tensor<12x5xf32>
  %w = tensor.expand_shape %p [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  %g_init = tensor.empty() : tensor<3x4x5xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%w : tensor<3x4x5xf32>) outs(%g_init : tensor<3x4x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<3x4x5xf32>
  %h_init = tensor.empty() : tensor<3x4x5xf32>
  %h = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%w, %w : tensor<3x4x5xf32>, tensor<3x4x5xf32>) outs(%h_init : tensor<3x4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<3x4x5xf32>
  return %g, %h : tensor<3x4x5xf32>, tensor<3x4x5xf32>
}
// CHECK-LABEL: @two_epilogues(
// CHECK: %[[P:.+]] = linalg.matmul
// CHECK: linalg.generic {{.*}} ins(%[[P]] : tensor<12x5xf32>)
// CHECK: linalg.generic {{.*}} ins(%[[P]], %[[P]] :

// -----

func.func @collapse_goes_above_reduction(%a: tensor<3x4x7xf32>, %z: tensor<3x4xf32>) -> tensor<12xf32> {
  %p = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a : tensor<3x4x7xf32>) outs(%z : tensor<3x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.addf %x, %out : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  %f = tensor.collapse_shape %p [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %r_init = tensor.empty() : tensor<12xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%f : tensor<12xf32>) outs(%r_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  return %r : tensor<12xf32>
}
// CHECK-LABEL: @collapse_goes_above_reduction(
// CHECK: %[[P:.+]] = linalg.generic {{.*}} "reduction"]} ins({{.*}} : tensor<12x7xf32>)
// CHECK: linalg.generic {{.*}} ins(%[[P]] : tensor<12xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @attention_epilogue(%q: tensor<6x10x8xf32>, %k: tensor<6x20x8xf32>, %v: tensor<6x20x16xf32>) -> tensor<2x3x10x16xf32> {
  %scale = arith.constant 0.5 : f32
  %p_init = tensor.empty() : tensor<6x10x16xf32>
  %p = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%q, %k, %v, %scale : tensor<6x10x8xf32>, tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32) outs(%p_init : tensor<6x10x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x10x16xf32>
  %w = tensor.expand_shape %p [[0, 1], [2], [3]] output_shape [2, 3, 10, 16] : tensor<6x10x16xf32> into tensor<2x3x10x16xf32>
  %r_init = tensor.empty() : tensor<2x3x10x16xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>, affine_map<(i, j, k, l) -> (i, j, k, l)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%w : tensor<2x3x10x16xf32>) outs(%r_init : tensor<2x3x10x16xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<2x3x10x16xf32>
  return %r : tensor<2x3x10x16xf32>
}
// CHECK-LABEL: @attention_epilogue(
// CHECK: %[[P:.+]] = iree_linalg_ext.attention
// CHECK: linalg.generic {{.*}} ins(%[[P]] : tensor<6x10x16xf32>)

// -----

func.func @broadcast_along_one_half(%a: tensor<12x7xf32>, %b: tensor<7x5xf32>, %z: tensor<12x5xf32>, %bias: tensor<4xf32>)
    -> tensor<3x4x5xf32> {
  %p = linalg.matmul ins(%a, %b : tensor<12x7xf32>, tensor<7x5xf32>) outs(%z : tensor<12x5xf32>) -> tensor<12x5xf32>
  // expected-remark @+1 {{the loops to merge are not side by side in every operand}}
  %w = tensor.expand_shape %p [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  %r_init = tensor.empty() : tensor<3x4x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (j)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%w, %bias : tensor<3x4x5xf32>, tensor<4xf32>) outs(%r_init : tensor<3x4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @broadcast_along_one_half(
// CHECK: tensor.expand_shape
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4x5xf32>)

// -----

func.func @named_root_keeps_its_shape(%a: tensor<3x4x7xf32>, %b: tensor<3x7x5xf32>, %z: tensor<3x4x5xf32>) -> tensor<12x5xf32> {
  %p = linalg.batch_matmul ins(%a, %b : tensor<3x4x7xf32>, tensor<3x7x5xf32>) outs(%z : tensor<3x4x5xf32>) -> tensor<3x4x5xf32>
  // expected-remark @+1 {{is stopped by linalg.batch_matmul}}
  %f = tensor.collapse_shape %p [[0, 1], [2]] : tensor<3x4x5xf32> into tensor<12x5xf32>
  %r_init = tensor.empty() : tensor<12x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%f : tensor<12x5xf32>) outs(%r_init : tensor<12x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12x5xf32>
  return %r : tensor<12x5xf32>
}
// CHECK-LABEL: @named_root_keeps_its_shape(
// CHECK: %[[P:.+]] = linalg.batch_matmul
// CHECK: tensor.collapse_shape %[[P]]

// -----

func.func @nothing_to_fuse_with(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{it is not the elementwise epilogue of a matmul or a reduction}}
  %w = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%w : tensor<3x4xf32>) outs(%r_init : tensor<3x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @nothing_to_fuse_with(
// CHECK: tensor.expand_shape
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)

// -----

func.func @consumer_is_a_reduction(%a: tensor<12x7xf32>, %b: tensor<7x5xf32>, %z: tensor<12x5xf32>, %sums: tensor<3x4xf32>)
    -> tensor<3x4xf32> {
  %p = linalg.matmul ins(%a, %b : tensor<12x7xf32>, tensor<7x5xf32>) outs(%z : tensor<12x5xf32>) -> tensor<12x5xf32>
  // expected-remark @+1 {{it is not the elementwise epilogue}}
  %w = tensor.expand_shape %p [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%w : tensor<3x4x5xf32>) outs(%sums : tensor<3x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.addf %x, %out : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @consumer_is_a_reduction(
// CHECK: tensor.expand_shape
// CHECK: linalg.generic {{.*}} ins({{.*}} : tensor<3x4x5xf32>)

// -----

func.func @epilogue_with_lowering_config(%a: tensor<12x7xf32>, %z: tensor<12xf32>) -> tensor<3x4xf32> {
  %p = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : tensor<12x7xf32>) outs(%z : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.addf %x, %out : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{such as a lowering_config}}
  %w = tensor.expand_shape %p [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%w : tensor<3x4xf32>) outs(%r_init : tensor<3x4xf32>) attrs = {lowering_config = #iree_codegen.lowering_config<tile_sizes = [[1, 4]]>} {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @epilogue_with_lowering_config(
// CHECK: tensor.expand_shape
// CHECK: linalg.generic

// -----

func.func @root_with_another_user(%a: tensor<3x4x7xf32>, %z: tensor<3x4xf32>) -> (tensor<12xf32>, tensor<3x4xf32>) {
  %p = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a : tensor<3x4x7xf32>) outs(%z : tensor<3x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.addf %x, %out : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  // expected-remark @+1 {{its result has another user}}
  %f = tensor.collapse_shape %p [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %r_init = tensor.empty() : tensor<12xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%f : tensor<12xf32>) outs(%r_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  return %r, %p : tensor<12xf32>, tensor<3x4xf32>
}
// CHECK-LABEL: @root_with_another_user(
// CHECK: tensor.collapse_shape
