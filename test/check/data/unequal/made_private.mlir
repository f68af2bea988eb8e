// The function can no longer be called.
func.func @main(%x: f32) -> f32 {
  return %x : f32
}

// -----

func.func private @main(%x: f32) -> f32 {
  return %x : f32
}
