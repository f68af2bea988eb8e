// RUN: %opt %s --split-input-file --pass=fold-transposes --check --explain --verify-diagnostics | filecheck %s

func.func @result_map_becomes_identity(%a: tensor<2x3x?xf32>) -> tensor<?x2x3xf32> {
  %c2 = arith.constant 2 : index
  %a_2 = tensor.dim %a, %c2 : tensor<2x3x?xf32>
  %r_init = tensor.empty(%a_2) : tensor<?x2x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (k, i, j)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%a : tensor<2x3x?xf32>) outs(%r_init : tensor<?x2x3xf32>) {
  ^bb0(%x: f32, %out: f32):
    %index = linalg.index 0 : index
    %int = arith.index_cast %index : index to i32
    %float = arith.sitofp %int : i32 to f32
    %value = arith.addf %x, %float : f32
    linalg.yield %value : f32
  } -> tensor<?x2x3xf32>
  return %r : tensor<?x2x3xf32>
}
// CHECK-LABEL: @result_map_becomes_identity(
// CHECK: (d0, d1, d2) -> (d1, d2, d0)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>]
// CHECK: linalg.index 1

// -----

func.func @reduction_keeps_its_loop_order(%a: tensor<2x3x4xf32>, %z: tensor<3x2xf32>, %other: tensor<2x4xf32>) -> (tensor<3x2xf32>, tensor<2x4xf32>) {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (j, i)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a : tensor<2x3x4xf32>) outs(%z : tensor<3x2xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.addf %x, %out : f32
    linalg.yield %value : f32
  } -> tensor<3x2xf32>
  // This does change, so the pass has seen the block.
  %control = linalg.transpose ins(%other : tensor<2x4xf32>) outs(%other : tensor<2x4xf32>) permutation = [0, 1]
  return %r, %control : tensor<3x2xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @reduction_keeps_its_loop_order(
// CHECK: (d0, d1, d2) -> (d1, d0)>]
// CHECK: return %{{.+}}, %arg2

// -----

func.func @transposes_compose(%a: tensor<2x3x4xf32>) -> tensor<3x4x2xf32> {
  %t_init = tensor.empty() : tensor<3x2x4xf32>
  %t = linalg.transpose ins(%a : tensor<2x3x4xf32>) outs(%t_init : tensor<3x2x4xf32>) permutation = [1, 0, 2]
  %r_init = tensor.empty() : tensor<3x4x2xf32>
  %r = linalg.transpose ins(%t : tensor<3x2x4xf32>) outs(%r_init : tensor<3x4x2xf32>) permutation = [0, 2, 1]
  return %r : tensor<3x4x2xf32>
}
// CHECK-LABEL: @transposes_compose(
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: linalg.transpose ins(%arg0 {{.*}} permutation = [1, 2, 0]
// CHECK-NEXT: return

// -----

func.func @inverse_pair_cancels(%a: tensor<?x3x4xf32>) -> tensor<?x3x4xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?x3x4xf32>
  %t_init = tensor.empty(%a_0) : tensor<3x4x?xf32>
  %t = linalg.transpose ins(%a : tensor<?x3x4xf32>) outs(%t_init : tensor<3x4x?xf32>) permutation = [1, 2, 0]
  %t_2 = tensor.dim %t, %c2 : tensor<3x4x?xf32>
  %r_init = tensor.empty(%t_2) : tensor<?x3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(k, i, j) -> (i, j, k)>, affine_map<(k, i, j) -> (k, i, j)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%t : tensor<3x4x?xf32>) outs(%r_init : tensor<?x3x4xf32>) {
  ^bb0(%x: f32, %out: f32):
    linalg.yield %x : f32
  } -> tensor<?x3x4xf32>
  return %r : tensor<?x3x4xf32>
}
// CHECK-LABEL: @inverse_pair_cancels(
// CHECK-NOT: linalg.
// CHECK: return %arg0

// -----

func.func @identity_goes(%a: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %r_init = tensor.empty() : tensor<2x3xf32>
  %r = linalg.transpose ins(%a : tensor<2x3xf32>) outs(%r_init : tensor<2x3xf32>) permutation = [0, 1]
  return %r : tensor<2x3xf32>
}
// CHECK-LABEL: @identity_goes(
// CHECK-NEXT: return %arg0

// -----

func.func @rank_0_identity_goes(%a: tensor<f32>) -> tensor<f32> {
  %r_init = tensor.empty() : tensor<f32>
  %r = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []}
      ins(%a : tensor<f32>) outs(%r_init : tensor<f32>) {
  ^bb0(%x: f32, %out: f32):
    linalg.yield %x : f32
  } -> tensor<f32>
  return %r : tensor<f32>
}
// CHECK-LABEL: @rank_0_identity_goes(
// CHECK-NEXT: return %arg0

// -----

