// RUN: %opt %s --split-input-file --pass=bubble-up-slices --check --explain --verify-diagnostics | filecheck %s

func.func @elementwise_chain(%x: tensor<6x8xf32>, %x2: tensor<8xf32>) -> tensor<2x3xf32> {
  %empty = tensor.empty() : tensor<6x8xf32>
  %addf = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<6x8xf32>, tensor<8xf32>) outs(%empty : tensor<6x8xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %v = arith.addf %a, %b : f32
    linalg.yield %v : f32
  } -> tensor<6x8xf32>
  %empty2 = tensor.empty() : tensor<6x8xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%addf : tensor<6x8xf32>) outs(%empty2 : tensor<6x8xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<6x8xf32>
  %part = tensor.extract_slice %exp[1, 4] [2, 3] [1, 1] : tensor<6x8xf32> to tensor<2x3xf32>
  return %part : tensor<2x3xf32>
}
// CHECK-LABEL: @elementwise_chain(
// CHECK: tensor.extract_slice %arg0[1, 4] [2, 3] [1, 1]
// CHECK: tensor.extract_slice %arg1[4] [3] [1]
// CHECK: linalg.generic {{.+}} tensor<2x3xf32>
// CHECK: linalg.generic {{.+}} tensor<2x3xf32>

// -----

func.func @matmul_rows(%x: tensor<6x4xf32>, %x2: tensor<4x8xf32>) -> tensor<8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<6x8xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<6x8xf32>) -> tensor<6x8xf32>
  %product = linalg.matmul ins(%x, %x2 : tensor<6x4xf32>, tensor<4x8xf32>) outs(%fill : tensor<6x8xf32>) -> tensor<6x8xf32>
  %part = tensor.extract_slice %product[5, 0] [1, 8] [1, 1] : tensor<6x8xf32> to tensor<8xf32>
  return %part : tensor<8xf32>
}
// CHECK-LABEL: @matmul_rows(
// CHECK: tensor.extract_slice %arg0[5, 0] [1, 4] [1, 1]
// CHECK: linalg.matmul {{.+}} tensor<1x8xf32>

// -----

func.func @reduction_parallel_loop(%x: tensor<6x4xf32>) -> tensor<3xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<6xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<6xf32>) -> tensor<6xf32>
  %total = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%x : tensor<6x4xf32>) outs(%fill : tensor<6xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = arith.addf %a, %out : f32
    linalg.yield %v : f32
  } -> tensor<6xf32>
  %part = tensor.extract_slice %total[2] [3] [1] : tensor<6xf32> to tensor<3xf32>
  return %part : tensor<3xf32>
}
// CHECK-LABEL: @reduction_parallel_loop(
// CHECK: tensor.extract_slice %arg0[2, 0] [3, 4] [1, 1]
// CHECK: linalg.generic {{.+}} tensor<3xf32>

// -----

