// RUN: %opt %s --split-input-file --pass=optimize --check --explain --verify-diagnostics | filecheck %s

func.func @edge_padding(%x: tensor<3x7xf32>) -> tensor<3x12xf32> {
  %part = tensor.extract_slice %x[0, 0] [3, 1] [1, 1] : tensor<3x7xf32> to tensor<3x1xf32>
  %part2 = tensor.extract_slice %x[0, 6] [3, 1] [1, 1] : tensor<3x7xf32> to tensor<3x1xf32>
  %joined = tensor.concat dim(1) %part, %part : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  %joined2 = tensor.concat dim(1) %part2, %part2, %part2 : (tensor<3x1xf32>, tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  %joined3 = tensor.concat dim(1) %joined, %x, %joined2 : (tensor<3x2xf32>, tensor<3x7xf32>, tensor<3x3xf32>) -> tensor<3x12xf32>
  %empty = tensor.empty() : tensor<3x12xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%joined3 : tensor<3x12xf32>) outs(%empty : tensor<3x12xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<3x12xf32>
  return %exp : tensor<3x12xf32>
}
// CHECK-LABEL: @edge_padding(
// CHECK-NOT: tensor.concat
// CHECK: linalg.generic {{.+}} tensor<3x12xf32>
// CHECK-NOT: tensor.concat
// CHECK: linalg.generic {{.+}} tensor<3x12xf32>
// CHECK-NOT: tensor.concat

// -----

func.func @edge_padding_of_dynamic_length(%x: tensor<3x?xf32>) -> tensor<3x?xf32> {
  %c1 = arith.constant 1 : index
  %size = tensor.dim %x, %c1 : tensor<3x?xf32>
  %part = tensor.extract_slice %x[0, 0] [3, 1] [1, 1] : tensor<3x?xf32> to tensor<3x1xf32>
  %last = arith.subi %size, %c1 : index
  %part2 = tensor.extract_slice %x[0, %last] [3, 1] [1, 1] : tensor<3x?xf32> to tensor<3x1xf32>
  %joined = tensor.concat dim(1) %part, %part : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  %joined2 = tensor.concat dim(1) %part2, %part2, %part2 : (tensor<3x1xf32>, tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  %c2 = arith.constant 2 : index
  %sum = arith.addi %c2, %size : index
  %c3 = arith.constant 3 : index
  %sum2 = arith.addi %sum, %c3 : index
  %joined3 = tensor.concat dim(1) %joined, %x, %joined2 : (tensor<3x2xf32>, tensor<3x?xf32>, tensor<3x3xf32>) -> tensor<3x?xf32>
  %empty = tensor.empty(%sum2) : tensor<3x?xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%joined3 : tensor<3x?xf32>) outs(%empty : tensor<3x?xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<3x?xf32>
  return %exp : tensor<3x?xf32>
}
// CHECK-LABEL: @edge_padding_of_dynamic_length(
// CHECK-NOT: tensor.concat
// CHECK: linalg.generic {{.+}} tensor<3x?xf32>
// CHECK-NOT: tensor.concat
// CHECK: linalg.generic {{.+}} tensor<3x?xf32>
// CHECK-NOT: tensor.concat

// -----

func.func @edge_padding_in_two_dims(%x: tensor<5x7xf32>) -> tensor<10x12xf32> {
  %part = tensor.extract_slice %x[0, 0] [5, 1] [1, 1] : tensor<5x7xf32> to tensor<5x1xf32>
  %part2 = tensor.extract_slice %x[0, 6] [5, 1] [1, 1] : tensor<5x7xf32> to tensor<5x1xf32>
  %joined = tensor.concat dim(1) %part, %part : (tensor<5x1xf32>, tensor<5x1xf32>) -> tensor<5x2xf32>
  %joined2 = tensor.concat dim(1) %part2, %part2, %part2 : (tensor<5x1xf32>, tensor<5x1xf32>, tensor<5x1xf32>) -> tensor<5x3xf32>
  %joined3 = tensor.concat dim(1) %joined, %x, %joined2 : (tensor<5x2xf32>, tensor<5x7xf32>, tensor<5x3xf32>) -> tensor<5x12xf32>
  %part3 = tensor.extract_slice %joined3[0, 0] [1, 12] [1, 1] : tensor<5x12xf32> to tensor<1x12xf32>
  %part4 = tensor.extract_slice %joined3[4, 0] [1, 12] [1, 1] : tensor<5x12xf32> to tensor<1x12xf32>
  %joined4 = tensor.concat dim(0) %part3, %part3 : (tensor<1x12xf32>, tensor<1x12xf32>) -> tensor<2x12xf32>
  %joined5 = tensor.concat dim(0) %part4, %part4, %part4 : (tensor<1x12xf32>, tensor<1x12xf32>, tensor<1x12xf32>) -> tensor<3x12xf32>
  %joined6 = tensor.concat dim(0) %joined4, %joined3, %joined5 : (tensor<2x12xf32>, tensor<5x12xf32>, tensor<3x12xf32>) -> tensor<10x12xf32>
  %empty = tensor.empty() : tensor<10x12xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%joined6 : tensor<10x12xf32>) outs(%empty : tensor<10x12xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<10x12xf32>
  return %exp : tensor<10x12xf32>
}
// CHECK-LABEL: @edge_padding_in_two_dims(
// CHECK-NOT: tensor.concat
// CHECK: linalg.generic {{.+}} tensor<10x12xf32>
// CHECK-NOT: tensor.concat
// CHECK: linalg.generic {{.+}} tensor<10x12xf32>
// CHECK-NOT: tensor.concat

// -----

func.func @partial_rotary(%x: tensor<3x80xf32>, %x2: tensor<3x32xf32>, %x3: tensor<3x32xf32>) -> tensor<3x80xf32> {
  %part = tensor.extract_slice %x[0, 0] [3, 32] [1, 1] : tensor<3x80xf32> to tensor<3x32xf32>
  %part2 = tensor.extract_slice %part[0, 16] [3, 16] [1, 1] : tensor<3x32xf32> to tensor<3x16xf32>
  %empty = tensor.empty() : tensor<3x16xf32>
  %negf = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%part2 : tensor<3x16xf32>) outs(%empty : tensor<3x16xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = arith.negf %a : f32
    linalg.yield %v : f32
  } -> tensor<3x16xf32>
  %part3 = tensor.extract_slice %part[0, 0] [3, 16] [1, 1] : tensor<3x32xf32> to tensor<3x16xf32>
  %joined = tensor.concat dim(1) %negf, %part3 : (tensor<3x16xf32>, tensor<3x16xf32>) -> tensor<3x32xf32>
  %empty2 = tensor.empty() : tensor<3x32xf32>
  %mulf = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%part, %x2 : tensor<3x32xf32>, tensor<3x32xf32>) outs(%empty2 : tensor<3x32xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %v = arith.mulf %a, %b : f32
    linalg.yield %v : f32
  } -> tensor<3x32xf32>
  %empty3 = tensor.empty() : tensor<3x32xf32>
  %mulf2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%joined, %x3 : tensor<3x32xf32>, tensor<3x32xf32>) outs(%empty3 : tensor<3x32xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %v = arith.mulf %a, %b : f32
    linalg.yield %v : f32
  } -> tensor<3x32xf32>
  %empty4 = tensor.empty() : tensor<3x32xf32>
  %addf = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%mulf, %mulf2 : tensor<3x32xf32>, tensor<3x32xf32>) outs(%empty4 : tensor<3x32xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %v = arith.addf %a, %b : f32
    linalg.yield %v : f32
  } -> tensor<3x32xf32>
  %part4 = tensor.extract_slice %x[0, 32] [3, 48] [1, 1] : tensor<3x80xf32> to tensor<3x48xf32>
  %joined2 = tensor.concat dim(1) %addf, %part4 : (tensor<3x32xf32>, tensor<3x48xf32>) -> tensor<3x80xf32>
  return %joined2 : tensor<3x80xf32>
}
// CHECK-LABEL: @partial_rotary(
// CHECK-NOT: tensor.concat
// CHECK: linalg.generic {{.+}} tensor<3x5x16xf32>
// CHECK-NOT: tensor.concat

