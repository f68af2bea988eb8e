// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s --check-prefixes=CHECK,NO-USE,NO-RED,NO-NAMED,NO-EXT
// RUN: %opt %s --split-input-file --pass='bubble-up-expand{multi-use}' --check | filecheck %s --check-prefixes=CHECK,USE,NO-RED,NO-NAMED,NO-EXT
// RUN: %opt %s --split-input-file --pass='bubble-up-expand{reductions}' --check | filecheck %s --check-prefixes=CHECK,NO-USE,RED,NO-NAMED,NO-EXT
// RUN: %opt %s --split-input-file --pass='bubble-up-expand{named-ops}' --check | filecheck %s --check-prefixes=CHECK,NO-USE,NO-RED,NAMED,NO-EXT
// RUN: %opt %s --split-input-file --pass='bubble-up-expand{bit-extend}' --check | filecheck %s --check-prefixes=CHECK,NO-USE,NO-RED,NO-NAMED,EXT

// Each option lifts its own refusal, and no other.

func.func @another_user(%a: tensor<12xf32>) -> (tensor<3x4xf32>, tensor<12xf32>) {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{its result has another user; multi-use=true enables the rewrite}}
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r, %g : tensor<3x4xf32>, tensor<12xf32>
}
// CHECK-LABEL: @another_user(
// NO-USE: linalg.generic {{.*}} ins(%arg0 : tensor<12xf32>)
// USE: %[[G:.+]] = linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)
// USE: %[[F:.+]] = tensor.collapse_shape %[[G]]
// USE: return %[[G]], %[[F]]

// -----

func.func @size_query_is_no_user(%a: tensor<?x12xf32>) -> (tensor<?x3x4xf32>, index) {
  %c0 = arith.constant 0 : index
  %a_0 = tensor.dim %a, %c0 : tensor<?x12xf32>
  %g_init = tensor.empty(%a_0) : tensor<?x12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<?x12xf32>) outs(%g_init : tensor<?x12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<?x12xf32>
  %n = tensor.dim %g, %c0 : tensor<?x12xf32>
  %r = tensor.expand_shape %g [[0], [1, 2]] output_shape [%n, 3, 4] : tensor<?x12xf32> into tensor<?x3x4xf32>
  return %r, %n : tensor<?x3x4xf32>, index
}
// CHECK-LABEL: @size_query_is_no_user(
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<?x3x4xf32>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @every_user_wants_the_split(%a: tensor<12xf32>) -> (tensor<3x4xf32>, tensor<3x4xf32>) {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %s = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r, %s : tensor<3x4xf32>, tensor<3x4xf32>
}
// CHECK-LABEL: @every_user_wants_the_split(
// CHECK: %[[G:.+]] = linalg.generic {{.*}} outs({{.*}} : tensor<3x4xf32>)
// CHECK: return %[[G]], %[[G]]

// -----

func.func @users_want_different_splits(%a: tensor<12xf32>) -> (tensor<3x4xf32>, tensor<6x2xf32>) {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xf32>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.negf %x : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{multi-use=true enables the rewrite}}
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  // expected-remark @+1 {{multi-use=true enables the rewrite}}
  %s = tensor.expand_shape %g [[0, 1]] output_shape [6, 2] : tensor<12xf32> into tensor<6x2xf32>
  return %r, %s : tensor<3x4xf32>, tensor<6x2xf32>
}
// CHECK-LABEL: @users_want_different_splits(
// NO-USE: linalg.generic {{.*}} ins(%arg0 : tensor<12xf32>)
// USE: linalg.generic {{.*}} outs({{.*}} : tensor<3x2x2xf32>)

// -----

func.func @expand_above_reduction(%a: tensor<12x5xf32>, %z: tensor<12xf32>) -> tensor<3x4xf32> {
  %g = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : tensor<12x5xf32>) outs(%z : tensor<12xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.addf %x, %out : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{it has a reduction loop; reductions=true enables the rewrite}}
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @expand_above_reduction(
// NO-RED: linalg.generic {{.*}} ins(%arg0 : tensor<12x5xf32>)
// RED: ["parallel", "parallel", "reduction"]} ins({{.*}} : tensor<3x4x5xf32>)
// RED-NOT: {{(expand|collapse)_shape}}
// RED: return

// -----

func.func @collapse_into_reduction_loop(%a: tensor<5x3x4xf32>, %z: tensor<5xf32>) -> tensor<5xf32> {
  // expected-remark @+1 {{it has a reduction loop; reductions=true enables the rewrite}}
  %f = tensor.collapse_shape %a [[0], [1, 2]] : tensor<5x3x4xf32> into tensor<5x12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%f : tensor<5x12xf32>) outs(%z : tensor<5xf32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.addf %x, %out : f32
    linalg.yield %value : f32
  } -> tensor<5xf32>
  return %g : tensor<5xf32>
}
// CHECK-LABEL: @collapse_into_reduction_loop(
// NO-RED: linalg.generic {{.*}} ins({{.*}} : tensor<5x12xf32>)
// RED: ["parallel", "reduction", "reduction"]} ins(%arg0 : tensor<5x3x4xf32>)
// RED-NOT: {{(expand|collapse)_shape}}
// RED: return