func.func @attention_rows(%x: tensor<2x6x4xf32>, %x2: tensor<2x5x4xf32>, %x3: tensor<2x5x4xf32>) -> tensor<2x1x4xf32> {
  %scale = arith.constant 0.5 : f32
  %empty = tensor.empty() : tensor<2x6x4xf32>
  %attention = iree_linalg_ext.attention <indexing_maps = [affine_map<(b, m, k1, k2, n) -> (b, m, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>,
      affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%x, %x2, %x3, %scale : tensor<2x6x4xf32>, tensor<2x5x4xf32>, tensor<2x5x4xf32>, f32) outs(%empty : tensor<2x6x4xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<2x6x4xf32>
  %part = tensor.extract_slice %attention[0, 5, 0] [2, 1, 4] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x1x4xf32>
  return %part : tensor<2x1x4xf32>
}
// CHECK-LABEL: @attention_rows(
// CHECK: tensor.extract_slice %arg0[0, 5, 0] [2, 1, 4] [1, 1, 1]
// CHECK: iree_linalg_ext.attention {{.+}} tensor<2x1x4xf32>

// -----

func.func @transpose(%x: tensor<4x6xf32>) -> tensor<2x4xf32> {
  %empty = tensor.empty() : tensor<6x4xf32>
  %transposed = linalg.transpose ins(%x : tensor<4x6xf32>) outs(%empty : tensor<6x4xf32>) permutation = [1, 0]
  %part = tensor.extract_slice %transposed[1, 0] [2, 4] [1, 1] : tensor<6x4xf32> to tensor<2x4xf32>
  return %part : tensor<2x4xf32>
}
// CHECK-LABEL: @transpose(
// CHECK: tensor.extract_slice %arg0[0, 1] [4, 2] [1, 1]
// CHECK: linalg.transpose {{.+}} tensor<2x4xf32>

// -----

func.func @softmax_rows_only(%x: tensor<4x6xf32>) -> tensor<2x3xf32> {
  %empty = tensor.empty() : tensor<4x6xf32>
  %softmax = linalg.softmax dimension(1) ins(%x : tensor<4x6xf32>) outs(%empty : tensor<4x6xf32>) -> tensor<4x6xf32>
  // expected-remark @+1 {{it normalizes over that dim}}
  %part = tensor.extract_slice %softmax[1, 0] [2, 3] [1, 1] : tensor<4x6xf32> to tensor<2x3xf32>
  return %part : tensor<2x3xf32>
}
// CHECK-LABEL: @softmax_rows_only(
// CHECK: tensor.extract_slice %arg0[1, 0] [2, 6] [1, 1]
// CHECK: linalg.softmax {{.+}} tensor<2x6xf32>
// CHECK: tensor.extract_slice {{.+}}[0, 0] [2, 3] [1, 1]

// -----

func.func @softmax_dim(%x: tensor<4x6xf32>) -> tensor<4x3xf32> {
  %empty = tensor.empty() : tensor<4x6xf32>
  %softmax = linalg.softmax dimension(1) ins(%x : tensor<4x6xf32>) outs(%empty : tensor<4x6xf32>) -> tensor<4x6xf32>
  // expected-remark @+1 {{it normalizes over that dim}}
  %part = tensor.extract_slice %softmax[0, 0] [4, 3] [1, 1] : tensor<4x6xf32> to tensor<4x3xf32>
  return %part : tensor<4x3xf32>
}
// CHECK-LABEL: @softmax_dim(
// CHECK: linalg.softmax {{.+}} tensor<4x6xf32>
// CHECK: tensor.extract_slice {{.+}}[0, 0] [4, 3] [1, 1]

// -----

func.func @unpadded_dim(%x: tensor<6x4xf32>) -> tensor<3x6xf32> {
  %padded = tensor.pad %x low[0, 1] high[0, 1] {
  ^bb0(%i0: index, %i1: index):
    %int = arith.index_cast %i0 : index to i32
    %v = arith.sitofp %int : i32 to f32
    tensor.yield %v : f32
  } : tensor<6x4xf32> to tensor<6x6xf32>
  %part = tensor.extract_slice %padded[2, 0] [3, 6] [1, 1] : tensor<6x6xf32> to tensor<3x6xf32>
  return %part : tensor<3x6xf32>
}
// CHECK-LABEL: @unpadded_dim(
// CHECK: tensor.extract_slice %arg0[2, 0] [3, 4] [1, 1]
// CHECK: tensor.pad {{.+}}low[0, 1] high[0, 1]

// -----

func.func @other_dim_of_concat(%x: tensor<6x2xf32>, %x2: tensor<6x3xf32>) -> tensor<3x5xf32> {
  %joined = tensor.concat dim(1) %x, %x2 : (tensor<6x2xf32>, tensor<6x3xf32>) -> tensor<6x5xf32>
  %part = tensor.extract_slice %joined[2, 0] [3, 5] [1, 1] : tensor<6x5xf32> to tensor<3x5xf32>
  return %part : tensor<3x5xf32>
}
// CHECK-LABEL: @other_dim_of_concat(
// CHECK: tensor.extract_slice %arg0[2, 0] [3, 2] [1, 1]
// CHECK: tensor.extract_slice %arg1[2, 0] [3, 3] [1, 1]
// CHECK: tensor.concat {{.+}} tensor<3x5xf32>

// -----

func.func @dynamic_offset_and_size(%x: tensor<?x4xf32>, %at: index, %n: index) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?x4xf32>
  %empty = tensor.empty(%size) : tensor<?x4xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<?x4xf32>) outs(%empty : tensor<?x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<?x4xf32>
  %part = tensor.extract_slice %exp[%at, 0] [%n, 4] [1, 1] : tensor<?x4xf32> to tensor<?x4xf32>
  return %part : tensor<?x4xf32>
}
// CHECK-LABEL: @dynamic_offset_and_size(
// CHECK: tensor.extract_slice %arg0[%arg1, 0] [%arg2, 4] [1, 1]
// CHECK: linalg.generic {{.+}} tensor<?x4xf32>

// -----

func.func @offset_from_size_of_result(%x: tensor<?x4xf32>, %x2: tensor<4x8xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?x4xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty(%size) : tensor<?x8xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x8xf32>) -> tensor<?x8xf32>
  %product = linalg.matmul ins(%x, %x2 : tensor<?x4xf32>, tensor<4x8xf32>) outs(%fill : tensor<?x8xf32>) -> tensor<?x8xf32>
  %size2 = tensor.dim %product, %c0 : tensor<?x8xf32>
  %c1 = arith.constant 1 : index
  %last = arith.subi %size2, %c1 : index
  %part = tensor.extract_slice %product[%last, 0] [1, 8] [1, 1] : tensor<?x8xf32> to tensor<8xf32>
  return %part : tensor<8xf32>
}
// CHECK-LABEL: @offset_from_size_of_result(
// CHECK: tensor.extract_slice %arg0[%{{.+}}, 0] [1, 4] [1, 1]
// CHECK: linalg.matmul {{.+}} tensor<1x8xf32>