// -----

func.func @pieces_in_blocks(%x: tensor<3x32xf32>, %x2: tensor<3x48xf32>) -> tensor<3x80xf32> {
  %joined = tensor.concat dim(1) %x, %x2 : (tensor<3x32xf32>, tensor<3x48xf32>) -> tensor<3x80xf32>
  %empty = tensor.empty() : tensor<3x80xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%joined : tensor<3x80xf32>) outs(%empty : tensor<3x80xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<3x80xf32>
  return %exp : tensor<3x80xf32>
}
// CHECK-LABEL: @pieces_in_blocks(
// CHECK-NOT: tensor.concat
// CHECK: linalg.generic {{.+}} tensor<3x5x16xf32>
// CHECK-NOT: tensor.concat
// CHECK: linalg.generic {{.+}} tensor<3x5x16xf32>
// CHECK-NOT: tensor.concat

// -----

func.func @short_runs(%x: tensor<1024x3xf32>, %x2: tensor<1024x4xf32>) -> tensor<1024x7xf32> {
  // expected-remark @+1 {{a gather would read runs of few adjacent elements}}
  %joined = tensor.concat dim(1) %x, %x2 : (tensor<1024x3xf32>, tensor<1024x4xf32>) -> tensor<1024x7xf32>
  %empty = tensor.empty() : tensor<1024x7xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%joined : tensor<1024x7xf32>) outs(%empty : tensor<1024x7xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<1024x7xf32>
  return %exp : tensor<1024x7xf32>
}
// CHECK-LABEL: @short_runs(
// CHECK: tensor.concat {{.+}} tensor<1024x7xf32>
// CHECK: linalg.generic {{.+}} tensor<1024x7xf32>

