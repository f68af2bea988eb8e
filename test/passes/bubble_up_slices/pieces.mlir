// RUN: %opt %s --split-input-file --pass=bubble-up-slices --check --explain --verify-diagnostics | filecheck %s

func.func @one_piece(%x: tensor<2xf32>, %x2: tensor<4xf32>, %x3: tensor<7xf32>) -> tensor<4xf32> {
  %joined = tensor.concat dim(0) %x, %x2, %x3 : (tensor<2xf32>, tensor<4xf32>, tensor<7xf32>) -> tensor<13xf32>
  %part = tensor.extract_slice %joined[2] [4] [1] : tensor<13xf32> to tensor<4xf32>
  return %part : tensor<4xf32>
}
// CHECK-LABEL: @one_piece(
// CHECK-NOT: tensor.concat
// CHECK: return %arg1 :
// CHECK-NOT: tensor.concat

// -----

func.func @part_of_a_piece(%x: tensor<2xf32>, %x2: tensor<4xf32>, %x3: tensor<7xf32>) -> tensor<3xf32> {
  %joined = tensor.concat dim(0) %x, %x2, %x3 : (tensor<2xf32>, tensor<4xf32>, tensor<7xf32>) -> tensor<13xf32>
  %part = tensor.extract_slice %joined[7] [3] [2] : tensor<13xf32> to tensor<3xf32>
  return %part : tensor<3xf32>
}
// CHECK-LABEL: @part_of_a_piece(
// CHECK-NOT: tensor.concat
// CHECK: tensor.extract_slice %arg2[1] [3] [2]
// CHECK-NOT: tensor.concat

// -----

func.func @piece_behind_a_dynamic_one(%x: tensor<?xf32>, %x2: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %joined = tensor.concat dim(0) %x, %x2 : (tensor<?xf32>, tensor<4xf32>) -> tensor<?xf32>
  %part = tensor.extract_slice %joined[%size] [4] [1] : tensor<?xf32> to tensor<4xf32>
  return %part : tensor<4xf32>
}
// CHECK-LABEL: @piece_behind_a_dynamic_one(
// CHECK-NOT: tensor.concat
// CHECK: return %arg1 :
// CHECK-NOT: tensor.concat

// -----

func.func @piece_may_be_too_short(%x: tensor<?xf32>, %x2: tensor<4xf32>) -> tensor<2xf32> {
  %joined = tensor.concat dim(0) %x, %x2 : (tensor<?xf32>, tensor<4xf32>) -> tensor<?xf32>
  // expected-remark @+1 {{it moves or regroups the elements along that dim}}
  %part = tensor.extract_slice %joined[0] [2] [1] : tensor<?xf32> to tensor<2xf32>
  return %part : tensor<2xf32>
}
// CHECK-LABEL: @piece_may_be_too_short(
// CHECK: tensor.concat {{.+}} tensor<?xf32>
// CHECK: tensor.extract_slice {{.+}}[0] [2] [1]

// -----

func.func @nested_concats(%x: tensor<2xf32>, %x2: tensor<4xf32>, %x3: tensor<7xf32>) -> tensor<2xf32> {
  %joined = tensor.concat dim(0) %x, %x2 : (tensor<2xf32>, tensor<4xf32>) -> tensor<6xf32>
  %joined2 = tensor.concat dim(0) %joined, %x3 : (tensor<6xf32>, tensor<7xf32>) -> tensor<13xf32>
  %part = tensor.extract_slice %joined2[3] [2] [1] : tensor<13xf32> to tensor<2xf32>
  return %part : tensor<2xf32>
}
// CHECK-LABEL: @nested_concats(
// CHECK-NOT: tensor.concat
// CHECK: tensor.extract_slice %arg1[1] [2] [1]
// CHECK-NOT: tensor.concat

// -----

func.func @straddles_two_pieces(%x: tensor<2xf32>, %x2: tensor<4xf32>, %x3: tensor<7xf32>) -> tensor<5xf32> {
  %joined = tensor.concat dim(0) %x, %x2, %x3 : (tensor<2xf32>, tensor<4xf32>, tensor<7xf32>) -> tensor<13xf32>
  %part = tensor.extract_slice %joined[4] [5] [1] : tensor<13xf32> to tensor<5xf32>
  return %part : tensor<5xf32>
}
// CHECK-LABEL: @straddles_two_pieces(
// CHECK: tensor.extract_slice %arg1[2] [2] [1]
// CHECK: tensor.insert_slice {{.+}}[0] [2] [1]
// CHECK: tensor.extract_slice %arg2[0] [3] [1]
// CHECK: tensor.insert_slice {{.+}}[2] [3] [1]
// CHECK-NOT: tensor.concat

