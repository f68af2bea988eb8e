// Sound: an f16 linalg.reduce lowered to its scf.for, in the same order.
func.func @main(%x:tensor<1024x8xf16>) -> tensor<8xf16> {
%z = arith.constant dense<0.0> : tensor<8xf16>
%r = linalg.reduce {arith.addf} ins(%x:tensor<1024x8xf16>) outs(%z:tensor<8xf16>) dimensions=[0]
return %r : tensor<8xf16> }

// -----

func.func @main(%x:tensor<1024x8xf16>) -> tensor<8xf16> {
%z = arith.constant dense<0.0> : tensor<8xf16>
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%n = arith.constant 1024 : index
%r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %z) -> tensor<8xf16> {
%a = tensor.extract_slice %x[%i,0][1,8][1,1] : tensor<1024x8xf16> to tensor<8xf16>
%u = arith.addf %t, %a : tensor<8xf16>
scf.yield %u : tensor<8xf16> }
return %r : tensor<8xf16> }
