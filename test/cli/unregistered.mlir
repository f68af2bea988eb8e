// RUN: not %opt %s 2>&1 | filecheck %s --check-prefix=REFUSED
// RUN: %opt %s --allow-unregistered-dialect --pass=bubble-up-expand | filecheck %s

// REFUSED: error: operation being parsed with an unregistered dialect
// CHECK:   "my.op"() {kept = 1 : i64}
"my.op"() {kept = 1} : () -> ()
