// RUN: %opt %s --split-input-file --pass=generate-kernels --explain --verify-diagnostics=only-expected | grep -v flow.tensor.alloca | filecheck %s

func.func @softmax(%x: tensor<6x40xf32>) -> tensor<6x40xf32> {
  %init = tensor.empty() : tensor<6x40xf32>
  %r = linalg.softmax dimension(1) ins(%x : tensor<6x40xf32>) outs(%init : tensor<6x40xf32>) -> tensor<6x40xf32>
  return %r : tensor<6x40xf32>
}
// CHECK-LABEL: func.func @softmax
//  CHECK-NEXT:   flow.dispatch @rows_0{{.+}} lanes along each row

// -----

func.func @softmax_over_channels(%x: tensor<6x40xf32>) -> tensor<6x40xf32> {
  %init = tensor.empty() : tensor<6x40xf32>
  %r = linalg.softmax dimension(0) ins(%x : tensor<6x40xf32>) outs(%init : tensor<6x40xf32>) -> tensor<6x40xf32>
  return %r : tensor<6x40xf32>
}
// CHECK-LABEL: func.func @softmax_over_channels
//  CHECK-NEXT:   flow.dispatch @rows_0{{.+}} lanes across the rows

// -----

func.func @spelled_out_norm_is_one_kernel(%x: tensor<6x40xf32>) -> tensor<6x40xf32> {
  %zero = arith.constant dense<0.0> : tensor<6xf32>
  %init = tensor.empty() : tensor<6x40xf32>
  %squares = linalg.map {arith.mulf} ins(%x, %x : tensor<6x40xf32>, tensor<6x40xf32>) outs(%init : tensor<6x40xf32>)
  %sums = linalg.reduce {arith.addf} ins(%squares : tensor<6x40xf32>) outs(%zero : tensor<6xf32>) dimensions = [1]
  %scales = linalg.map {math.rsqrt} ins(%sums : tensor<6xf32>) outs(%zero : tensor<6xf32>)
  %spread = linalg.broadcast ins(%scales : tensor<6xf32>) outs(%init : tensor<6x40xf32>) dimensions = [1]
  %r = linalg.map {arith.mulf} ins(%x, %spread : tensor<6x40xf32>, tensor<6x40xf32>) outs(%init : tensor<6x40xf32>)
  return %r : tensor<6x40xf32>
}
// CHECK-LABEL: func.func @spelled_out_norm_is_one_kernel
//  CHECK-NEXT:   %[[R:.+]] = flow.dispatch @rows_0
//  CHECK-NEXT:   return %[[R]]

// -----

func.func @running_sum(%x: tensor<3x40xf32>) -> tensor<3x40xf32> {
  %init = tensor.empty() : tensor<3x40xf32>
  %zero = arith.constant dense<0.0> : tensor<3xf32>
  %r, %totals = iree_linalg_ext.scan dimension(1) inclusive(true) ins(%x : tensor<3x40xf32>)
      outs(%init, %zero : tensor<3x40xf32>, tensor<3xf32>) {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    iree_linalg_ext.yield %sum : f32
  } -> tensor<3x40xf32>, tensor<3xf32>
  return %r : tensor<3x40xf32>
}
// CHECK-LABEL: func.func @running_sum(
//  CHECK-NEXT:   flow.dispatch @running_sum_0

// -----

func.func @sliced_sort_is_a_top_k(%x: tensor<3x40xf32>) -> tensor<3x4xf32> {
  %init = tensor.empty() : tensor<3x40xf32>
  %sorted = iree_linalg_ext.sort dimension(1) ins(%x : tensor<3x40xf32>) outs(%init : tensor<3x40xf32>) {
  ^bb0(%a: f32, %b: f32):
    %first = arith.cmpf ogt, %a, %b : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<3x40xf32>
  %r = tensor.extract_slice %sorted[0, 0] [3, 4] [1, 1] : tensor<3x40xf32> to tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: func.func @sliced_sort_is_a_top_k
//  CHECK-NEXT:   %[[R:.+]] = flow.dispatch @top_k_0
//  CHECK-NEXT:   return %[[R]]
