// RUN: %opt %s --split-input-file --pass=canonicalize-reshapes --check --explain --verify-diagnostics | filecheck %s

func.func @slice_and_concat_in_32_bits(%a: tensor<?x?x12xf32>) -> tensor<?x?x?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %b = tensor.dim %a, %c0 : tensor<?x?x12xf32>
  %s = tensor.dim %a, %c1 : tensor<?x?x12xf32>
  %sizes = tensor.from_elements %b, %s, %c0 : tensor<3xindex>
  %old = arith.index_cast %sizes : tensor<3xindex> to tensor<3xi32>
  %lead = tensor.extract_slice %old[0] [2] [1] : tensor<3xi32> to tensor<2xi32>
  %heads = arith.constant dense<[3, 4]> : tensor<2xi32>
  %shape = tensor.concat dim(0) %lead, %heads : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  %r = tensor.reshape %a(%shape) : (tensor<?x?x12xf32>, tensor<4xi32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}
// CHECK-LABEL: @slice_and_concat_in_32_bits(
// CHECK: tensor.expand_shape %arg0 {{.*}} into tensor<?x?x3x4xf32>

// -----

// ONNX's Reshape: 0 keeps a size, and -1 takes what is left.
func.func @zero_and_minus_one(%a: tensor<?x?x3x4xf32>) -> tensor<?x?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c12 = arith.constant 12 : index
  %b = tensor.dim %a, %c0 : tensor<?x?x3x4xf32>
  %s = tensor.dim %a, %c1 : tensor<?x?x3x4xf32>
  %old = tensor.from_elements %b, %s, %c3 : tensor<3xindex>
  %pattern = arith.constant dense<[0, 0, -1]> : tensor<3xindex>
  %asked = tensor.insert %s into %pattern[%c1] : tensor<3xindex>
  %zeros = arith.constant dense<0> : tensor<3xindex>
  %keeps = arith.cmpi eq, %asked, %zeros : tensor<3xindex>
  %kept = arith.select %keeps, %old, %asked : tensor<3xi1>, tensor<3xindex>
  %infers = arith.cmpi slt, %kept, %zeros : tensor<3xindex>
  %rest = tensor.splat %c12 : tensor<3xindex>
  %shape = arith.select %infers, %rest, %kept : tensor<3xi1>, tensor<3xindex>
  %r = tensor.reshape %a(%shape) : (tensor<?x?x3x4xf32>, tensor<3xindex>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}
// CHECK-LABEL: @zero_and_minus_one(
// CHECK: tensor.collapse_shape %arg0 {{.*}} into tensor<?x?x12xf32>

// -----

func.func @reduction_gives_an_offset(%a: tensor<64xf32>, %m: i64, %n: i64) -> tensor<2xf32> {
  %one = arith.constant 1 : i64
  %both = tensor.from_elements %m, %n : tensor<2xi64>
  %empty = tensor.empty() : tensor<i64>
  %init = linalg.fill ins(%one : i64) outs(%empty : tensor<i64>) -> tensor<i64>
  %total = linalg.reduce { arith.muli } ins(%both : tensor<2xi64>) outs(%init : tensor<i64>) dimensions = [0]
  %size = tensor.extract %total[] : tensor<i64>
  %offset = arith.index_cast %size : i64 to index
  %r = tensor.extract_slice %a[%offset] [2] [1] : tensor<64xf32> to tensor<2xf32>
  return %r : tensor<2xf32>
}
// CHECK-LABEL: @reduction_gives_an_offset(
// CHECK-NEXT: arith.muli %arg{{[12]}}, %arg{{[12]}}
// CHECK-NEXT: arith.index_cast
// CHECK-NEXT: tensor.extract_slice

// -----

func.func @gather_in_a_body(%m: i64, %n: i64) -> i64 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %both = tensor.from_elements %m, %n : tensor<2xi64>
  %which = arith.constant dense<[-1, 0]> : tensor<2xi64>
  %init = tensor.empty() : tensor<2xi64>
  %picked = linalg.map ins(%which : tensor<2xi64>) outs(%init : tensor<2xi64>) (%w: i64, %out: i64) {
    %i = arith.index_cast %w : i64 to index
    %negative = arith.cmpi slt, %i, %c0 : index
    %wrapped = arith.addi %i, %c2 : index
    %at = arith.select %negative, %wrapped, %i : index
    %x = tensor.extract %both[%at] : tensor<2xi64>
    linalg.yield %x : i64
  }
  %r = tensor.extract %picked[%c0] : tensor<2xi64>
  return %r : i64
}
// CHECK-LABEL: @gather_in_a_body(
// CHECK-NEXT: return %arg1

