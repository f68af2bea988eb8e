// IREE removes an alias whose result is unused.
util.func @main(%view: !hal.buffer_view, %wait: !hal.fence, %signal: !hal.fence) -> !hal.buffer_view {
  %x = hal.tensor.import wait(%wait) => %view : !hal.buffer_view -> tensor<4xf32>
  %y = math.exp %x : tensor<4xf32>
  %stored = hal.tensor.alias %y : tensor<4xf32> to %view : !hal.buffer_view
  %done = hal.tensor.barrier join(%stored : tensor<4xf32>) => %signal : !hal.fence
  %r = hal.tensor.export %done : tensor<4xf32> -> !hal.buffer_view
  util.return %r : !hal.buffer_view
}

// -----

util.func @main(%view: !hal.buffer_view, %wait: !hal.fence, %signal: !hal.fence) -> !hal.buffer_view {
  %x = hal.tensor.import wait(%wait) => %view : !hal.buffer_view -> tensor<4xf32>
  %y = math.exp %x : tensor<4xf32>
  %stored = hal.tensor.alias %y : tensor<4xf32> to %view : !hal.buffer_view
  %done = hal.tensor.barrier join(%y : tensor<4xf32>) => %signal : !hal.fence
  %r = hal.tensor.export %done : tensor<4xf32> -> !hal.buffer_view
  util.return %r : !hal.buffer_view
}
