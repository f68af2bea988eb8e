// RUN: iree-reshape-opt %s --split-input-file --pass=guard-buffers | filecheck %s

// CHECK-LABEL: @loop_start_of_dynamic_size
//       CHECK:   %[[NEGATED:.+]] = arith.negf
//       CHECK:   %[[GUARDED:.+]] = util.optimization_barrier %[[NEGATED]]
//       CHECK:   %[[START:.+]] = flow.tensor.tie_shape %[[GUARDED]]
//       CHECK:   scf.for {{.+}} iter_args(%{{.+}} = %[[START]])
module attributes {hal.device.targets = [#hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]>]} {
  func.func @loop_start_of_dynamic_size(%x: tensor<?xf32>, %count: index) -> tensor<?xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %start = arith.negf %x : tensor<?xf32>
    %r = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %start) -> tensor<?xf32> {
      %next = arith.addf %sum, %x : tensor<?xf32>
      scf.yield %next : tensor<?xf32>
    }
    return %r : tensor<?xf32>
  }
}

// -----

// CHECK-LABEL: @not_for_a_cpu
//   CHECK-NOT:   util.optimization_barrier
func.func @not_for_a_cpu(%x: tensor<?xf32>, %count: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = arith.negf %x : tensor<?xf32>
  %r = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %start) -> tensor<?xf32> {
    %next = arith.addf %sum, %x : tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// -----

// CHECK-LABEL: @concats_with_one_start
//  CHECK-SAME:   (%[[START:.+]]: tensor<2xf32>, %[[X:.+]]: tensor<3xf32>, %[[Y:.+]]: tensor<3xf32>)
//       CHECK:   tensor.concat dim(0) %[[START]], %[[X]]
//       CHECK:   %[[GUARDED:.+]] = util.optimization_barrier %[[START]]
//       CHECK:   tensor.concat dim(0) %[[GUARDED]], %[[Y]]
module attributes {hal.device.targets = [#hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]>]} {
  func.func @concats_with_one_start(%start: tensor<2xf32>, %x: tensor<3xf32>, %y: tensor<3xf32>) -> (tensor<5xf32>, tensor<5xf32>) {
    %first = tensor.concat dim(0) %start, %x : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
    %second = tensor.concat dim(0) %start, %y : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
    return %first, %second : tensor<5xf32>, tensor<5xf32>
  }
}

// -----

// CHECK-LABEL: @divisor_of_each_lane
//       CHECK:   ^bb0(%[[A:.+]]: i64, %[[B:.+]]: i64, %{{.+}}: i64):
//       CHECK:     %[[ONE:.+]] = arith.constant 1 : i64
//       CHECK:     %[[SAFE:.+]] = arith.maxui %[[B]], %[[ONE]]
//       CHECK:     %[[QUOTIENT:.+]] = arith.divsi %[[A]], %[[SAFE]]
//   CHECK-NOT:     arith.maxui
//       CHECK:     arith.remsi %[[QUOTIENT]], %{{.+}}
#each = affine_map<(i) -> (i)>
module attributes {hal.device.targets = [#hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]>]} {
  func.func @divisor_of_each_lane(%x: tensor<?xi64>, %y: tensor<?xi64>, %in_all_lanes: i64) -> tensor<?xi64> {
    %r = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]}
        ins(%x, %y : tensor<?xi64>, tensor<?xi64>) outs(%x : tensor<?xi64>) {
    ^bb0(%a: i64, %b: i64, %out: i64):
      %quotient = arith.divsi %a, %b : i64
      %rest = arith.remsi %quotient, %in_all_lanes : i64
      linalg.yield %rest : i64
    } -> tensor<?xi64>
    return %r : tensor<?xi64>
  }
}

// -----

// CHECK-LABEL: @pads_in_a_row
//       CHECK:   %[[FIRST:.+]] = tensor.pad
//       CHECK:   %[[SECOND:.+]] = tensor.pad %[[FIRST]]
//       CHECK:   %[[GUARDED:.+]] = util.optimization_barrier %[[SECOND]]
//       CHECK:   tensor.pad %[[GUARDED]]
module attributes {hal.device.targets = [#hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]>]} {
  func.func @pads_in_a_row(%x: tensor<2xf32>, %value: f32, %other: f32) -> tensor<5xf32> {
    %first = tensor.pad %x low[1] high[0] {
    ^bb0(%i: index):
      tensor.yield %value : f32
    } : tensor<2xf32> to tensor<3xf32>
    %second = tensor.pad %first low[0] high[1] {
    ^bb0(%i: index):
      tensor.yield %value : f32
    } : tensor<3xf32> to tensor<4xf32>
    %third = tensor.pad %second low[1] high[0] {
    ^bb0(%i: index):
      tensor.yield %other : f32
    } : tensor<4xf32> to tensor<5xf32>
    return %third : tensor<5xf32>
  }
}

// -----

// CHECK-LABEL: @diagonal_keeps_its_init
//       CHECK:   %[[TRUE:.+]] = util.optimization_barrier %true
//       CHECK:   ^bb0(%[[IN:.+]]: f32, %[[OUT:.+]]: f32):
//       CHECK:     arith.select %[[TRUE]], %[[IN]], %[[OUT]]
module attributes {hal.device.targets = [#hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]>]} {
  func.func @diagonal_keeps_its_init(%x: tensor<4xf32>, %init: tensor<4x4xf32>) -> tensor<4x4xf32> {
    %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
        ins(%x : tensor<4xf32>) outs(%init : tensor<4x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<4x4xf32>
    return %r : tensor<4x4xf32>
  }
}
