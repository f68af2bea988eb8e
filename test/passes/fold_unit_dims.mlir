// RUN: %opt %s --split-input-file --pass=fold-unit-dims --check --explain --verify-diagnostics | filecheck %s
// RUN: %opt %s --split-input-file --pass=fold-unit-dims --pass='bubble-up-expand{multi-use reductions named-ops split-k2}' --check | filecheck %s

// The second run shows that bubble-up-expand does not bring the unit dims back.

func.func @elementwise_chain(%a: tensor<?x1x5xf32>) -> tensor<?x1x5xf32> {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?x1x5xf32>
  %g_init = tensor.empty(%a_0) : tensor<?x1x5xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%a : tensor<?x1x5xf32>) outs(%g_init : tensor<?x1x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<?x1x5xf32>
  %g_0 = tensor.dim %g, %c0 : tensor<?x1x5xf32>
  %r_init = tensor.empty(%g_0) : tensor<?x1x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%g : tensor<?x1x5xf32>) outs(%r_init : tensor<?x1x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %index = linalg.index 2 : index
    %int = arith.index_cast %index : index to i32
    %float = arith.sitofp %int : i32 to f32
    %v = arith.addf %x, %float : f32
    linalg.yield %v : f32
  } -> tensor<?x1x5xf32>
  return %r : tensor<?x1x5xf32>
}
// CHECK-LABEL: @elementwise_chain(
// CHECK-SAME: tensor<?x1x5xf32>) -> tensor<?x1x5xf32>
// CHECK: %[[G:.+]] = linalg.generic {{.*}} outs({{.*}} : tensor<?x5xf32>)
// CHECK: linalg.generic {{.*}} ins(%[[G]] : tensor<?x5xf32>)
// CHECK: linalg.index 1

// -----

func.func @index_of_unit_loop(%a: tensor<1x5xf32>) -> tensor<1x5xf32> {
  %r_init = tensor.empty() : tensor<1x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<1x5xf32>) outs(%r_init : tensor<1x5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %index = linalg.index 0 : index
    %int = arith.index_cast %index : index to i32
    %float = arith.sitofp %int : i32 to f32
    %v = arith.addf %x, %float : f32
    linalg.yield %v : f32
  } -> tensor<1x5xf32>
  return %r : tensor<1x5xf32>
}
// CHECK-LABEL: @index_of_unit_loop(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<5xf32>)
// CHECK-NOT: linalg.index
// CHECK: return

// -----

func.func @down_to_rank_0(%a: tensor<1x1xf32>, %z: tensor<1xf32>) -> tensor<1xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : tensor<1x1xf32>) outs(%z : tensor<1xf32>) {
  ^bb0(%x: f32, %out: f32):
    %v = arith.addf %x, %out : f32
    linalg.yield %v : f32
  } -> tensor<1xf32>
  return %r : tensor<1xf32>
}
// CHECK-LABEL: @down_to_rank_0(
// CHECK: iterator_types = []} ins({{.*}} : tensor<f32>) outs({{.*}} : tensor<f32>)

// -----

func.func @unit_in_one_operand_only(%a: tensor<1x0xf32>, %b: tensor<?x0xf32>) -> tensor<1x0xf32> {
  %r_init = tensor.empty() : tensor<1x0xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a, %b : tensor<1x0xf32>, tensor<?x0xf32>) outs(%r_init : tensor<1x0xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %v = arith.addf %x, %y : f32
    linalg.yield %v : f32
  } -> tensor<1x0xf32>
  return %r : tensor<1x0xf32>
}
// CHECK-LABEL: @unit_in_one_operand_only(
// CHECK: linalg.generic {{.*}} ins({{.*}} : tensor<0xf32>, tensor<0xf32>)

// -----

func.func @constant_index(%a: tensor<1x5xf32>, %b: tensor<4x5xf32>) -> tensor<4x5xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (0, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a, %b : tensor<1x5xf32>, tensor<4x5xf32>) outs(%b : tensor<4x5xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %v = arith.addf %x, %y : f32
    linalg.yield %v : f32
  } -> tensor<4x5xf32>
  return %r : tensor<4x5xf32>
}
// CHECK-LABEL: @constant_index(
// CHECK: linalg.generic {{.*}} ins({{.*}} : tensor<5xf32>, tensor<4x5xf32>)