func.func @named_into_generic(%a: tensor<2x3x4xf32>, %b: tensor<3x4x2xf32>) -> tensor<3x4x2xf32> {
  %t_init = tensor.empty() : tensor<3x4x2xf32>
  %t = linalg.transpose ins(%a : tensor<2x3x4xf32>) outs(%t_init : tensor<3x4x2xf32>) permutation = [1, 2, 0]
  %r_init = tensor.empty() : tensor<3x4x2xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%t, %b : tensor<3x4x2xf32>, tensor<3x4x2xf32>) outs(%r_init : tensor<3x4x2xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<3x4x2xf32>
  return %r : tensor<3x4x2xf32>
}
// CHECK-LABEL: @named_into_generic(
// CHECK-NOT: linalg.transpose
// CHECK: indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0, d1)>, {{.*}} ins(%arg0, %arg1 :

// -----

func.func @generic_into_reduction(%a: tensor<?x3xf32>, %z: tensor<3xf32>) -> tensor<3xf32> {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?x3xf32>
  %t_init = tensor.empty(%a_0) : tensor<3x?xf32>
  %t = linalg.generic {indexing_maps = [affine_map<(j, i) -> (i, j)>, affine_map<(j, i) -> (j, i)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x3xf32>) outs(%t_init : tensor<3x?xf32>) {
  ^bb0(%x: f32, %out: f32):
    linalg.yield %x : f32
  } -> tensor<3x?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%t : tensor<3x?xf32>) outs(%z : tensor<3xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.addf %x, %out : f32
    linalg.yield %value : f32
  } -> tensor<3xf32>
  return %r : tensor<3xf32>
}
// CHECK-LABEL: @generic_into_reduction(
// CHECK-NEXT: linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, {{.*}} "reduction"]} ins(%arg0 :

// -----

func.func @into_both_operands(%a: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %t_init = tensor.empty() : tensor<3x3xf32>
  %t = linalg.transpose ins(%a : tensor<3x3xf32>) outs(%t_init : tensor<3x3xf32>) permutation = [1, 0]
  %r_init = tensor.empty() : tensor<3x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%t, %t : tensor<3x3xf32>, tensor<3x3xf32>) outs(%r_init : tensor<3x3xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %value = arith.addf %x, %y : f32
    linalg.yield %value : f32
  } -> tensor<3x3xf32>
  return %r : tensor<3x3xf32>
}
// CHECK-LABEL: @into_both_operands(
// CHECK-NOT: linalg.transpose
// CHECK: [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>, {{.*}} ins(%arg0, %arg0 :

// -----

func.func @into_compound_index(%a: tensor<6x8xf32>, %w: tensor<3xf32>, %z: tensor<6x6xf32>) -> tensor<6x6xf32> {
  %t_init = tensor.empty() : tensor<8x6xf32>
  %t = linalg.transpose ins(%a : tensor<6x8xf32>) outs(%t_init : tensor<8x6xf32>) permutation = [1, 0]
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i + k, j)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%t, %w : tensor<8x6xf32>, tensor<3xf32>) outs(%z : tensor<6x6xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %product = arith.mulf %x, %y : f32
    %value = arith.addf %product, %out : f32
    linalg.yield %value : f32
  } -> tensor<6x6xf32>
  return %r : tensor<6x6xf32>
}
// CHECK-LABEL: @into_compound_index(
// CHECK-NOT: linalg.transpose
// CHECK: (d1, d0 + d2)>, {{.*}} ins(%arg0, %arg1 :

// -----

