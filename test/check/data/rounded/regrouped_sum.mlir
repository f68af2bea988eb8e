// Neither side has a reduction.
!t = tensor<999xf16>
func.func @main(%x: !t, %y: !t, %z: !t) -> !t {
  %part = arith.addf %x, %y : !t
  %r = arith.addf %part, %z : !t
  return %r : !t
}

// -----

!t = tensor<999xf16>
func.func @main(%x: !t, %y: !t, %z: !t) -> !t {
  %part = arith.addf %z, %y : !t
  %r = arith.addf %part, %x : !t
  return %r : !t
}
