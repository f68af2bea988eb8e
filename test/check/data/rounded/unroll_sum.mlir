// Sound: three unrolled adds re-rolled into linalg.reduce, in the same order.
func.func @main(%x:tensor<3x8xf32>, %z:tensor<8xf32>) -> tensor<8xf32> {
%a0 = tensor.extract_slice %x[0,0][1,8][1,1] : tensor<3x8xf32> to tensor<8xf32>
%a1 = tensor.extract_slice %x[1,0][1,8][1,1] : tensor<3x8xf32> to tensor<8xf32>
%a2 = tensor.extract_slice %x[2,0][1,8][1,1] : tensor<3x8xf32> to tensor<8xf32>
%s = arith.addf %z, %a0 : tensor<8xf32>
%t = arith.addf %s, %a1 : tensor<8xf32>
%r = arith.addf %t, %a2 : tensor<8xf32>
return %r : tensor<8xf32> }

// -----

func.func @main(%x:tensor<3x8xf32>, %z:tensor<8xf32>) -> tensor<8xf32> {
%r = linalg.reduce {arith.addf} ins(%x:tensor<3x8xf32>) outs(%z:tensor<8xf32>) dimensions=[0]
return %r : tensor<8xf32> }
