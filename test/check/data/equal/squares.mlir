// Repeated squaring must not be multiplied out.
func.func @main(%x0: i64, %c: i64) -> i64 {
  %m0 = arith.muli %x0, %x0 : i64
  %x1 = arith.addi %m0, %c : i64
  %m1 = arith.muli %x1, %x1 : i64
  %x2 = arith.addi %m1, %c : i64
  %m2 = arith.muli %x2, %x2 : i64
  %x3 = arith.addi %m2, %c : i64
  %m3 = arith.muli %x3, %x3 : i64
  %x4 = arith.addi %m3, %c : i64
  %m4 = arith.muli %x4, %x4 : i64
  %x5 = arith.addi %m4, %c : i64
  %m5 = arith.muli %x5, %x5 : i64
  %x6 = arith.addi %m5, %c : i64
  %m6 = arith.muli %x6, %x6 : i64
  %x7 = arith.addi %m6, %c : i64
  %m7 = arith.muli %x7, %x7 : i64
  %x8 = arith.addi %m7, %c : i64
  return %x8 : i64
}
