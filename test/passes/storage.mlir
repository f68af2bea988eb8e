// RUN: %opt %s --split-input-file --pass=optimize --check --explain --verify-diagnostics | filecheck %s

// IREE updates buffers in place. A roll that is a concat copies its pieces first; as one gather it would
// read the buffer that it writes. The output is right as MLIR either way, so --check can't tell.

func.func @output_argument(%a: tensor<8xf32> {iree.abi.output = 0 : index}) -> tensor<8xf32> {
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @output_argument(
// CHECK: tensor.concat

// -----

func.func @output_is_another_argument(%a: tensor<8xf32>, %b: tensor<8xf32> {iree.abi.output = 0 : index}) -> tensor<8xf32> {
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @output_is_another_argument(
// CHECK: tensor.extract %arg0[

// -----

func.func @through_a_reshape(%a: tensor<2x4xf32> {iree.abi.output = 0 : index}) -> tensor<2x4xf32> {
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %flat = tensor.collapse_shape %a [[0, 1]] : tensor<2x4xf32> into tensor<8xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %flat[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %flat[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %r = tensor.expand_shape %rolled [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}
// CHECK-LABEL: @through_a_reshape(
// CHECK: tensor.concat

// -----

func.func @through_a_cast(%a: tensor<?xf32> {iree.abi.output = 0 : index}) -> tensor<?xf32> {
  %static = tensor.cast %a : tensor<?xf32> to tensor<8xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %static[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %static[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  %r = tensor.cast %rolled : tensor<8xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}
// CHECK-LABEL: @through_a_cast(
// CHECK: tensor.concat

// -----

func.func @through_a_bitcast(%a: tensor<4xi32> {iree.abi.output = 0 : index}) -> tensor<4xi32> {
  %halves = flow.tensor.bitcast %a : tensor<4xi32> -> tensor<8xi16>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %halves[5] [3] [1] : tensor<8xi16> to tensor<3xi16>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %halves[0] [5] [1] : tensor<8xi16> to tensor<5xi16>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xi16>, tensor<5xi16>) -> tensor<8xi16>
  %r = flow.tensor.bitcast %rolled : tensor<8xi16> -> tensor<4xi32>
  return %r : tensor<4xi32>
}
// CHECK-LABEL: @through_a_bitcast(
// CHECK: tensor.concat

// -----

func.func @through_a_slice_that_is_put_back(%a: tensor<20xf32>) -> tensor<20xf32> {
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %part = tensor.extract_slice %a[4] [8] [1] : tensor<20xf32> to tensor<8xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %part[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %part[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %r = tensor.insert_slice %rolled into %a[4] [8] [1] : tensor<8xf32> into tensor<20xf32>
  return %r : tensor<20xf32>
}
// CHECK-LABEL: @through_a_slice_that_is_put_back(
// CHECK: tensor.concat

// -----

func.func @slice_is_put_into_another_tensor(%a: tensor<20xf32>, %b: tensor<20xf32>) -> tensor<20xf32> {
  %part = tensor.extract_slice %a[4] [8] [1] : tensor<20xf32> to tensor<8xf32>
  %tail = tensor.extract_slice %part[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  %head = tensor.extract_slice %part[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %r = tensor.insert_slice %rolled into %b[4] [8] [1] : tensor<8xf32> into tensor<20xf32>
  return %r : tensor<20xf32>
}
// CHECK-LABEL: @slice_is_put_into_another_tensor(
// CHECK: tensor.extract %arg0[

// -----

func.func @through_an_elementwise_op(%a: tensor<8xf32> {iree.abi.output = 0 : index}) -> tensor<8xf32> {
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  %r_init = tensor.empty() : tensor<8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%rolled : tensor<8xf32>) outs(%r_init : tensor<8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @through_an_elementwise_op(
// CHECK: tensor.concat

// -----

func.func @transpose_into_its_input(%a: tensor<4x4xf32> {iree.abi.output = 0 : index}) -> tensor<4x4xf32> {
  %t_init = tensor.empty() : tensor<4x4xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %t = linalg.transpose ins(%a : tensor<4x4xf32>) outs(%t_init : tensor<4x4xf32>) permutation = [1, 0]
  %r_init = tensor.empty() : tensor<4x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%t : tensor<4x4xf32>) outs(%r_init : tensor<4x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
// CHECK-LABEL: @transpose_into_its_input(
// CHECK: linalg.transpose

// -----

util.func public @alias_of_the_imported_buffer(%view: !hal.buffer_view) -> !hal.buffer_view {
  %a = hal.tensor.import %view : !hal.buffer_view -> tensor<8xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  %stored = hal.tensor.alias %rolled : tensor<8xf32> to %view : !hal.buffer_view
  %r = hal.tensor.export %stored : tensor<8xf32> -> !hal.buffer_view
  util.return %r : !hal.buffer_view
}
// CHECK-LABEL: @alias_of_the_imported_buffer(
// CHECK: tensor.concat

// -----

util.func public @alias_of_another_buffer(%view: !hal.buffer_view, %other: !hal.buffer_view) -> !hal.buffer_view {
  %a = hal.tensor.import %view : !hal.buffer_view -> tensor<8xf32>
  %b = hal.tensor.import %other : !hal.buffer_view -> tensor<8xf32>
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  %stored = hal.tensor.alias %rolled : tensor<8xf32> to %other : !hal.buffer_view
  %r = hal.tensor.export %stored : tensor<8xf32> -> !hal.buffer_view
  util.return %r : !hal.buffer_view
}
// CHECK-LABEL: @alias_of_another_buffer(
// CHECK: tensor.extract %

// -----

func.func @scatter_of_its_own_destination(%a: tensor<3x2x2xf32>, %i: tensor<2xi32>) -> tensor<3x2x2xf32> {
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %rows = tensor.extract_slice %a[0, 0, 0] [2, 2, 2] [1, 1, 1] : tensor<3x2x2xf32> to tensor<2x2x2xf32>
  %t_init = tensor.empty() : tensor<2x2x2xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %t = linalg.transpose ins(%rows : tensor<2x2x2xf32>) outs(%t_init : tensor<2x2x2xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<2x2x2xf32>, tensor<2xi32>) outs(%a : tensor<3x2x2xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<3x2x2xf32>
  return %r : tensor<3x2x2xf32>
}
// CHECK-LABEL: @scatter_of_its_own_destination(
// CHECK: linalg.transpose

// -----

func.func @scatter_of_another_tensor(%a: tensor<3x2x2xf32>, %b: tensor<3x2x2xf32>, %i: tensor<2xi32>) -> tensor<3x2x2xf32> {
  // expected-remark @below {{IREE reads it in place}}
  %rows = tensor.extract_slice %b[0, 0, 0] [2, 2, 2] [1, 1, 1] : tensor<3x2x2xf32> to tensor<2x2x2xf32>
  %t_init = tensor.empty() : tensor<2x2x2xf32>
  %t = linalg.transpose ins(%rows : tensor<2x2x2xf32>) outs(%t_init : tensor<2x2x2xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<2x2x2xf32>, tensor<2xi32>) outs(%a : tensor<3x2x2xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<3x2x2xf32>
  return %r : tensor<3x2x2xf32>
}
// CHECK-LABEL: @scatter_of_another_tensor(
// CHECK-NOT: linalg.transpose
// CHECK: scatter {{.*}}dimension_map = [0, 1]

// -----

func.func @scatter_of_an_earlier_tied_result(%a: tensor<3x2x2xf32>, %u: tensor<2x2x2xf32>, %i: tensor<2xi32>) -> tensor<3x2x2xf32> {
  %once = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %i : tensor<2x2x2xf32>, tensor<2xi32>) outs(%a : tensor<3x2x2xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<3x2x2xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %rows = tensor.extract_slice %once[0, 0, 0] [2, 2, 2] [1, 1, 1] : tensor<3x2x2xf32> to tensor<2x2x2xf32>
  %t_init = tensor.empty() : tensor<2x2x2xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %t = linalg.transpose ins(%rows : tensor<2x2x2xf32>) outs(%t_init : tensor<2x2x2xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<2x2x2xf32>, tensor<2xi32>) outs(%once : tensor<3x2x2xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<3x2x2xf32>
  return %r : tensor<3x2x2xf32>
}
// CHECK-LABEL: @scatter_of_an_earlier_tied_result(
// CHECK: linalg.transpose

// -----

func.func @read_of_the_updated_tensor(%a: tensor<8xf32>, %u: tensor<2xf32>, %i: tensor<2xi32>) -> tensor<8xf32> {
  %updated = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %i : tensor<2xf32>, tensor<2xi32>) outs(%a : tensor<8xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<8xf32>
  %tail = tensor.extract_slice %updated[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  %head = tensor.extract_slice %updated[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @read_of_the_updated_tensor(
// CHECK: %[[UPDATED:.+]] = iree_linalg_ext.scatter
// CHECK: tensor.extract %[[UPDATED]][

// -----

func.func @accumulator_of_a_matmul(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %t_init = tensor.empty() : tensor<4x4xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %t = linalg.transpose ins(%a : tensor<4x4xf32>) outs(%t_init : tensor<4x4xf32>) permutation = [1, 0]
  %r = linalg.matmul ins(%t, %b : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
// CHECK-LABEL: @accumulator_of_a_matmul(
// CHECK: linalg.transpose

// -----

func.func @flow_update(%a: tensor<20xf32>) -> tensor<20xf32> {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  // expected-remark @below {{no rule describes it}}
  %part = flow.tensor.slice %a[%c4 for %c8] : tensor<20xf32> -> tensor<8xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %part[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %part[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  // expected-remark @below {{no rule describes it}}
  %r = flow.tensor.update %rolled, %a[%c4] : tensor<8xf32> -> %a as tensor<20xf32>
  return %r : tensor<20xf32>
}
// CHECK-LABEL: @flow_update(
// CHECK: tensor.concat

// -----

util.global private mutable @state = dense<[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]> : tensor<8xf32>
util.func public @global_loaded_and_stored() -> tensor<8xf32> {
  %a = util.global.load @state : tensor<8xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  util.global.store %r, @state : tensor<8xf32>
  util.return %r : tensor<8xf32>
}
// CHECK-LABEL: @global_loaded_and_stored(
// CHECK: tensor.concat

// -----

util.global private @table = dense<[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]> : tensor<8xf32>
util.global private mutable @state = dense<0.0> : tensor<8xf32>
util.func public @stored_to_another_global() -> tensor<8xf32> {
  %a = util.global.load @table : tensor<8xf32>
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  util.global.store %r, @state : tensor<8xf32>
  util.return %r : tensor<8xf32>
}
// CHECK-LABEL: @stored_to_another_global(
// CHECK: tensor.extract %table[

// -----

func.func @carried_by_a_for_loop(%a: tensor<8xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%carried = %a) -> tensor<8xf32> {
    // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
    %tail = tensor.extract_slice %carried[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
    // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
    %head = tensor.extract_slice %carried[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
    // expected-remark @+1 {{overwrite a buffer that it is still reading}}
    %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
    scf.yield %rolled : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @carried_by_a_for_loop(
// CHECK: tensor.concat

// -----

func.func @carried_by_a_while_loop(%a: tensor<8xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:2 = scf.while (%i = %c0, %before = %a) : (index, tensor<8xf32>) -> (index, tensor<8xf32>) {
    %more = arith.cmpi ult, %i, %c3 : index
    scf.condition(%more) %i, %before : index, tensor<8xf32>
  } do {
  ^bb0(%i: index, %carried: tensor<8xf32>):
    %next = arith.addi %i, %c1 : index
    // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
    %tail = tensor.extract_slice %carried[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
    // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
    %head = tensor.extract_slice %carried[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
    // expected-remark @+1 {{overwrite a buffer that it is still reading}}
    %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
    scf.yield %next, %rolled : index, tensor<8xf32>
  }
  return %r#1 : tensor<8xf32>
}
// CHECK-LABEL: @carried_by_a_while_loop(
// CHECK: tensor.concat

// -----

func.func @carried_by_a_branch(%a: tensor<8xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  cf.br ^loop(%c0, %a : index, tensor<8xf32>)
^loop(%i: index, %carried: tensor<8xf32>):
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %carried[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %carried[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  %next = arith.addi %i, %c1 : index
  %more = arith.cmpi ult, %next, %c3 : index
  cf.cond_br %more, ^loop(%next, %rolled : index, tensor<8xf32>), ^exit
^exit:
  return %rolled : tensor<8xf32>
}
// CHECK-LABEL: @carried_by_a_branch(
// CHECK: tensor.concat

// -----

func.func @loop_reads_what_it_does_not_carry(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%carried = %a) -> tensor<8xf32> {
    %tail = tensor.extract_slice %b[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
    %head = tensor.extract_slice %b[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
    %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
    %sum = arith.addf %carried, %rolled : tensor<8xf32>
    scf.yield %sum : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @loop_reads_what_it_does_not_carry(
// CHECK: tensor.extract %arg1[

// -----

func.func @through_an_if(%a: tensor<8xf32> {iree.abi.output = 0 : index}, %p: i1) -> tensor<8xf32> {
  %r = scf.if %p -> tensor<8xf32> {
    // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
    %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
    // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
    %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
    // expected-remark @+1 {{overwrite a buffer that it is still reading}}
    %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
    scf.yield %rolled : tensor<8xf32>
  } else {
    scf.yield %a : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @through_an_if(
// CHECK: tensor.concat

// -----

func.func @through_a_select_of_tensors(%a: tensor<8xf32> {iree.abi.output = 0 : index}, %b: tensor<8xf32>, %p: i1) -> tensor<8xf32> {
  %either = arith.select %p, %a, %b : tensor<8xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %either[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %either[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @through_a_select_of_tensors(
// CHECK: tensor.concat

// -----

func.func @callee_reads_and_caller_stores(%a: tensor<8xf32> {iree.abi.output = 0 : index}) -> tensor<8xf32> {
  %r = call @roll(%a) : (tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
func.func private @roll(%a: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @callee_reads_and_caller_stores(
// CHECK: tensor.concat

// -----

func.func @caller_reads_and_callee_updates(%a: tensor<3x2x2xf32>, %i: tensor<2xi32>) -> tensor<3x2x2xf32> {
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %rows = tensor.extract_slice %a[0, 0, 0] [2, 2, 2] [1, 1, 1] : tensor<3x2x2xf32> to tensor<2x2x2xf32>
  %t_init = tensor.empty() : tensor<2x2x2xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %t = linalg.transpose ins(%rows : tensor<2x2x2xf32>) outs(%t_init : tensor<2x2x2xf32>) permutation = [1, 0, 2]
  %r = call @update(%a, %t, %i) : (tensor<3x2x2xf32>, tensor<2x2x2xf32>, tensor<2xi32>) -> tensor<3x2x2xf32>
  return %r : tensor<3x2x2xf32>
}
func.func private @update(%a: tensor<3x2x2xf32>, %u: tensor<2x2x2xf32>, %i: tensor<2xi32>) -> tensor<3x2x2xf32> {
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%u, %i : tensor<2x2x2xf32>, tensor<2xi32>) outs(%a : tensor<3x2x2xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<3x2x2xf32>
  return %r : tensor<3x2x2xf32>
}
// CHECK-LABEL: @caller_reads_and_callee_updates(
// CHECK: linalg.transpose

// -----

func.func @callee_reads_another_tensor(%a: tensor<8xf32> {iree.abi.output = 0 : index}, %b: tensor<8xf32>) -> tensor<8xf32> {
  %r = call @roll(%b) : (tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
func.func private @roll(%a: tensor<8xf32>) -> tensor<8xf32> {
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @callee_reads_another_tensor(
// CHECK: tensor.extract %arg0[

// -----

// Nothing orders the roll before the store of the first result.
func.func @later_reader_of_an_overwritten_argument(%a: tensor<8xf32> {iree.abi.output = 0 : index}, %b: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %stored_init = tensor.empty() : tensor<8xf32>
  %stored = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%b : tensor<8xf32>) outs(%stored_init : tensor<8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<8xf32>
  // expected-remark @below {{a change here could make IREE read a buffer after it has been overwritten}}
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE read a buffer after it has been overwritten}}
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{read a buffer after it has been overwritten}}
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %stored, %r : tensor<8xf32>, tensor<8xf32>
}
// CHECK-LABEL: @later_reader_of_an_overwritten_argument(
// CHECK: tensor.concat

// -----

func.func @later_reader_of_the_new_contents(%a: tensor<8xf32> {iree.abi.output = 0 : index}, %b: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %stored_init = tensor.empty() : tensor<8xf32>
  %stored = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%b : tensor<8xf32>) outs(%stored_init : tensor<8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<8xf32>
  %tail = tensor.extract_slice %stored[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  %head = tensor.extract_slice %stored[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %stored, %r : tensor<8xf32>, tensor<8xf32>
}
// CHECK-LABEL: @later_reader_of_the_new_contents(
// CHECK: tensor.extract %

// -----

// The first product has finished with the buffer before the second one starts.
func.func @two_roots_between_read_and_write(%a: tensor<8xf32> {iree.abi.output = 0 : index}, %w: tensor<8x8xf32>) -> tensor<8xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8xf32>
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  %hidden = linalg.vecmat ins(%rolled, %w : tensor<8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8xf32>) -> tensor<8xf32>
  %r = linalg.vecmat ins(%hidden, %w : tensor<8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @two_roots_between_read_and_write(
// CHECK: tensor.extract %arg0[

// -----

func.func @read_where_it_is_written(%a: tensor<12xf32> {iree.abi.output = 0 : index}) -> tensor<12xf32> {
  %n_init = tensor.empty() : tensor<12xf32>
  %n = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a : tensor<12xf32>) outs(%n_init : tensor<12xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %grid = tensor.expand_shape %n [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %e_init = tensor.empty() : tensor<3x4xf32>
  %e = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%grid : tensor<3x4xf32>) outs(%e_init : tensor<3x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = math.exp %in : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  %r = tensor.collapse_shape %e [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  return %r : tensor<12xf32>
}
// CHECK-LABEL: @read_where_it_is_written(
// CHECK: ins(%{{.+}} : tensor<3x4xf32>)
// CHECK-NOT: expand_shape
// CHECK: ins(%{{.+}} : tensor<3x4xf32>)

// -----

func.func @unit_dims_of_an_update_in_place(%a: tensor<1x8xf32> {iree.abi.output = 0 : index}) -> tensor<1x8xf32> {
  %r_init = tensor.empty() : tensor<1x8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<1x8xf32>) outs(%r_init : tensor<1x8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<1x8xf32>
  return %r : tensor<1x8xf32>
}
// CHECK-LABEL: @unit_dims_of_an_update_in_place(
// CHECK: ins(%{{.+}} : tensor<8xf32>)

// -----

func.func @slice_is_put_back_where_it_was(%a: tensor<4x1x8xf32>) -> tensor<4x1x8xf32> {
  // expected-remark @below {{IREE reads it in place}}
  %part = tensor.extract_slice %a[1, 0, 0] [2, 1, 8] [1, 1, 1] : tensor<4x1x8xf32> to tensor<2x1x8xf32>
  %n_init = tensor.empty() : tensor<2x1x8xf32>
  %n = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%part : tensor<2x1x8xf32>) outs(%n_init : tensor<2x1x8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<2x1x8xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %r = tensor.insert_slice %n into %a[1, 0, 0] [2, 1, 8] [1, 1, 1] : tensor<2x1x8xf32> into tensor<4x1x8xf32>
  return %r : tensor<4x1x8xf32>
}
// CHECK-LABEL: @slice_is_put_back_where_it_was(
// CHECK: ins(%{{.+}} : tensor<2x8xf32>)

// -----

func.func @slice_is_put_back_one_further(%a: tensor<20xf32>) -> tensor<20xf32> {
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %part = tensor.extract_slice %a[0] [12] [1] : tensor<20xf32> to tensor<12xf32>
  %n_init = tensor.empty() : tensor<12xf32>
  %n = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%part : tensor<12xf32>) outs(%n_init : tensor<12xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %grid = tensor.expand_shape %n [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %e_init = tensor.empty() : tensor<3x4xf32>
  %e = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%grid : tensor<3x4xf32>) outs(%e_init : tensor<3x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = math.exp %in : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %flat = tensor.collapse_shape %e [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %r = tensor.insert_slice %flat into %a[1] [12] [1] : tensor<12xf32> into tensor<20xf32>
  return %r : tensor<20xf32>
}
// CHECK-LABEL: @slice_is_put_back_one_further(
// CHECK: ins(%{{.+}} : tensor<12xf32>)

// -----

// Windows are only compared for being equal, so two that don't overlap count as any other index.
func.func @slice_is_put_back_elsewhere(%a: tensor<20xf32>) -> tensor<20xf32> {
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %part = tensor.extract_slice %a[0] [8] [1] : tensor<20xf32> to tensor<8xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %part[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %part[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %r = tensor.insert_slice %rolled into %a[12] [8] [1] : tensor<8xf32> into tensor<20xf32>
  return %r : tensor<20xf32>
}
// CHECK-LABEL: @slice_is_put_back_elsewhere(
// CHECK: tensor.concat

// -----

func.func @pieces_in_order(%a: tensor<8xf32> {iree.abi.output = 0 : index}) -> tensor<8xf32> {
  %head = tensor.extract_slice %a[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %tail = tensor.extract_slice %a[4] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %whole = tensor.concat dim(0) %head, %tail : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  %r_init = tensor.empty() : tensor<8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%whole : tensor<8xf32>) outs(%r_init : tensor<8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @pieces_in_order(
// CHECK-NOT: slice
// CHECK-NOT: concat
// CHECK: linalg.generic

// -----

func.func @transpose_of_another_tensor_is_added_in_place(%a: tensor<4x4xf32> {iree.abi.output = 0 : index}, %b: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %t_init = tensor.empty() : tensor<4x4xf32>
  %t = linalg.transpose ins(%b : tensor<4x4xf32>) outs(%t_init : tensor<4x4xf32>) permutation = [1, 0]
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%t : tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %sum = arith.addf %in, %out : f32
    linalg.yield %sum : f32
  } -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
// CHECK-LABEL: @transpose_of_another_tensor_is_added_in_place(
// CHECK: linalg.generic {{.*}} ins(%arg1 :

// -----

// Each row of the cache is overwritten with what comes from elsewhere, through reshapes of the cache.
func.func @cache_updated_through_reshapes(%cache: tensor<6x8xf32> {iree.abi.output = 0 : index}, %u: tensor<2x2x4xf32>, %i: tensor<2xi32>) -> tensor<6x8xf32> {
  %heads = tensor.expand_shape %cache [[0], [1, 2]] output_shape [6, 2, 4] : tensor<6x8xf32> into tensor<6x2x4xf32>
  %t_init = tensor.empty() : tensor<2x2x4xf32>
  %t = linalg.transpose ins(%u : tensor<2x2x4xf32>) outs(%t_init : tensor<2x2x4xf32>) permutation = [1, 0, 2]
  %updated = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<2x2x4xf32>, tensor<2xi32>) outs(%heads : tensor<6x2x4xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<6x2x4xf32>
  %r = tensor.collapse_shape %updated [[0], [1, 2]] : tensor<6x2x4xf32> into tensor<6x8xf32>
  return %r : tensor<6x8xf32>
}
// CHECK-LABEL: @cache_updated_through_reshapes(
// CHECK-NOT: linalg.transpose
// CHECK: scatter {{.*}}dimension_map = [0, 1]

// -----

util.func public @result_tied_by_a_call(%a: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %rolled = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  %r = util.call @overwrite(%a, %rolled) : (tensor<8xf32>, tensor<8xf32>) -> %a
  util.return %r : tensor<8xf32>
}
util.func private @overwrite(%a: tensor<8xf32>, %new: tensor<8xf32>) -> %a {
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %r = tensor.insert_slice %new into %a[0] [8] [1] : tensor<8xf32> into tensor<8xf32>
  util.return %r : tensor<8xf32>
}
// CHECK-LABEL: @result_tied_by_a_call(
// CHECK: tensor.concat

// -----

// Both views have one type and both windows one offset, but the rows differ in length.
func.func @equal_windows_of_different_dynamic_views(%a: tensor<?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %wide = tensor.expand_shape %a [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  // expected-remark @+1 {{overwrite a buffer that it is still reading}}
  %tall = tensor.expand_shape %a [[0, 1]] output_shape [%n, %m] : tensor<?xf32> into tensor<?x?xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %part = tensor.extract_slice %wide[1, 0] [1, 2] [1, 1] : tensor<?x?xf32> to tensor<1x2xf32>
  %g_init = tensor.empty() : tensor<1x2xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%part : tensor<1x2xf32>) outs(%g_init : tensor<1x2xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<1x2xf32>
  // expected-remark @below {{a change here could make IREE overwrite a buffer that it is still reading}}
  %r = tensor.insert_slice %g into %tall[1, 0] [1, 2] [1, 1] : tensor<1x2xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// CHECK-LABEL: @equal_windows_of_different_dynamic_views(
// CHECK: linalg.generic {{.*}} ins(%{{.+}} : tensor<1x2xf32>)

// -----

// Without its unit dim the broadcast is no copy, and the matmul would add to the caller's %bias.
func.func @accumulator_copied_from_an_argument(%x: tensor<1x16xf32>, %w: tensor<16x8xf32>, %bias: tensor<8xf32>) -> tensor<1x8xf32> {
  %init = tensor.empty() : tensor<1x8xf32>
  // expected-remark @+1 {{overwrite an argument or a constant}}
  %c = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%init : tensor<1x8xf32>) dimensions = [0]
  %r = linalg.matmul ins(%x, %w : tensor<1x16xf32>, tensor<16x8xf32>) outs(%c : tensor<1x8xf32>) -> tensor<1x8xf32>
  return %r : tensor<1x8xf32>
}
// CHECK-LABEL: @accumulator_copied_from_an_argument(
// CHECK: %[[C:.+]] = linalg.broadcast
// CHECK: linalg.matmul {{.*}} outs(%[[C]] :

// -----

// IREE fails to compile a dispatch that accumulates into a small constant.
util.global private @bias = dense<[1.0, 2.0]> : tensor<2xf32>
func.func @accumulator_copied_from_a_constant(%x: tensor<1x16xf32>, %w: tensor<16x2xf32>) -> tensor<1x2xf32> {
  %bias = util.global.load @bias : tensor<2xf32>
  %init = tensor.empty() : tensor<1x2xf32>
  // expected-remark @+1 {{overwrite an argument or a constant}}
  %c = linalg.broadcast ins(%bias : tensor<2xf32>) outs(%init : tensor<1x2xf32>) dimensions = [0]
  %r = linalg.matmul ins(%x, %w : tensor<1x16xf32>, tensor<16x2xf32>) outs(%c : tensor<1x2xf32>) -> tensor<1x2xf32>
  return %r : tensor<1x2xf32>
}
// CHECK-LABEL: @accumulator_copied_from_a_constant(
// CHECK: %[[C:.+]] = linalg.broadcast
// CHECK: linalg.matmul {{.*}} outs(%[[C]] :

// -----

func.func @destination_joined_from_an_argument(%a: tensor<8xf32>, %new: tensor<2xf32>) -> tensor<8xf32> {
  // expected-remark @below {{a change here could make IREE overwrite an argument or a constant}}
  %head = tensor.extract_slice %a[0] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{a change here could make IREE overwrite an argument or a constant}}
  %tail = tensor.extract_slice %a[3] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{overwrite an argument or a constant}}
  %copy = tensor.concat dim(0) %head, %tail : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  // expected-remark @below {{a change here could make IREE overwrite an argument or a constant}}
  %r = tensor.insert_slice %new into %copy[2] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @destination_joined_from_an_argument(
// CHECK: %[[COPY:.+]] = tensor.concat
// CHECK: tensor.insert_slice %{{.+}} into %[[COPY]]

// -----

// The matmul's sizes show that %rows is 1.
func.func @accumulator_copied_to_one_dynamic_row(%x: tensor<1x16xf32>, %w: tensor<16x8xf32>, %bias: tensor<8xf32>, %rows: index) -> tensor<?x8xf32> {
  %init = tensor.empty(%rows) : tensor<?x8xf32>
  %any = tensor.cast %x : tensor<1x16xf32> to tensor<?x16xf32>
  // expected-remark @+1 {{overwrite an argument or a constant}}
  %c = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%init : tensor<?x8xf32>) dimensions = [0]
  %r = linalg.matmul ins(%any, %w : tensor<?x16xf32>, tensor<16x8xf32>) outs(%c : tensor<?x8xf32>) -> tensor<?x8xf32>
  return %r : tensor<?x8xf32>
}
// CHECK-LABEL: @accumulator_copied_to_one_dynamic_row(
// CHECK: linalg.broadcast {{.+}} tensor<?x8xf32>

// -----

// Only for the sake of the concat does IREE insert into a copy of %a, so a barrier takes its place.
func.func @last_read_of_an_updated_argument(%a: tensor<8xf32>, %b: tensor<4xf32>, %new: tensor<2xf32>) -> (tensor<8xf32>, tensor<2xf32>) {
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %r = tensor.insert_slice %new into %a[2] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %both = tensor.concat dim(0) %a, %b : (tensor<8xf32>, tensor<4xf32>) -> tensor<12xf32>
  // expected-remark @below {{its result is returned or stored, so it has to be written out}}
  %s = tensor.extract_slice %both[9] [2] [1] : tensor<12xf32> to tensor<2xf32>
  return %r, %s : tensor<8xf32>, tensor<2xf32>
}
// CHECK-LABEL: @last_read_of_an_updated_argument(
// CHECK-NEXT: util.optimization_barrier %arg0
// CHECK-NEXT: tensor.insert_slice %arg2 into %arg0
// CHECK-NEXT: tensor.extract_slice %arg1

// -----

// Behind a reshape, the insert would be the only use of its destination.
func.func @reshape_before_an_updated_argument(%a: tensor<8x1xf32>, %new: tensor<2x1xf32>) -> (tensor<8x1xf32>, tensor<8x1xf32>) {
  %copy = util.optimization_barrier %a : tensor<8x1xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %r = tensor.insert_slice %new into %a[2, 0] [2, 1] [1, 1] : tensor<2x1xf32> into tensor<8x1xf32>
  return %copy, %r : tensor<8x1xf32>, tensor<8x1xf32>
}
// CHECK-LABEL: @reshape_before_an_updated_argument(
// CHECK: %[[FLAT:.+]] = tensor.collapse_shape %arg0
// CHECK: util.optimization_barrier %[[FLAT]]
// CHECK-NEXT: tensor.insert_slice %{{.+}} into %[[FLAT]]
