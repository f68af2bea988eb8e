// RUN: %opt %s --split-input-file --pass=optimize | filecheck %s
// RUN: %opt %s --split-input-file --pass=pack-contractions --check | filecheck %s --check-prefix=PACK

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512cd"}>]> : !hal.device
func.func @avx512(%a: tensor<32x32xf32>, %b: tensor<32x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<32x32xf32>, tensor<32x32xf32>) outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
// CHECK-LABEL: func.func @avx512
//       CHECK:   flow.dispatch {{.+}} on AVX-512,
//  PACK-LABEL: func.func @avx512
//        PACK:   linalg.mmt4d ins({{.+}} : tensor<2x32x16x1xf32>,

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512cd,-avx512f"}>]> : !hal.device
func.func @avx2(%a: tensor<32x32xf32>, %b: tensor<32x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<32x32xf32>, tensor<32x32xf32>) outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
// CHECK-LABEL: func.func @avx2
//       CHECK:   flow.dispatch {{.+}} on AVX2,
//  PACK-LABEL: func.func @avx2
//        PACK:   linalg.mmt4d ins({{.+}} : tensor<4x32x8x1xf32>,

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = ""}>]> : !hal.device
func.func @generic_cpu(%a: tensor<32x32xf32>, %b: tensor<32x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<32x32xf32>, tensor<32x32xf32>) outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
// CHECK-LABEL: func.func @generic_cpu
//       CHECK:   flow.dispatch {{.+}} on baseline,
//  PACK-LABEL: func.func @generic_cpu
//        PACK:   linalg.mmt4d ins({{.+}} : tensor<8x32x4x1xf32>,

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu = "generic", cpu_features = "+avx2,+fma,+avx512bw,+avx512vnni"}>]> : !hal.device
func.func @features_that_only_imply_the_others(%a: tensor<32x32xf32>, %b: tensor<32x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<32x32xf32>, tensor<32x32xf32>) outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
// CHECK-LABEL: func.func @features_that_only_imply_the_others
//       CHECK:   flow.dispatch {{.+}} on AVX2,
//  PACK-LABEL: func.func @features_that_only_imply_the_others
//        PACK:   linalg.mmt4d ins({{.+}} : tensor<8x32x4x1xf32>,

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu = "haswell", cpu_features = "+avx2,+fma,+f16c,-fma"}>]> : !hal.device
func.func @feature_turned_off(%a: tensor<32x32xf32>, %b: tensor<32x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<32x32xf32>, tensor<32x32xf32>) outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
// CHECK-LABEL: func.func @feature_turned_off
//       CHECK:   flow.dispatch {{.+}} on baseline,
//  PACK-LABEL: func.func @feature_turned_off
//        PACK:   linalg.mmt4d ins({{.+}} : tensor<8x32x4x1xf32>,

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu = "haswell", cpu_features = "+avx,+avx2,+fma,+f16c,-avx"}>]> : !hal.device
func.func @feature_turned_off_with_its_base(%a: tensor<32x32xf32>, %b: tensor<32x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<32x32xf32>, tensor<32x32xf32>) outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
// CHECK-LABEL: func.func @feature_turned_off_with_its_base
//       CHECK:   flow.dispatch {{.+}} on baseline,
//  PACK-LABEL: func.func @feature_turned_off_with_its_base
//        PACK:   linalg.mmt4d ins({{.+}} : tensor<8x32x4x1xf32>,

// -----

util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+i8mm", target_triple = "aarch64-none-elf"}>]> : !hal.device
func.func @aarch64_integers(%a: tensor<32x32xi8>, %b: tensor<32x32xi8>, %c: tensor<32x32xi32>) -> tensor<32x32xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<32x32xi8>, tensor<32x32xi8>) outs(%c : tensor<32x32xi32>) -> tensor<32x32xi32>
  return %r : tensor<32x32xi32>
}
// CHECK-LABEL: func.func @aarch64_integers
//       CHECK:   flow.dispatch {{.+}} on NEON,
//  PACK-LABEL: func.func @aarch64_integers
//        PACK:   linalg.mmt4d ins({{.+}} : tensor<4x4x8x8xi8>,
