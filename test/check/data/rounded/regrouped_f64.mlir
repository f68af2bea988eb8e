// Double precision rounds too.
!t = tensor<999xf64>
func.func @main(%x: !t, %y: !t, %z: !t) -> !t {
  %part = arith.divf %x, %y : !t
  %r = arith.mulf %part, %z : !t
  return %r : !t
}

// -----

!t = tensor<999xf64>
func.func @main(%x: !t, %y: !t, %z: !t) -> !t {
  %part = arith.divf %z, %y : !t
  %r = arith.mulf %part, %x : !t
  return %r : !t
}
