// The new constant is rounded.
!t = tensor<999xbf16>
func.func @main(%x: !t) -> !t {
  %c = arith.constant dense<3.0> : !t
  %r = arith.divf %x, %c : !t
  return %r : !t
}

// -----

!t = tensor<999xbf16>
func.func @main(%x: !t) -> !t {
  %c = arith.constant dense<0.33333> : !t
  %r = arith.mulf %x, %c : !t
  return %r : !t
}
