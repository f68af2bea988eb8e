// RUN: %opt %s --split-input-file --pass=optimize --check --explain --verify-diagnostics | filecheck %s --check-prefixes=CHECK,SPLIT,OPT
// RUN: %opt %s --split-input-file --pass='bubble-up-expand{named-ops}' --check | filecheck %s --check-prefixes=CHECK,SPLIT
// RUN: %opt %s --split-input-file --pass=canonicalize-reshapes --check | filecheck %s
// RUN: %opt %s --split-input-file --pass=collapse-dims --check | filecheck %s
// RUN: %opt %s --split-input-file --pass='fold-transposes{into-indices}' --check | filecheck %s
// RUN: %opt %s --split-input-file --pass=fold-unit-dims --check | filecheck %s
// RUN: %opt %s --split-input-file --pass=sink-reshapes --check | filecheck %s

// Under every pass, an op that is made again keeps its attributes, or else it stays as it is.

func.func @placed_flow_reshape(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  // expected-remark @+1 {{it is placed on a device}}
  %r = flow.tensor.reshape %a : tensor<12xf32> -> tensor<3x4xf32> attributes {stream.affinity = #hal.device.promise<@dev1>}
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @placed_flow_reshape(
// CHECK: flow.tensor.reshape {{.*}}@dev1

// -----

func.func @placed_reshape_and_its_inverse(%a: tensor<12xf32>) -> tensor<12xf32> {
  // expected-remark @+1 {{it is placed on a device}}
  %grid = tensor.expand_shape %a [[0, 1]] output_shape [3, 4] {stream.affinity = #hal.device.promise<@dev1>} : tensor<12xf32> into tensor<3x4xf32>
  %r = tensor.collapse_shape %grid [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  return %r : tensor<12xf32>
}
// CHECK-LABEL: @placed_reshape_and_its_inverse(
// CHECK: tensor.expand_shape {{.*}}@dev1

// -----

func.func @placed_generic_and_marked_reshape(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %n_init = tensor.empty() : tensor<12xf32>
  %n = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a : tensor<12xf32>) outs(%n_init : tensor<12xf32>) attrs = {stream.affinity = #hal.device.promise<@dev1>} {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  %grid = tensor.expand_shape %n [[0, 1]] output_shape [3, 4] {my.expand} : tensor<12xf32> into tensor<3x4xf32>
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%grid : tensor<3x4xf32>) outs(%r_init : tensor<3x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @placed_generic_and_marked_reshape(
// SPLIT: tensor.expand_shape %arg0 {{.*}} {my.expand}
// CHECK: linalg.generic {{.*}}@dev1

// -----

func.func @marks_of_a_chain_that_moves_up(%a: tensor<24xf32>) -> tensor<2x3x4xf32> {
  %n_init = tensor.empty() : tensor<24xf32>
  %n = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a : tensor<24xf32>) outs(%n_init : tensor<24xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<24xf32>
  %rows = tensor.expand_shape %n [[0, 1]] output_shape [6, 4] {my.first} : tensor<24xf32> into tensor<6x4xf32>
  %grid = tensor.expand_shape %rows [[0, 1], [2]] output_shape [2, 3, 4] {my.second} : tensor<6x4xf32> into tensor<2x3x4xf32>
  %r_init = tensor.empty() : tensor<2x3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%grid : tensor<2x3x4xf32>) outs(%r_init : tensor<2x3x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<2x3x4xf32>
  return %r : tensor<2x3x4xf32>
}
// CHECK-LABEL: @marks_of_a_chain_that_moves_up(
// SPLIT: tensor.expand_shape %arg0 {{.*}} {my.first, my.second}

// -----

func.func @named_op_with_its_constant_and_empty(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %two = arith.constant {stream.affinity = #hal.device.promise<@dev1>} dense<2.0> : tensor<12xf32>
  %init = tensor.empty() {my.empty} : tensor<12xf32>
  %sum = linalg.map { arith.addf } ins(%a, %two : tensor<12xf32>, tensor<12xf32>) outs(%init : tensor<12xf32>) {my.add}
  %grid = tensor.expand_shape %sum [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%grid : tensor<3x4xf32>) outs(%r_init : tensor<3x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @named_op_with_its_constant_and_empty(
// CHECK: arith.constant {{.*}}@dev1
// SPLIT-SAME: tensor<3x4xf32>
// CHECK: tensor.empty() {my.empty}
// CHECK: {my.add}

// -----

func.func @placed_splats(%value: f32) -> (tensor<3x4xf32>, tensor<3x4xf32>) {
  %a = flow.tensor.splat %value : tensor<12xf32> attributes {stream.affinity = #hal.device.promise<@dev1>}
  %b = tensor.splat %value {stream.affinity = #hal.device.promise<@dev1>} : tensor<12xf32>
  %r = tensor.expand_shape %a [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %s = tensor.expand_shape %b [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r, %s : tensor<3x4xf32>, tensor<3x4xf32>
}
// CHECK-LABEL: @placed_splats(
// CHECK: flow.tensor.splat {{.*}}@dev1
// CHECK: = tensor.splat {{.*}}@dev1
// SPLIT-SAME: tensor<3x4xf32>

// -----

func.func @placed_fill(%value: f32) -> tensor<3x4xf32> {
  %init = tensor.empty() {my.empty} : tensor<12xf32>
  %filled = linalg.fill {stream.affinity = #hal.device.promise<@dev1>} ins(%value : f32) outs(%init : tensor<12xf32>) -> tensor<12xf32>
  %r = tensor.expand_shape %filled [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @placed_fill(
// CHECK: tensor.empty() {my.empty}
// CHECK: linalg.fill {{.*}}@dev1
// SPLIT-SAME: tensor<3x4xf32>

// -----

func.func @placed_transpose(%a: tensor<3x4xf32>) -> tensor<4x3xf32> {
  %t_init = tensor.empty() : tensor<4x3xf32>
  // expected-remark @+1 {{it is placed on a device}}
  %t = linalg.transpose ins(%a : tensor<3x4xf32>) outs(%t_init : tensor<4x3xf32>) permutation = [1, 0] {stream.affinity = #hal.device.promise<@dev1>}
  %r_init = tensor.empty() : tensor<4x3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%t : tensor<4x3xf32>) outs(%r_init : tensor<4x3xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<4x3xf32>
  return %r : tensor<4x3xf32>
}
// CHECK-LABEL: @placed_transpose(
// CHECK: linalg.transpose {{.*}}@dev1

// -----

func.func @placed_transpose_of_updates(%a: tensor<3x2x4xf32>, %u: tensor<2x2x4xf32>, %i: tensor<2xi32>) -> tensor<3x2x4xf32> {
  %t_init = tensor.empty() : tensor<2x2x4xf32>
  // expected-remark @+1 {{it is placed on a device}}
  %t = linalg.transpose ins(%u : tensor<2x2x4xf32>) outs(%t_init : tensor<2x2x4xf32>) permutation = [1, 0, 2] {stream.affinity = #hal.device.promise<@dev1>}
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<2x2x4xf32>, tensor<2xi32>) outs(%a : tensor<3x2x4xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<3x2x4xf32>
  return %r : tensor<3x2x4xf32>
}
// CHECK-LABEL: @placed_transpose_of_updates(
// CHECK: linalg.transpose {{.*}}@dev1

// -----

func.func @placed_scatter(%a: tensor<3x2x4xf32>, %u: tensor<2x2x4xf32>, %i: tensor<2xi32>) -> tensor<3x2x4xf32> {
  %t_init = tensor.empty() : tensor<2x2x4xf32>
  %t = linalg.transpose ins(%u : tensor<2x2x4xf32>) outs(%t_init : tensor<2x2x4xf32>) permutation = [1, 0, 2]
  %r = iree_linalg_ext.scatter {stream.affinity = #hal.device.promise<@dev1>} dimension_map = [0] unique_indices(true)
      ins(%t, %i : tensor<2x2x4xf32>, tensor<2xi32>) outs(%a : tensor<3x2x4xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<3x2x4xf32>
  return %r : tensor<3x2x4xf32>
}
// CHECK-LABEL: @placed_scatter(
// CHECK: iree_linalg_ext.scatter {{.*}}@dev1
// OPT-SAME: dimension_map = [0, 1]

// -----

func.func @placed_slice_loses_a_unit_dim(%a: tensor<1x8xf32>) -> tensor<1x4xf32> {
  // expected-remark @below {{it is placed on a device by its attributes}}
  %r = tensor.extract_slice %a[0, 2] [1, 4] [1, 1] {stream.affinity = #hal.device.promise<@dev1>} : tensor<1x8xf32> to tensor<1x4xf32>
  return %r : tensor<1x4xf32>
}
// CHECK-LABEL: @placed_slice_loses_a_unit_dim(
// CHECK: tensor.extract_slice {{.*}}@dev1
// OPT-SAME: to tensor<4xf32>

// -----

func.func @placed_slice_of_a_roll(%a: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @below {{it is placed on a device by its attributes}}
  %tail = tensor.extract_slice %a[5] [3] [1] {stream.affinity = #hal.device.promise<@dev1>} : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{IREE reads it in place}}
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{its pieces differ in size}}
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @placed_slice_of_a_roll(
// CHECK: tensor.extract_slice {{.*}}@dev1

// -----

func.func @placed_concat(%a: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @below {{IREE reads it in place}}
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xf32> to tensor<3xf32>
  // expected-remark @below {{IREE reads it in place}}
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xf32> to tensor<5xf32>
  // expected-remark @+1 {{it is placed on a device}}
  %r = tensor.concat dim(0) %tail, %head {stream.affinity = #hal.device.promise<@dev1>} : (tensor<3xf32>, tensor<5xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// CHECK-LABEL: @placed_concat(
// CHECK: tensor.concat {{.*}}@dev1

// -----

func.func @placed_last_insert(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) -> tensor<2x6xf32> {
  %init = tensor.empty() : tensor<2x6xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %half = tensor.insert_slice %a into %init[0, 0] [2, 3] [1, 1] : tensor<2x3xf32> into tensor<2x6xf32>
  // expected-remark @+1 {{it is placed on a device}}
  %r = tensor.insert_slice %b into %half[0, 3] [2, 3] [1, 1] {stream.affinity = #hal.device.promise<@dev1>} : tensor<2x3xf32> into tensor<2x6xf32>
  return %r : tensor<2x6xf32>
}
// CHECK-LABEL: @placed_last_insert(
// CHECK: tensor.insert_slice {{.*}}@dev1

// -----

func.func @placed_first_insert(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) -> tensor<2x6xf32> {
  %init = tensor.empty() : tensor<2x6xf32>
  // expected-remark @below {{it is placed on a device by its attributes}}
  %half = tensor.insert_slice %a into %init[0, 0] [2, 3] [1, 1] {stream.affinity = #hal.device.promise<@dev1>} : tensor<2x3xf32> into tensor<2x6xf32>
  // expected-remark @+1 {{it is placed on a device}}
  %r = tensor.insert_slice %b into %half[0, 3] [2, 3] [1, 1] : tensor<2x3xf32> into tensor<2x6xf32>
  return %r : tensor<2x6xf32>
}
// CHECK-LABEL: @placed_first_insert(
// CHECK: tensor.insert_slice {{.*}}@dev1

// -----

func.func @placed_pad(%a: tensor<1x8xf32>, %value: f32) -> tensor<1x10xf32> {
  // expected-remark @below {{it is placed on a device by its attributes}}
  %r = tensor.pad %a low[0, 1] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %value : f32
  } {stream.affinity = #hal.device.promise<@dev1>} : tensor<1x8xf32> to tensor<1x10xf32>
  return %r : tensor<1x10xf32>
}
// CHECK-LABEL: @placed_pad(
// CHECK: @dev1
// OPT-SAME: to tensor<10xf32>

// -----

func.func @marked_concat(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) -> tensor<2x6xf32> {
  %r = tensor.concat dim(1) %a, %b {my.concat} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x6xf32>
  return %r : tensor<2x6xf32>
}
// CHECK-LABEL: @marked_concat(
// OPT: linalg.generic
// CHECK: {my.concat}

// -----

func.func @concat_with_the_attribute_names_of_a_generic(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) -> tensor<2x2x3xf32> {
  // expected-remark @below {{it has an attribute whose name would mean something else on a linalg.generic}}
  %c = tensor.concat dim(1) %a, %b {indexing_maps = 3, doc = 4} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x6xf32>
  // expected-remark @+1 {{whose name would mean something else on a linalg.generic}}
  %r = tensor.expand_shape %c [[0], [1, 2]] output_shape [2, 2, 3] : tensor<2x6xf32> into tensor<2x2x3xf32>
  return %r : tensor<2x2x3xf32>
}
// CHECK-LABEL: @concat_with_the_attribute_names_of_a_generic(
// CHECK: tensor.concat {{.*}} {doc = 4 : i64, indexing_maps = 3 : i64}

// -----

func.func @map_with_a_lowering_config(%a: tensor<12xf32>) -> tensor<3x4xf32> {
  %init = tensor.empty() : tensor<12xf32>
  %n = linalg.map { arith.negf } ins(%a : tensor<12xf32>) outs(%init : tensor<12xf32>) {lowering_config = #iree_codegen.lowering_config<tile_sizes = [[4]]>}
  // expected-remark @+1 {{tied to its loops}}
  %grid = tensor.expand_shape %n [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%grid : tensor<3x4xf32>) outs(%r_init : tensor<3x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @map_with_a_lowering_config(
// CHECK: linalg.map {{.*}} : tensor<12xf32>) {lowering_config

// -----

func.func @fill_with_a_lowering_config(%value: f32) -> tensor<3x4xf32> {
  %init = tensor.empty() : tensor<12xf32>
  %filled = linalg.fill {lowering_config = #iree_codegen.lowering_config<tile_sizes = [[4]]>}
      ins(%value : f32) outs(%init : tensor<12xf32>) -> tensor<12xf32>
  // expected-remark @+1 {{tied to its loops}}
  %r = tensor.expand_shape %filled [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// CHECK-LABEL: @fill_with_a_lowering_config(
// CHECK: linalg.fill {lowering_config{{.*}} -> tensor<12xf32>
