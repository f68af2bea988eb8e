// RUN: %opt %s --split-input-file --pass=fold-transposes --check --explain --verify-diagnostics | filecheck %s

func.func @softmax(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %empty = tensor.empty() : tensor<3x4x2xf32>
  %transposed = linalg.transpose ins(%x : tensor<2x3x4xf32>) outs(%empty : tensor<3x4x2xf32>) permutation = [1, 2, 0]
  %empty2 = tensor.empty() : tensor<3x4x2xf32>
  %softmax = linalg.softmax dimension(2) ins(%transposed : tensor<3x4x2xf32>) outs(%empty2 : tensor<3x4x2xf32>) -> tensor<3x4x2xf32>
  %empty3 = tensor.empty() : tensor<2x3x4xf32>
  %transposed2 = linalg.transpose ins(%softmax : tensor<3x4x2xf32>) outs(%empty3 : tensor<2x3x4xf32>) permutation = [2, 0, 1]
  return %transposed2 : tensor<2x3x4xf32>
}
// CHECK-LABEL: @softmax(
// CHECK-NOT: linalg.transpose
// CHECK: linalg.softmax {{.+}} tensor<2x3x4xf32>
// CHECK-NOT: linalg.transpose

// -----

func.func @pad_that_reads_indices(%x: tensor<2x3x4xf32>) -> tensor<4x4x7xf32> {
  %empty = tensor.empty() : tensor<3x4x2xf32>
  %transposed = linalg.transpose ins(%x : tensor<2x3x4xf32>) outs(%empty : tensor<3x4x2xf32>) permutation = [1, 2, 0]
  %padded = tensor.pad %transposed low[1, 0, 2] high[0, 3, 0] {
  ^bb0(%i0: index, %i1: index, %i2: index):
    %int = arith.index_cast %i0 : index to i32
    %v = arith.sitofp %int : i32 to f32
    tensor.yield %v : f32
  } : tensor<3x4x2xf32> to tensor<4x7x4xf32>
  %empty2 = tensor.empty() : tensor<4x4x7xf32>
  %transposed2 = linalg.transpose ins(%padded : tensor<4x7x4xf32>) outs(%empty2 : tensor<4x4x7xf32>) permutation = [2, 0, 1]
  return %transposed2 : tensor<4x4x7xf32>
}
// CHECK-LABEL: @pad_that_reads_indices(
// CHECK-NOT: linalg.transpose
// CHECK: tensor.pad %arg0{{.+}}low[2, 1, 0] high[0, 0, 3]
// CHECK-NOT: linalg.transpose

// -----

func.func @dynamic_pad(%x: tensor<4x?xf32>, %n: index) -> (tensor<6x?xf32>, index) {
  %c1 = arith.constant 1 : index
  %size = tensor.dim %x, %c1 : tensor<4x?xf32>
  %empty = tensor.empty(%size) : tensor<?x4xf32>
  %transposed = linalg.transpose ins(%x : tensor<4x?xf32>) outs(%empty : tensor<?x4xf32>) permutation = [1, 0]
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %transposed low[%n, 0] high[1, 2] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %zero : f32
  } : tensor<?x4xf32> to tensor<?x6xf32>
  %c0 = arith.constant 0 : index
  %size2 = tensor.dim %padded, %c0 : tensor<?x6xf32>
  %empty2 = tensor.empty(%size2) : tensor<6x?xf32>
  %transposed2 = linalg.transpose ins(%padded : tensor<?x6xf32>) outs(%empty2 : tensor<6x?xf32>) permutation = [1, 0]
  return %transposed2, %size2 : tensor<6x?xf32>, index
}
// CHECK-LABEL: @dynamic_pad(
// CHECK-NOT: linalg.transpose
// CHECK: tensor.pad %arg0{{.+}}low[0, %arg1] high[2, 1]
// CHECK-NOT: linalg.transpose

// -----

func.func @concat(%x: tensor<3x4xf32>, %x2: tensor<3x2xf32>) -> tensor<3x6xf32> {
  %empty = tensor.empty() : tensor<4x3xf32>
  %transposed = linalg.transpose ins(%x : tensor<3x4xf32>) outs(%empty : tensor<4x3xf32>) permutation = [1, 0]
  %empty2 = tensor.empty() : tensor<2x3xf32>
  %transposed2 = linalg.transpose ins(%x2 : tensor<3x2xf32>) outs(%empty2 : tensor<2x3xf32>) permutation = [1, 0]
  %joined = tensor.concat dim(0) %transposed, %transposed2 : (tensor<4x3xf32>, tensor<2x3xf32>) -> tensor<6x3xf32>
  %empty3 = tensor.empty() : tensor<3x6xf32>
  %transposed3 = linalg.transpose ins(%joined : tensor<6x3xf32>) outs(%empty3 : tensor<3x6xf32>) permutation = [1, 0]
  return %transposed3 : tensor<3x6xf32>
}
// CHECK-LABEL: @concat(
// CHECK-NOT: tensor.concat
// CHECK: tensor.insert_slice %arg0{{.+}}[0, 0] [3, 4] [1, 1]
// CHECK-NOT: tensor.concat
// CHECK: tensor.insert_slice %arg1{{.+}}[0, 4] [3, 2] [1, 1]
// CHECK-NOT: tensor.concat

