// The rewrite adds overflow<nsw> to an i32 product of an index that does wrap.
func.func @main(%x:tensor<8xi32>) -> tensor<8xi32> {
%e = tensor.empty() : tensor<8xi32>
%r = linalg.generic {indexing_maps=[affine_map<(d0)->(d0)>,affine_map<(d0)->(d0)>],iterator_types=["parallel"]} ins(%x : tensor<8xi32>) outs(%e:tensor<8xi32>) {
^bb0(%a0:i32,%o:i32):
%i = linalg.index 0 : index
%j = arith.index_cast %i : index to i32
%c = arith.constant 1000000000 : i32
%m = arith.muli %j, %c  : i32
%q = arith.divsi %m, %c : i32
%s = arith.addi %q, %a0 : i32
linalg.yield %s : i32
} -> tensor<8xi32>
return %r : tensor<8xi32> }

// -----

func.func @main(%x:tensor<8xi32>) -> tensor<8xi32> {
%e = tensor.empty() : tensor<8xi32>
%r = linalg.generic {indexing_maps=[affine_map<(d0)->(d0)>,affine_map<(d0)->(d0)>],iterator_types=["parallel"]} ins(%x : tensor<8xi32>) outs(%e:tensor<8xi32>) {
^bb0(%a0:i32,%o:i32):
%i = linalg.index 0 : index
%j = arith.index_cast %i : index to i32
%c = arith.constant 1000000000 : i32
%m = arith.muli %j, %c overflow<nsw> : i32
%q = arith.divsi %m, %c : i32
%s = arith.addi %q, %a0 : i32
linalg.yield %s : i32
} -> tensor<8xi32>
return %r : tensor<8xi32> }