// -----

func.func @reduction_to_rank_0(%a: tensor<3x4xf32>, %z: tensor<f32>) -> tensor<f32> {
  // expected-remark @+1 {{reductions=true enables the rewrite}}
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%f : tensor<12xf32>) outs(%z : tensor<f32>) {
  ^bb0(%x: f32, %out: f32):
    %value = arith.addf %x, %out : f32
    linalg.yield %value : f32
  } -> tensor<f32>
  return %g : tensor<f32>
}
// CHECK-LABEL: @reduction_to_rank_0(
// NO-RED: linalg.generic {{.*}} ins({{.*}} : tensor<12xf32>)
// RED: linalg.generic {{.*}} ins(%arg0 : tensor<3x4xf32>) outs(%arg1 : tensor<f32>)

// -----

// A matmul has a reduction loop, but named-ops alone lets a reshape cross it.
func.func @matmul(%a: tensor<12x7xf32>, %b: tensor<7x5xf32>, %z: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %g = linalg.matmul ins(%a, %b : tensor<12x7xf32>, tensor<7x5xf32>) outs(%z : tensor<12x5xf32>) -> tensor<12x5xf32>
  // expected-remark @+1 {{it is a named op; named-ops=true enables the rewrite}}
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @matmul(
// NO-NAMED: linalg.matmul
// NAMED: linalg.generic {{.*}} ins({{.*}}, %arg1 : tensor<3x4x7xf32>, tensor<7x5xf32>) outs({{.*}} : tensor<3x4x5xf32>)
// NAMED-NOT: {{(expand|collapse)_shape}}
// NAMED: return

// -----

func.func @only_changed_ops_are_generalized(%a: tensor<12x7xf32>, %b: tensor<7x7xf32>, %y: tensor<12x7xf32>, %p: tensor<7x7xf32>)
    -> tensor<3x4x7xf32> {
  %square = linalg.matmul ins(%b, %b : tensor<7x7xf32>, tensor<7x7xf32>) outs(%p : tensor<7x7xf32>) -> tensor<7x7xf32>
  %g = linalg.matmul ins(%a, %square : tensor<12x7xf32>, tensor<7x7xf32>) outs(%y : tensor<12x7xf32>) -> tensor<12x7xf32>
  // expected-remark @+1 {{named-ops=true enables the rewrite}}
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [3, 4, 7] : tensor<12x7xf32> into tensor<3x4x7xf32>
  return %r : tensor<3x4x7xf32>
}
// CHECK-LABEL: @only_changed_ops_are_generalized(
// CHECK: linalg.matmul ins(%arg1, %arg1
// NO-NAMED: linalg.matmul
// NAMED: linalg.generic

// -----

func.func @transpose_stays_named(%a: tensor<5x12xf32>) -> tensor<3x4x5xf32> {
  %g_init = tensor.empty() : tensor<12x5xf32>
  %g = linalg.transpose ins(%a : tensor<5x12xf32>) outs(%g_init : tensor<12x5xf32>) permutation = [1, 0]
  // expected-remark @+1 {{named-ops=true enables the rewrite}}
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @transpose_stays_named(
// NO-NAMED: linalg.transpose ins(%arg0
// NAMED: linalg.transpose ins({{.*}} : tensor<5x3x4xf32>) {{.*}} permutation = [1, 2, 0]
// NAMED-NOT: {{(expand|collapse)_shape}}
// NAMED: return

// -----

func.func @broadcast(%a: tensor<5xf32>, %z: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %g = linalg.broadcast ins(%a : tensor<5xf32>) outs(%z : tensor<12x5xf32>) dimensions = [0]
  // expected-remark @+1 {{named-ops=true enables the rewrite}}
  %r = tensor.expand_shape %g [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @broadcast(
// NO-NAMED: linalg.broadcast
// NAMED: linalg.generic {{.*}} ins(%arg0 : tensor<5xf32>) outs({{.*}} : tensor<3x4x5xf32>)

// -----

func.func @convolution_batch(%a: tensor<6x8x2xf32>, %w: tensor<3x2x4xf32>, %z: tensor<6x3x4xf32>) -> tensor<2x3x3x4xf32> {
  %g = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>, dilations = dense<1> : tensor<1xi64>} ins(%a, %w : tensor<6x8x2xf32>, tensor<3x2x4xf32>) outs(%z : tensor<6x3x4xf32>) -> tensor<6x3x4xf32>
  // expected-remark @+1 {{named-ops=true enables the rewrite}}
  %r = tensor.expand_shape %g [[0, 1], [2], [3]] output_shape [2, 3, 3, 4] : tensor<6x3x4xf32> into tensor<2x3x3x4xf32>
  return %r : tensor<2x3x3x4xf32>
}
// CHECK-LABEL: @convolution_batch(
// NO-NAMED: linalg.conv_1d_nwc_wcf
// NAMED: linalg.generic {{.*}} ins({{.*}}, %arg1 : tensor<2x3x8x2xf32>, tensor<3x2x4xf32>)

// -----

func.func @collapse_below_bit_extend(%a: tensor<3x4xi8>) -> tensor<12xf32> {
  // expected-remark @+1 {{bit-extend=true enables the rewrite}}
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<3x4xi8> into tensor<12xi8>
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%f : tensor<12xi8>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: i8, %out: f32):
    %value = arith.sitofp %x : i8 to f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  return %g : tensor<12xf32>
}
// CHECK-LABEL: @collapse_below_bit_extend(
// NO-EXT: linalg.generic {{.*}} ins({{.*}} : tensor<12xi8>)
// EXT: linalg.generic {{.*}} ins(%arg0 : tensor<3x4xi8>)

// -----

// Only the inputs of the highest rank count.
func.func @dequantization_with_wide_scales(%a: tensor<3x4x5xi8>, %scales: tensor<5xf32>) -> tensor<12x5xf32> {
  // expected-remark @+1 {{bit-extend=true enables the rewrite}}
  %f = tensor.collapse_shape %a [[0, 1], [2]] : tensor<3x4x5xi8> into tensor<12x5xi8>
  %g_init = tensor.empty() : tensor<12x5xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%f, %scales : tensor<12x5xi8>, tensor<5xf32>) outs(%g_init : tensor<12x5xf32>) {
  ^bb0(%x: i8, %y: f32, %out: f32):
    %wide = arith.sitofp %x : i8 to f32
    %value = arith.mulf %wide, %y : f32
    linalg.yield %value : f32
  } -> tensor<12x5xf32>
  return %g : tensor<12x5xf32>
}
// CHECK-LABEL: @dequantization_with_wide_scales(
// NO-EXT: linalg.generic {{.*}} ins({{.*}} : tensor<12x5xi8>, tensor<5xf32>)
// EXT: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<3x4x5xi8>, tensor<5xf32>)

// -----

func.func @expand_above_bit_extend(%a: tensor<12xi8>) -> tensor<3x4xf32> {
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<12xi8>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: i8, %out: f32):
    %value = arith.sitofp %x : i8 to f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %r = tensor.expand_shape %g [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @expand_above_bit_extend(
// CHECK: linalg.generic {{.*}} ins({{.*}} : tensor<3x4xi8>)
// CHECK-NOT: {{(expand|collapse)_shape}}
// CHECK: return

// -----

func.func @math_op_is_no_bit_extend(%a: tensor<3x4xf16>) -> tensor<12xf32> {
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<3x4xf16> into tensor<12xf16>
  %g_init = tensor.empty() : tensor<12xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%f : tensor<12xf16>) outs(%g_init : tensor<12xf32>) {
  ^bb0(%x: f16, %out: f32):
    %wide = arith.extf %x : f16 to f32
    %value = math.exp %wide : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  return %g : tensor<12xf32>
}
// CHECK-LABEL: @math_op_is_no_bit_extend(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<3x4xf16>)

// -----

func.func @truncation_is_no_bit_extend(%a: tensor<3x4xf32>) -> tensor<12xf16> {
  %f = tensor.collapse_shape %a [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %g_init = tensor.empty() : tensor<12xf16>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%f : tensor<12xf32>) outs(%g_init : tensor<12xf16>) {
  ^bb0(%x: f32, %out: f16):
    %value = arith.truncf %x : f32 to f16
    linalg.yield %value : f16
  } -> tensor<12xf16>
  return %g : tensor<12xf16>
}
// CHECK-LABEL: @truncation_is_no_bit_extend(
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<3x4xf32>)