// -----

func.func @size_of_result_stays(%x: tensor<?x4xf32>) -> (tensor<1x4xf32>, index) {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?x4xf32>
  %empty = tensor.empty(%size) : tensor<?x4xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<?x4xf32>) outs(%empty : tensor<?x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<?x4xf32>
  %part = tensor.extract_slice %exp[0, 0] [1, 4] [1, 1] : tensor<?x4xf32> to tensor<1x4xf32>
  %size2 = tensor.dim %exp, %c0 : tensor<?x4xf32>
  return %part, %size2 : tensor<1x4xf32>, index
}
// CHECK-LABEL: @size_of_result_stays(
// CHECK: tensor.extract_slice %arg0[0, 0] [1, 4] [1, 1]
// CHECK: linalg.generic {{.+}} tensor<1x4xf32>

// -----

func.func @size_asked_in_region(%x: tensor<?x4xf32>, %flag: i1) -> (tensor<1x4xf32>, index) {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?x4xf32>
  %empty = tensor.empty(%size) : tensor<?x4xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<?x4xf32>) outs(%empty : tensor<?x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<?x4xf32>
  // expected-remark @+1 {{another user needs the rest of its result}}
  %part = tensor.extract_slice %exp[0, 0] [1, 4] [1, 1] : tensor<?x4xf32> to tensor<1x4xf32>
  %chosen = scf.if %flag -> index {
    %inner = tensor.dim %exp, %c0 : tensor<?x4xf32>
    scf.yield %inner : index
  } else {
    scf.yield %c0 : index
  }
  return %part, %chosen : tensor<1x4xf32>, index
}
// CHECK-LABEL: @size_asked_in_region(
// CHECK: linalg.generic {{.+}} tensor<?x4xf32>
// CHECK: tensor.extract_slice {{.+}}[0, 0] [1, 4] [1, 1]

// -----

func.func @read_in_region(%x: tensor<6x4xf32>, %flag: i1) -> (tensor<1x4xf32>, tensor<6x4xf32>) {
  %empty = tensor.empty() : tensor<6x4xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<6x4xf32>) outs(%empty : tensor<6x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<6x4xf32>
  // expected-remark @+1 {{another user needs the rest of its result}}
  %part = tensor.extract_slice %exp[0, 0] [1, 4] [1, 1] : tensor<6x4xf32> to tensor<1x4xf32>
  %chosen = scf.if %flag -> tensor<6x4xf32> {
    scf.yield %exp : tensor<6x4xf32>
  } else {
    %ones = arith.constant dense<1.0> : tensor<6x4xf32>
    scf.yield %ones : tensor<6x4xf32>
  }
  return %part, %chosen : tensor<1x4xf32>, tensor<6x4xf32>
}
// CHECK-LABEL: @read_in_region(
// CHECK: linalg.generic {{.+}} tensor<6x4xf32>
// CHECK: tensor.extract_slice {{.+}}[0, 0] [1, 4] [1, 1]

