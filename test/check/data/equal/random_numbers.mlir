// The coefficients of a random number generator must not grow.
func.func @main(%x0: i64) -> i64 {
  %a = arith.constant 6364136223846793005 : i64
  %c = arith.constant 1442695040888963407 : i64
  %m0 = arith.muli %x0, %a : i64
  %x1 = arith.addi %m0, %c : i64
  %m1 = arith.muli %x1, %a : i64
  %x2 = arith.addi %m1, %c : i64
  %m2 = arith.muli %x2, %a : i64
  %x3 = arith.addi %m2, %c : i64
  %m3 = arith.muli %x3, %a : i64
  %x4 = arith.addi %m3, %c : i64
  %m4 = arith.muli %x4, %a : i64
  %x5 = arith.addi %m4, %c : i64
  %m5 = arith.muli %x5, %a : i64
  %x6 = arith.addi %m5, %c : i64
  %m6 = arith.muli %x6, %a : i64
  %x7 = arith.addi %m6, %c : i64
  %m7 = arith.muli %x7, %a : i64
  %x8 = arith.addi %m7, %c : i64
  %m8 = arith.muli %x8, %a : i64
  %x9 = arith.addi %m8, %c : i64
  %m9 = arith.muli %x9, %a : i64
  %x10 = arith.addi %m9, %c : i64
  %m10 = arith.muli %x10, %a : i64
  %x11 = arith.addi %m10, %c : i64
  %m11 = arith.muli %x11, %a : i64
  %x12 = arith.addi %m11, %c : i64
  %m12 = arith.muli %x12, %a : i64
  %x13 = arith.addi %m12, %c : i64
  %m13 = arith.muli %x13, %a : i64
  %x14 = arith.addi %m13, %c : i64
  %m14 = arith.muli %x14, %a : i64
  %x15 = arith.addi %m14, %c : i64
  %m15 = arith.muli %x15, %a : i64
  %x16 = arith.addi %m15, %c : i64
  %m16 = arith.muli %x16, %a : i64
  %x17 = arith.addi %m16, %c : i64
  %m17 = arith.muli %x17, %a : i64
  %x18 = arith.addi %m17, %c : i64
  return %x18 : i64
}
