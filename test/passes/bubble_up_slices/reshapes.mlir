// RUN: %opt %s --split-input-file --pass=bubble-up-slices --check --explain --verify-diagnostics | filecheck %s

func.func @rows_of_an_expand(%x: tensor<14x4xf32>, %x2: tensor<4x11xf32>) -> tensor<2x11xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<14x11xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<14x11xf32>) -> tensor<14x11xf32>
  %product = linalg.matmul ins(%x, %x2 : tensor<14x4xf32>, tensor<4x11xf32>) outs(%fill : tensor<14x11xf32>) -> tensor<14x11xf32>
  %expanded = tensor.expand_shape %product [[0, 1], [2]] output_shape [2, 7, 11] : tensor<14x11xf32> into tensor<2x7x11xf32>
  %part = tensor.extract_slice %expanded[0, 6, 0] [2, 1, 11] [1, 1, 1] : tensor<2x7x11xf32> to tensor<2x11xf32>
  return %part : tensor<2x11xf32>
}
// CHECK-LABEL: @rows_of_an_expand(
// CHECK: tensor.extract_slice {{.+}}[0, 6, 0] [2, 1, 4] [1, 1, 1]
// CHECK: linalg.matmul {{.+}} tensor<2x11xf32>

// -----

func.func @last_token_of_dynamic_length(%x: tensor<2x?x4xf32>) -> tensor<2x4xf32> {
  %c1 = arith.constant 1 : index
  %size = tensor.dim %x, %c1 : tensor<2x?x4xf32>
  %c2 = arith.constant 2 : index
  %count = arith.muli %c2, %size : index
  %collapsed = tensor.collapse_shape %x [[0, 1], [2]] : tensor<2x?x4xf32> into tensor<?x4xf32>
  %empty = tensor.empty(%count) : tensor<?x4xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%collapsed : tensor<?x4xf32>) outs(%empty : tensor<?x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<?x4xf32>
  %expanded = tensor.expand_shape %exp [[0, 1], [2]] output_shape [2, %size, 4] : tensor<?x4xf32> into tensor<2x?x4xf32>
  %last = arith.subi %size, %c1 : index
  %part = tensor.extract_slice %expanded[0, %last, 0] [2, 1, 4] [1, 1, 1] : tensor<2x?x4xf32> to tensor<2x4xf32>
  return %part : tensor<2x4xf32>
}
// CHECK-LABEL: @last_token_of_dynamic_length(
// CHECK: tensor.extract_slice %arg0[0, %{{.+}}, 0] [2, 1, 4] [1, 1, 1]
// CHECK: linalg.generic {{.+}} tensor<2x4xf32>

// -----

