// RUN: %opt %s --split-input-file --pass=bubble-up-slices --check --explain --verify-diagnostics | filecheck %s

func.func @quantized_table(%x: tensor<17x4xi8>, %x2: tensor<17xf32>, %ids: tensor<5xi32>) -> tensor<5x4xf32> {
  %empty = tensor.empty() : tensor<17x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<17x4xi8>, tensor<17xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<5x4xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<5xi32>) outs(%empty2 : tensor<5x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %table[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<5x4xf32>
  return %rows : tensor<5x4xf32>
}
// CHECK-LABEL: @quantized_table(
// CHECK: linalg.generic {{.+}} tensor<5x4xi8>
// CHECK: linalg.generic {{.+}} tensor<5xf32>
// CHECK: linalg.generic {{.+}} tensor<5x4xf32>

// -----

func.func @table_in_groups(%x: tensor<17x3x4xi8>, %x2: tensor<17x3xf32>, %ids: tensor<5xi32>) -> tensor<5x12xf32> {
  %empty = tensor.empty() : tensor<17x3x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%x, %x2 : tensor<17x3x4xi8>, tensor<17x3xf32>) outs(%empty : tensor<17x3x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x3x4xf32>
  %collapsed = tensor.collapse_shape %table [[0], [1, 2]] : tensor<17x3x4xf32> into tensor<17x12xf32>
  %empty2 = tensor.empty() : tensor<5x12xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<5xi32>) outs(%empty2 : tensor<5x12xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %collapsed[%row, %j] : tensor<17x12xf32>
    linalg.yield %v : f32
  } -> tensor<5x12xf32>
  return %rows : tensor<5x12xf32>
}
// CHECK-LABEL: @table_in_groups(
// CHECK: linalg.generic {{.+}} tensor<5x3x4xi8>
// CHECK: linalg.generic {{.+}} tensor<5x3xf32>
// CHECK: linalg.generic {{.+}} tensor<5x3x4xf32>

// -----

