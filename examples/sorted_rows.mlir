// The expand_shape crosses the sort, whose built-in description describe_sort.py replaces. It stops at
// the barrier, which drop_barriers.py removes. This form of sort needs IREE 3.14.
func.func @sorted_rows(%x: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %hidden = util.optimization_barrier %x : tensor<12x5xf32>
  %empty = tensor.empty() : tensor<12x5xf32>
  %sorted = iree_linalg_ext.sort dimension(1) ins(%hidden : tensor<12x5xf32>) outs(%empty : tensor<12x5xf32>) {
  ^bb0(%a: f32, %b: f32):
    %ascending = arith.cmpf olt, %a, %b : f32
    iree_linalg_ext.yield %ascending : i1
  } -> tensor<12x5xf32>
  %grid = tensor.expand_shape %sorted [[0, 1], [2]] output_shape [3, 4, 5]
      : tensor<12x5xf32> into tensor<3x4x5xf32>
  return %grid : tensor<3x4x5xf32>
}
