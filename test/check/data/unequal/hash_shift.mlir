// The rewrite drops a shl/shr pair that keeps the low 32 bits (signed) of a 64-bit hash of the index.
func.func @main(%x:tensor<?xi64>) -> tensor<?xi64> {
%r = linalg.generic {indexing_maps=[affine_map<(d0)->(d0)>],iterator_types=["parallel"]}  outs(%x:tensor<?xi64>) {
^bb0(%o:i64):
%i = linalg.index 0 : index
%j = arith.index_cast %i : index to i64
%k = arith.constant -7046029254386353131 : i64
%c8 = arith.constant 8 : i64
%c24 = arith.constant 24 : i64
%m = arith.muli %j, %k : i64
%h = arith.shrui %m, %c8 : i64
%l = arith.shli %h, %c24 : i64
%s = arith.shrsi %l, %c24 : i64
linalg.yield %s : i64
} -> tensor<?xi64>
return %r : tensor<?xi64> }

// -----

func.func @main(%x:tensor<?xi64>) -> tensor<?xi64> {
%r = linalg.generic {indexing_maps=[affine_map<(d0)->(d0)>],iterator_types=["parallel"]}  outs(%x:tensor<?xi64>) {
^bb0(%o:i64):
%i = linalg.index 0 : index
%j = arith.index_cast %i : index to i64
%k = arith.constant -7046029254386353131 : i64
%c8 = arith.constant 8 : i64
%c24 = arith.constant 24 : i64
%m = arith.muli %j, %k : i64
%h = arith.shrui %m, %c8 : i64
linalg.yield %h : i64
} -> tensor<?xi64>
return %r : tensor<?xi64> }
