// RUN: %opt %s --split-input-file --pass=optimize --check --explain --verify-diagnostics | filecheck %s
// RUN: %opt %s --split-input-file --pass='optimize{layouts=false}' | filecheck %s --check-prefix=OFF

// OFF-NOT: linalg.pack

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512cd"}>]> : !hal.device
func.func @avx512(%a: tensor<128x128xf32>, %b: tensor<128x128xf32>, %c: tensor<128x128xf32>) -> tensor<128x128xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<128x128xf32>, tensor<128x128xf32>) outs(%c : tensor<128x128xf32>) -> tensor<128x128xf32>
  return %r : tensor<128x128xf32>
}
// CHECK-LABEL: func.func @avx512
//       CHECK:   linalg.mmt4d ins({{.+}} : tensor<8x128x16x1xf32>,

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512cd,-avx512f"}>]> : !hal.device
func.func @avx2(%a: tensor<128x128xf32>, %b: tensor<128x128xf32>, %c: tensor<128x128xf32>) -> tensor<128x128xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<128x128xf32>, tensor<128x128xf32>) outs(%c : tensor<128x128xf32>) -> tensor<128x128xf32>
  return %r : tensor<128x128xf32>
}
// CHECK-LABEL: func.func @avx2
//       CHECK:   linalg.mmt4d ins({{.+}} : tensor<16x128x8x1xf32>,

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+i8mm", target_triple = "aarch64-none-elf"}>]> : !hal.device
func.func @aarch64_integers(%a: tensor<128x128xi8>, %b: tensor<128x128xi8>, %c: tensor<128x128xi32>) -> tensor<128x128xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<128x128xi8>, tensor<128x128xi8>) outs(%c : tensor<128x128xi32>) -> tensor<128x128xi32>
  return %r : tensor<128x128xi32>
}
// CHECK-LABEL: func.func @aarch64_integers
//       CHECK:   linalg.mmt4d ins({{.+}} : tensor<16x16x8x8xi8>,

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = ""}>]> : !hal.device
func.func @generic_cpu(%a: tensor<128x128xf32>, %b: tensor<128x128xf32>, %c: tensor<128x128xf32>) -> tensor<128x128xf32> {
  // expected-remark @below {{stays: IREE has no matmul kernel for a generic CPU; name the CPU in its flags}}
  %r = linalg.matmul ins(%a, %b : tensor<128x128xf32>, tensor<128x128xf32>) outs(%c : tensor<128x128xf32>) -> tensor<128x128xf32>
  return %r : tensor<128x128xf32>
}
// CHECK-LABEL: func.func @generic_cpu
//  CHECK-NEXT:   linalg.matmul

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu = "generic", cpu_features = "+avx2,+fma,+avx512bw,+avx512vnni"}>]> : !hal.device
func.func @features_that_only_imply_the_others(%a: tensor<128x128xf32>, %b: tensor<128x128xf32>, %c: tensor<128x128xf32>) -> tensor<128x128xf32> {
  // expected-remark @below {{stays: IREE has no matmul kernel for a generic CPU; name the CPU in its flags}}
  %r = linalg.matmul ins(%a, %b : tensor<128x128xf32>, tensor<128x128xf32>) outs(%c : tensor<128x128xf32>) -> tensor<128x128xf32>
  return %r : tensor<128x128xf32>
}
// CHECK-LABEL: func.func @features_that_only_imply_the_others
//  CHECK-NEXT:   linalg.matmul

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu = "haswell", cpu_features = "+avx2,+fma,+f16c,-fma"}>]> : !hal.device
func.func @feature_turned_off(%a: tensor<128x128xf32>, %b: tensor<128x128xf32>, %c: tensor<128x128xf32>) -> tensor<128x128xf32> {
  // expected-remark @below {{stays: IREE has no matmul kernel for its element types on this CPU [optimize]}}
  %r = linalg.matmul ins(%a, %b : tensor<128x128xf32>, tensor<128x128xf32>) outs(%c : tensor<128x128xf32>) -> tensor<128x128xf32>
  return %r : tensor<128x128xf32>
}
// CHECK-LABEL: func.func @feature_turned_off
//  CHECK-NEXT:   linalg.matmul

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu = "haswell", cpu_features = "+avx,+avx2,+fma,+f16c,-avx"}>]> : !hal.device
func.func @feature_turned_off_with_its_base(%a: tensor<128x128xf32>, %b: tensor<128x128xf32>, %c: tensor<128x128xf32>) -> tensor<128x128xf32> {
  // expected-remark @below {{stays: IREE has no matmul kernel for its element types on this CPU [optimize]}}
  %r = linalg.matmul ins(%a, %b : tensor<128x128xf32>, tensor<128x128xf32>) outs(%c : tensor<128x128xf32>) -> tensor<128x128xf32>
  return %r : tensor<128x128xf32>
}
// CHECK-LABEL: func.func @feature_turned_off_with_its_base
//  CHECK-NEXT:   linalg.matmul

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu = "generic", cpu_features = ""}>]> : !hal.device
func.func @type_that_no_cpu_has_a_kernel_for(%a: tensor<128x128xf64>, %b: tensor<128x128xf64>, %c: tensor<128x128xf64>) -> tensor<128x128xf64> {
  // expected-remark @below {{stays: IREE has no matmul kernel for its element types on this CPU [optimize]}}
  %r = linalg.matmul ins(%a, %b : tensor<128x128xf64>, tensor<128x128xf64>) outs(%c : tensor<128x128xf64>) -> tensor<128x128xf64>
  return %r : tensor<128x128xf64>
}
// CHECK-LABEL: func.func @type_that_no_cpu_has_a_kernel_for
//  CHECK-NEXT:   linalg.matmul

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512cd"}>]> : !hal.device
func.func @small(%a: tensor<16x16xf32>, %b: tensor<16x16xf32>, %c: tensor<16x16xf32>) -> tensor<16x16xf32> {
  // expected-remark @below {{stays: it is too small for packing to pay}}
  %r = linalg.matmul ins(%a, %b : tensor<16x16xf32>, tensor<16x16xf32>) outs(%c : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %r : tensor<16x16xf32>
}
// CHECK-LABEL: func.func @small
//  CHECK-NEXT:   linalg.matmul

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512cd"}>]> : !hal.device
func.func @small_convolution(%x: tensor<1x16x10x10xf32>, %w: tensor<16x16x3x3xf32>, %init: tensor<1x16x8x8xf32>) -> tensor<1x16x8x8xf32> {
  // expected-remark @below {{stays: it is too small for packing to pay}}
  %r = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x16x10x10xf32>, tensor<16x16x3x3xf32>) outs(%init : tensor<1x16x8x8xf32>) -> tensor<1x16x8x8xf32>
  return %r : tensor<1x16x8x8xf32>
}
// CHECK-LABEL: func.func @small_convolution
//  CHECK-NEXT:   linalg.conv_2d_nchw_fchw

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512cd"}>]> : !hal.device
func.func @soft_capped_attention(%x: tensor<6x4xf32>, %scale: f32) -> tensor<6x4xf32> {
  %init = tensor.empty() : tensor<6x4xf32>
  // expected-remark @below {{stays: it is too small for packing to pay}}
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, n, k, l) -> (m, k)>, affine_map<(m, n, k, l) -> (l, k)>,
      affine_map<(m, n, k, l) -> (l, n)>, affine_map<(m, n, k, l) -> ()>, affine_map<(m, n, k, l) -> (m, n)>]>
      ins(%x, %x, %x, %scale : tensor<6x4xf32>, tensor<6x4xf32>, tensor<6x4xf32>, f32) outs(%init : tensor<6x4xf32>) {
  ^bb0(%score: f32):
    %capped = math.tanh %score : f32
    iree_linalg_ext.yield %capped : f32
  } -> tensor<6x4xf32>
  return %r : tensor<6x4xf32>
}
// CHECK-LABEL: func.func @soft_capped_attention
//   CHECK-NOT:   iree_linalg_ext.attention
//       CHECK:   math.tanh

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"rocm", "rocm-hsaco-fb">]> : !hal.device
func.func @gpu(%a: tensor<128x128xf32>, %b: tensor<128x128xf32>, %c: tensor<128x128xf32>) -> tensor<128x128xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<128x128xf32>, tensor<128x128xf32>) outs(%c : tensor<128x128xf32>) -> tensor<128x128xf32>
  return %r : tensor<128x128xf32>
}
// CHECK-LABEL: func.func @gpu
//  CHECK-NEXT:   linalg.matmul

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512cd"}>]> : !hal.device
util.global private @device1 = #hal.device.target<"local", [
    #hal.executable.target<"rocm", "rocm-hsaco-fb">]> : !hal.device
func.func @cpu_and_gpu(%a: tensor<128x128xf32>, %b: tensor<128x128xf32>, %c: tensor<128x128xf32>) -> tensor<128x128xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<128x128xf32>, tensor<128x128xf32>) outs(%c : tensor<128x128xf32>) -> tensor<128x128xf32>
  return %r : tensor<128x128xf32>
}
// CHECK-LABEL: func.func @cpu_and_gpu
//  CHECK-NEXT:   linalg.matmul

// -----

func.func @no_target(%a: tensor<128x128xf32>, %b: tensor<128x128xf32>, %c: tensor<128x128xf32>) -> tensor<128x128xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<128x128xf32>, tensor<128x128xf32>) outs(%c : tensor<128x128xf32>) -> tensor<128x128xf32>
  return %r : tensor<128x128xf32>
}
// CHECK-LABEL: func.func @no_target
//  CHECK-NEXT:   linalg.matmul