func.func @whole_rows_of_a_collapse(%x: tensor<4x6xf32>) -> tensor<12xf32> {
  %empty = tensor.empty() : tensor<4x6xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<4x6xf32>) outs(%empty : tensor<4x6xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<4x6xf32>
  %collapsed = tensor.collapse_shape %exp [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
  %part = tensor.extract_slice %collapsed[6] [12] [1] : tensor<24xf32> to tensor<12xf32>
  return %part : tensor<12xf32>
}
// CHECK-LABEL: @whole_rows_of_a_collapse(
// CHECK: tensor.extract_slice %arg0[1, 0] [2, 6] [1, 1]
// CHECK: linalg.generic {{.+}} tensor<2x6xf32>

// -----

func.func @inside_one_row_of_a_collapse(%x: tensor<4x6xf32>) -> tensor<3xf32> {
  %empty = tensor.empty() : tensor<4x6xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<4x6xf32>) outs(%empty : tensor<4x6xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<4x6xf32>
  %collapsed = tensor.collapse_shape %exp [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
  %part = tensor.extract_slice %collapsed[7] [3] [1] : tensor<24xf32> to tensor<3xf32>
  return %part : tensor<3xf32>
}
// CHECK-LABEL: @inside_one_row_of_a_collapse(
// CHECK: tensor.extract_slice %arg0[1, 1] [1, 3] [1, 1]
// CHECK: linalg.generic {{.+}} tensor<1x3xf32>

// -----

func.func @across_rows_of_a_collapse(%x: tensor<4x6xf32>) -> tensor<5xf32> {
  %empty = tensor.empty() : tensor<4x6xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<4x6xf32>) outs(%empty : tensor<4x6xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<4x6xf32>
  %collapsed = tensor.collapse_shape %exp [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
  // expected-remark @+1 {{a reshape stands after it, and the slice is no block of its result's dims}}
  %part = tensor.extract_slice %collapsed[4] [5] [1] : tensor<24xf32> to tensor<5xf32>
  return %part : tensor<5xf32>
}
// CHECK-LABEL: @across_rows_of_a_collapse(
// CHECK: linalg.generic {{.+}} tensor<4x6xf32>
// CHECK: tensor.extract_slice {{.+}}[4] [5] [1]

// -----

func.func @index_of_a_split_loop(%x: tensor<24xf32>) -> tensor<2x2xf32> {
  %empty = tensor.empty() : tensor<24xf32>
  %indexed = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<24xf32>) outs(%empty : tensor<24xf32>) {
  ^bb0(%a: f32, %out: f32):
    %i = linalg.index 0 : index
    %int = arith.index_cast %i : index to i32
    %float = arith.sitofp %int : i32 to f32
    %v = arith.addf %a, %float : f32
    linalg.yield %v : f32
  } -> tensor<24xf32>
  %expanded = tensor.expand_shape %indexed [[0, 1]] output_shape [4, 6] : tensor<24xf32> into tensor<4x6xf32>
  %part = tensor.extract_slice %expanded[1, 1] [2, 2] [1, 3] : tensor<4x6xf32> to tensor<2x2xf32>
  return %part : tensor<2x2xf32>
}
// CHECK-LABEL: @index_of_a_split_loop(
// CHECK: tensor.extract_slice {{.+}}[1, 1] [2, 2] [1, 3]
// CHECK: linalg.generic {{.+}} tensor<4xf32>

// -----

func.func @slices_in_two_shapes(%x: tensor<24xf32>) -> (tensor<6xf32>, tensor<1x2xf32>) {
  %empty = tensor.empty() : tensor<24xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<24xf32>) outs(%empty : tensor<24xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<24xf32>
  %part = tensor.extract_slice %exp[6] [6] [1] : tensor<24xf32> to tensor<6xf32>
  %expanded = tensor.expand_shape %exp [[0, 1]] output_shape [4, 6] : tensor<24xf32> into tensor<4x6xf32>
  // expected-remark @+1 {{another user needs the rest of its result}}
  %part2 = tensor.extract_slice %expanded[1, 0] [1, 2] [1, 1] : tensor<4x6xf32> to tensor<1x2xf32>
  return %part, %part2 : tensor<6xf32>, tensor<1x2xf32>
}
// CHECK-LABEL: @slices_in_two_shapes(
// CHECK: tensor.extract_slice %arg0[6] [6] [1]
// CHECK: linalg.generic {{.+}} tensor<6xf32>
// CHECK: tensor.extract_slice {{.+}}[0, 0] [1, 2] [1, 1]

// -----

func.func @reshape_between_slices(%x: tensor<30xf32>) -> tensor<4x2xf32> {
  %part = tensor.extract_slice %x[2] [24] [1] : tensor<30xf32> to tensor<24xf32>
  %expanded = tensor.expand_shape %part [[0, 1]] output_shape [4, 6] : tensor<24xf32> into tensor<4x6xf32>
  // expected-remark @+1 {{a reshape stands between the two slices}}
  %part2 = tensor.extract_slice %expanded[0, 1] [4, 2] [1, 1] : tensor<4x6xf32> to tensor<4x2xf32>
  return %part2 : tensor<4x2xf32>
}
// CHECK-LABEL: @reshape_between_slices(
// CHECK: tensor.extract_slice %arg0[2] [24] [1]
// CHECK: tensor.extract_slice {{.+}}[0, 1] [4, 2] [1, 1]
