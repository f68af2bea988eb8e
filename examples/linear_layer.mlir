// A linear layer as PyTorch exports it: Torch ops, any number of rows, and weights that are parameters.
util.global private @weight = #flow.parameter.named<"model"::"weight"> : tensor<512x256xf32>
util.global private @bias = #flow.parameter.named<"model"::"bias"> : tensor<512xf32>

func.func @main(%x: !torch.vtensor<[?,256],f32>) -> !torch.vtensor<[512,?],f32> {
  %stored_weight = util.global.load @weight : tensor<512x256xf32>
  %stored_bias = util.global.load @bias : tensor<512xf32>
  %weight = torch_c.from_builtin_tensor %stored_weight : tensor<512x256xf32> -> !torch.vtensor<[512,256],f32>
  %bias = torch_c.from_builtin_tensor %stored_bias : tensor<512xf32> -> !torch.vtensor<[512],f32>
  %y = torch.aten.linear %x, %weight, %bias
      : !torch.vtensor<[?,256],f32>, !torch.vtensor<[512,256],f32>, !torch.vtensor<[512],f32> -> !torch.vtensor<[?,512],f32>
  %z = torch.aten.relu %y : !torch.vtensor<[?,512],f32> -> !torch.vtensor<[?,512],f32>
  %r = torch.aten.t %z : !torch.vtensor<[?,512],f32> -> !torch.vtensor<[512,?],f32>
  return %r : !torch.vtensor<[512,?],f32>
}
