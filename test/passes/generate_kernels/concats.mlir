// RUN: %opt %s --pass=generate-kernels --stats 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=STATS < %t

func.func @concat(%a: tensor<5x20xf32>, %b: tensor<5x30xf32>) -> tensor<5x50xf32> {
  %r = tensor.concat dim(1) %a, %b : (tensor<5x20xf32>, tensor<5x30xf32>) -> tensor<5x50xf32>
  return %r : tensor<5x50xf32>
}
// CHECK-LABEL: func.func @concat(
//       CHECK:   %[[FIRST:.+]] = flow.dispatch @concat_0
//  CHECK-NEXT:   %[[ALL:.+]] = flow.dispatch @concat_1{{.+}} -> %[[FIRST]]
//  CHECK-NEXT:   return %[[ALL]]

// STATS: bytes moved 1 kB -> 1 kB
