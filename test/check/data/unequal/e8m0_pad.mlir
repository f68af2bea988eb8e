// The rewrite packs the scales and pads them with NaN (0xFF), which reaches the sum.
func.func @main(%b:tensor<6xi8>) -> tensor<f32> {
%s = arith.bitcast %b : tensor<6xi8> to tensor<6xf8E8M0FNU>
%z = arith.constant dense<0.0> : tensor<f32>
%r = linalg.generic {indexing_maps=[affine_map<(k)->(k)>,affine_map<(k)->()>],iterator_types=["reduction"]} ins(%s:tensor<6xf8E8M0FNU>) outs(%z:tensor<f32>) {
^bb0(%a:f8E8M0FNU, %o:f32):
%w = arith.extf %a : f8E8M0FNU to f32
%t = arith.addf %o, %w : f32
linalg.yield %t : f32
} -> tensor<f32>
return %r : tensor<f32> }

// -----

func.func @main(%b:tensor<6xi8>) -> tensor<f32> {
%s = arith.bitcast %b : tensor<6xi8> to tensor<6xf8E8M0FNU>
%z = arith.constant dense<0.0> : tensor<f32>
%nan = arith.constant 0xFF : f8E8M0FNU
%e = tensor.empty() : tensor<2x4xf8E8M0FNU>
%p = linalg.pack %s padding_value(%nan : f8E8M0FNU) inner_dims_pos=[0] inner_tiles=[4] into %e : tensor<6xf8E8M0FNU> -> tensor<2x4xf8E8M0FNU>
%r = linalg.generic {indexing_maps=[affine_map<(k,l)->(k,l)>,affine_map<(k,l)->()>],iterator_types=["reduction","reduction"]} ins(%p:tensor<2x4xf8E8M0FNU>) outs(%z:tensor<f32>) {
^bb0(%a:f8E8M0FNU, %o:f32):
%w = arith.extf %a : f8E8M0FNU to f32
%t = arith.addf %o, %w : f32
linalg.yield %t : f32
} -> tensor<f32>
return %r : tensor<f32> }
