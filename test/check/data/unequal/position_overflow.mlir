// A static loop's position is no size, so its arithmetic wraps.
func.func @main() -> i64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c4 = arith.constant 4 : i64
  %c62 = arith.constant 62 : i64
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%acc = %c0) -> i64 : i64 {
    %u = arith.shli %i, %c62 : i64
    %v = arith.shrsi %u, %c62 : i64
    %s = arith.addi %acc, %v : i64
    scf.yield %s : i64
  }
  return %r : i64
}

// -----

func.func @main() -> i64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c4 = arith.constant 4 : i64
  %c62 = arith.constant 62 : i64
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%acc = %c0) -> i64 : i64 {
    %s = arith.addi %acc, %i : i64
    scf.yield %s : i64
  }
  return %r : i64
}
