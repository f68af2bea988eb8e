// RUN: %opt %s --pass=bubble-up-expand --mlir-print-debuginfo | filecheck %s

// An initializer is rewritten. Locations, globals and resource blobs are kept.
util.global private @table : tensor<2x2xf32>
util.initializer {
  %weights = arith.constant dense_resource<weights> : tensor<4xf32>
  %init = tensor.empty() : tensor<4xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%weights : tensor<4xf32>) outs(%init : tensor<4xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32 loc("body")
    linalg.yield %value : f32
  } -> tensor<4xf32> loc("layer")
  %r = tensor.expand_shape %g [[0, 1]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32> loc("view")
  util.global.store %r, @table : tensor<2x2xf32>
  util.return
}
// CHECK: util.global private @table : tensor<2x2xf32>
// CHECK: util.initializer
// CHECK: %[[W:.+]] = arith.constant dense_resource<weights> : tensor<4xf32>
// CHECK: tensor.expand_shape %[[W]] {{.*}} loc("view")
// CHECK: %[[G:.+]] = linalg.generic
// CHECK: arith.negf {{.*}} loc("body")
// CHECK: } -> tensor<2x2xf32> loc("layer")
// CHECK-NEXT: util.global.store %[[G]], @table

// RUN: iree-reshape-opt %s --pass=bubble-up-expand | filecheck %s --check-prefix=BLOB
// BLOB: weights: "0x040000000000803F000000400000404000008040"
{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000803F000000400000404000008040"
    }
  }
#-}