// -----

func.func @stride_and_index(%x: tensor<12xf32>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<12xf32>
  %indexed = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<12xf32>) outs(%empty : tensor<12xf32>) {
  ^bb0(%a: f32, %out: f32):
    %i = linalg.index 0 : index
    %int = arith.index_cast %i : index to i32
    %float = arith.sitofp %int : i32 to f32
    %v = arith.addf %a, %float : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  %part = tensor.extract_slice %indexed[1] [4] [3] : tensor<12xf32> to tensor<4xf32>
  return %part : tensor<4xf32>
}
// CHECK-LABEL: @stride_and_index(
// CHECK: tensor.extract_slice %arg0[1] [4] [3]
// CHECK: linalg.generic {{.+}} tensor<4xf32>

// -----

func.func @dynamic_offset_and_index(%x: tensor<12xf32>, %at: index) -> tensor<2xf32> {
  %empty = tensor.empty() : tensor<12xf32>
  %indexed = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<12xf32>) outs(%empty : tensor<12xf32>) {
  ^bb0(%a: f32, %out: f32):
    %i = linalg.index 0 : index
    %int = arith.index_cast %i : index to i32
    %float = arith.sitofp %int : i32 to f32
    %v = arith.addf %a, %float : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  %part = tensor.extract_slice %indexed[%at] [2] [1] : tensor<12xf32> to tensor<2xf32>
  return %part : tensor<2xf32>
}
// CHECK-LABEL: @dynamic_offset_and_index(
// CHECK: tensor.extract_slice %arg0[%arg1] [2] [1]
// CHECK: linalg.generic {{.+}} tensor<2xf32>

// -----

func.func @two_slices_share_their_hull(%x: tensor<12x4xf32>) -> (tensor<2x4xf32>, tensor<2x2xf32>) {
  %empty = tensor.empty() : tensor<12x4xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<12x4xf32>) outs(%empty : tensor<12x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<12x4xf32>
  // expected-remark @+1 {{another user needs the rest of its result}}
  %part = tensor.extract_slice %exp[1, 0] [2, 4] [1, 1] : tensor<12x4xf32> to tensor<2x4xf32>
  // expected-remark @+1 {{another user needs the rest of its result}}
  %part2 = tensor.extract_slice %exp[4, 0] [2, 2] [1, 1] : tensor<12x4xf32> to tensor<2x2xf32>
  return %part, %part2 : tensor<2x4xf32>, tensor<2x2xf32>
}
// CHECK-LABEL: @two_slices_share_their_hull(
// CHECK: tensor.extract_slice %arg0[1, 0] [5, 4] [1, 1]
// CHECK: linalg.generic {{.+}} tensor<5x4xf32>
// CHECK: tensor.extract_slice {{.+}}[0, 0] [2, 4] [1, 1]
// CHECK: tensor.extract_slice {{.+}}[3, 0] [2, 2] [1, 1]

// -----

func.func @two_slices_need_all(%x: tensor<12xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %empty = tensor.empty() : tensor<12xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<12xf32>) outs(%empty : tensor<12xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{another user needs the rest of its result}}
  %part = tensor.extract_slice %exp[0] [2] [1] : tensor<12xf32> to tensor<2xf32>
  // expected-remark @+1 {{another user needs the rest of its result}}
  %part2 = tensor.extract_slice %exp[10] [2] [1] : tensor<12xf32> to tensor<2xf32>
  return %part, %part2 : tensor<2xf32>, tensor<2xf32>
}
// CHECK-LABEL: @two_slices_need_all(
// CHECK: linalg.generic {{.+}} tensor<12xf32>
// CHECK: tensor.extract_slice {{.+}}[0] [2] [1]
// CHECK: tensor.extract_slice {{.+}}[10] [2] [1]

// -----

