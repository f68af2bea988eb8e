// RUN: %opt %s --split-input-file --pass=generate-kernels --explain --verify-diagnostics=only-expected | grep -v flow.tensor.alloca | filecheck %s

func.func @matmul(%a: tensor<12x5xf32>, %b: tensor<5x8xf32>) -> tensor<12x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<12x8xf32>
  // expected-remark @below {{kernel @contraction_0: contraction on baseline, tiles of}}
  %r = linalg.matmul ins(%a, %b : tensor<12x5xf32>, tensor<5x8xf32>) outs(%zero : tensor<12x8xf32>) -> tensor<12x8xf32>
  return %r : tensor<12x8xf32>
}
//       CHECK: stream.executable private @contraction_0
//       CHECK: func.func @matmul
//  CHECK-NEXT:   %[[R:.+]] = flow.dispatch @contraction_0::@contraction_0(
//  CHECK-SAME:     iree_reshape.operations = "960"
//  CHECK-NEXT:   return %[[R]]

// -----

func.func @epilogue(%a: tensor<12x5xf32>, %b: tensor<5x8xf32>, %bias: tensor<8xf32>) -> tensor<12x8xf16> {
  %zero = arith.constant dense<0.0> : tensor<12x8xf32>
  %product = linalg.matmul ins(%a, %b : tensor<12x5xf32>, tensor<5x8xf32>) outs(%zero : tensor<12x8xf32>) -> tensor<12x8xf32>
  %init = tensor.empty() : tensor<12x8xf16>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%product, %bias : tensor<12x8xf32>, tensor<8xf32>) outs(%init : tensor<12x8xf16>) {
  ^bb0(%x: f32, %y: f32, %out: f16):
    %sum = arith.addf %x, %y : f32
    %active = math.tanh %sum : f32
    %narrow = arith.truncf %active : f32 to f16
    linalg.yield %narrow : f16
  } -> tensor<12x8xf16>
  return %r : tensor<12x8xf16>
}
//       CHECK: math.tanh %{{.+}} : vector<
//       CHECK: func.func @epilogue
//  CHECK-NEXT:   %[[R:.+]] = flow.dispatch @contraction_0
//  CHECK-NEXT:   return %[[R]]

// -----

func.func @views_are_not_copied(%flat: tensor<120xf32>, %b: tensor<8x5xf32>) -> tensor<12x8xf32> {
  %rows = tensor.expand_shape %flat [[0, 1]] output_shape [12, 10] : tensor<120xf32> into tensor<12x10xf32>
  %odd = tensor.extract_slice %rows[0, 1] [12, 5] [1, 2] : tensor<12x10xf32> to tensor<12x5xf32>
  %init = tensor.empty() : tensor<5x8xf32>
  %turned = linalg.transpose ins(%b : tensor<8x5xf32>) outs(%init : tensor<5x8xf32>) permutation = [1, 0]
  %zero = arith.constant dense<0.0> : tensor<12x8xf32>
  %r = linalg.matmul ins(%odd, %turned : tensor<12x5xf32>, tensor<5x8xf32>) outs(%zero : tensor<12x8xf32>) -> tensor<12x8xf32>
  return %r : tensor<12x8xf32>
}
// CHECK-LABEL: func.func @views_are_not_copied
//  CHECK-NEXT:   %[[R:.+]] = flow.dispatch @contraction_0
//  CHECK-NEXT:   return %[[R]]

// -----

func.func @dynamic_sizes_must_agree(%a: tensor<?x?xf32>, %b: tensor<?x8xf32>, %c: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x8xf32>) outs(%c : tensor<?x8xf32>) -> tensor<?x8xf32>
  return %r : tensor<?x8xf32>
}
// CHECK-LABEL: func.func @dynamic_sizes_must_agree
//       CHECK:   cf.assert %{{.+}}, "the sizes of the operands disagree"
//       CHECK:   flow.dispatch @contraction_0::@contraction_0[%{{.+}}, %{{.+}}](

// -----

func.func @one_row_is_dot_products(%w: tensor<64x256xf32>, %x: tensor<256xf32>) -> tensor<64xf32> {
  %zero = arith.constant dense<0.0> : tensor<64xf32>
  %r = linalg.matvec ins(%w, %x : tensor<64x256xf32>, tensor<256xf32>) outs(%zero : tensor<64xf32>) -> tensor<64xf32>
  return %r : tensor<64xf32>
}
// CHECK-LABEL: func.func @one_row_is_dot_products
//  CHECK-NEXT:   flow.dispatch {{.+}} dot products along the lanes

// -----

func.func @alike_groups_share_an_executable(%a: tensor<8x8xf32>, %b: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8x8xf32>) {
  %zero = arith.constant dense<0.0> : tensor<8x8xf32>
  %first = linalg.matmul ins(%a, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zero : tensor<8x8xf32>) -> tensor<8x8xf32>
  %second = linalg.matmul ins(%b, %c : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zero : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %first, %second : tensor<8x8xf32>, tensor<8x8xf32>
}
//       CHECK: stream.executable private @contraction_0
//   CHECK-NOT: stream.executable private
//       CHECK: func.func @alike_groups_share_an_executable
// CHECK-COUNT-2: flow.dispatch @contraction_0::

// -----

func.func private @contraction_0()
func.func @name_is_taken(%a: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}
// CHECK-LABEL: func.func @name_is_taken
//       CHECK:   flow.dispatch @contraction_1::