// -----

func.func @batch_matmul(%a: tensor<1x4x6xf32>, %b: tensor<1x6x5xf32>, %z: tensor<1x4x5xf32>) -> tensor<1x4x5xf32> {
  %r = linalg.batch_matmul ins(%a, %b : tensor<1x4x6xf32>, tensor<1x6x5xf32>) outs(%z : tensor<1x4x5xf32>) -> tensor<1x4x5xf32>
  return %r : tensor<1x4x5xf32>
}
// CHECK-LABEL: @batch_matmul(
// CHECK: ins({{.*}} : tensor<4x6xf32>, tensor<6x5xf32>) outs({{.*}} : tensor<4x5xf32>)

// -----

func.func @transpose_stays_named(%a: tensor<4x1x5xf32>) -> tensor<5x1x4xf32> {
  %r_init = tensor.empty() : tensor<5x1x4xf32>
  %r = linalg.transpose ins(%a : tensor<4x1x5xf32>) outs(%r_init : tensor<5x1x4xf32>) permutation = [2, 1, 0]
  return %r : tensor<5x1x4xf32>
}
// CHECK-LABEL: @transpose_stays_named(
// CHECK: linalg.transpose ins({{.*}} : tensor<4x5xf32>) {{.*}} permutation = [1, 0]

// -----

func.func @named_convolution_keeps_unit_dims(%a: tensor<1x8x2xf32>, %w: tensor<3x2x4xf32>, %z: tensor<1x6x4xf32>) -> tensor<1x6x4xf32> {
  // expected-remark @+1 {{it is a named convolution or pooling}}
  %r = linalg.conv_1d_nwc_wcf ins(%a, %w : tensor<1x8x2xf32>, tensor<3x2x4xf32>) outs(%z : tensor<1x6x4xf32>) -> tensor<1x6x4xf32>
  return %r : tensor<1x6x4xf32>
}
// CHECK-LABEL: @named_convolution_keeps_unit_dims(
// CHECK-NEXT: linalg.conv_1d_nwc_wcf ins(%arg0, %arg1

// -----

func.func @scatter_batch(%u: tensor<?x1x16x8xf32>, %i: tensor<?x1xi32>, %o: tensor<?x16x8xf32>) -> tensor<?x16x8xf32> {
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %i : tensor<?x1x16x8xf32>, tensor<?x1xi32>) outs(%o : tensor<?x16x8xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<?x16x8xf32>
  return %r : tensor<?x16x8xf32>
}
// CHECK-LABEL: @scatter_batch(
// CHECK: ins({{.*}} : tensor<?x16x8xf32>, tensor<?xi32>) outs(%arg2

// -----

func.func @scatter_slice_and_depth(%u: tensor<3x1x8xf32>, %i: tensor<3x1xi32>, %o: tensor<9x1x8xf32>) -> tensor<9x1x8xf32> {
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %i : tensor<3x1x8xf32>, tensor<3x1xi32>) outs(%o : tensor<9x1x8xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<9x1x8xf32>
  return %r : tensor<9x1x8xf32>
}
// CHECK-LABEL: @scatter_slice_and_depth(
// CHECK: ins({{.*}} : tensor<3x8xf32>, tensor<3xi32>) outs({{.*}} : tensor<9x8xf32>)

// -----