// -----

func.func @nothing_to_fuse_with(%x: tensor<3x32xf32>, %x2: tensor<3x48xf32>) -> tensor<3x80xf32> {
  // expected-remark @+1 {{its pieces differ in size, and a select would have no op to fuse with}}
  %joined = tensor.concat dim(1) %x, %x2 : (tensor<3x32xf32>, tensor<3x48xf32>) -> tensor<3x80xf32>
  return %joined : tensor<3x80xf32>
}
// CHECK-LABEL: @nothing_to_fuse_with(
// CHECK: tensor.concat {{.+}} tensor<3x80xf32>

// -----

func.func @written_in_place(%x: tensor<3x8xf32>, %x2: tensor<3x8xf32>) -> tensor<6x8xf32> {
  // expected-remark @+1 {{IREE writes its pieces in place, and a select would have no op to fuse with}}
  %joined = tensor.concat dim(0) %x, %x2 : (tensor<3x8xf32>, tensor<3x8xf32>) -> tensor<6x8xf32>
  return %joined : tensor<6x8xf32>
}
// CHECK-LABEL: @written_in_place(
// CHECK: tensor.concat {{.+}} tensor<6x8xf32>

// -----

func.func @piece_of_dynamic_length(%x: tensor<3x?xf32>, %x2: tensor<3x4xf32>) -> tensor<3x?xf32> {
  %c1 = arith.constant 1 : index
  %size = tensor.dim %x, %c1 : tensor<3x?xf32>
  %c4 = arith.constant 4 : index
  %sum = arith.addi %size, %c4 : index
  // expected-remark @+1 {{a piece of dynamic length may be empty, so a select could not read it}}
  %joined = tensor.concat dim(1) %x, %x2 : (tensor<3x?xf32>, tensor<3x4xf32>) -> tensor<3x?xf32>
  %empty = tensor.empty(%sum) : tensor<3x?xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%joined : tensor<3x?xf32>) outs(%empty : tensor<3x?xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<3x?xf32>
  return %exp : tensor<3x?xf32>
}
// CHECK-LABEL: @piece_of_dynamic_length(
// CHECK: tensor.concat {{.+}} tensor<3x?xf32>
// CHECK: linalg.generic {{.+}} tensor<3x?xf32>

// -----

