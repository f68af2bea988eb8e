// Channels are moved last for a softmax, and back after it.
module {
  func.func @main(%arg0: tensor<2x32x64x64xf32>) -> tensor<2x32x64x64xf32> {
    %0 = tensor.empty() : tensor<2x64x64x32xf32>
    %transposed = linalg.transpose ins(%arg0 : tensor<2x32x64x64xf32>) outs(%0 : tensor<2x64x64x32xf32>) permutation = [0, 2, 3, 1] 
    %1 = tensor.empty() : tensor<2x64x64x32xf32>
    %2 = linalg.softmax dimension(3) ins(%transposed : tensor<2x64x64x32xf32>) outs(%1 : tensor<2x64x64x32xf32>) -> tensor<2x64x64x32xf32>
    %3 = tensor.empty() : tensor<2x32x64x64xf32>
    %transposed_0 = linalg.transpose ins(%2 : tensor<2x64x64x32xf32>) outs(%3 : tensor<2x32x64x64xf32>) permutation = [0, 3, 1, 2] 
    return %transposed_0 : tensor<2x32x64x64xf32>
  }
}
