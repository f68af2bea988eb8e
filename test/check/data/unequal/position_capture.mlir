// The inner loop yields the outer loop's position, where an earlier loop yields its own.
func.func @main(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %last = scf.for %i = %c0 to %c4 step %c1 iter_args(%u = %c0) -> index { scf.yield %i : index }
  %r = scf.for %j = %c0 to %n step %c1 iter_args(%acc = %c0) -> index {
    %s = arith.addi %acc, %last : index
    scf.yield %s : index
  }
  return %r : index
}

// -----

func.func @main(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %last = scf.for %i = %c0 to %c4 step %c1 iter_args(%u = %c0) -> index { scf.yield %i : index }
  %r = scf.for %j = %c0 to %n step %c1 iter_args(%acc = %c0) -> index {
    %in = scf.for %i = %c0 to %c4 step %c1 iter_args(%u = %c0) -> index { scf.yield %j : index }
    %s = arith.addi %acc, %in : index
    scf.yield %s : index
  }
  return %r : index
}
