func.func @main(%x: tensor<?x6x6xf32>) -> tensor<?x8x8xf32> {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %y = arith.negf %x : tensor<?x6x6xf32>
  %taller = tensor.pad %y low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index):
    tensor.yield %one : f32
  } : tensor<?x6x6xf32> to tensor<?x8x6xf32>
  %r = tensor.pad %taller low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<?x8x6xf32> to tensor<?x8x8xf32>
  return %r : tensor<?x8x8xf32>
}
