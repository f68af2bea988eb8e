util.func public @main(%x: tensor<?xf32>, %start: tensor<f32>) -> tensor<?xf32> {
  %r:2 = iree_linalg_ext.scan dimension(0) inclusive(false) ins(%x : tensor<?xf32>) outs(%x, %start : tensor<?xf32>, tensor<f32>) {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    iree_linalg_ext.yield %sum : f32
  } -> tensor<?xf32>, tensor<f32>
  util.return %r#0 : tensor<?xf32>
}