func.func @scatter_keeps_one_batch_dim(%u: tensor<1x1x8xf32>, %i: tensor<1x1x2xi32>, %m: tensor<1x1xi1>, %o: tensor<9x4x8xf32>)
    -> tensor<9x4x8xf32> {
  // expected-remark @+1 {{it needs one batch loop}}
  %r = iree_linalg_ext.scatter dimension_map = [0, 1] unique_indices(true)
      ins(%u, %i, %m : tensor<1x1x8xf32>, tensor<1x1x2xi32>, tensor<1x1xi1>) outs(%o : tensor<9x4x8xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<9x4x8xf32>
  return %r : tensor<9x4x8xf32>
}
// CHECK-LABEL: @scatter_keeps_one_batch_dim(
// CHECK: ins({{.*}} : tensor<1x8xf32>, tensor<1x2xi32>, tensor<1xi1>)

// -----

func.func @gather_keeps_indexed_dim(%t: tensor<1x1x8xf32>, %i: tensor<3x1xi32>) -> tensor<3x1x8xf32> {
  %r_init = tensor.empty() : tensor<3x1x8xf32>
  // expected-remark @+1 {{that dim is picked by its indices}}
  %r = iree_linalg_ext.gather dimension_map = [0]
      ins(%t, %i : tensor<1x1x8xf32>, tensor<3x1xi32>) outs(%r_init : tensor<3x1x8xf32>) -> tensor<3x1x8xf32>
  return %r : tensor<3x1x8xf32>
}
// CHECK-LABEL: @gather_keeps_indexed_dim(
// CHECK: ins({{.*}} : tensor<1x8xf32>, tensor<3xi32>) outs({{.*}} : tensor<3x8xf32>)

// -----

func.func @unit_dim_around_bitcast(%a: tensor<?x128xf16>, %n: index) -> tensor<4x?x64xcomplex<f16>> {
  %w = tensor.expand_shape %a [[0, 1, 2], [3]] output_shape [4, %n, 1, 128] : tensor<?x128xf16> into tensor<4x?x1x128xf16>
  %b = flow.tensor.bitcast %w : tensor<4x?x1x128xf16>{%n} -> tensor<4x?x1x64xcomplex<f16>>{%n}
  %r = tensor.collapse_shape %b [[0], [1, 2], [3]] : tensor<4x?x1x64xcomplex<f16>> into tensor<4x?x64xcomplex<f16>>
  return %r : tensor<4x?x64xcomplex<f16>>
}
// CHECK-LABEL: @unit_dim_around_bitcast(
// CHECK-NOT: x1x
// CHECK: flow.tensor.bitcast
// CHECK-NOT: x1x
// CHECK: return

// -----

func.func @attention_batch_and_k2(%q: tensor<1x10x8xf32>, %k: tensor<1x10x1x8xf32>, %v: tensor<1x10x1x16xf32>) -> tensor<1x10x16xf32> {
  %scale = arith.constant 0.5 : f32
  %low = arith.constant -1.0e4 : f32
  %r_init = tensor.empty() : tensor<1x10x16xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, u, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, u, n) -> (b, k2, u, k1)>,
      affine_map<(b, m, k1, k2, u, n) -> (b, k2, u, n)>, affine_map<(b, m, k1, k2, u, n) -> ()>,
      affine_map<(b, m, k1, k2, u, n) -> (b, m, n)>]>
      ins(%q, %k, %v, %scale : tensor<1x10x8xf32>, tensor<1x10x1x8xf32>, tensor<1x10x1x16xf32>, f32) outs(%r_init : tensor<1x10x16xf32>) {
  ^bb0(%score: f32):
    %row = iree_linalg_ext.index 1 : index
    %column = iree_linalg_ext.index 3 : index
    %seen = arith.cmpi ule, %column, %row : index
    %masked = arith.select %seen, %score, %low : f32
    iree_linalg_ext.yield %masked : f32
  } -> tensor<1x10x16xf32>
  return %r : tensor<1x10x16xf32>
}
// CHECK-LABEL: @attention_batch_and_k2(
// CHECK: ins({{.*}} : tensor<10x8xf32>, tensor<10x8xf32>, tensor<10x16xf32>, f32)
// CHECK-DAG: iree_linalg_ext.index 0
// CHECK-DAG: iree_linalg_ext.index 2

// -----

