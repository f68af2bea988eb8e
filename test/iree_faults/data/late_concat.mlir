// As after the global-optimization phase.
module attributes {stream.affinity.default = #hal.device.affinity<@device>} {
  util.global private @device = #hal.device.target<"local", [#hal.executable.target<"vmvx", "vmvx-bytecode-fb">]> : !hal.device
  util.func public @main(%view: !hal.buffer_view) -> !hal.buffer_view {
    %x = hal.tensor.import %view : !hal.buffer_view -> tensor<2x2xf32>
    %r = tensor.concat dim(1) %x, %x : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x4xf32>
    %result = hal.tensor.export %r : tensor<2x4xf32> -> !hal.buffer_view
    util.return %result : !hal.buffer_view
  }
}
