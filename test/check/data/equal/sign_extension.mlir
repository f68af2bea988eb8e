// Shifts by 32 bits overflow on purpose.
func.func @main(%x: i64) -> i64 {
  %t = arith.trunci %x : i64 to i32
  %r = arith.extsi %t : i32 to i64
  return %r : i64
}

// -----

func.func @main(%x: i64) -> i64 {
  %c = arith.constant 32 : i64
  %t = arith.shli %x, %c : i64
  %r = arith.shrsi %t, %c : i64
  return %r : i64
}
