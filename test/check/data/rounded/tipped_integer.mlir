// Rounding tips a conversion to an integer.
!t = tensor<9999xbf16>
func.func @main(%x: !t, %y: !t) -> tensor<9999xi32> {
  %c = arith.constant dense<100.0> : !t
  %part = arith.mulf %x, %y : !t
  %all = arith.mulf %part, %c : !t
  %r = arith.fptosi %all : !t to tensor<9999xi32>
  return %r : tensor<9999xi32>
}

// -----

!t = tensor<9999xbf16>
func.func @main(%x: !t, %y: !t) -> tensor<9999xi32> {
  %c = arith.constant dense<100.0> : !t
  %part = arith.mulf %x, %c : !t
  %all = arith.mulf %part, %y : !t
  %r = arith.fptosi %all : !t to tensor<9999xi32>
  return %r : tensor<9999xi32>
}
