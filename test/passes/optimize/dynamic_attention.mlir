// RUN: %opt %s --pass=optimize --check | filecheck %s

// The maxima have the heads behind the dynamic dims, so that IREE vectorizes whole tiles. The exponentials
// leave out the padding of the keys, so that the second mmt4d needs no copy of them.
util.global private @device = #hal.device.target<"local", [
    #hal.executable.target<"llvm-cpu", "elf", {cpu_features = "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512cd"}>]> : !hal.device
func.func @dynamic_attention(%x: tensor<12x?x32xf32>, %scale: f32) -> tensor<12x?x32xf32> {
  %c1 = arith.constant 1 : index
  %tokens = tensor.dim %x, %c1 : tensor<12x?x32xf32>
  %init = tensor.empty(%tokens) : tensor<12x?x32xf32>
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(h, m, n, k, l) -> (h, m, k)>,
      affine_map<(h, m, n, k, l) -> (h, l, k)>, affine_map<(h, m, n, k, l) -> (h, l, n)>,
      affine_map<(h, m, n, k, l) -> ()>, affine_map<(h, m, n, k, l) -> (h, m, n)>]>
      ins(%x, %x, %x, %scale : tensor<12x?x32xf32>, tensor<12x?x32xf32>, tensor<12x?x32xf32>, f32)
      outs(%init : tensor<12x?x32xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<12x?x32xf32>
  return %r : tensor<12x?x32xf32>
}
// CHECK-LABEL: func.func @dynamic_attention
//       CHECK:   linalg.batch_mmt4d
//       CHECK:   %[[SCORES:.+]] = tensor.extract_slice {{.+}} to tensor<12x?x?x16xf32>
//       CHECK:   ins(%[[SCORES]] : tensor<12x?x?x16xf32>) outs({{.+}} : tensor<?x12x16xf32>)
//       CHECK:     arith.maximumf
//       CHECK:   ins(%[[SCORES]],
//       CHECK:     math.exp
//   CHECK-NOT:   {{tensor.extract_slice|linalg.unpack}}
//       CHECK:   linalg.batch_mmt4d
