// RUN: %opt %s --split-input-file --pass=optimize --check --explain --verify-diagnostics | filecheck %s

func.func @past_is_read_in_place(%cache: tensor<11x3x4xf32>, %row: tensor<1x3x4xf32>, %n: index) -> (tensor<3x4xf32>, tensor<11x3x4xf32>) {
  %part = tensor.extract_slice %cache[0, 0, 0] [%n, 3, 4] [1, 1, 1] : tensor<11x3x4xf32> to tensor<?x3x4xf32>
  // expected-remark @below {{IREE reads it in place}}
  %joined = tensor.concat dim(0) %part, %row : (tensor<?x3x4xf32>, tensor<1x3x4xf32>) -> tensor<?x3x4xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<3x4xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<3x4xf32>) -> tensor<3x4xf32>
  %total = linalg.generic {indexing_maps = [affine_map<(j, k, i) -> (i, j, k)>, affine_map<(j, k, i) -> (j, k)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%joined : tensor<?x3x4xf32>) outs(%fill : tensor<3x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = arith.addf %a, %out : f32
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %updated = tensor.insert_slice %row into %cache[%n, 0, 0] [1, 3, 4] [1, 1, 1] : tensor<1x3x4xf32> into tensor<11x3x4xf32>
  return %total, %updated : tensor<3x4xf32>, tensor<11x3x4xf32>
}
// CHECK-LABEL: @past_is_read_in_place(
// CHECK: tensor.insert_slice {{.+}}[%arg2, 0, 0] [1, 3, 4] [1, 1, 1]
// CHECK: tensor.extract_slice {{.+}}[0, 0, 0] [%{{.+}}, 3, 4] [1, 1, 1]
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>
// CHECK-NOT: tensor.concat

// -----

func.func @stored_before_it_is_read(%cache: tensor<11x3x4xf32> {iree.abi.output = 1 : index}, %row: tensor<1x3x4xf32>, %n: index) -> (tensor<3x4xf32>, tensor<11x3x4xf32>) {
  %part = tensor.extract_slice %cache[0, 0, 0] [%n, 3, 4] [1, 1, 1] : tensor<11x3x4xf32> to tensor<?x3x4xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %updated = tensor.insert_slice %row into %cache[%n, 0, 0] [1, 3, 4] [1, 1, 1] : tensor<1x3x4xf32> into tensor<11x3x4xf32>
  // expected-remark @below {{IREE reads it in place}}
  %joined = tensor.concat dim(0) %part, %row : (tensor<?x3x4xf32>, tensor<1x3x4xf32>) -> tensor<?x3x4xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<3x4xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<3x4xf32>) -> tensor<3x4xf32>
  %total = linalg.generic {indexing_maps = [affine_map<(j, k, i) -> (i, j, k)>, affine_map<(j, k, i) -> (j, k)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%joined : tensor<?x3x4xf32>) outs(%fill : tensor<3x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = arith.addf %a, %out : f32
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  return %total, %updated : tensor<3x4xf32>, tensor<11x3x4xf32>
}
// CHECK-LABEL: @stored_before_it_is_read(
// CHECK-NOT: util.optimization_barrier
// CHECK: tensor.insert_slice {{.+}}[%arg2, 0, 0] [1, 3, 4] [1, 1, 1]
// CHECK: tensor.extract_slice {{.+}}[0, 0, 0] [%{{.+}}, 3, 4] [1, 1, 1]
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>
// CHECK-NOT: tensor.concat

// -----

func.func @transposed_past(%cache: tensor<11x3x4xf32>, %row: tensor<3x1x4xf32>, %n: index) -> (tensor<3x4xf32>, tensor<11x3x4xf32>) {
  %part = tensor.extract_slice %cache[0, 0, 0] [%n, 3, 4] [1, 1, 1] : tensor<11x3x4xf32> to tensor<?x3x4xf32>
  %empty = tensor.empty(%n) : tensor<3x?x4xf32>
  %transposed = linalg.transpose ins(%part : tensor<?x3x4xf32>) outs(%empty : tensor<3x?x4xf32>) permutation = [1, 0, 2]
  // expected-remark @below {{IREE reads it in place}}
  %joined = tensor.concat dim(1) %transposed, %row : (tensor<3x?x4xf32>, tensor<3x1x4xf32>) -> tensor<3x?x4xf32>
  %zero = arith.constant 0.0 : f32
  %empty2 = tensor.empty() : tensor<3x4xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty2 : tensor<3x4xf32>) -> tensor<3x4xf32>
  %total = linalg.generic {indexing_maps = [affine_map<(i, k, j) -> (i, j, k)>, affine_map<(i, k, j) -> (i, k)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%joined : tensor<3x?x4xf32>) outs(%fill : tensor<3x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = arith.addf %a, %out : f32
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  %part2 = tensor.extract_slice %joined[0, %n, 0] [3, 1, 4] [1, 1, 1] : tensor<3x?x4xf32> to tensor<3x1x4xf32>
  %empty3 = tensor.empty() : tensor<1x3x4xf32>
  %transposed2 = linalg.transpose ins(%part2 : tensor<3x1x4xf32>) outs(%empty3 : tensor<1x3x4xf32>) permutation = [1, 0, 2]
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %updated = tensor.insert_slice %transposed2 into %cache[%n, 0, 0] [1, 3, 4] [1, 1, 1] : tensor<1x3x4xf32> into tensor<11x3x4xf32>
  return %total, %updated : tensor<3x4xf32>, tensor<11x3x4xf32>
}
// CHECK-LABEL: @transposed_past(
// CHECK: tensor.insert_slice {{.+}}[%arg2, 0, 0] [1, 3, 4] [1, 1, 1]
// CHECK: tensor.extract_slice {{.+}}[0, 0, 0] [%{{.+}}, 3, 4] [1, 1, 1]
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>
// CHECK-NOT: tensor.concat

// -----

func.func @stored_elsewhere(%cache: tensor<11x3x4xf32>, %row: tensor<1x3x4xf32>, %n: index) -> (tensor<3x4xf32>, tensor<11x3x4xf32>) {
  // expected-remark @below {{IREE reads it in place}}
  %part = tensor.extract_slice %cache[0, 0, 0] [%n, 3, 4] [1, 1, 1] : tensor<11x3x4xf32> to tensor<?x3x4xf32>
  // expected-remark @+1 {{a piece of dynamic length may be empty, so a select could not read it}}
  %joined = tensor.concat dim(0) %part, %row : (tensor<?x3x4xf32>, tensor<1x3x4xf32>) -> tensor<?x3x4xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<3x4xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<3x4xf32>) -> tensor<3x4xf32>
  %total = linalg.generic {indexing_maps = [affine_map<(j, k, i) -> (i, j, k)>, affine_map<(j, k, i) -> (j, k)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%joined : tensor<?x3x4xf32>) outs(%fill : tensor<3x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = arith.addf %a, %out : f32
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %updated = tensor.insert_slice %row into %cache[0, 0, 0] [1, 3, 4] [1, 1, 1] : tensor<1x3x4xf32> into tensor<11x3x4xf32>
  return %total, %updated : tensor<3x4xf32>, tensor<11x3x4xf32>
}
// CHECK-LABEL: @stored_elsewhere(
// CHECK: tensor.extract_slice %arg0[0, 0, 0] [%arg2, 3, 4] [1, 1, 1]
// CHECK: tensor.concat {{.+}} tensor<?x3x4xf32>
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>
// CHECK: tensor.insert_slice {{.+}}[0, 0, 0] [1, 3, 4] [1, 1, 1]

// -----

func.func @another_row_is_stored(%cache: tensor<11x3x4xf32>, %row: tensor<1x3x4xf32>, %n: index, %x: tensor<1x3x4xf32>) -> (tensor<3x4xf32>, tensor<11x3x4xf32>) {
  // expected-remark @below {{IREE reads it in place}}
  %part = tensor.extract_slice %cache[0, 0, 0] [%n, 3, 4] [1, 1, 1] : tensor<11x3x4xf32> to tensor<?x3x4xf32>
  // expected-remark @+1 {{a piece of dynamic length may be empty, so a select could not read it}}
  %joined = tensor.concat dim(0) %part, %row : (tensor<?x3x4xf32>, tensor<1x3x4xf32>) -> tensor<?x3x4xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<3x4xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<3x4xf32>) -> tensor<3x4xf32>
  %total = linalg.generic {indexing_maps = [affine_map<(j, k, i) -> (i, j, k)>, affine_map<(j, k, i) -> (j, k)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%joined : tensor<?x3x4xf32>) outs(%fill : tensor<3x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = arith.addf %a, %out : f32
    linalg.yield %v : f32
  } -> tensor<3x4xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %updated = tensor.insert_slice %x into %cache[%n, 0, 0] [1, 3, 4] [1, 1, 1] : tensor<1x3x4xf32> into tensor<11x3x4xf32>
  return %total, %updated : tensor<3x4xf32>, tensor<11x3x4xf32>
}
// CHECK-LABEL: @another_row_is_stored(
// CHECK: tensor.extract_slice %arg0[0, 0, 0] [%arg2, 3, 4] [1, 1, 1]
// CHECK: tensor.concat {{.+}} tensor<?x3x4xf32>
// CHECK: linalg.generic {{.+}} tensor<3x4xf32>
// CHECK: tensor.insert_slice {{.+}}[%arg2, 0, 0] [1, 3, 4] [1, 1, 1]

// -----

func.func @keys_and_values_in_one_cache(%cache: tensor<2x11x4xf32>, %key: tensor<1x4xf32>, %value: tensor<1x4xf32>, %n: index, %query: tensor<4xf32>) -> (tensor<4xf32>, tensor<2x11x4xf32>) {
  %part = tensor.extract_slice %cache[0, 0, 0] [1, %n, 4] [1, 1, 1] : tensor<2x11x4xf32> to tensor<?x4xf32>
  %c1 = arith.constant 1 : index
  %sum = arith.addi %n, %c1 : index
  // expected-remark @below {{IREE reads it in place}}
  %joined = tensor.concat dim(0) %part, %key : (tensor<?x4xf32>, tensor<1x4xf32>) -> tensor<?x4xf32>
  %part2 = tensor.extract_slice %cache[1, 0, 0] [1, %n, 4] [1, 1, 1] : tensor<2x11x4xf32> to tensor<?x4xf32>
  // expected-remark @below {{IREE reads it in place}}
  %joined2 = tensor.concat dim(0) %part2, %value : (tensor<?x4xf32>, tensor<1x4xf32>) -> tensor<?x4xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty(%sum) : tensor<?xf32>
  %fill = linalg.fill ins(%zero : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %dot = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%joined, %query : tensor<?x4xf32>, tensor<4xf32>) outs(%fill : tensor<?xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %v = arith.addf %p, %out : f32
    linalg.yield %v : f32
  } -> tensor<?xf32>
  %empty2 = tensor.empty(%sum) : tensor<?xf32>
  %exp = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%dot : tensor<?xf32>) outs(%empty2 : tensor<?xf32>) {
  ^bb0(%a: f32, %out: f32):
    %v = math.exp %a : f32
    linalg.yield %v : f32
  } -> tensor<?xf32>
  %empty3 = tensor.empty() : tensor<4xf32>
  %fill2 = linalg.fill ins(%zero : f32) outs(%empty3 : tensor<4xf32>) -> tensor<4xf32>
  %dot2 = linalg.generic {indexing_maps = [affine_map<(j, i) -> (i)>, affine_map<(j, i) -> (i, j)>, affine_map<(j, i) -> (j)>],
      iterator_types = ["parallel", "reduction"]} ins(%exp, %joined2 : tensor<?xf32>, tensor<?x4xf32>) outs(%fill2 : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %v = arith.addf %p, %out : f32
    linalg.yield %v : f32
  } -> tensor<4xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %updated = tensor.insert_slice %key into %cache[0, %n, 0] [1, 1, 4] [1, 1, 1] : tensor<1x4xf32> into tensor<2x11x4xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %updated2 = tensor.insert_slice %value into %updated[1, %n, 0] [1, 1, 4] [1, 1, 1] : tensor<1x4xf32> into tensor<2x11x4xf32>
  return %dot2, %updated2 : tensor<4xf32>, tensor<2x11x4xf32>
}
// CHECK-LABEL: @keys_and_values_in_one_cache(
// CHECK: tensor.insert_slice {{.+}}[0, %arg3, 0] [1, 1, 4] [1, 1, 1]
// CHECK: tensor.insert_slice {{.+}}[1, %arg3, 0] [1, 1, 4] [1, 1, 1]
// CHECK: tensor.extract_slice {{.+}}[0, 0, 0] [1, %{{.+}}, 4] [1, 1, 1]
// CHECK: linalg.generic {{.+}} tensor<?xf32>
// CHECK: linalg.generic {{.+}} tensor<?xf32>
// CHECK: tensor.extract_slice {{.+}}[1, 0, 0] [1, %{{.+}}, 4] [1, 1, 1]
// CHECK: linalg.generic {{.+}} tensor<4xf32>
// CHECK-NOT: tensor.concat

// -----

func.func @both_are_read_from_the_last_cache(%cache: tensor<2x2x11x4xf32>, %key: tensor<2x1x4xf32>, %value: tensor<2x1x4xf32>, %n: index, %query: tensor<2x1x4xf32>) -> (tensor<2x1x4xf32>, tensor<2x2x11x4xf32>) {
  %part = tensor.extract_slice %cache[0, 0, 0, 0] [1, 2, %n, 4] [1, 1, 1, 1] : tensor<2x2x11x4xf32> to tensor<2x?x4xf32>
  // expected-remark @below {{IREE reads it in place}}
  %joined = tensor.concat dim(1) %part, %key : (tensor<2x?x4xf32>, tensor<2x1x4xf32>) -> tensor<2x?x4xf32>
  %part2 = tensor.extract_slice %cache[1, 0, 0, 0] [1, 2, %n, 4] [1, 1, 1, 1] : tensor<2x2x11x4xf32> to tensor<2x?x4xf32>
  // expected-remark @below {{IREE reads it in place}}
  %joined2 = tensor.concat dim(1) %part2, %value : (tensor<2x?x4xf32>, tensor<2x1x4xf32>) -> tensor<2x?x4xf32>
  %scale = arith.constant 0.5 : f32
  %empty = tensor.empty() : tensor<2x1x4xf32>
  %attention = iree_linalg_ext.attention <indexing_maps = [affine_map<(b, m, k1, k2, n) -> (b, m, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, k1)>,
      affine_map<(b, m, k1, k2, n) -> (b, k2, n)>,
      affine_map<(b, m, k1, k2, n) -> ()>,
      affine_map<(b, m, k1, k2, n) -> (b, m, n)>]>
      ins(%query, %joined, %joined2, %scale : tensor<2x1x4xf32>, tensor<2x?x4xf32>, tensor<2x?x4xf32>, f32) outs(%empty : tensor<2x1x4xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<2x1x4xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %updated = tensor.insert_slice %key into %cache[0, 0, %n, 0] [1, 2, 1, 4] [1, 1, 1, 1] : tensor<2x1x4xf32> into tensor<2x2x11x4xf32>
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  %updated2 = tensor.insert_slice %value into %updated[1, 0, %n, 0] [1, 2, 1, 4] [1, 1, 1, 1] : tensor<2x1x4xf32> into tensor<2x2x11x4xf32>
  return %attention, %updated2 : tensor<2x1x4xf32>, tensor<2x2x11x4xf32>
}
// CHECK-LABEL: @both_are_read_from_the_last_cache(
// CHECK: tensor.insert_slice {{.+}}[0, 0, %arg3, 0] [1, 2, 1, 4] [1, 1, 1, 1]
// CHECK: tensor.insert_slice {{.+}}[1, 0, %arg3, 0] [1, 2, 1, 4] [1, 1, 1, 1]
// CHECK: tensor.extract_slice {{.+}}[0, 0, 0, 0] [1, 2, %{{.+}}, 4] [1, 1, 1, 1]
// CHECK: tensor.extract_slice {{.+}}[1, 0, 0, 0] [1, 2, %{{.+}}, 4] [1, 1, 1, 1]
// CHECK: iree_linalg_ext.attention {{.+}} tensor<2x4xf32>
// CHECK-NOT: tensor.concat

// -----

func.func @transposes_around_an_append(%x: tensor<3x?x4xf32>, %x2: tensor<1x3x4xf32>) -> tensor<3x?x4xf32> {
  %c1 = arith.constant 1 : index
  %size = tensor.dim %x, %c1 : tensor<3x?x4xf32>
  %empty = tensor.empty(%size) : tensor<?x3x4xf32>
  %transposed = linalg.transpose ins(%x : tensor<3x?x4xf32>) outs(%empty : tensor<?x3x4xf32>) permutation = [1, 0, 2]
  %sum = arith.addi %size, %c1 : index
  // expected-remark @below {{each piece has to be written to its place in the larger tensor}}
  // expected-remark @+1 {{a piece of dynamic length may be empty, so a select could not read it}}
  %joined = tensor.concat dim(0) %transposed, %x2 : (tensor<?x3x4xf32>, tensor<1x3x4xf32>) -> tensor<?x3x4xf32>
  %empty2 = tensor.empty(%sum) : tensor<3x?x4xf32>
  %transposed2 = linalg.transpose ins(%joined : tensor<?x3x4xf32>) outs(%empty2 : tensor<3x?x4xf32>) permutation = [1, 0, 2]
  return %transposed2 : tensor<3x?x4xf32>
}
// CHECK-LABEL: @transposes_around_an_append(
// CHECK-NOT: tensor.concat
// CHECK: tensor.insert_slice %arg0{{.+}}[0, 0, 0] [3, %{{.+}}, 4] [1, 1, 1]
// CHECK-NOT: tensor.concat
// CHECK: tensor.insert_slice {{.+}}[0, %{{.+}}, 0] [3, 1, 4] [1, 1, 1]
// CHECK-NOT: tensor.concat

// -----

func.func @shared_heads(%x: tensor<2x3x5x4xf32>, %x2: tensor<2x5x4xf32>, %x3: tensor<2x5x4xf32>) -> tensor<2x3x5x4xf32> {
  %empty = tensor.empty() : tensor<2x3x5x4xf32>
  %repeated = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, k, l)>, affine_map<(i, j, k, l) -> (i, j, k, l)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%x2 : tensor<2x5x4xf32>) outs(%empty : tensor<2x3x5x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    linalg.yield %a : f32
  } -> tensor<2x3x5x4xf32>
  %empty2 = tensor.empty() : tensor<2x3x5x4xf32>
  %repeated2 = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, k, l)>, affine_map<(i, j, k, l) -> (i, j, k, l)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%x3 : tensor<2x5x4xf32>) outs(%empty2 : tensor<2x3x5x4xf32>) {
  ^bb0(%a: f32, %out: f32):
    linalg.yield %a : f32
  } -> tensor<2x3x5x4xf32>
  %scale = arith.constant 0.5 : f32
  %empty3 = tensor.empty() : tensor<2x3x5x4xf32>
  %attention = iree_linalg_ext.attention <indexing_maps = [affine_map<(b, g, m, k1, k2, n) -> (b, g, m, k1)>,
      affine_map<(b, g, m, k1, k2, n) -> (b, g, k2, k1)>,
      affine_map<(b, g, m, k1, k2, n) -> (b, g, k2, n)>,
      affine_map<(b, g, m, k1, k2, n) -> ()>,
      affine_map<(b, g, m, k1, k2, n) -> (b, g, m, n)>]>
      ins(%x, %repeated, %repeated2, %scale : tensor<2x3x5x4xf32>, tensor<2x3x5x4xf32>, tensor<2x3x5x4xf32>, f32) outs(%empty3 : tensor<2x3x5x4xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<2x3x5x4xf32>
  return %attention : tensor<2x3x5x4xf32>
}
// CHECK-LABEL: @shared_heads(
// CHECK: iree_linalg_ext.attention {{.+}} tensor<2x3x5x4xf32>