// -----

func.func @dynamic_concat(%x: tensor<?x4xf32>, %x2: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?x4xf32>
  %empty = tensor.empty(%size) : tensor<4x?xf32>
  %transposed = linalg.transpose ins(%x : tensor<?x4xf32>) outs(%empty : tensor<4x?xf32>) permutation = [1, 0]
  %size2 = tensor.dim %x2, %c0 : tensor<?x4xf32>
  %empty2 = tensor.empty(%size2) : tensor<4x?xf32>
  %transposed2 = linalg.transpose ins(%x2 : tensor<?x4xf32>) outs(%empty2 : tensor<4x?xf32>) permutation = [1, 0]
  %sum = arith.addi %size, %size2 : index
  %joined = tensor.concat dim(1) %transposed, %transposed2 : (tensor<4x?xf32>, tensor<4x?xf32>) -> tensor<4x?xf32>
  %empty3 = tensor.empty(%sum) : tensor<?x4xf32>
  %transposed3 = linalg.transpose ins(%joined : tensor<4x?xf32>) outs(%empty3 : tensor<?x4xf32>) permutation = [1, 0]
  return %transposed3 : tensor<?x4xf32>
}
// CHECK-LABEL: @dynamic_concat(
// CHECK-NOT: linalg.transpose
// CHECK: tensor.concat {{.+}} tensor<?x4xf32>
// CHECK-NOT: linalg.transpose

// -----

func.func @pad_of_softmax(%x: tensor<3x4xf32>) -> tensor<5x5xf32> {
  %empty = tensor.empty() : tensor<4x3xf32>
  %transposed = linalg.transpose ins(%x : tensor<3x4xf32>) outs(%empty : tensor<4x3xf32>) permutation = [1, 0]
  %empty2 = tensor.empty() : tensor<4x3xf32>
  %softmax = linalg.softmax dimension(1) ins(%transposed : tensor<4x3xf32>) outs(%empty2 : tensor<4x3xf32>) -> tensor<4x3xf32>
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %softmax low[1, 0] high[0, 2] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %zero : f32
  } : tensor<4x3xf32> to tensor<5x5xf32>
  %empty3 = tensor.empty() : tensor<5x5xf32>
  %transposed2 = linalg.transpose ins(%padded : tensor<5x5xf32>) outs(%empty3 : tensor<5x5xf32>) permutation = [1, 0]
  return %transposed2 : tensor<5x5xf32>
}
// CHECK-LABEL: @pad_of_softmax(
// CHECK-NOT: linalg.transpose
// CHECK: linalg.softmax {{.+}} tensor<3x4xf32>
// CHECK-NOT: linalg.transpose
// CHECK: tensor.pad {{.+}}low[0, 1] high[2, 0]
// CHECK-NOT: linalg.transpose

// -----

func.func @insert_that_drops_a_dim(%x: tensor<4x2xf32>, %y: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %x2 = arith.negf %y : tensor<2x3x4xf32>
  %empty = tensor.empty() : tensor<3x4x2xf32>
  %transposed = linalg.transpose ins(%x2 : tensor<2x3x4xf32>) outs(%empty : tensor<3x4x2xf32>) permutation = [1, 2, 0]
  // expected-remark @+1 {{it has no indexing map to fold a transpose into}}
  %updated = tensor.insert_slice %x into %transposed[1, 0, 0] [1, 4, 2] [1, 1, 1] : tensor<4x2xf32> into tensor<3x4x2xf32>
  %empty2 = tensor.empty() : tensor<2x3x4xf32>
  %transposed2 = linalg.transpose ins(%updated : tensor<3x4x2xf32>) outs(%empty2 : tensor<2x3x4xf32>) permutation = [2, 0, 1]
  return %transposed2 : tensor<2x3x4xf32>
}
// CHECK-LABEL: @insert_that_drops_a_dim(
// CHECK-NOT: linalg.transpose
// CHECK: linalg.generic {{.+}} tensor<2x4xf32>
// CHECK-NOT: linalg.transpose
// CHECK: tensor.insert_slice {{.+}}[0, 1, 0] [2, 1, 4] [1, 1, 1]
// CHECK-NOT: linalg.transpose

