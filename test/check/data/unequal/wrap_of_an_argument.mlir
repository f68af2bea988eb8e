// An i64 argument is no size, so doubling it may overflow.
func.func @main(%x: i64) -> i64 {
  %two = arith.constant 2 : i64
  %twice = arith.muli %x, %two : i64
  %r = arith.shrsi %twice, %two : i64
  %one = arith.constant 1 : i64
  %half = arith.shrsi %x, %one : i64
  return %r : i64
}

// -----

func.func @main(%x: i64) -> i64 {
  %two = arith.constant 2 : i64
  %twice = arith.muli %x, %two : i64
  %r = arith.shrsi %twice, %two : i64
  %one = arith.constant 1 : i64
  %half = arith.shrsi %x, %one : i64
  return %half : i64
}
