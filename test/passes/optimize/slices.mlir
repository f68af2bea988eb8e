// RUN: %opt %s --split-input-file --pass=optimize --check --explain --verify-diagnostics | filecheck %s

func.func @last_token_through_a_norm(%x: tensor<2x7x8xf32>, %x2: tensor<8x11xf32>) -> tensor<2x11xf32> {
  %empty = tensor.empty() : tensor<2x7x8xf32>
  // expected-remark @below {{IREE reads it in place}}
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%x : tensor<2x7x8xf32>) outs(%empty : tensor<2x7x8xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<2x7x8xf32>
  %zero = arith.constant 0.0 : f32
  %empty2 = tensor.empty() : tensor<2x7xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty2 : tensor<2x7xf32>) -> tensor<2x7xf32>
  %total = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%exp : tensor<2x7x8xf32>) outs(%fill : tensor<2x7xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = arith.addf %a, %out : f32
    linalg.yield %v : f32
  } -> tensor<2x7xf32>
  %empty3 = tensor.empty() : tensor<2x7x8xf32>
  // expected-remark @below {{IREE reads it in place}}
  %divf = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%x, %total : tensor<2x7x8xf32>, tensor<2x7xf32>) outs(%empty3 : tensor<2x7x8xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %v = arith.divf %a, %b : f32
    linalg.yield %v : f32
  } -> tensor<2x7x8xf32>
  %collapsed = tensor.collapse_shape %divf [[0, 1], [2]] : tensor<2x7x8xf32> into tensor<14x8xf32>
  %empty4 = tensor.empty() : tensor<14x11xf32>
  %fill2 = linalg.fill ins(%zero : f32) outs(%empty4 : tensor<14x11xf32>) -> tensor<14x11xf32>
  %product = linalg.matmul ins(%collapsed, %x2 : tensor<14x8xf32>, tensor<8x11xf32>) outs(%fill2 : tensor<14x11xf32>) -> tensor<14x11xf32>
  %expanded = tensor.expand_shape %product [[0, 1], [2]] output_shape [2, 7, 11] : tensor<14x11xf32> into tensor<2x7x11xf32>
  %part = tensor.extract_slice %expanded[0, 6, 0] [2, 1, 11] [1, 1, 1] : tensor<2x7x11xf32> to tensor<2x11xf32>
  return %part : tensor<2x11xf32>
}
// CHECK-LABEL: @last_token_through_a_norm(
// CHECK: tensor.extract_slice %arg0[0, 6, 0] [2, 1, 8] [1, 1, 1]
// CHECK: linalg.generic {{.+}} tensor<2x8xf32>
// CHECK: linalg.generic {{.+}} tensor<2xf32>
// CHECK: tensor.extract_slice %arg0[0, 6, 0] [2, 1, 8] [1, 1, 1]
// CHECK: linalg.generic {{.+}} tensor<2x8xf32>
// CHECK: linalg.matmul {{.+}} tensor<2x11xf32>

// -----

