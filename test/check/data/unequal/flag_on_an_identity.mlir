// With nnan, the product of a NaN and 1 is poison.
func.func @main(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %r = arith.mulf %x, %one : f32
  return %r : f32
}

// -----

func.func @main(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %r = arith.mulf %x, %one fastmath<nnan> : f32
  return %r : f32
}
