// The rewrite swaps the dynamic dims of flow.tensor.load.
func.func @main(%x:tensor<?x?xf32>) -> f32 {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%m = tensor.dim %x, %c0 : tensor<?x?xf32>
%n = tensor.dim %x, %c1 : tensor<?x?xf32>
%r = flow.tensor.load %x[%c1,%c1] : tensor<?x?xf32>{%m, %n}
return %r : f32 }

// -----

func.func @main(%x:tensor<?x?xf32>) -> f32 {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%m = tensor.dim %x, %c0 : tensor<?x?xf32>
%n = tensor.dim %x, %c1 : tensor<?x?xf32>
%r = flow.tensor.load %x[%c1,%c1] : tensor<?x?xf32>{%n, %m}
return %r : f32 }
