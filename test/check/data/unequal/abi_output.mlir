// The rewrite swaps the buffers that receive the two results.
func.func @main(%x:tensor<4xf32>, %p:tensor<4xf32> {iree.abi.output = 0 : index}, %q:tensor<4xf32> {iree.abi.output = 1 : index}) -> (tensor<4xf32>, tensor<4xf32>) {
%a = arith.addf %x, %x : tensor<4xf32>
%b = arith.negf %x : tensor<4xf32>
return %a, %b : tensor<4xf32>, tensor<4xf32> }

// -----

func.func @main(%x:tensor<4xf32>, %p:tensor<4xf32> {iree.abi.output = 1 : index}, %q:tensor<4xf32> {iree.abi.output = 0 : index}) -> (tensor<4xf32>, tensor<4xf32>) {
%a = arith.addf %x, %x : tensor<4xf32>
%b = arith.negf %x : tensor<4xf32>
return %a, %b : tensor<4xf32>, tensor<4xf32> }