func.func @last_token_of_dynamic_length(%x: tensor<1x?x8xf32>, %x2: tensor<8x11xf32>) -> tensor<1x11xf32> {
  %c1 = arith.constant 1 : index
  %size = tensor.dim %x, %c1 : tensor<1x?x8xf32>
  %empty = tensor.empty(%size) : tensor<1x?x8xf32>
  // expected-remark @below {{IREE reads it in place}}
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%x : tensor<1x?x8xf32>) outs(%empty : tensor<1x?x8xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<1x?x8xf32>
  %zero = arith.constant 0.0 : f32
  %empty2 = tensor.empty(%size) : tensor<1x?xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty2 : tensor<1x?xf32>) -> tensor<1x?xf32>
  %total = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%exp : tensor<1x?x8xf32>) outs(%fill : tensor<1x?xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = arith.addf %a, %out : f32
    linalg.yield %v : f32
  } -> tensor<1x?xf32>
  %empty3 = tensor.empty(%size) : tensor<1x?x8xf32>
  // expected-remark @below {{IREE reads it in place}}
  %divf = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%x, %total : tensor<1x?x8xf32>, tensor<1x?xf32>) outs(%empty3 : tensor<1x?x8xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %v = arith.divf %a, %b : f32
    linalg.yield %v : f32
  } -> tensor<1x?x8xf32>
  %count = arith.muli %c1, %size : index
  %collapsed = tensor.collapse_shape %divf [[0, 1], [2]] : tensor<1x?x8xf32> into tensor<?x8xf32>
  %empty4 = tensor.empty(%count) : tensor<?x11xf32>
  %fill2 = linalg.fill ins(%zero : f32) outs(%empty4 : tensor<?x11xf32>) -> tensor<?x11xf32>
  %product = linalg.matmul ins(%collapsed, %x2 : tensor<?x8xf32>, tensor<8x11xf32>) outs(%fill2 : tensor<?x11xf32>) -> tensor<?x11xf32>
  %expanded = tensor.expand_shape %product [[0, 1], [2]] output_shape [1, %size, 11] : tensor<?x11xf32> into tensor<1x?x11xf32>
  %size2 = tensor.dim %expanded, %c1 : tensor<1x?x11xf32>
  %last = arith.subi %size2, %c1 : index
  %part = tensor.extract_slice %expanded[0, %last, 0] [1, 1, 11] [1, 1, 1] : tensor<1x?x11xf32> to tensor<1x11xf32>
  return %part : tensor<1x11xf32>
}
// CHECK-LABEL: @last_token_of_dynamic_length(
// CHECK: tensor.extract_slice {{.+}}[%{{.+}}, 0] [1, 8] [1, 1]
// CHECK: linalg.generic {{.+}} tensor<8xf32>
// CHECK: linalg.generic {{.+}} tensor<f32>
// CHECK: tensor.extract_slice {{.+}}[%{{.+}}, 0] [1, 8] [1, 1]
// CHECK: linalg.generic {{.+}} tensor<8xf32>
// CHECK: linalg.generic {{.+}} tensor<11xf32>

// -----

func.func @last_token_of_dynamic_batch(%x: tensor<?x?x8xf32>, %x2: tensor<8x11xf32>) -> tensor<?x11xf32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?x?x8xf32>
  %c1 = arith.constant 1 : index
  %size2 = tensor.dim %x, %c1 : tensor<?x?x8xf32>
  %empty = tensor.empty(%size, %size2) : tensor<?x?x8xf32>
  // expected-remark @below {{IREE reads it in place}}
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%x : tensor<?x?x8xf32>) outs(%empty : tensor<?x?x8xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<?x?x8xf32>
  %zero = arith.constant 0.0 : f32
  %empty2 = tensor.empty(%size, %size2) : tensor<?x?xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty2 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %total = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%exp : tensor<?x?x8xf32>) outs(%fill : tensor<?x?xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = arith.addf %a, %out : f32
    linalg.yield %v : f32
  } -> tensor<?x?xf32>
  %empty3 = tensor.empty(%size, %size2) : tensor<?x?x8xf32>
  // expected-remark @below {{IREE reads it in place}}
  %divf = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%x, %total : tensor<?x?x8xf32>, tensor<?x?xf32>) outs(%empty3 : tensor<?x?x8xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %v = arith.divf %a, %b : f32
    linalg.yield %v : f32
  } -> tensor<?x?x8xf32>
  %count = arith.muli %size, %size2 : index
  %collapsed = tensor.collapse_shape %divf [[0, 1], [2]] : tensor<?x?x8xf32> into tensor<?x8xf32>
  %empty4 = tensor.empty(%count) : tensor<?x11xf32>
  %fill2 = linalg.fill ins(%zero : f32) outs(%empty4 : tensor<?x11xf32>) -> tensor<?x11xf32>
  %product = linalg.matmul ins(%collapsed, %x2 : tensor<?x8xf32>, tensor<8x11xf32>) outs(%fill2 : tensor<?x11xf32>) -> tensor<?x11xf32>
  %expanded = tensor.expand_shape %product [[0, 1], [2]] output_shape [%size, %size2, 11] : tensor<?x11xf32> into tensor<?x?x11xf32>
  %size3 = tensor.dim %expanded, %c1 : tensor<?x?x11xf32>
  %last = arith.subi %size3, %c1 : index
  %part = tensor.extract_slice %expanded[0, %last, 0] [%size, 1, 11] [1, 1, 1] : tensor<?x?x11xf32> to tensor<?x11xf32>
  return %part : tensor<?x11xf32>
}
// CHECK-LABEL: @last_token_of_dynamic_batch(
// CHECK: tensor.extract_slice %arg0[0, %{{.+}}, 0] [%{{.+}}, 1, 8] [1, 1, 1]
// CHECK: linalg.generic {{.+}} tensor<?x8xf32>
// CHECK: linalg.generic {{.+}} tensor<?xf32>
// CHECK: tensor.extract_slice %arg0[0, %{{.+}}, 0] [%{{.+}}, 1, 8] [1, 1, 1]
// CHECK: linalg.generic {{.+}} tensor<?x8xf32>
// CHECK: linalg.matmul {{.+}} tensor<?x11xf32>