func.func @offset_is_loaded_after_the_producer(%x: tensor<12x4xf32>, %place: tensor<index>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<12x4xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<12x4xf32>) outs(%empty : tensor<12x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<12x4xf32>
  %at = tensor.extract %place[] : tensor<index>
  %part = tensor.extract_slice %exp[%at, 0] [1, 4] [1, 1] : tensor<12x4xf32> to tensor<4xf32>
  return %part : tensor<4xf32>
}
// CHECK-LABEL: @offset_is_loaded_after_the_producer(
// CHECK: tensor.extract 
// CHECK: tensor.extract_slice %arg0[%{{.+}}, 0] [1, 4] [1, 1]
// CHECK: linalg.generic {{.+}} tensor<1x4xf32>

// -----

func.func @unit_dim_at_a_dynamic_offset(%x: tensor<1x8xf32>, %at: index) -> tensor<1x3xf32> {
  %empty = tensor.empty() : tensor<1x8xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<1x8xf32>) outs(%empty : tensor<1x8xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<1x8xf32>
  %part = tensor.extract_slice %exp[%at, 2] [1, 3] [1, 1] : tensor<1x8xf32> to tensor<1x3xf32>
  return %part : tensor<1x3xf32>
}
// CHECK-LABEL: @unit_dim_at_a_dynamic_offset(
// CHECK: tensor.extract_slice %arg0[0, 2] [1, 3] [1, 1]
// CHECK: linalg.generic {{.+}} tensor<1x3xf32>

// -----

func.func @slice_of_a_wall(%x: tensor<6xf32>) -> tensor<2xf32> {
  %empty = tensor.empty() : tensor<6xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<6xf32>) outs(%empty : tensor<6xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<6xf32>
  %kept = util.optimization_barrier %exp : tensor<6xf32>
  // expected-remark @+1 {{no rule describes it}}
  %part = tensor.extract_slice %kept[1] [2] [1] : tensor<6xf32> to tensor<2xf32>
  return %part : tensor<2xf32>
}
// CHECK-LABEL: @slice_of_a_wall(
// CHECK: linalg.generic {{.+}} tensor<6xf32>
// CHECK: tensor.extract_slice {{.+}}[1] [2] [1]

// -----

func.func @scattered_rows(%x: tensor<2x4xf32>, %ids: tensor<2xi32>, %x2: tensor<6x4xf32>) -> tensor<6x2xf32> {
  %scattered = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false)
      ins(%x, %ids : tensor<2x4xf32>, tensor<2xi32>) outs(%x2 : tensor<6x4xf32>) {
  ^bb0(%a: f32, %b: f32):
    iree_linalg_ext.yield %a : f32
  } -> tensor<6x4xf32>
  // expected-remark @+1 {{no rule says which parts of its operands a part of its result needs}}
  %part = tensor.extract_slice %scattered[0, 1] [6, 2] [1, 1] : tensor<6x4xf32> to tensor<6x2xf32>
  return %part : tensor<6x2xf32>
}
// CHECK-LABEL: @scattered_rows(
// CHECK: iree_linalg_ext.scatter {{.+}} tensor<6x4xf32>
// CHECK: tensor.extract_slice {{.+}}[0, 1] [6, 2] [1, 1]

// -----

func.func @empty_slice(%x: tensor<6xf32>) -> tensor<0xf32> {
  %empty = tensor.empty() : tensor<6xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<6xf32>) outs(%empty : tensor<6xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<6xf32>
  %part = tensor.extract_slice %exp[2] [0] [1] : tensor<6xf32> to tensor<0xf32>
  return %part : tensor<0xf32>
}
// CHECK-LABEL: @empty_slice(
// CHECK: tensor.extract_slice %arg0[2] [0] [1]
// CHECK: linalg.generic {{.+}} tensor<0xf32>

// -----

func.func @diagonal(%x: tensor<6x6xf32>) -> tensor<2xf32> {
  %empty = tensor.empty() : tensor<6xf32>
  %diagonal = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<6x6xf32>) outs(%empty : tensor<6xf32>) {
  ^bb0(%a: f32, %out: f32):
    linalg.yield %a : f32
  } -> tensor<6xf32>
  // expected-remark @+1 {{it reduces along that dim, or reads a diagonal}}
  %part = tensor.extract_slice %diagonal[1] [2] [1] : tensor<6xf32> to tensor<2xf32>
  return %part : tensor<2xf32>
}
// CHECK-LABEL: @diagonal(
// CHECK: linalg.generic {{.+}} tensor<6xf32>
// CHECK: tensor.extract_slice {{.+}}[1] [2] [1]

