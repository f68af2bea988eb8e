// RUN: %opt %s --split-input-file --pass=optimize --check --explain --verify-diagnostics | filecheck %s
// RUN: %opt %s --split-input-file --pass='optimize{layouts=false}' | filecheck %s --check-prefix=OFF

// OFF-NOT: flow.dispatch

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c"}>]> : !hal.device
func.func @cpu(%a: tensor<32x32xf32>, %b: tensor<32x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  // expected-remark @below {{kernel @contraction_0: contraction on AVX2, tiles of}}
  %r = linalg.matmul ins(%a, %b : tensor<32x32xf32>, tensor<32x32xf32>) outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
// CHECK-LABEL: func.func @cpu
//       CHECK:   flow.dispatch @contraction_0

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c"}>]> : !hal.device
func.func @small(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-remark @below {{is not rewritten: it is too small for a kernel to pay [optimize]}}
  %r = linalg.matmul ins(%a, %b : tensor<4x4xf32>, tensor<4x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
// CHECK-LABEL: func.func @small
//  CHECK-NEXT:   linalg.matmul

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"rocm", "rocm-hsaco-fb">]> : !hal.device
func.func @gpu(%a: tensor<32x32xf32>, %b: tensor<32x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<32x32xf32>, tensor<32x32xf32>) outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
// CHECK-LABEL: func.func @gpu
//  CHECK-NEXT:   linalg.matmul

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c"}>]> : !hal.device
util.global private @device1 = #hal.device.target<"local", [
    #hal.executable.target<"rocm", "rocm-hsaco-fb">]> : !hal.device
func.func @cpu_and_gpu(%a: tensor<32x32xf32>, %b: tensor<32x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<32x32xf32>, tensor<32x32xf32>) outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
// CHECK-LABEL: func.func @cpu_and_gpu
//  CHECK-NEXT:   linalg.matmul

// -----

func.func @no_target(%a: tensor<32x32xf32>, %b: tensor<32x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<32x32xf32>, tensor<32x32xf32>) outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
// CHECK-LABEL: func.func @no_target
//  CHECK-NEXT:   linalg.matmul

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c"}>]> : !hal.device
func.func @kernels_transpose_into_any_place(%a: tensor<4x?x16xf32>, %b: tensor<4x?x16xf32>) -> tensor<4x16x?xf32> {
  // expected-remark @below {{kernel @concat_0: concat on AVX2}}
  // expected-remark @below {{kernel @concat_1: concat on AVX2}}
  %both = tensor.concat dim(1) %a, %b : (tensor<4x?x16xf32>, tensor<4x?x16xf32>) -> tensor<4x?x16xf32>
  %c1 = arith.constant 1 : index
  %n = tensor.dim %both, %c1 : tensor<4x?x16xf32>
  %init = tensor.empty(%n) : tensor<4x16x?xf32>
  %r = linalg.transpose ins(%both : tensor<4x?x16xf32>) outs(%init : tensor<4x16x?xf32>) permutation = [0, 2, 1]
  return %r : tensor<4x16x?xf32>
}
// CHECK-LABEL: func.func @kernels_transpose_into_any_place
//       CHECK:   flow.dispatch @concat_0::{{.+}}(%arg0,
//       CHECK:   %[[BOTH:.+]] = flow.dispatch @concat_1::{{.+}}(%arg1,
//  CHECK-NEXT:   return %[[BOTH]]
