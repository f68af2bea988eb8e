// One branch exports another type of element.
util.func public @main(%c: i1, %x: tensor<4xf32>, %y: tensor<4xi32>) -> !hal.buffer_view {
  %a = hal.tensor.export %x : tensor<4xf32> -> !hal.buffer_view
  %z = arith.constant dense<0> : tensor<4xi32>
  %b = hal.tensor.export %z : tensor<4xi32> -> !hal.buffer_view
  %r = scf.if %c -> !hal.buffer_view { scf.yield %a : !hal.buffer_view } else { scf.yield %b : !hal.buffer_view }
  util.return %r : !hal.buffer_view
}

// -----

util.func public @main(%c: i1, %x: tensor<4xf32>, %y: tensor<4xi32>) -> !hal.buffer_view {
  %a = hal.tensor.export %x : tensor<4xf32> -> !hal.buffer_view
  %z = arith.constant dense<0> : tensor<4xi8>
  %b = hal.tensor.export %z : tensor<4xi8> -> !hal.buffer_view
  %r = scf.if %c -> !hal.buffer_view { scf.yield %a : !hal.buffer_view } else { scf.yield %b : !hal.buffer_view }
  util.return %r : !hal.buffer_view
}
