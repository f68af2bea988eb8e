// Adds the four signed bytes of each word.
func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  %e = tensor.empty() : tensor<4xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xi32>) outs(%e : tensor<4xi32>) {
  ^bb0(%word: i32, %out: i32):
    %words = vector.broadcast %word : i32 to vector<1xi32>
    %bytes = vector.bitcast %words : vector<1xi32> to vector<4xi8>
    %wide = arith.extsi %bytes : vector<4xi8> to vector<4xi32>
    %sum = vector.reduction <add>, %wide : vector<4xi32> into i32
    linalg.yield %sum : i32
  } -> tensor<4xi32>
  return %r : tensor<4xi32>
}
