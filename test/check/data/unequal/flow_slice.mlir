// The rewrite takes a non-contiguous window with flow.tensor.slice, which copies one linear range.
func.func @main(%x:tensor<4x4xf32>) -> tensor<2x2xf32> {
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%r = tensor.extract_slice %x[1,1][2,2][1,1] : tensor<4x4xf32> to tensor<2x2xf32>
return %r : tensor<2x2xf32> }

// -----

func.func @main(%x:tensor<4x4xf32>) -> tensor<2x2xf32> {
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%r = flow.tensor.slice %x[%c1,%c1 for %c2,%c2] : tensor<4x4xf32> -> tensor<2x2xf32>
return %r : tensor<2x2xf32> }