// -----

func.func @padded_dim_with_stride(%x: tensor<6xf32>) -> tensor<5xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[2] high[2] {
  ^bb0(%i0: index):
    tensor.yield %zero : f32
  } : tensor<6xf32> to tensor<10xf32>
  // expected-remark @+1 {{it moves or regroups the elements along that dim}}
  %part = tensor.extract_slice %padded[0] [5] [2] : tensor<10xf32> to tensor<5xf32>
  return %part : tensor<5xf32>
}
// CHECK-LABEL: @padded_dim_with_stride(
// CHECK: tensor.pad %arg0{{.+}}low[2] high[2]
// CHECK: tensor.extract_slice {{.+}}[0] [5] [2]

// -----

func.func @placed_slice(%x: tensor<6xf32>) -> tensor<2xf32> {
  %empty = tensor.empty() : tensor<6xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<6xf32>) outs(%empty : tensor<6xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<6xf32>
  // expected-remark @+1 {{it is placed on a device by its attributes}}
  %part = tensor.extract_slice %exp[1] [2] [1] {stream.affinity = #hal.device.promise<@gpu>} : tensor<6xf32> to tensor<2xf32>
  return %part : tensor<2xf32>
}
// CHECK-LABEL: @placed_slice(
// CHECK: linalg.generic {{.+}} tensor<6xf32>
// CHECK: tensor.extract_slice {{.+}}[1] [2] [1]

// -----

func.func @unit_dim_of_dynamic_length(%x: tensor<1x8xf32>, %n: index) -> tensor<?x3xf32> {
  %empty = tensor.empty() : tensor<1x8xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<1x8xf32>) outs(%empty : tensor<1x8xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<1x8xf32>
  // expected-remark @+1 {{the slice may have no elements}}
  %part = tensor.extract_slice %exp[0, 2] [%n, 3] [1, 1] : tensor<1x8xf32> to tensor<?x3xf32>
  return %part : tensor<?x3xf32>
}
// CHECK-LABEL: @unit_dim_of_dynamic_length(
// CHECK: linalg.generic {{.+}} tensor<1x8xf32>
// CHECK: tensor.extract_slice {{.+}}[0, 2] [%arg1, 3] [1, 1]

// -----

func.func @bitcast(%x: tensor<6x4xf32>) -> tensor<2x8xi16> {
  %bits = iree_tensor_ext.bitcast %x : tensor<6x4xf32> -> tensor<6x8xi16>
  %part = tensor.extract_slice %bits[1, 0] [2, 8] [1, 1] : tensor<6x8xi16> to tensor<2x8xi16>
  return %part : tensor<2x8xi16>
}
// CHECK-LABEL: @bitcast(
// CHECK: tensor.extract_slice %arg0[1, 0] [2, 4] [1, 1]
// CHECK: iree_tensor_ext.bitcast {{.+}} tensor<2x8xi16>

// -----

func.func @index_op_and_a_later_offset(%x: f32, %a: i64, %b: i64) -> tensor<4xf32> {
  %init = tensor.empty() : tensor<16xf32>
  %all = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%init : tensor<16xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %whole = arith.index_cast %i : index to i32
    %value = math.fpowi %x, %whole : f32, i32
    linalg.yield %value : f32
  } -> tensor<16xf32>
  %least = arith.minui %a, %b : i64
  %offset = arith.index_cast %least : i64 to index
  %last = tensor.extract_slice %all[1] [15] [1] : tensor<16xf32> to tensor<15xf32>
  %r = tensor.extract_slice %last[%offset] [4] [1] : tensor<15xf32> to tensor<4xf32>
  return %r : tensor<4xf32>
}
// CHECK-LABEL: func.func @index_op_and_a_later_offset
//       CHECK:   %[[R:.+]] = linalg.generic {{.*}} outs(%{{.+}} : tensor<4xf32>)
//       CHECK:   return %[[R]]
