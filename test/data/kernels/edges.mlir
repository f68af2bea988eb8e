// Two results of one type, which must not share a buffer. --input=7x8xf32 --input=8x16xf32
func.func @main(%a: tensor<7x8xf32>, %b: tensor<8x16xf32>) -> (tensor<7x16xf32>, tensor<7x16xf32>) {
  %z = arith.constant dense<0.0> : tensor<7x16xf32>
  %e = tensor.empty() : tensor<7x16xf32>
  %m = linalg.matmul ins(%a, %b : tensor<7x8xf32>, tensor<8x16xf32>) outs(%z : tensor<7x16xf32>) -> tensor<7x16xf32>
  %x = linalg.map { arith.negf } ins(%m : tensor<7x16xf32>) outs(%e : tensor<7x16xf32>)
  %y = linalg.map { math.absf } ins(%m : tensor<7x16xf32>) outs(%e : tensor<7x16xf32>)
  return %x, %y : tensor<7x16xf32>, tensor<7x16xf32>
}
// -----
// A copy whose map divides (nearest upsampling). --input=4x8xf32 --input=8x16xf32
func.func @main(%a: tensor<4x8xf32>, %b: tensor<8x16xf32>) -> tensor<8x16xf32> {
  %z = arith.constant dense<0.0> : tensor<8x16xf32>
  %e = tensor.empty() : tensor<8x8xf32>
  %u = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i floordiv 2, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<4x8xf32>) outs(%e : tensor<8x8xf32>) {
  ^bb0(%x: f32, %o: f32):
    linalg.yield %x : f32
  } -> tensor<8x8xf32>
  %m = linalg.matmul ins(%u, %b : tensor<8x8xf32>, tensor<8x16xf32>) outs(%z : tensor<8x16xf32>) -> tensor<8x16xf32>
  return %m : tensor<8x16xf32>
}
// -----
// An attention with no keys, which is an empty sum. --input=20x8xf32 --input=8x0xf32 --input=0x8xf32
func.func @main(%q: tensor<20x8xf32>, %k: tensor<8x?xf32>, %v: tensor<?x8xf32>) -> tensor<20x8xf32> {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %k, %c1 : tensor<8x?xf32>
  %e = tensor.empty(%n) : tensor<20x?xf32>
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<20x?xf32>) -> tensor<20x?xf32>
  %s = linalg.matmul ins(%q, %k : tensor<20x8xf32>, tensor<8x?xf32>) outs(%z : tensor<20x?xf32>) -> tensor<20x?xf32>
  %p = linalg.softmax dimension(1) ins(%s : tensor<20x?xf32>) outs(%e : tensor<20x?xf32>) -> tensor<20x?xf32>
  %o = arith.constant dense<0.0> : tensor<20x8xf32>
  %m = linalg.matmul ins(%p, %v : tensor<20x?xf32>, tensor<?x8xf32>) outs(%o : tensor<20x8xf32>) -> tensor<20x8xf32>
  return %m : tensor<20x8xf32>
}
// -----
// An epilogue that reads the diagonal. --input=8x16xf32 --input=16x8xf32
func.func @main(%a: tensor<8x16xf32>, %b: tensor<16x8xf32>) -> tensor<8xf32> {
  %z = arith.constant dense<0.0> : tensor<8x8xf32>
  %e = tensor.empty() : tensor<8xf32>
  %m = linalg.matmul ins(%a, %b : tensor<8x16xf32>, tensor<16x8xf32>) outs(%z : tensor<8x8xf32>) -> tensor<8x8xf32>
  %u = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%m : tensor<8x8xf32>) outs(%e : tensor<8xf32>) {
  ^bb0(%x: f32, %o: f32):
    %y = arith.negf %x : f32
    linalg.yield %y : f32
  } -> tensor<8xf32>
  return %u : tensor<8xf32>
}
// -----
// A row's sum, spread along a dim that a later op reduces. --input=8x16xf32 --input=8x16xf32
func.func @main(%a: tensor<8x16xf32>, %b: tensor<8x16xf32>) -> (tensor<8x16xf32>) {
  %z = arith.constant dense<0.0> : tensor<8xf32>
  %e = tensor.empty() : tensor<8x16xf32>
  %s = linalg.reduce { arith.addf } ins(%a : tensor<8x16xf32>) outs(%z : tensor<8xf32>) dimensions = [1]
  %u = linalg.broadcast ins(%s : tensor<8xf32>) outs(%e : tensor<8x16xf32>) dimensions = [1]
  %p = linalg.softmax dimension(1) ins(%u : tensor<8x16xf32>) outs(%e : tensor<8x16xf32>) -> tensor<8x16xf32>
  return %p : tensor<8x16xf32>
}
// -----
// The concat's length is known from the op that reads it. --input=8x5xf32 --input=8x3xf32 --input=8x16xf32
func.func @main(%a: tensor<8x?xf32>, %b: tensor<8x3xf32>, %w: tensor<?x16xf32>) -> tensor<8x16xf32> {
  %z = arith.constant dense<0.0> : tensor<8x16xf32>
  %c = tensor.concat dim(1) %a, %b : (tensor<8x?xf32>, tensor<8x3xf32>) -> tensor<8x?xf32>
  %m = linalg.matmul ins(%c, %w : tensor<8x?xf32>, tensor<?x16xf32>) outs(%z : tensor<8x16xf32>) -> tensor<8x16xf32>
  return %m : tensor<8x16xf32>
}
// -----
// Inserts of a dynamic piece into a static tensor. --input=8x5xf32 --input=8x3xf32
func.func @main(%a: tensor<8x?xf32>, %b: tensor<8x3xf32>) -> tensor<8x8xf32> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %a, %c1 : tensor<8x?xf32>
  %z = arith.constant dense<0.0> : tensor<8x8xf32>
  %x = tensor.insert_slice %b into %z[0, 0] [8, 3] [1, 1] : tensor<8x3xf32> into tensor<8x8xf32>
  %y = tensor.insert_slice %a into %x[0, 3] [8, %n] [1, 1] : tensor<8x?xf32> into tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}