// -----

func.func @gather_op(%m: i64, %n: i64) -> i64 {
  %c0 = arith.constant 0 : index
  %both = tensor.from_elements %m, %n : tensor<2xi64>
  %which = arith.constant dense<[1, 0]> : tensor<2xi32>
  %init = tensor.empty() : tensor<2xi64>
  %picked = iree_linalg_ext.gather dimension_map = [0]
      ins(%both, %which : tensor<2xi64>, tensor<2xi32>) outs(%init : tensor<2xi64>) -> tensor<2xi64>
  %r = tensor.extract %picked[%c0] : tensor<2xi64>
  return %r : i64
}
// CHECK-LABEL: @gather_op(
// CHECK-NEXT: return %arg1

// -----

func.func @index_known_at_run_time(%m: i64, %n: i64, %second: i1) -> i64 {
  %i = arith.index_castui %second : i1 to index
  %both = tensor.from_elements %m, %n : tensor<2xi64>
  %r = tensor.extract %both[%i] : tensor<2xi64>
  return %r : i64
}
// CHECK-LABEL: @index_known_at_run_time(
// CHECK: arith.select %{{.+}}, %arg1, %arg0

// -----

func.func @arithmetic_wraps_as_it_did() -> i64 {
  %c0 = arith.constant 0 : index
  %large = arith.constant dense<2147483647> : tensor<1xi32>
  %sum = arith.addi %large, %large : tensor<1xi32>
  %wide = arith.extui %sum : tensor<1xi32> to tensor<1xi64>
  %r = tensor.extract %wide[%c0] : tensor<1xi64>
  return %r : i64
}
// CHECK-LABEL: @arithmetic_wraps_as_it_did(
// CHECK-NEXT: arith.constant 4294967294 : i64

// -----

func.func @only_the_known_element_goes(%a: tensor<1xi64>, %n: i64) -> (i64, i64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %known = tensor.from_elements %n : tensor<1xi64>
  %both = tensor.concat dim(0) %a, %known : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
  // expected-remark @below {{it reads elements that are known only at run time}}
  %first = tensor.extract %both[%c0] : tensor<2xi64>
  %second = tensor.extract %both[%c1] : tensor<2xi64>
  return %first, %second : i64, i64
}
// CHECK-LABEL: @only_the_known_element_goes(
// CHECK: %[[FIRST:.+]] = tensor.extract
// CHECK: return %[[FIRST]], %arg1

// -----

func.func @floats_stay_on_the_device(%n: i64) -> i64 {
  %size = tensor.from_elements %n : tensor<i64>
  %rounded = linalg.map ins(%size : tensor<i64>) outs(%size : tensor<i64>) (%x: i64, %out: i64) {
    %f = arith.sitofp %x : i64 to f32
    %y = arith.fptosi %f : f32 to i64
    linalg.yield %y : i64
  }
  // expected-remark @below {{its body does more than integer arithmetic}}
  %r = tensor.extract %rounded[] : tensor<i64>
  return %r : i64
}
// CHECK-LABEL: @floats_stay_on_the_device(
// CHECK: tensor.extract

// -----

// As IREE's global optimization leaves a constant shape.
util.global private @shape = dense<[3, 4]> : tensor<2xi64>
util.global private @rows = 3 : i64
util.global private mutable @calls = 0 : i64
util.func public @hoisted_constants(%a: tensor<12xf32>) -> (tensor<?x?xf32>, i64, i64) {
  %shape = util.global.load immutable @shape : tensor<2xi64>
  %rows = util.global.load immutable @rows : i64
  %calls = util.global.load @calls : i64
  %r = tensor.reshape %a(%shape) : (tensor<12xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  util.return %r, %rows, %calls : tensor<?x?xf32>, i64, i64
}
// CHECK-LABEL: @hoisted_constants(
// CHECK-NEXT: arith.constant 3 : i64
// CHECK-NEXT: util.global.load @calls
// CHECK: tensor.expand_shape %arg0 {{.*}} into tensor<3x4xf32>