// -----

func.func @nothing_to_cancel(%x: tensor<3x4xf32>) -> tensor<4x3xf32> {
  %empty = tensor.empty() : tensor<4x3xf32>
  // expected-remark @+1 {{it has no indexing map to fold a transpose into}}
  %transposed = linalg.transpose ins(%x : tensor<3x4xf32>) outs(%empty : tensor<4x3xf32>) permutation = [1, 0]
  %empty2 = tensor.empty() : tensor<4x3xf32>
  %softmax = linalg.softmax dimension(1) ins(%transposed : tensor<4x3xf32>) outs(%empty2 : tensor<4x3xf32>) -> tensor<4x3xf32>
  return %softmax : tensor<4x3xf32>
}
// CHECK-LABEL: @nothing_to_cancel(
// CHECK: linalg.transpose {{.+}} tensor<4x3xf32>
// CHECK: linalg.softmax {{.+}} tensor<4x3xf32>

// -----

func.func @into_elementwise_producer(%x: tensor<3x4xf32>) -> tensor<4x3xf32> {
  %empty = tensor.empty() : tensor<3x4xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<3x4xf32>) outs(%empty : tensor<3x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  %empty2 = tensor.empty() : tensor<4x3xf32>
  %transposed = linalg.transpose ins(%exp : tensor<3x4xf32>) outs(%empty2 : tensor<4x3xf32>) permutation = [1, 0]
  return %transposed : tensor<4x3xf32>
}
// CHECK-LABEL: @into_elementwise_producer(
// CHECK-NOT: linalg.transpose
// CHECK: linalg.generic {{.+}} tensor<4x3xf32>
// CHECK-NOT: linalg.transpose

// -----

func.func @into_matmul_result(%x: tensor<3x4xf32>, %x2: tensor<4x5xf32>) -> tensor<5x3xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<3x5xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<3x5xf32>) -> tensor<3x5xf32>
  %product = linalg.matmul ins(%x, %x2 : tensor<3x4xf32>, tensor<4x5xf32>) outs(%fill : tensor<3x5xf32>) -> tensor<3x5xf32>
  %empty2 = tensor.empty() : tensor<5x3xf32>
  %transposed = linalg.transpose ins(%product : tensor<3x5xf32>) outs(%empty2 : tensor<5x3xf32>) permutation = [1, 0]
  return %transposed : tensor<5x3xf32>
}
// CHECK-LABEL: @into_matmul_result(
// CHECK-NOT: linalg.transpose
// CHECK: linalg.generic {{.+}} tensor<5x3xf32>
// CHECK-NOT: linalg.transpose

// -----

func.func @into_matmul_operand(%x: tensor<3x4xf32>, %x2: tensor<5x4xf32>) -> tensor<3x5xf32> {
  %empty = tensor.empty() : tensor<4x5xf32>
  %transposed = linalg.transpose ins(%x2 : tensor<5x4xf32>) outs(%empty : tensor<4x5xf32>) permutation = [1, 0]
  %zero = arith.constant 0.0 : f32
  %empty2 = tensor.empty() : tensor<3x5xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty2 : tensor<3x5xf32>) -> tensor<3x5xf32>
  %product = linalg.matmul ins(%x, %transposed : tensor<3x4xf32>, tensor<4x5xf32>) outs(%fill : tensor<3x5xf32>) -> tensor<3x5xf32>
  return %product : tensor<3x5xf32>
}
// CHECK-LABEL: @into_matmul_operand(
// CHECK-NOT: linalg.transpose
// CHECK: linalg.matmul {{.+}} tensor<3x5xf32>
// CHECK-NOT: linalg.transpose

// -----

func.func @producer_has_another_user(%x: tensor<3x4xf32>) -> (tensor<4x3xf32>, tensor<3x4xf32>) {
  %empty = tensor.empty() : tensor<3x4xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : tensor<3x4xf32>) outs(%empty : tensor<3x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  %empty2 = tensor.empty() : tensor<4x3xf32>
  %transposed = linalg.transpose ins(%exp : tensor<3x4xf32>) outs(%empty2 : tensor<4x3xf32>) permutation = [1, 0]
  return %transposed, %exp : tensor<4x3xf32>, tensor<3x4xf32>
}
// CHECK-LABEL: @producer_has_another_user(
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>
// CHECK: linalg.transpose {{.+}} tensor<4x3xf32>
