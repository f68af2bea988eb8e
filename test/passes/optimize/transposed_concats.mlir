// RUN: %opt %s --split-input-file --pass=optimize --check --prove -o %t
// RUN: filecheck %s --input-file %t
// RUN: %opt %t --split-input-file --pass=optimize | filecheck %s

func.func @pieces_are_transposed_into_place(%a: tensor<3x?x8xf32>, %b: tensor<3x?x8xf32>) -> tensor<?x3x8xf32> {
  %both = tensor.concat dim(1) %a, %b : (tensor<3x?x8xf32>, tensor<3x?x8xf32>) -> tensor<3x?x8xf32>
  %dim = arith.constant 1 : index
  %n = tensor.dim %both, %dim : tensor<3x?x8xf32>
  %init = tensor.empty(%n) : tensor<?x3x8xf32>
  %r = linalg.transpose ins(%both : tensor<3x?x8xf32>) outs(%init : tensor<?x3x8xf32>) permutation = [1, 0, 2]
  return %r : tensor<?x3x8xf32>
}
// CHECK-LABEL: @pieces_are_transposed_into_place(
// CHECK-DAG: ins(%arg0 :
// CHECK-DAG: ins(%arg1 :
// CHECK: tensor.concat dim(0)
// CHECK-NEXT: return

// -----

func.func @dynamic_along_another_dim(%a: tensor<?x24xf32>, %b: tensor<?x8xf32>) -> tensor<32x?xf32> {
  %both = tensor.concat dim(1) %a, %b : (tensor<?x24xf32>, tensor<?x8xf32>) -> tensor<?x32xf32>
  %dim = arith.constant 0 : index
  %n = tensor.dim %both, %dim : tensor<?x32xf32>
  %init = tensor.empty(%n) : tensor<32x?xf32>
  %r = linalg.transpose ins(%both : tensor<?x32xf32>) outs(%init : tensor<32x?xf32>) permutation = [1, 0]
  return %r : tensor<32x?xf32>
}
// CHECK-LABEL: @dynamic_along_another_dim(
// CHECK-DAG: ins(%arg0 :
// CHECK-DAG: ins(%arg1 :
// CHECK: tensor.concat dim(0)
// CHECK-NEXT: return

// -----

func.func @transpose_that_keeps_rows_fuses_with_a_select(%a: tensor<?x3x16xf32>, %b: tensor<?x3x8xf32>) -> tensor<3x?x24xf32> {
  %both = tensor.concat dim(2) %a, %b : (tensor<?x3x16xf32>, tensor<?x3x8xf32>) -> tensor<?x3x24xf32>
  %dim = arith.constant 0 : index
  %n = tensor.dim %both, %dim : tensor<?x3x24xf32>
  %init = tensor.empty(%n) : tensor<3x?x24xf32>
  %r = linalg.transpose ins(%both : tensor<?x3x24xf32>) outs(%init : tensor<3x?x24xf32>) permutation = [1, 0, 2]
  return %r : tensor<3x?x24xf32>
}
// CHECK-LABEL: @transpose_that_keeps_rows_fuses_with_a_select(
// CHECK-NOT: tensor.concat
// CHECK: arith.select
// CHECK-NOT: tensor.concat

// -----

func.func @pieces_would_be_copied_anyway(%a: tensor<3x?x8xf32>, %b: tensor<3x?x8xf32>) -> tensor<3x8x?xf32> {
  %both = tensor.concat dim(1) %a, %b : (tensor<3x?x8xf32>, tensor<3x?x8xf32>) -> tensor<3x?x8xf32>
  %dim = arith.constant 1 : index
  %n = tensor.dim %both, %dim : tensor<3x?x8xf32>
  %init = tensor.empty(%n) : tensor<3x8x?xf32>
  %r = linalg.transpose ins(%both : tensor<3x?x8xf32>) outs(%init : tensor<3x8x?xf32>) permutation = [0, 2, 1]
  return %r : tensor<3x8x?xf32>
}
// CHECK-LABEL: @pieces_would_be_copied_anyway(
// CHECK: %[[BOTH:.+]] = tensor.concat
// CHECK: linalg.transpose ins(%[[BOTH]] :

// -----

func.func @concat_has_another_reader(%a: tensor<3x?x8xf32>, %b: tensor<3x?x8xf32>) -> (tensor<?x3x8xf32>, tensor<3x?x8xf32>) {
  %both = tensor.concat dim(1) %a, %b : (tensor<3x?x8xf32>, tensor<3x?x8xf32>) -> tensor<3x?x8xf32>
  %dim = arith.constant 1 : index
  %n = tensor.dim %both, %dim : tensor<3x?x8xf32>
  %init = tensor.empty(%n) : tensor<?x3x8xf32>
  %r = linalg.transpose ins(%both : tensor<3x?x8xf32>) outs(%init : tensor<?x3x8xf32>) permutation = [1, 0, 2]
  return %r, %both : tensor<?x3x8xf32>, tensor<3x?x8xf32>
}
// CHECK-LABEL: @concat_has_another_reader(
// CHECK: %[[BOTH:.+]] = tensor.concat
// CHECK: linalg.transpose ins(%[[BOTH]] :

// -----

func.func @select_would_gather_across_rows(%a: tensor<16x300xf32>, %b: tensor<8x300xf32>) -> tensor<300x24xf32> {
  %init = tensor.empty() : tensor<300x16xf32>
  %p = linalg.transpose ins(%a : tensor<16x300xf32>) outs(%init : tensor<300x16xf32>) permutation = [1, 0]
  %init2 = tensor.empty() : tensor<300x8xf32>
  %q = linalg.transpose ins(%b : tensor<8x300xf32>) outs(%init2 : tensor<300x8xf32>) permutation = [1, 0]
  %r = tensor.concat dim(1) %p, %q : (tensor<300x16xf32>, tensor<300x8xf32>) -> tensor<300x24xf32>
  return %r : tensor<300x24xf32>
}
// CHECK-LABEL: @select_would_gather_across_rows(
// CHECK-NOT: tensor.extract
// CHECK: tensor.concat
