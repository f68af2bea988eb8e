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
