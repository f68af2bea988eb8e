func.func @main(%x: tensor<8x32xi4>) -> tensor<8x32xi4> {
  %c24 = arith.constant 24 : index
  %c32 = arith.constant 32 : index
  %e = tensor.empty() : tensor<8x32xi4>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%e : tensor<8x32xi4>) {
  ^bb0(%out: i4):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %shifted = arith.addi %j, %c24 : index
    %k = arith.remui %shifted, %c32 : index
    %v = tensor.extract %x[%i, %k] : tensor<8x32xi4>
    linalg.yield %v : i4
  } -> tensor<8x32xi4>
  return %r : tensor<8x32xi4>
}
