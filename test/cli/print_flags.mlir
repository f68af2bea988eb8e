// RUN: iree-reshape-opt %s | filecheck %s --check-prefix=ALIAS
// RUN: %opt %s | filecheck %s --check-prefix=LOCAL
// RUN: %opt %s -mlir-print-op-generic | filecheck %s --check-prefix=GENERIC
// RUN: %opt %s --mlir-print-debuginfo | filecheck %s --check-prefix=DEBUG
// RUN: %opt %s --pass=cse --pass=canonicalize --mlir-print-ir-after-all --mlir-timing -o %t 2>&1 \
// RUN:   | filecheck %s --check-prefix=DUMP
// RUN: %opt --version | filecheck %s --check-prefix=VERSION

// ALIAS:   affine.apply #map
// LOCAL:   affine.apply affine_map<
// GENERIC: "affine.apply"(
// DEBUG:   affine.apply {{.+}}print_flags.mlir":{{[0-9]+}}:8)

// DUMP: IR Dump After cse
// DUMP: affine.apply
// DUMP: IR Dump After canonicalize
// DUMP: Execution time report
// DUMP: Parser
// DUMP: cse
// DUMP: Total

// VERSION:      iree-reshape-opt {{[0-9]+\.[0-9]+}}
// VERSION-NEXT: IREE 3.{{[0-9]+}}
func.func @twice(%i: index) -> index {
  %0 = affine.apply affine_map<(d0) -> (d0 * 2)>(%i)
  return %0 : index
}