func.func @too_many_nested_pieces(%x: tensor<1xf32>, %x2: tensor<2xf32>, %x3: tensor<3xf32>, %x4: tensor<4xf32>, %x5: tensor<5xf32>) -> tensor<15xf32> {
  %joined = tensor.concat dim(0) %x, %x2, %x3 : (tensor<1xf32>, tensor<2xf32>, tensor<3xf32>) -> tensor<6xf32>
  %joined2 = tensor.concat dim(0) %x4, %x5 : (tensor<4xf32>, tensor<5xf32>) -> tensor<9xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  // expected-remark @+1 {{it has more than 4 pieces, and each element would read them all}}
  %joined3 = tensor.concat dim(0) %joined, %joined2 : (tensor<6xf32>, tensor<9xf32>) -> tensor<15xf32>
  return %joined3 : tensor<15xf32>
}
// CHECK-LABEL: @too_many_nested_pieces(
// CHECK: tensor.insert_slice {{.+}}[0] [1] [1]
// CHECK: tensor.insert_slice %arg1{{.+}}[1] [2] [1]
// CHECK: tensor.insert_slice %arg2{{.+}}[3] [3] [1]
// CHECK: tensor.insert_slice %arg3{{.+}}[6] [4] [1]
// CHECK: tensor.insert_slice %arg4{{.+}}[10] [5] [1]
// CHECK-NOT: tensor.concat

// -----

func.func @pad_crosses(%x: tensor<2x5xf32>, %x2: tensor<3x5xf32>, %x3: tensor<4x5xf32>) -> tensor<10x8xf32> {
  %empty = tensor.empty() : tensor<2x5xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<2x5xf32>) outs(%empty : tensor<2x5xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<2x5xf32>
  %empty2 = tensor.empty() : tensor<3x5xf32>
  %exp2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x2 : tensor<3x5xf32>) outs(%empty2 : tensor<3x5xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<3x5xf32>
  %empty3 = tensor.empty() : tensor<4x5xf32>
  %exp3 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x3 : tensor<4x5xf32>) outs(%empty3 : tensor<4x5xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<4x5xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  // expected-remark @+1 {{IREE writes its pieces in place, and they have to be stored anyway}}
  %joined = tensor.concat dim(0) %exp, %exp2, %exp3 : (tensor<2x5xf32>, tensor<3x5xf32>, tensor<4x5xf32>) -> tensor<9x5xf32>
  %zero = arith.constant 0.0 : f32
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %padded = tensor.pad %joined low[1, 1] high[0, 2] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %zero : f32
  } : tensor<9x5xf32> to tensor<10x8xf32>
  return %padded : tensor<10x8xf32>
}
// CHECK-LABEL: @pad_crosses(
// CHECK: linalg.generic {{.+}} tensor<2x5xf32>
// CHECK: linalg.generic {{.+}} tensor<3x5xf32>
// CHECK: linalg.generic {{.+}} tensor<4x5xf32>
// CHECK: tensor.insert_slice {{.+}}[1, 1] [2, 5] [1, 1]
// CHECK: tensor.insert_slice {{.+}}[0, 0] [3, 8] [1, 1]
// CHECK: tensor.insert_slice {{.+}}[0, 1] [3, 5] [1, 1]
// CHECK: tensor.insert_slice {{.+}}[3, 0] [3, 8] [1, 1]
// CHECK: tensor.insert_slice {{.+}}[0, 1] [4, 5] [1, 1]
// CHECK: tensor.insert_slice {{.+}}[6, 0] [4, 8] [1, 1]
// CHECK-NOT: tensor.concat

// -----

func.func @pad_of_an_inner_concat(%x: tensor<1024x2xf32>, %x2: tensor<1024x3xf32>) -> tensor<1025x8xf32> {
  %empty = tensor.empty() : tensor<1024x2xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<1024x2xf32>) outs(%empty : tensor<1024x2xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<1024x2xf32>
  %empty2 = tensor.empty() : tensor<1024x3xf32>
  %exp2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x2 : tensor<1024x3xf32>) outs(%empty2 : tensor<1024x3xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<1024x3xf32>
  %joined = tensor.concat dim(1) %exp, %exp2 : (tensor<1024x2xf32>, tensor<1024x3xf32>) -> tensor<1024x5xf32>
  %zero = arith.constant 0.0 : f32
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %padded = tensor.pad %joined low[1, 1] high[0, 2] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %zero : f32
  } : tensor<1024x5xf32> to tensor<1025x8xf32>
  return %padded : tensor<1025x8xf32>
}
// CHECK-LABEL: @pad_of_an_inner_concat(
// CHECK: linalg.generic {{.+}} tensor<1024x2xf32>
// CHECK: linalg.generic {{.+}} tensor<1024x3xf32>
// CHECK: tensor.insert_slice {{.+}}[1, 1] [1024, 2] [1, 1]
// CHECK: tensor.insert_slice {{.+}}[1, 3] [1024, 3] [1, 1]
// CHECK-NOT: tensor.concat

