// The rewrite always fails at run time, in util.status.check_ok.
func.func @main(%x:tensor<4xf32>) -> tensor<4xf32> {

return %x : tensor<4xf32> }

// -----

func.func @main(%x:tensor<4xf32>) -> tensor<4xf32> {
%c = arith.constant 3 : i32
util.status.check_ok %c, "boom"
return %x : tensor<4xf32> }
