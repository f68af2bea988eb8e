// Any pass may drop an attribute with a prefix.
func.func @main(%x: f32) -> f32 {
  %r = math.exp %x {my.note = 1} : f32
  return %r : f32
}

// -----

func.func @main(%x: f32) -> f32 {
  %r = math.exp %x : f32
  return %r : f32
}
