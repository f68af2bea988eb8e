// A chain of selects has too many paths to compare one by one.
func.func @main(%t: tensor<?xf32>, %i: index, %p0: i1, %p1: i1, %p2: i1, %p3: i1, %p4: i1, %p5: i1, %p6: i1, %p7: i1, %p8: i1, %p9: i1, %p10: i1, %p11: i1, %p12: i1, %p13: i1) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %j = arith.maxsi %i, %c1 : index
  %x0 = tensor.extract %t[%j] : tensor<?xf32>
  %e0 = math.exp %x0 : f32
  %x1 = arith.select %p0, %e0, %x0 : f32
  %e1 = math.exp %x1 : f32
  %x2 = arith.select %p1, %e1, %x1 : f32
  %e2 = math.exp %x2 : f32
  %x3 = arith.select %p2, %e2, %x2 : f32
  %e3 = math.exp %x3 : f32
  %x4 = arith.select %p3, %e3, %x3 : f32
  %e4 = math.exp %x4 : f32
  %x5 = arith.select %p4, %e4, %x4 : f32
  %e5 = math.exp %x5 : f32
  %x6 = arith.select %p5, %e5, %x5 : f32
  %e6 = math.exp %x6 : f32
  %x7 = arith.select %p6, %e6, %x6 : f32
  %e7 = math.exp %x7 : f32
  %x8 = arith.select %p7, %e7, %x7 : f32
  %e8 = math.exp %x8 : f32
  %x9 = arith.select %p8, %e8, %x8 : f32
  %e9 = math.exp %x9 : f32
  %x10 = arith.select %p9, %e9, %x9 : f32
  %e10 = math.exp %x10 : f32
  %x11 = arith.select %p10, %e10, %x10 : f32
  %e11 = math.exp %x11 : f32
  %x12 = arith.select %p11, %e11, %x11 : f32
  %e12 = math.exp %x12 : f32
  %x13 = arith.select %p12, %e12, %x12 : f32
  %e13 = math.exp %x13 : f32
  %x14 = arith.select %p13, %e13, %x13 : f32
  return %x14 : f32
}

// -----

func.func @main(%t: tensor<?xf32>, %i: index, %p0: i1, %p1: i1, %p2: i1, %p3: i1, %p4: i1, %p5: i1, %p6: i1, %p7: i1, %p8: i1, %p9: i1, %p10: i1, %p11: i1, %p12: i1, %p13: i1) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %j = arith.maxsi %c1, %i : index
  %x0 = tensor.extract %t[%j] : tensor<?xf32>
  %e0 = math.exp %x0 : f32
  %x1 = arith.select %p0, %e0, %x0 : f32
  %e1 = math.exp %x1 : f32
  %x2 = arith.select %p1, %e1, %x1 : f32
  %e2 = math.exp %x2 : f32
  %x3 = arith.select %p2, %e2, %x2 : f32
  %e3 = math.exp %x3 : f32
  %x4 = arith.select %p3, %e3, %x3 : f32
  %e4 = math.exp %x4 : f32
  %x5 = arith.select %p4, %e4, %x4 : f32
  %e5 = math.exp %x5 : f32
  %x6 = arith.select %p5, %e5, %x5 : f32
  %e6 = math.exp %x6 : f32
  %x7 = arith.select %p6, %e6, %x6 : f32
  %e7 = math.exp %x7 : f32
  %x8 = arith.select %p7, %e7, %x7 : f32
  %e8 = math.exp %x8 : f32
  %x9 = arith.select %p8, %e8, %x8 : f32
  %e9 = math.exp %x9 : f32
  %x10 = arith.select %p9, %e9, %x9 : f32
  %e10 = math.exp %x10 : f32
  %x11 = arith.select %p10, %e10, %x10 : f32
  %e11 = math.exp %x11 : f32
  %x12 = arith.select %p11, %e11, %x11 : f32
  %e12 = math.exp %x12 : f32
  %x13 = arith.select %p12, %e12, %x12 : f32
  %e13 = math.exp %x13 : f32
  %x14 = arith.select %p13, %e13, %x13 : f32
  return %x14 : f32
}