// -----

func.func @chain_of_inserts(%x: tensor<4xf32>, %x2: tensor<4xf32>, %x3: tensor<6x4xf32>) -> tensor<4xf32> {
  %updated = tensor.insert_slice %x2 into %x3[1, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<6x4xf32>
  %updated2 = tensor.insert_slice %x into %updated[3, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<6x4xf32>
  %part = tensor.extract_slice %updated2[1, 0] [1, 4] [1, 1] : tensor<6x4xf32> to tensor<4xf32>
  return %part : tensor<4xf32>
}
// CHECK-LABEL: @chain_of_inserts(
// CHECK-NOT: tensor.extract_slice
// CHECK: return %arg1 :
// CHECK-NOT: tensor.extract_slice

// -----

func.func @beside_an_insert(%x: tensor<4xf32>, %x2: tensor<6x4xf32>) -> tensor<3x4xf32> {
  %updated = tensor.insert_slice %x into %x2[1, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<6x4xf32>
  %part = tensor.extract_slice %updated[2, 0] [3, 4] [1, 1] : tensor<6x4xf32> to tensor<3x4xf32>
  return %part : tensor<3x4xf32>
}
// CHECK-LABEL: @beside_an_insert(
// CHECK: tensor.extract_slice %arg1[2, 0] [3, 4] [1, 1]

// -----

func.func @between_strided_inserts(%x: tensor<4xf32>, %x2: tensor<8xf32>) -> tensor<4xf32> {
  %updated = tensor.insert_slice %x into %x2[0] [4] [2] : tensor<4xf32> into tensor<8xf32>
  %part = tensor.extract_slice %updated[1] [4] [2] : tensor<8xf32> to tensor<4xf32>
  return %part : tensor<4xf32>
}
// CHECK-LABEL: @between_strided_inserts(
// CHECK: tensor.extract_slice %arg1[1] [4] [2]

// -----

func.func @insert_may_overlap(%x: tensor<2xf32>, %x2: tensor<8xf32>, %at: index) -> tensor<2xf32> {
  %updated = tensor.insert_slice %x into %x2[%at] [2] [1] : tensor<2xf32> into tensor<8xf32>
  // expected-remark @+1 {{it moves or regroups the elements along that dim}}
  %part = tensor.extract_slice %updated[1] [2] [1] : tensor<8xf32> to tensor<2xf32>
  return %part : tensor<2xf32>
}
// CHECK-LABEL: @insert_may_overlap(
// CHECK: tensor.insert_slice %arg0{{.+}}[%arg2] [2] [1]
// CHECK: tensor.extract_slice {{.+}}[1] [2] [1]

// -----

func.func @inside_a_pad(%x: tensor<6xf32>) -> tensor<4xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[2] high[2] {
  ^bb0(%i0: index):
    tensor.yield %zero : f32
  } : tensor<6xf32> to tensor<10xf32>
  %part = tensor.extract_slice %padded[3] [4] [1] : tensor<10xf32> to tensor<4xf32>
  return %part : tensor<4xf32>
}
// CHECK-LABEL: @inside_a_pad(
// CHECK: tensor.extract_slice %arg0[1] [4] [1]

// -----

func.func @edge_of_a_pad(%x: tensor<6xf32>) -> tensor<4xf32> {
  %padded = tensor.pad %x low[2] high[2] {
  ^bb0(%i0: index):
    %int = arith.index_cast %i0 : index to i32
    %v = arith.sitofp %int : i32 to f32
    tensor.yield %v : f32
  } : tensor<6xf32> to tensor<10xf32>
  %part = tensor.extract_slice %padded[1] [4] [1] : tensor<10xf32> to tensor<4xf32>
  return %part : tensor<4xf32>
}
// CHECK-LABEL: @edge_of_a_pad(
// CHECK: tensor.extract_slice %arg0[0] [3] [1]
// CHECK: tensor.pad {{.+}}low[1] high[0]

// -----

func.func @unread_slice_of_a_pad(%x: tensor<6xf32>) -> tensor<6xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[2] high[2] {
  ^bb0(%i0: index):
    tensor.yield %zero : f32
  } : tensor<6xf32> to tensor<10xf32>
  %part = tensor.extract_slice %padded[1] [4] [1] : tensor<10xf32> to tensor<4xf32>
  return %x : tensor<6xf32>
}
// CHECK-LABEL: @unread_slice_of_a_pad(
// CHECK-NOT: tensor.extract_slice
// CHECK: return %arg0 :
// CHECK-NOT: tensor.extract_slice

// -----

func.func @size_of_pad_asked_in_region(%x: tensor<6x?xf32>, %flag: i1) -> (tensor<4x?xf32>, index) {
  %c1 = arith.constant 1 : index
  %size = tensor.dim %x, %c1 : tensor<6x?xf32>
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[2, 0] high[2, 0] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %zero : f32
  } : tensor<6x?xf32> to tensor<10x?xf32>
  // expected-remark @+1 {{another user needs the rest of its result}}
  %part = tensor.extract_slice %padded[1, 0] [4, %size] [1, 1] : tensor<10x?xf32> to tensor<4x?xf32>
  %chosen = scf.if %flag -> index {
    %inner = tensor.dim %padded, %c1 : tensor<10x?xf32>
    scf.yield %inner : index
  } else {
    scf.yield %c1 : index
  }
  return %part, %chosen : tensor<4x?xf32>, index
}
// CHECK-LABEL: @size_of_pad_asked_in_region(
// CHECK: tensor.pad %arg0{{.+}}low[2, 0] high[2, 0]
// CHECK: tensor.extract_slice {{.+}}[1, 0] [4, %{{.+}}] [1, 1]

