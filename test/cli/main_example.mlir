// RUN: %opt %S/../../examples/split_heads.mlir --pass=bubble-up-expand \
// RUN:   | filecheck %S/../../examples/split_heads.mlir
