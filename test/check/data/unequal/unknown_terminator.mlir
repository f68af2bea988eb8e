// The function no longer returns.
func.func @main() {
  return
}

// -----

func.func @main() {
  "my.abort"() : () -> ()
}
