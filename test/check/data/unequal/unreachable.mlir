// The rewrite never returns.
util.func public @main(%x: f32) {
  util.return
}

// -----

util.func public @main(%x: f32) {
  util.unreachable "no"
}