func.func @into_attention(%q: tensor<6x10x8xf32>, %k: tensor<6x8x20xf32>, %v: tensor<20x6x16xf32>) -> tensor<6x10x16xf32> {
  %scale = arith.constant 0.5 : f32
  %keys_init = tensor.empty() : tensor<6x20x8xf32>
  %keys = linalg.transpose ins(%k : tensor<6x8x20xf32>) outs(%keys_init : tensor<6x20x8xf32>) permutation = [0, 2, 1]
  %values_init = tensor.empty() : tensor<6x20x16xf32>
  %values = linalg.generic {indexing_maps = [affine_map<(j, i, k) -> (i, j, k)>, affine_map<(j, i, k) -> (j, i, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%v : tensor<20x6x16xf32>) outs(%values_init : tensor<6x20x16xf32>) {
  ^bb0(%x: f32, %out: f32):
    linalg.yield %x : f32
  } -> tensor<6x20x16xf32>
  %r_init = tensor.empty() : tensor<6x10x16xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%q, %keys, %values, %scale : tensor<6x10x8xf32>, tensor<6x20x8xf32>, tensor<6x20x16xf32>, f32) outs(%r_init : tensor<6x10x16xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<6x10x16xf32>
  return %r : tensor<6x10x16xf32>
}
// CHECK-LABEL: @into_attention(
// CHECK-NOT: linalg.
// CHECK: iree_linalg_ext.attention {{.*}} -> (d0, d2, d3)>, {{.*}} -> (d3, d0, d4)>, {{.*}} ins(%arg0, %arg1, %arg2,

// -----

func.func @other_user_keeps_the_transpose(%a: tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %t_init = tensor.empty() : tensor<3x2xf32>
  %t = linalg.transpose ins(%a : tensor<2x3xf32>) outs(%t_init : tensor<3x2xf32>) permutation = [1, 0]
  %r_init = tensor.empty() : tensor<3x2xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%t : tensor<3x2xf32>) outs(%r_init : tensor<3x2xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<3x2xf32>
  return %r, %t : tensor<3x2xf32>, tensor<3x2xf32>
}
// CHECK-LABEL: @other_user_keeps_the_transpose(
// CHECK: %[[T:.+]] = linalg.transpose
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<2x3xf32>)
// CHECK: return {{.*}}, %[[T]]

// -----

func.func @destination_keeps_the_transpose(%a: tensor<3x2xf32>, %c: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %b = arith.negf %c : tensor<2x3xf32>
  %t_init = tensor.empty() : tensor<3x2xf32>
  // expected-remark @+1 {{the transpose is its destination}}
  %t = linalg.transpose ins(%b : tensor<2x3xf32>) outs(%t_init : tensor<3x2xf32>) permutation = [1, 0]
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<3x2xf32>) outs(%t : tensor<3x2xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.addf %x, %out : f32
    linalg.yield %value : f32
  } -> tensor<3x2xf32>
  return %r : tensor<3x2xf32>
}
// CHECK-LABEL: @destination_keeps_the_transpose(
// CHECK: %[[T:.+]] = linalg.transpose
// CHECK: linalg.generic {{.*}} outs(%[[T]] :

// -----

func.func @named_reader(%a: tensor<6x4xf32>, %b: tensor<6x5xf32>, %z: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %t_init = tensor.empty() : tensor<4x6xf32>
  %t = linalg.transpose ins(%a : tensor<6x4xf32>) outs(%t_init : tensor<4x6xf32>) permutation = [1, 0]
  %r = linalg.matmul ins(%t, %b : tensor<4x6xf32>, tensor<6x5xf32>) outs(%z : tensor<4x5xf32>) -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @named_reader(
// CHECK-NEXT: linalg.matmul indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0)>, {{.*}} ins(%arg0, %arg1

// -----

func.func @reshape_before_the_reader(%a: tensor<2x3xf32>) -> tensor<6xf32> {
  %t_init = tensor.empty() : tensor<3x2xf32>
  // expected-remark @+1 {{a reshape stands before it}}
  %t = linalg.transpose ins(%a : tensor<2x3xf32>) outs(%t_init : tensor<3x2xf32>) permutation = [1, 0]
  %f = tensor.collapse_shape %t [[0, 1]] : tensor<3x2xf32> into tensor<6xf32>
  %r_init = tensor.empty() : tensor<6xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%f : tensor<6xf32>) outs(%r_init : tensor<6xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<6xf32>
  return %r : tensor<6xf32>
}
// CHECK-LABEL: @reshape_before_the_reader(
// CHECK: linalg.transpose
// CHECK: tensor.collapse_shape

// -----

func.func @broadcast_is_no_identity(%a: tensor<3xf32>, %z: tensor<3x3xf32>, %other: tensor<2x4xf32>) -> (tensor<3x3xf32>, tensor<2x4xf32>) {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<3xf32>) outs(%z : tensor<3x3xf32>) {
  ^bb0(%x: f32, %out: f32):
    linalg.yield %x : f32
  } -> tensor<3x3xf32>
  // This does change, so the pass has seen the block.
  %control = linalg.transpose ins(%other : tensor<2x4xf32>) outs(%other : tensor<2x4xf32>) permutation = [0, 1]
  return %r, %control : tensor<3x3xf32>, tensor<2x4xf32>
}
// CHECK-LABEL: @broadcast_is_no_identity(
// CHECK: %[[R:.+]] = linalg.generic
// CHECK: return %[[R]], %arg2

// -----

func.func @reader_with_lowering_config(%a: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %t_init = tensor.empty() : tensor<3x2xf32>
  // expected-remark @+1 {{an attribute that is tied to its loops}}
  %t = linalg.transpose ins(%a : tensor<2x3xf32>) outs(%t_init : tensor<3x2xf32>) permutation = [1, 0]
  %r_init = tensor.empty() : tensor<3x2xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%t : tensor<3x2xf32>) outs(%r_init : tensor<3x2xf32>) attrs = {lowering_config = #iree_codegen.lowering_config<tile_sizes = [[1, 2]]>} {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<3x2xf32>
  return %r : tensor<3x2xf32>
}
// CHECK-LABEL: @reader_with_lowering_config(
// CHECK: %[[T:.+]] = linalg.transpose
// CHECK: linalg.generic {{.*}} ins(%[[T]] :