// -----

func.func @quantized_table(%x: tensor<17x4xi8>, %x2: tensor<17xf32>, %ids: tensor<1x5xi32>) -> tensor<1x5x4xf32> {
  %empty = tensor.empty() : tensor<17x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<17x4xi8>, tensor<17xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<1x5x4xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, k, j) -> (i, k)>, affine_map<(i, k, j) -> (i, k, j)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%ids : tensor<1x5xi32>) outs(%empty2 : tensor<1x5x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 2 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %table[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<1x5x4xf32>
  return %rows : tensor<1x5x4xf32>
}
// CHECK-LABEL: @quantized_table(
// CHECK: linalg.generic {{.+}} tensor<5x4xi8>
// CHECK: linalg.generic {{.+}} tensor<5xf32>
// CHECK: linalg.generic {{.+}} tensor<5x4xf32>

// -----

func.func @rows_are_sliced_before_they_split(%x: tensor<10x7xf32>, %x2: tensor<2x5xf32>) -> tensor<2x4x5xf32> {
  // expected-remark @below {{IREE reads it in place}}
  // expected-remark @+1 {{its offset or size on that dim is not known to cover whole groups of the split}}
  %part = tensor.extract_slice %x[0, 0] [8, 5] [1, 1] : tensor<10x7xf32> to tensor<8x5xf32>
  %expanded = tensor.expand_shape %part [[0, 1], [2]] output_shape [2, 4, 5] : tensor<8x5xf32> into tensor<2x4x5xf32>
  %empty = tensor.empty() : tensor<2x4x5xf32>
  %addf = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded, %x2 : tensor<2x4x5xf32>, tensor<2x5xf32>) outs(%empty : tensor<2x4x5xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %v = arith.addf %a, %b : f32
    linalg.yield %v : f32
  } -> tensor<2x4x5xf32>
  return %addf : tensor<2x4x5xf32>
}
// CHECK-LABEL: @rows_are_sliced_before_they_split(
// CHECK: tensor.extract_slice %arg0[0, 0] [8, 7] [1, 1]
// CHECK: tensor.extract_slice {{.+}}[0, 0, 0] [2, 4, 5] [1, 1, 1]
// CHECK: linalg.generic {{.+}} tensor<2x4x5xf32>

// -----

func.func @wasted_work_is_explained(%x: tensor<4x6xf32>) -> tensor<4x3xf32> {
  %empty = tensor.empty() : tensor<4x6xf32>
  %softmax = linalg.softmax dimension(1) ins(%x : tensor<4x6xf32>) outs(%empty : tensor<4x6xf32>) -> tensor<4x6xf32>
  // expected-remark @+1 {{it normalizes over that dim}}
  %part = tensor.extract_slice %softmax[0, 0] [4, 3] [1, 1] : tensor<4x6xf32> to tensor<4x3xf32>
  return %part : tensor<4x3xf32>
}
// CHECK-LABEL: @wasted_work_is_explained(
// CHECK: linalg.softmax {{.+}} tensor<4x6xf32>
// CHECK: tensor.extract_slice {{.+}}[0, 0] [4, 3] [1, 1]