// -----
// IREE alone gets the sum and the maximum wrong when it tiles the columns.
// --input=9x8xf32 --input=21x8xf32 --input=21x160xf32 --input=9x21xf32 --input=9x160xf32 --input=9xf32 --input=9xf32
func.func @main(%q: tensor<?x8xf32>, %k: tensor<21x8xf32>, %v: tensor<21x160xf32>, %mask: tensor<?x21xf32>, %o: tensor<?x160xf32>,
    %max: tensor<?xf32>, %sum: tensor<?xf32>) -> (tensor<?x160xf32>, tensor<?xf32>, tensor<?xf32>) {
  %scale = arith.constant 0.5 : f32
  %r:3 = iree_linalg_ext.online_attention <indexing_maps = [affine_map<(m, n, d, k) -> (m, d)>, affine_map<(m, n, d, k) -> (k, d)>,
      affine_map<(m, n, d, k) -> (k, n)>, affine_map<(m, n, d, k) -> ()>, affine_map<(m, n, d, k) -> (m, k)>,
      affine_map<(m, n, d, k) -> (m, n)>, affine_map<(m, n, d, k) -> (m)>, affine_map<(m, n, d, k) -> (m)>]>
      ins(%q, %k, %v, %scale, %mask : tensor<?x8xf32>, tensor<21x8xf32>, tensor<21x160xf32>, f32, tensor<?x21xf32>)
      outs(%o, %max, %sum : tensor<?x160xf32>, tensor<?xf32>, tensor<?xf32>) {
  ^bb0(%score: f32):
    %key = iree_linalg_ext.index 3 : index
    %whole = arith.index_cast %key : index to i32
    %place = arith.sitofp %whole : i32 to f32
    %biased = arith.subf %score, %place : f32
    iree_linalg_ext.yield %biased : f32
  } -> tensor<?x160xf32>, tensor<?xf32>, tensor<?xf32>
  return %r#0, %r#1, %r#2 : tensor<?x160xf32>, tensor<?xf32>, tensor<?xf32>
}
