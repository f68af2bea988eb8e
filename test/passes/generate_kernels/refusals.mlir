// RUN: %opt %s --split-input-file --pass='generate-kernels{least-work=16}' --explain --verify-diagnostics | filecheck %s

func.func @small(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>, %c: tensor<2x2xf32>) -> tensor<2x2xf32> {
  // expected-remark @below {{is not rewritten: it is too small for a kernel to pay}}
  %r = linalg.matmul ins(%a, %b : tensor<2x2xf32>, tensor<2x2xf32>) outs(%c : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
// CHECK-LABEL: func.func @small
//  CHECK-NEXT:   linalg.matmul

// -----

func.func @complex(%a: tensor<8x8xcomplex<f32>>, %b: tensor<8x8xcomplex<f32>>, %c: tensor<8x8xcomplex<f32>>) -> tensor<8x8xcomplex<f32>> {
  // expected-remark @below {{is not rewritten: kernels don't take its type of element}}
  %r = linalg.matmul ins(%a, %b : tensor<8x8xcomplex<f32>>, tensor<8x8xcomplex<f32>>) outs(%c : tensor<8x8xcomplex<f32>>) -> tensor<8x8xcomplex<f32>>
  return %r : tensor<8x8xcomplex<f32>>
}
// CHECK-LABEL: func.func @complex
//  CHECK-NEXT:   linalg.matmul

// -----

func.func @no_elements(%a: tensor<8x0xf32>, %b: tensor<0x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  // expected-remark @below {{is not rewritten: it has no elements}}
  %r = linalg.matmul ins(%a, %b : tensor<8x0xf32>, tensor<0x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}
// CHECK-LABEL: func.func @no_elements
//  CHECK-NEXT:   linalg.matmul

// -----

func.func @placed(%a: tensor<8x8xf32>, %b: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  // expected-remark @below {{is not rewritten: it is placed on a device by its attributes}}
  %r = linalg.matmul {stream.affinity = #hal.device.promise<@cpu>} ins(%a, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}
// CHECK-LABEL: func.func @placed
//  CHECK-NEXT:   linalg.matmul

// -----

func.func @reads_the_buffer_that_it_overwrites(%a: tensor<8x8xf32> {iree.abi.output = 0 : index}, %b: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  // expected-remark @below {{kernel @contraction_0}}
  %r = linalg.matmul ins(%a, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}
// CHECK-LABEL: func.func @reads_the_buffer_that_it_overwrites
//  CHECK-NEXT:   %[[NEW:.+]] = flow.tensor.alloca
//  CHECK-NEXT:   flow.dispatch {{.+}} -> %[[NEW]]

// -----

func.func @diagonal(%a: tensor<8x4x4xf32>, %init: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @below {{is not rewritten: it reads a diagonal}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : tensor<8x4x4xf32>) outs(%init : tensor<8xf32>) {
  ^bb0(%x: f32, %total: f32):
    %sum = arith.addf %total, %x : f32
    linalg.yield %sum : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: func.func @diagonal
//  CHECK-NEXT:   linalg.generic

// -----

func.func @map_divides(%a: tensor<8x16xf32>, %b: tensor<8xf32>, %init: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @below {{is not rewritten: its indexing maps divide}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k floordiv 2)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%a, %b : tensor<8x16xf32>, tensor<8xf32>) outs(%init : tensor<8xf32>) {
  ^bb0(%x: f32, %y: f32, %total: f32):
    %product = arith.mulf %x, %y : f32
    %sum = arith.addf %total, %product : f32
    linalg.yield %sum : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: func.func @map_divides
//  CHECK-NEXT:   linalg.generic

// -----

func.func @compound_result(%a: tensor<8x16xf32>, %init: tensor<23xf32>) -> tensor<23xf32> {
  // expected-remark @below {{is not rewritten: it has a compound index into its result}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i + k)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : tensor<8x16xf32>) outs(%init : tensor<23xf32>) {
  ^bb0(%x: f32, %total: f32):
    %sum = arith.addf %total, %x : f32
    linalg.yield %sum : f32
  } -> tensor<23xf32>
  return %r : tensor<23xf32>
}
// CHECK-LABEL: func.func @compound_result
//  CHECK-NEXT:   linalg.generic

// -----

func.func @result_follows_a_reduction(%a: tensor<8x16xf32>, %init: tensor<8x16xf32>) -> tensor<8x16xf32> {
  // expected-remark @below {{is not rewritten: its result follows a reduction loop}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, k)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : tensor<8x16xf32>) outs(%init : tensor<8x16xf32>) {
  ^bb0(%x: f32, %total: f32):
    %sum = arith.addf %total, %x : f32
    linalg.yield %sum : f32
  } -> tensor<8x16xf32>
  return %r : tensor<8x16xf32>
}
// CHECK-LABEL: func.func @result_follows_a_reduction
//  CHECK-NEXT:   linalg.generic

// -----

func.func @two_results(%a: tensor<8x16xf32>, %init: tensor<8xf32>, %other: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  // expected-remark @below {{is not rewritten: it gives more than its first result}}
  %r:2 = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : tensor<8x16xf32>) outs(%init, %other : tensor<8xf32>, tensor<8xf32>) {
  ^bb0(%x: f32, %total: f32, %second: f32):
    %sum = arith.addf %total, %x : f32
    %most = arith.maximumf %second, %x : f32
    linalg.yield %sum, %most : f32, f32
  } -> (tensor<8xf32>, tensor<8xf32>)
  return %r#0, %r#1 : tensor<8xf32>, tensor<8xf32>
}
// CHECK-LABEL: func.func @two_results
//  CHECK-NEXT:   linalg.generic

// -----

func.func @ordered_reduction(%a: tensor<8x16xf32>, %init: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @below {{is not rewritten: its reduction is no sum, product, maximum or minimum}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : tensor<8x16xf32>) outs(%init : tensor<8xf32>) {
  ^bb0(%x: f32, %total: f32):
    %next = arith.subf %x, %total : f32
    linalg.yield %next : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: func.func @ordered_reduction
//  CHECK-NEXT:   linalg.generic

// -----

func.func @unknown_op(%a: tensor<8x16xf32>, %init: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @below {{is not rewritten: its body has a math.cbrt, which kernels don't know}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : tensor<8x16xf32>) outs(%init : tensor<8xf32>) {
  ^bb0(%x: f32, %total: f32):
    %root = math.cbrt %x : f32
    %sum = arith.addf %total, %root : f32
    linalg.yield %sum : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: func.func @unknown_op
//  CHECK-NEXT:   linalg.generic

// -----

func.func @integer_division(%a: tensor<8x16xi32>, %b: tensor<8x16xi32>, %init: tensor<8xi32>) -> tensor<8xi32> {
  // expected-remark @below {{is not rewritten: it divides integers by what may be 0}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%a, %b : tensor<8x16xi32>, tensor<8x16xi32>) outs(%init : tensor<8xi32>) {
  ^bb0(%x: i32, %y: i32, %total: i32):
    %quotient = arith.divsi %x, %y : i32
    %sum = arith.addi %total, %quotient : i32
    linalg.yield %sum : i32
  } -> tensor<8xi32>
  return %r : tensor<8xi32>
}
// CHECK-LABEL: func.func @integer_division
//  CHECK-NEXT:   linalg.generic

// -----

// It runs once, so a kernel would not pay.
util.global private @product : tensor<8x8xf32>
util.initializer {
  %w = flow.tensor.constant #flow.parameter.named<"model"::"w"> : tensor<8x8xf32>
  %zero = arith.constant dense<0.0> : tensor<8x8xf32>
  %r = linalg.matmul ins(%w, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zero : tensor<8x8xf32>) -> tensor<8x8xf32>
  util.global.store %r, @product : tensor<8x8xf32>
  util.return
}
// CHECK-LABEL: util.initializer
//       CHECK:   linalg.matmul

// -----

func.func @exclusive_scan(%x: tensor<3x40xf32>) -> tensor<3x40xf32> {
  %init = tensor.empty() : tensor<3x40xf32>
  %zero = arith.constant dense<0.0> : tensor<3xf32>
  // expected-remark @below {{is not rewritten: it is no inclusive sum}}
  %r, %totals = iree_linalg_ext.scan dimension(1) inclusive(false) ins(%x : tensor<3x40xf32>)
      outs(%init, %zero : tensor<3x40xf32>, tensor<3xf32>) {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    iree_linalg_ext.yield %sum : f32
  } -> tensor<3x40xf32>, tensor<3xf32>
  return %r : tensor<3x40xf32>
}
// CHECK-LABEL: func.func @exclusive_scan
//       CHECK:   iree_linalg_ext.scan

// -----

func.func @whole_sort(%x: tensor<3x40xf32>) -> tensor<3x40xf32> {
  %init = tensor.empty() : tensor<3x40xf32>
  // expected-remark @below {{is not rewritten: more than the first few of its results are read}}
  %sorted = iree_linalg_ext.sort dimension(1) ins(%x : tensor<3x40xf32>) outs(%init : tensor<3x40xf32>) {
  ^bb0(%a: f32, %b: f32):
    %first = arith.cmpf ogt, %a, %b : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<3x40xf32>
  return %sorted : tensor<3x40xf32>
}
// CHECK-LABEL: func.func @whole_sort
//       CHECK:   iree_linalg_ext.sort

// -----

func.func @unknown_op(%a: tensor<8x16xf32>, %best: tensor<8xf32>, %at: tensor<8xi32>) -> tensor<8xi32> {
  // expected-remark @below {{no kernel takes this kind of op}}
  %r:2 = iree_linalg_ext.arg_compare dimension(1) ins(%a : tensor<8x16xf32>) outs(%best, %at : tensor<8xf32>, tensor<8xi32>) {
  ^bb0(%x: f32, %y: f32):
    %wins = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %wins : i1
  } -> tensor<8xf32>, tensor<8xi32>
  return %r#1 : tensor<8xi32>
}
// CHECK-LABEL: func.func @unknown_op
//  CHECK-NEXT:   iree_linalg_ext.arg_compare

// -----

func.func @described_op_with_no_kernel(%a: tensor<8x16xf32>, %best: tensor<8x2xf32>, %at: tensor<8x2xi32>) -> tensor<8x2xi32> {
  // expected-remark @below {{no kernel takes this kind of op}}
  %r:2 = iree_linalg_ext.topk dimension(1) ins(%a : tensor<8x16xf32>) outs(%best, %at : tensor<8x2xf32>, tensor<8x2xi32>) {
  ^bb0(%x: f32, %y: f32):
    %wins = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %wins : i1
  } -> tensor<8x2xf32>, tensor<8x2xi32>
  return %r#1 : tensor<8x2xi32>
}
// CHECK-LABEL: func.func @described_op_with_no_kernel
//  CHECK-NEXT:   iree_linalg_ext.topk
