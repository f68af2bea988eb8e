// RUN: %opt %s | filecheck %s --check-prefix=NONE
// RUN: %opt --pass=cse < %s | filecheck %s --check-prefix=CSE
// RUN: %opt - --pass=cse --pass=canonicalize -o %t < %s
// RUN: filecheck %s --check-prefix=BOTH < %t

// NONE-COUNT-2: arith.addi
// CSE:          %[[SUM:.+]] = arith.addi
// CSE-NEXT:     arith.subi %[[SUM]], %[[SUM]]
// BOTH:         %[[ZERO:.+]] = arith.constant 0
// BOTH-NEXT:    return %[[ZERO]]
func.func @difference(%a: i32, %b: i32) -> i32 {
  %x = arith.addi %a, %b : i32
  %y = arith.addi %a, %b : i32
  %z = arith.subi %x, %y : i32
  return %z : i32
}