func.func @batch_of_indices(%x: tensor<17x4xi8>, %x2: tensor<17xf32>, %ids: tensor<2x3xi32>) -> tensor<2x3x4xf32> {
  %empty = tensor.empty() : tensor<17x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<17x4xi8>, tensor<17xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<2x3x4xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, k, j) -> (i, k)>, affine_map<(i, k, j) -> (i, k, j)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%ids : tensor<2x3xi32>) outs(%empty2 : tensor<2x3x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 2 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %table[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<2x3x4xf32>
  return %rows : tensor<2x3x4xf32>
}
// CHECK-LABEL: @batch_of_indices(
// CHECK: linalg.generic {{.+}} tensor<2x3x4xi8>
// CHECK: linalg.generic {{.+}} tensor<2x3xf32>
// CHECK: linalg.generic {{.+}} tensor<6x4xf32>

// -----

func.func @transposed_table(%x: tensor<4x17xi8>, %x2: tensor<17xf32>, %ids: tensor<5xi32>) -> tensor<5x4xf32> {
  %empty = tensor.empty() : tensor<4x17xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<4x17xi8>, tensor<17xf32>) outs(%empty : tensor<4x17xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<4x17xf32>
  %empty2 = tensor.empty() : tensor<17x4xf32>
  %transposed = linalg.transpose ins(%table : tensor<4x17xf32>) outs(%empty2 : tensor<17x4xf32>) permutation = [1, 0]
  %empty3 = tensor.empty() : tensor<5x4xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<5xi32>) outs(%empty3 : tensor<5x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %transposed[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<5x4xf32>
  return %rows : tensor<5x4xf32>
}
// CHECK-LABEL: @transposed_table(
// CHECK: linalg.generic {{.+}} tensor<4x5xi8>
// CHECK: linalg.generic {{.+}} tensor<5xf32>
// CHECK: linalg.generic {{.+}} tensor<4x5xf32>
// CHECK: linalg.transpose {{.+}} tensor<5x4xf32>

// -----

func.func @transposed_result(%x: tensor<17x4xi8>, %x2: tensor<17xf32>, %ids: tensor<5xi32>) -> tensor<4x5xf32> {
  %empty = tensor.empty() : tensor<17x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<17x4xi8>, tensor<17xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<4x5xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(j, i) -> (i)>, affine_map<(j, i) -> (j, i)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<5xi32>) outs(%empty2 : tensor<4x5xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 0 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %table[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<4x5xf32>
  return %rows : tensor<4x5xf32>
}
// CHECK-LABEL: @transposed_result(
// CHECK: linalg.generic {{.+}} tensor<5x4xi8>
// CHECK: linalg.generic {{.+}} tensor<5xf32>
// CHECK: linalg.generic {{.+}} tensor<5x4xf32>
// CHECK: linalg.generic {{.+}} tensor<4x5xf32>

// -----

func.func @negative_indices_wrap(%x: tensor<17x4xi8>, %x2: tensor<17xf32>, %ids: tensor<5xi32>) -> tensor<5x4xf32> {
  %empty = tensor.empty() : tensor<17x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<17x4xi8>, tensor<17xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<5x4xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<5xi32>) outs(%empty2 : tensor<5x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %raw = arith.index_cast %a : i32 to index
    %c0 = arith.constant 0 : index
    %c17 = arith.constant 17 : index
    %negative = arith.cmpi slt, %raw, %c0 : index
    %wrapped = arith.addi %raw, %c17 : index
    %row = arith.select %negative, %wrapped, %raw : index
    %v = tensor.extract %table[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<5x4xf32>
  return %rows : tensor<5x4xf32>
}
// CHECK-LABEL: @negative_indices_wrap(
// CHECK: linalg.generic {{.+}} tensor<5x4xi8>
// CHECK: linalg.generic {{.+}} tensor<5xf32>
// CHECK: linalg.generic {{.+}} tensor<5x4xf32>

// -----

func.func @asserts_its_index(%x: tensor<17x4xi8>, %x2: tensor<17xf32>, %ids: tensor<5xi32>) -> tensor<5x4xf32> {
  %empty = tensor.empty() : tensor<17x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<17x4xi8>, tensor<17xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<5x4xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<5xi32>) outs(%empty2 : tensor<5x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %c17 = arith.constant 17 : index
    %ok = arith.cmpi ult, %row, %c17 : index
    cf.assert %ok, "out of range"
    %v = tensor.extract %table[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<5x4xf32>
  return %rows : tensor<5x4xf32>
}
// CHECK-LABEL: @asserts_its_index(
// CHECK: linalg.generic {{.+}} tensor<5x4xi8>
// CHECK: linalg.generic {{.+}} tensor<5xf32>
// CHECK: linalg.generic {{.+}} tensor<5x4xf32>

// -----

func.func @gather_op(%x: tensor<17x4xi8>, %x2: tensor<17xf32>, %ids: tensor<5xi32>) -> tensor<5x4xf32> {
  %empty = tensor.empty() : tensor<17x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<17x4xi8>, tensor<17xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<5x4xf32>
  %rows = iree_linalg_ext.gather dimension_map = [0] ins(%table, %ids : tensor<17x4xf32>, tensor<5xi32>) outs(%empty2 : tensor<5x4xf32>) -> tensor<5x4xf32>
  return %rows : tensor<5x4xf32>
}
// CHECK-LABEL: @gather_op(
// CHECK: linalg.generic {{.+}} tensor<5x4xi8>
// CHECK: linalg.generic {{.+}} tensor<5xf32>
// CHECK: linalg.generic {{.+}} tensor<5x4xf32>

// -----

func.func @one_row_of_each_batch(%x: tensor<12x4xf32>, %x2: tensor<4x8xf32>, %ids: tensor<2xi32>) -> tensor<2x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<12x8xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<12x8xf32>) -> tensor<12x8xf32>
  %product = linalg.matmul ins(%x, %x2 : tensor<12x4xf32>, tensor<4x8xf32>) outs(%fill : tensor<12x8xf32>) -> tensor<12x8xf32>
  %expanded = tensor.expand_shape %product [[0, 1], [2]] output_shape [2, 6, 8] : tensor<12x8xf32> into tensor<2x6x8xf32>
  %empty2 = tensor.empty() : tensor<2x8xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<2xi32>) outs(%empty2 : tensor<2x8xf32>) {
  ^bb0(%a: i32, %out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %expanded[%i, %row, %j] : tensor<2x6x8xf32>
    linalg.yield %v : f32
  } -> tensor<2x8xf32>
  return %rows : tensor<2x8xf32>
}
// CHECK-LABEL: @one_row_of_each_batch(
// CHECK: linalg.generic {{.+}} tensor<2x4xf32>
// CHECK: linalg.matmul {{.+}} tensor<2x8xf32>

// -----

func.func @one_row_of_each_batch_matmul(%x: tensor<2x6x4xf32>, %x2: tensor<2x4x8xf32>, %ids: tensor<2xi32>) -> tensor<2x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x6x8xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x6x8xf32>) -> tensor<2x6x8xf32>
  %product = linalg.batch_matmul ins(%x, %x2 : tensor<2x6x4xf32>, tensor<2x4x8xf32>) outs(%fill : tensor<2x6x8xf32>) -> tensor<2x6x8xf32>
  %empty2 = tensor.empty() : tensor<2x8xf32>
  // expected-remark @+1 {{the loops to merge are not side by side in every operand}}
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<2xi32>) outs(%empty2 : tensor<2x8xf32>) {
  ^bb0(%a: i32, %out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %product[%i, %row, %j] : tensor<2x6x8xf32>
    linalg.yield %v : f32
  } -> tensor<2x8xf32>
  return %rows : tensor<2x8xf32>
}
// CHECK-LABEL: @one_row_of_each_batch_matmul(
// CHECK: linalg.batch_matmul {{.+}} tensor<2x6x8xf32>
// CHECK: linalg.generic {{.+}} tensor<2x8xf32>

// -----

func.func @indices_are_sliced_meanwhile(%x: tensor<17x4xi8>, %x2: tensor<17xf32>, %ids: tensor<9xi32>) -> tensor<3x4xf32> {
  %empty = tensor.empty() : tensor<17x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<17x4xi8>, tensor<17xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<9xi32>
  %halved = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%ids : tensor<9xi32>) outs(%empty2 : tensor<9xi32>) {
  ^bb0(%a: i32, %out: i32):
    %one = arith.constant 1 : i32
    %v = arith.shrui %a, %one : i32
    linalg.yield %v : i32
  } -> tensor<9xi32>
  %empty3 = tensor.empty() : tensor<17x4xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%table : tensor<17x4xf32>) outs(%empty3 : tensor<17x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %part = tensor.extract_slice %halved[1] [3] [1] : tensor<9xi32> to tensor<3xi32>
  %empty4 = tensor.empty() : tensor<3x4xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%part : tensor<3xi32>) outs(%empty4 : tensor<3x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %exp[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  return %rows : tensor<3x4xf32>
}
// CHECK-LABEL: @indices_are_sliced_meanwhile(
// CHECK: tensor.extract_slice %arg2[1] [3] [1]
// CHECK: linalg.generic {{.+}} tensor<3xi32>
// CHECK: linalg.generic {{.+}} tensor<3x4xi8>
// CHECK: linalg.generic {{.+}} tensor<3xf32>
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>

// -----

func.func @value_read_twice_on_the_way(%x: tensor<17x4xf32>, %ids: tensor<3xi32>) -> tensor<3x4xf32> {
  %empty = tensor.empty() : tensor<17x4xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<17x4xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<17x4xf32>
  %sin = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%exp : tensor<17x4xf32>) outs(%empty2 : tensor<17x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.sin %a : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty3 = tensor.empty() : tensor<17x4xf32>
  %addf = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%exp, %sin : tensor<17x4xf32>, tensor<17x4xf32>) outs(%empty3 : tensor<17x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %v = arith.addf %a, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty4 = tensor.empty() : tensor<3x4xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<3xi32>) outs(%empty4 : tensor<3x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %addf[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  return %rows : tensor<3x4xf32>
}
// CHECK-LABEL: @value_read_twice_on_the_way(
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>

// -----

func.func @more_indices_than_rows(%x: tensor<17x4xi8>, %x2: tensor<17xf32>, %ids: tensor<20xi32>) -> tensor<20x4xf32> {
  %empty = tensor.empty() : tensor<17x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<17x4xi8>, tensor<17xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<20x4xf32>
  // expected-remark @+1 {{the lookup may take as many rows as its table has}}
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<20xi32>) outs(%empty2 : tensor<20x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %table[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<20x4xf32>
  return %rows : tensor<20x4xf32>
}
// CHECK-LABEL: @more_indices_than_rows(
// CHECK: linalg.generic {{.+}} tensor<17x4xf32>
// CHECK: linalg.generic {{.+}} tensor<20x4xf32>

// -----

func.func @table_has_another_user(%x: tensor<17x4xi8>, %x2: tensor<17xf32>, %ids: tensor<5xi32>) -> (tensor<5x4xf32>, tensor<17x4xf32>) {
  %empty = tensor.empty() : tensor<17x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<17x4xi8>, tensor<17xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<5x4xf32>
  // expected-remark @+1 {{another user needs the rest of its result}}
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<5xi32>) outs(%empty2 : tensor<5x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %table[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<5x4xf32>
  return %rows, %table : tensor<5x4xf32>, tensor<17x4xf32>
}
// CHECK-LABEL: @table_has_another_user(
// CHECK: linalg.generic {{.+}} tensor<17x4xf32>
// CHECK: linalg.generic {{.+}} tensor<5x4xf32>

// -----

func.func @two_lookups(%x: tensor<17x4xi8>, %x2: tensor<17xf32>, %ids: tensor<5xi32>, %ids2: tensor<3xi32>) -> (tensor<5x4xf32>, tensor<3x4xf32>) {
  %empty = tensor.empty() : tensor<17x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<17x4xi8>, tensor<17xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<5x4xf32>
  // expected-remark @+1 {{another lookup takes other rows of its result}}
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<5xi32>) outs(%empty2 : tensor<5x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %table[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<5x4xf32>
  %empty3 = tensor.empty() : tensor<3x4xf32>
  // expected-remark @+1 {{another lookup takes other rows of its result}}
  %rows2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids2 : tensor<3xi32>) outs(%empty3 : tensor<3x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %table[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  return %rows, %rows2 : tensor<5x4xf32>, tensor<3x4xf32>
}
// CHECK-LABEL: @two_lookups(
// CHECK: linalg.generic {{.+}} tensor<17x4xf32>
// CHECK: linalg.generic {{.+}} tensor<5x4xf32>
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>

// -----

func.func @part_of_each_row(%x: tensor<17x4xi8>, %x2: tensor<17xf32>, %ids: tensor<5xi32>) -> tensor<5x2xf32> {
  %empty = tensor.empty() : tensor<17x4xf32>
  %table = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x, %x2 : tensor<17x4xi8>, tensor<17xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: i8, %b: f32, %out: f32):
    %wide = arith.sitofp %a : i8 to f32
    %v = arith.mulf %wide, %b : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<5x2xf32>
  // expected-remark @+1 {{the lookup does not take whole rows}}
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<5xi32>) outs(%empty2 : tensor<5x2xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %table[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<5x2xf32>
  return %rows : tensor<5x2xf32>
}
// CHECK-LABEL: @part_of_each_row(
// CHECK: linalg.generic {{.+}} tensor<17x4xf32>
// CHECK: linalg.generic {{.+}} tensor<5x2xf32>

// -----

func.func @rows_made_by_a_reshape(%x: tensor<68xf32>, %ids: tensor<5xi32>) -> tensor<5x4xf32> {
  %empty = tensor.empty() : tensor<68xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<68xf32>) outs(%empty : tensor<68xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<68xf32>
  %expanded = tensor.expand_shape %exp [[0, 1]] output_shape [17, 4] : tensor<68xf32> into tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<5x4xf32>
  // expected-remark @+1 {{a reshape stands after it, and the rows that are looked up are not its own}}
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<5xi32>) outs(%empty2 : tensor<5x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %expanded[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<5x4xf32>
  return %rows : tensor<5x4xf32>
}
// CHECK-LABEL: @rows_made_by_a_reshape(
// CHECK: linalg.generic {{.+}} tensor<68xf32>
// CHECK: linalg.generic {{.+}} tensor<5x4xf32>

// -----

func.func @table_reads_indices(%x: tensor<17x4xf32>, %ids: tensor<5xi32>) -> tensor<5x4xf32> {
  %empty = tensor.empty() : tensor<17x4xf32>
  %indexed = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<17x4xf32>) outs(%empty : tensor<17x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %i = linalg.index 0 : index
    %int = arith.index_cast %i : index to i32
    %float = arith.sitofp %int : i32 to f32
    %v = arith.addf %a, %float : f32
    linalg.yield %v : f32
  } -> tensor<17x4xf32>
  %empty2 = tensor.empty() : tensor<5x4xf32>
  // expected-remark @+1 {{its body reads its loops' indices}}
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<5xi32>) outs(%empty2 : tensor<5x4xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %indexed[%row, %j] : tensor<17x4xf32>
    linalg.yield %v : f32
  } -> tensor<5x4xf32>
  return %rows : tensor<5x4xf32>
}
// CHECK-LABEL: @table_reads_indices(
// CHECK: linalg.generic {{.+}} tensor<17x4xf32>
// CHECK: linalg.generic {{.+}} tensor<5x4xf32>

// -----

func.func @padded_table(%x: tensor<17x4xf32>, %ids: tensor<5xi32>) -> tensor<5x6xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 1] high[0, 1] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %zero : f32
  } : tensor<17x4xf32> to tensor<17x6xf32>
  %empty = tensor.empty() : tensor<5x6xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<5xi32>) outs(%empty : tensor<5x6xf32>) {
  ^bb0(%a: i32, %out: f32):
    %j = linalg.index 1 : index
    %row = arith.index_cast %a : i32 to index
    %v = tensor.extract %padded[%row, %j] : tensor<17x6xf32>
    linalg.yield %v : f32
  } -> tensor<5x6xf32>
  return %rows : tensor<5x6xf32>
}
// CHECK-LABEL: @padded_table(
// CHECK: linalg.generic {{.+}} tensor<5x4xf32>
// CHECK: tensor.pad {{.+}}low[0, 1] high[0, 1]
