// The module is built for another CPU.
util.global private @device = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "elf", {cpu = "haswell"}>]> : !hal.device
func.func @main(%x: f32) -> f32 {
  return %x : f32
}

// -----

util.global private @device = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "elf", {cpu = "znver4"}>]> : !hal.device
func.func @main(%x: f32) -> f32 {
  return %x : f32
}