// -----

func.func @start_of_a_dynamic_dim(%x: tensor<3x?xf32>, %x2: tensor<3x32xf32>) -> tensor<3x48xf32> {
  %part = tensor.extract_slice %x[0, 0] [3, 16] [1, 1] : tensor<3x?xf32> to tensor<3x16xf32>
  %empty = tensor.empty() : tensor<3x16xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%part : tensor<3x16xf32>) outs(%empty : tensor<3x16xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<3x16xf32>
  %joined = tensor.concat dim(1) %exp, %x2 : (tensor<3x16xf32>, tensor<3x32xf32>) -> tensor<3x48xf32>
  %empty2 = tensor.empty() : tensor<3x48xf32>
  %exp2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%joined : tensor<3x48xf32>) outs(%empty2 : tensor<3x48xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<3x48xf32>
  return %exp2 : tensor<3x48xf32>
}
// CHECK-LABEL: @start_of_a_dynamic_dim(
// CHECK-NOT: tensor.concat
// CHECK: linalg.generic {{.+}} tensor<3x3x16xf32>
// CHECK-NOT: tensor.concat
// CHECK: linalg.generic {{.+}} tensor<3x3x16xf32>
// CHECK-NOT: tensor.concat

// -----

func.func @pad_reads_indices(%x: tensor<2x5xf32>, %x2: tensor<3x5xf32>) -> tensor<6x8xf32> {
  // expected-remark @+1 {{its pieces differ in size, and a select would have no op to fuse with}}
  %joined = tensor.concat dim(0) %x, %x2 : (tensor<2x5xf32>, tensor<3x5xf32>) -> tensor<5x5xf32>
  // expected-remark @below {{its result is returned or stored, so it has to be written out}}
  %padded = tensor.pad %joined low[1, 1] high[0, 2] {
  ^bb0(%i0: index, %i1: index):
    %int = arith.index_cast %i0 : index to i32
    %v = arith.sitofp %int : i32 to f32
    tensor.yield %v : f32
  } : tensor<5x5xf32> to tensor<6x8xf32>
  return %padded : tensor<6x8xf32>
}
// CHECK-LABEL: @pad_reads_indices(
// CHECK: tensor.concat {{.+}} tensor<5x5xf32>
// CHECK: tensor.pad {{.+}}low[1, 1] high[0, 2]

// -----

func.func @large_edge_padding(%x: tensor<128x64xf32>) -> tensor<128x68xf32> {
  // expected-remark @below {{IREE reads it in place}}
  %first = tensor.extract_slice %x[0, 0] [128, 2] [1, 1] : tensor<128x64xf32> to tensor<128x2xf32>
  // expected-remark @below {{IREE reads it in place}}
  %last = tensor.extract_slice %x[0, 62] [128, 2] [1, 1] : tensor<128x64xf32> to tensor<128x2xf32>
  // expected-remark @+1 {{a gather would read runs of few adjacent elements}}
  %joined = tensor.concat dim(1) %first, %x, %last : (tensor<128x2xf32>, tensor<128x64xf32>, tensor<128x2xf32>) -> tensor<128x68xf32>
  return %joined : tensor<128x68xf32>
}
// CHECK-LABEL: @large_edge_padding(
// CHECK: tensor.concat

// -----

// IREE marks an argument once for each shape that it is read in. Both marks hold the same elements.
func.func @argument_marked_twice(%x: tensor<3x7xf32>) -> tensor<3x8xf32> {
  %one = iree_tensor_ext.compute_barrier.start %x : tensor<3x7xf32> -> tensor<3x7xf32>
  %other = iree_tensor_ext.compute_barrier.start %x : tensor<3x7xf32> -> tensor<3x7xf32>
  %first = tensor.extract_slice %one[0, 0] [3, 1] [1, 1] : tensor<3x7xf32> to tensor<3x1xf32>
  %joined = tensor.concat dim(1) %first, %other : (tensor<3x1xf32>, tensor<3x7xf32>) -> tensor<3x8xf32>
  return %joined : tensor<3x8xf32>
}
// CHECK-LABEL: @argument_marked_twice(
// CHECK-NOT: tensor.concat
// CHECK: linalg.generic
// CHECK: tensor.extract %
// CHECK-NOT: tensor.extract %