// -----

func.func @slice_only_asked_for_its_size(%x: tensor<6x?xf32>) -> index {
  %c1 = arith.constant 1 : index
  %size = tensor.dim %x, %c1 : tensor<6x?xf32>
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[2, 0] high[2, 0] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %zero : f32
  } : tensor<6x?xf32> to tensor<10x?xf32>
  %part = tensor.extract_slice %padded[1, 0] [4, %size] [1, 1] : tensor<10x?xf32> to tensor<4x?xf32>
  %size2 = tensor.dim %part, %c1 : tensor<4x?xf32>
  return %size2 : index
}
// CHECK-LABEL: @slice_only_asked_for_its_size(
// CHECK-NOT: tensor.extract_slice
// CHECK: return %{{.+}} :
// CHECK-NOT: tensor.extract_slice

// -----

func.func @size_only_the_pad_has(%x: tensor<6x?xf32>, %n: index) -> tensor<2x?xf32> {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, %n] high[0, 1] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %zero : f32
  } : tensor<6x?xf32> to tensor<6x?xf32>
  %size2 = tensor.dim %padded, %c1 : tensor<6x?xf32>
  %empty = tensor.empty(%size2) : tensor<6x?xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%padded : tensor<6x?xf32>) outs(%empty : tensor<6x?xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<6x?xf32>
  %part = tensor.extract_slice %exp[1, 0] [2, %size2] [1, 1] : tensor<6x?xf32> to tensor<2x?xf32>
  return %part : tensor<2x?xf32>
}
// CHECK-LABEL: @size_only_the_pad_has(
// CHECK: tensor.extract_slice %arg0[1, 0] [2, %{{.+}}] [1, 1]
// CHECK: tensor.pad {{.+}}low[0, %arg1] high[0, 1]
// CHECK: linalg.generic {{.+}} tensor<2x?xf32>

// -----

func.func @slice_of_a_slice(%x: tensor<30x4xf32>, %at: index) -> tensor<3xf32> {
  %part = tensor.extract_slice %x[2, 1] [12, 1] [2, 1] : tensor<30x4xf32> to tensor<12xf32>
  %part2 = tensor.extract_slice %part[%at] [3] [2] : tensor<12xf32> to tensor<3xf32>
  return %part2 : tensor<3xf32>
}
// CHECK-LABEL: @slice_of_a_slice(
// CHECK: tensor.extract_slice %arg0[%{{.+}}, 1] [3, 1] [4, 1]

// -----

func.func @piece_with_unit_dim_of_dynamic_length(%x: tensor<1x4xf32>, %x2: tensor<1x4xf32>, %n: index) -> tensor<?x2xf32> {
  %joined = tensor.concat dim(1) %x, %x2 : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x8xf32>
  // expected-remark @+1 {{the slice may have no elements}}
  %part = tensor.extract_slice %joined[0, 5] [%n, 2] [1, 1] : tensor<1x8xf32> to tensor<?x2xf32>
  return %part : tensor<?x2xf32>
}
// CHECK-LABEL: @piece_with_unit_dim_of_dynamic_length(
// CHECK: tensor.concat {{.+}} tensor<1x8xf32>
// CHECK: tensor.extract_slice {{.+}}[0, 5] [%arg2, 2] [1, 1]
