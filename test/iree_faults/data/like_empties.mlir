// As generate-kernels would write it, if it tied its results to empties.
stream.executable private @fill {
  stream.executable.export public @fill workgroups() -> (index, index, index) {
    %c1 = arith.constant 1 : index
    stream.return %c1, %c1, %c1 : index, index, index
  }
  builtin.module {
    func.func @fill(%first: !stream.binding, %second: !stream.binding) {
      %c0 = arith.constant 0 : index
      %one = arith.constant 1 : i32
      %two = arith.constant 2 : i32
      %a = stream.binding.subspan %first[%c0] : !stream.binding -> memref<1xi32>
      %b = stream.binding.subspan %second[%c0] : !stream.binding -> memref<1xi32>
      memref.store %one, %a[%c0] : memref<1xi32>
      memref.store %two, %b[%c0] : memref<1xi32>
      return
    }
  }
}
func.func @main() -> (tensor<1xi32>, tensor<1xi32>) {
  %first = tensor.empty() : tensor<1xi32>
  %second = tensor.empty() : tensor<1xi32>
  %a, %b = flow.dispatch @fill::@fill(%first, %second) : (tensor<1xi32>, tensor<1xi32>) -> (%first, %second)
  return %a, %b : tensor<1xi32>, tensor<1xi32>
}