func.func @attention_keeps_needed_roles(%q: tensor<2x3x1xf32>, %k: tensor<2x1x1xf32>, %v: tensor<2x1x1xf32>) -> tensor<2x3x1xf32> {
  %scale = arith.constant 0.5 : f32
  %r_init = tensor.empty() : tensor<2x3x1xf32>
  // expected-remark @+1 {{it needs one}}
  %r = iree_linalg_ext.attention <indexing_maps = [
      affine_map<(b, m, k1, k2, n) -> (b, m, k1)>, affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>, affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%q, %k, %v, %scale : tensor<2x3x1xf32>, tensor<2x1x1xf32>, tensor<2x1x1xf32>, f32) outs(%r_init : tensor<2x3x1xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<2x3x1xf32>
  return %r : tensor<2x3x1xf32>
}
// CHECK-LABEL: @attention_keeps_needed_roles(
// CHECK: ins(%arg0, %arg1, %arg2,

// -----

func.func @slices(%a: tensor<1x8x4xf32>, %b: tensor<1x9x4xf32>) -> tensor<1x9x4xf32> {
  %s = tensor.extract_slice %a[0, 2, 1] [1, 3, 1] [1, 1, 1] : tensor<1x8x4xf32> to tensor<1x3x1xf32>
  %r = tensor.insert_slice %s into %b[0, 4, 2] [1, 3, 1] [1, 1, 1] : tensor<1x3x1xf32> into tensor<1x9x4xf32>
  return %r : tensor<1x9x4xf32>
}
// CHECK-LABEL: @slices(
// CHECK: %[[S:.+]] = tensor.extract_slice {{.*}} : tensor<8x4xf32> to tensor<3xf32>
// CHECK: tensor.insert_slice %[[S]] {{.*}} : tensor<3xf32> into tensor<9x4xf32>

// -----

func.func @pad_concat_softmax(%a: tensor<1x1x5xf32>, %b: tensor<1x3x2xf32>) -> tensor<1x3x7xf32> {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %a low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<1x1x5xf32> to tensor<1x3x5xf32>
  %j = tensor.concat dim(2) %p, %b : (tensor<1x3x5xf32>, tensor<1x3x2xf32>) -> tensor<1x3x7xf32>
  %r_init = tensor.empty() : tensor<1x3x7xf32>
  %r = linalg.softmax dimension(2) ins(%j : tensor<1x3x7xf32>) outs(%r_init : tensor<1x3x7xf32>) -> tensor<1x3x7xf32>
  return %r : tensor<1x3x7xf32>
}
// CHECK-LABEL: @pad_concat_softmax(
// CHECK: tensor.pad {{.*}} low[1, 0] high[1, 0]
// CHECK: tensor.concat dim(1) {{.*}} -> tensor<3x7xf32>
// CHECK: linalg.softmax dimension(1) ins({{.*}} : tensor<3x7xf32>)

// -----

func.func @softmax_over_unit_dim(%a: tensor<4x1xf32>) -> tensor<4x1xf32> {
  %r_init = tensor.empty() : tensor<4x1xf32>
  // expected-remark @+1 {{it normalizes over that dim}}
  %r = linalg.softmax dimension(1) ins(%a : tensor<4x1xf32>) outs(%r_init : tensor<4x1xf32>) -> tensor<4x1xf32>
  return %r : tensor<4x1xf32>
}
// CHECK-LABEL: @softmax_over_unit_dim(
// CHECK: linalg.softmax dimension(1) ins(%arg0

// -----

func.func @lowering_config(%a: tensor<1x8xf32>) -> tensor<1x8xf32> {
  %r_init = tensor.empty() : tensor<1x8xf32>
  // expected-remark @+1 {{an attribute that is tied to its loops}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%a : tensor<1x8xf32>) outs(%r_init : tensor<1x8xf32>) attrs = {lowering_config = #iree_codegen.lowering_config<tile_sizes = [[1, 4]]>} {
  ^bb0(%x: f32, %out: f32):
    %v = arith.negf %x : f32
    linalg.yield %v : f32
  } -> tensor<1x8xf32>
  return %r : tensor<1x8xf32>
}
// CHECK-LABEL: @lowering_config(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<1x8xf32>)
