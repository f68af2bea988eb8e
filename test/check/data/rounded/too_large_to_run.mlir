// One element is computed from its terms.
!t = tensor<99999x99999xf32>
func.func @main(%x: !t, %y: !t, %z: !t) -> !t {
  %part = arith.mulf %x, %y : !t
  %r = arith.mulf %part, %z : !t
  return %r : !t
}

// -----

!t = tensor<99999x99999xf32>
func.func @main(%x: !t, %y: !t, %z: !t) -> !t {
  %part = arith.mulf %z, %y : !t
  %r = arith.mulf %part, %x : !t
  return %r : !t
}
