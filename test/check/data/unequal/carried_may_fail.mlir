// The rewrite adds an unused loop, whose scatter gets repeated indices.
func.func @main(%a: tensor<2xi32>, %u: tensor<2xf32>, %t: tensor<4xf32>) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %four = arith.constant dense<4> : tensor<2xindex>
  %zeros = arith.constant dense<0> : tensor<2xi32>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%idx = %a) -> tensor<2xi32> {
    %w = arith.index_cast %idx : tensor<2xi32> to tensor<2xindex>
    %m = arith.remui %w, %four : tensor<2xindex>
    %k = arith.index_cast %m : tensor<2xindex> to tensor<2xi32>
    %s = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true) ins(%u, %k : tensor<2xf32>, tensor<2xi32>) outs(%t : tensor<4xf32>) {
    ^bb0(%x: f32, %y: f32):
      iree_linalg_ext.yield %x : f32
    } -> tensor<4xf32>
    scf.yield %idx : tensor<2xi32>
  }
  return %r : tensor<2xi32>
}

// -----

func.func @main(%a: tensor<2xi32>, %u: tensor<2xf32>, %t: tensor<4xf32>) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %four = arith.constant dense<4> : tensor<2xindex>
  %zeros = arith.constant dense<0> : tensor<2xi32>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%idx = %a) -> tensor<2xi32> {
    %w = arith.index_cast %idx : tensor<2xi32> to tensor<2xindex>
    %m = arith.remui %w, %four : tensor<2xindex>
    %k = arith.index_cast %m : tensor<2xindex> to tensor<2xi32>
    %s = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true) ins(%u, %k : tensor<2xf32>, tensor<2xi32>) outs(%t : tensor<4xf32>) {
    ^bb0(%x: f32, %y: f32):
      iree_linalg_ext.yield %x : f32
    } -> tensor<4xf32>
    scf.yield %idx : tensor<2xi32>
  }
  %dead = scf.for %i = %c0 to %c2 step %c1 iter_args(%idx = %zeros) -> tensor<2xi32> {
    %w = arith.index_cast %idx : tensor<2xi32> to tensor<2xindex>
    %m = arith.remui %w, %four : tensor<2xindex>
    %k = arith.index_cast %m : tensor<2xindex> to tensor<2xi32>
    %s = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true) ins(%u, %k : tensor<2xf32>, tensor<2xi32>) outs(%t : tensor<4xf32>) {
    ^bb0(%x: f32, %y: f32):
      iree_linalg_ext.yield %x : f32
    } -> tensor<4xf32>
    scf.yield %idx : tensor<2xi32>
  }
  return %r : tensor<2xi32>
}
