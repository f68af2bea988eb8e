// For a row whose keys are all masked, attention gives zeros and a softmax NaN.
#q = affine_map<(m, n, k, l) -> (m, k)>
#k = affine_map<(m, n, k, l) -> (l, k)>
#v = affine_map<(m, n, k, l) -> (l, n)>
#s = affine_map<(m, n, k, l) -> ()>
#mask = affine_map<(m, n, k, l) -> (m, l)>
#o = affine_map<(m, n, k, l) -> (m, n)>
!t = tensor<4x4xf32>
func.func @main(%q: !t, %k: !t, %v: !t, %mask: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %zeros = arith.constant dense<0.0> : !t
  %op = iree_linalg_ext.attention <indexing_maps = [#q, #k, #v, #s, #mask, #o]> ins(%q, %k, %v, %one, %mask : !t, !t, !t, f32, !t) outs(%zeros : !t) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> !t
  %keys = linalg.transpose ins(%k : !t) outs(%zeros : !t) permutation = [1, 0]
  %products = linalg.matmul ins(%q, %keys : !t, !t) outs(%zeros : !t) -> !t
  %scores = arith.addf %products, %mask : !t
  %weights = linalg.softmax dimension(1) ins(%scores : !t) outs(%zeros : !t) -> !t
  %spelled_out = linalg.matmul ins(%weights, %v : !t, !t) outs(%zeros : !t) -> !t
  return %op : !t
}

// -----

#q = affine_map<(m, n, k, l) -> (m, k)>
#k = affine_map<(m, n, k, l) -> (l, k)>
#v = affine_map<(m, n, k, l) -> (l, n)>
#s = affine_map<(m, n, k, l) -> ()>
#mask = affine_map<(m, n, k, l) -> (m, l)>
#o = affine_map<(m, n, k, l) -> (m, n)>
!t = tensor<4x4xf32>
func.func @main(%q: !t, %k: !t, %v: !t, %mask: !t) -> !t {
  %one = arith.constant 1.0 : f32
  %zeros = arith.constant dense<0.0> : !t
  %op = iree_linalg_ext.attention <indexing_maps = [#q, #k, #v, #s, #mask, #o]> ins(%q, %k, %v, %one, %mask : !t, !t, !t, f32, !t) outs(%zeros : !t) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> !t
  %keys = linalg.transpose ins(%k : !t) outs(%zeros : !t) permutation = [1, 0]
  %products = linalg.matmul ins(%q, %keys : !t, !t) outs(%zeros : !t) -> !t
  %scores = arith.addf %products, %mask : !t
  %weights = linalg.softmax dimension(1) ins(%scores : !t) outs(%zeros : !t) -> !t
  %spelled_out = linalg.matmul ins(%weights, %v : !t, !t) outs(%zeros : !t) -> !t
  return %spelled_out : !t
}
