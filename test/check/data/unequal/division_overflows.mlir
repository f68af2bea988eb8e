// An unused division aborts on the lowest i32.
func.func @main(%x: i32) -> i32 {
  %divisor = arith.constant 1 : i32
  %unused = arith.divsi %x, %divisor : i32
  return %x : i32
}

// -----

func.func @main(%x: i32) -> i32 {
  %divisor = arith.constant -1 : i32
  %unused = arith.divsi %x, %divisor : i32
  return %x : i32
}
