module attributes {iree_reshape.laid_out, stream.affinity.default = #hal.device.affinity<@__device_0>} {
  util.global private @__device_0 = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64", {cpu = "x86-64-v3", cpu_features = "+avx,+avx2,+bmi,+bmi2,+cmov,+crc32,+cx16,+cx8,+f16c,+fma,+fxsr,+lzcnt,+mmx,+movbe,+popcnt,+sahf,+sse,+sse2,+sse3,+sse4.1,+sse4.2,+ssse3,+x87,+xsave", data_layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128", iree.encoding.resolver = #iree_cpu.cpu_encoding_resolver<>, max_stack_allocation_size = 32768 : i64, native_vector_size = 32 : i64, target_triple = "x86_64-unknown-unknown-eabi-elf"}>]> : !hal.device
  util.func public @main(%arg0: !hal.buffer_view, %arg1: !hal.buffer_view) -> !hal.buffer_view attributes {iree.abi.stub, iree.reflection = {iree.abi.declaration = "sync func @main(%input0: tensor<70x96xf32>, %input1: tensor<96x96xf32>) -> (%output0: tensor<70x96xf32>)"}} {
    %cst = arith.constant 0.000000e+00 : f32
    %0 = hal.tensor.import %arg0 "input0" : !hal.buffer_view -> tensor<70x96xf32>
    %1 = iree_tensor_ext.compute_barrier.start %0 : tensor<70x96xf32> -> tensor<70x96xf32>
    %2 = hal.tensor.import %arg1 "input1" : !hal.buffer_view -> tensor<96x96xf32>
    %3 = iree_tensor_ext.compute_barrier.start %2 : tensor<96x96xf32> -> tensor<96x96xf32>
    %cst_0 = arith.constant 0.000000e+00 : f32
    %4 = tensor.empty() : tensor<9x96x8x1xf32>
    %pack = linalg.pack %1 padding_value(%cst_0 : f32) inner_dims_pos = [0, 1] inner_tiles = [8, 1] into %4 : tensor<70x96xf32> -> tensor<9x96x8x1xf32>
    %5 = tensor.empty() : tensor<12x96x8x1xf32>
    %pack_1 = linalg.pack %3 outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [8, 1] into %5 : tensor<96x96xf32> -> tensor<12x96x8x1xf32>
    %6 = tensor.empty() : tensor<12x9x8x8xf32>
    %7 = linalg.fill ins(%cst : f32) outs(%6 : tensor<12x9x8x8xf32>) -> tensor<12x9x8x8xf32>
    %8 = linalg.mmt4d ins(%pack_1, %pack : tensor<12x96x8x1xf32>, tensor<9x96x8x1xf32>) outs(%7 : tensor<12x9x8x8xf32>) -> tensor<12x9x8x8xf32>
    %9 = tensor.empty() : tensor<9x12x8x8xf32>
    %10 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d1, d0, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8 : tensor<12x9x8x8xf32>) outs(%9 : tensor<9x12x8x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<9x12x8x8xf32>
    %11 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d1, d0, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8 : tensor<12x9x8x8xf32>) outs(%10 : tensor<9x12x8x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %16 = math.tanh %in : f32
      linalg.yield %16 : f32
    } -> tensor<9x12x8x8xf32>
    %collapsed = tensor.collapse_shape %11 [[0], [1, 2], [3]] : tensor<9x12x8x8xf32> into tensor<9x96x8xf32>
    %expanded = tensor.expand_shape %collapsed [[0], [1], [2, 3]] output_shape [9, 96, 8, 1] : tensor<9x96x8xf32> into tensor<9x96x8x1xf32>
    %12 = linalg.mmt4d ins(%pack_1, %expanded : tensor<12x96x8x1xf32>, tensor<9x96x8x1xf32>) outs(%7 : tensor<12x9x8x8xf32>) -> tensor<12x9x8x8xf32>
    %13 = tensor.empty() : tensor<70x96xf32>
    %unpack = linalg.unpack %12 outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [8, 8] into %13 : tensor<12x9x8x8xf32> -> tensor<70x96xf32>
    %14 = iree_tensor_ext.compute_barrier.end %unpack : tensor<70x96xf32> -> tensor<70x96xf32>
    %15 = hal.tensor.export %14 "output0" : tensor<70x96xf32> -> !hal.buffer_view
    util.return %15 : !hal.buffer_view
  }
}
