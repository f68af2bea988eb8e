// RUN: %opt %s --split-input-file --pass=optimize --check --prove -o %t
// RUN: filecheck %s --input-file %t
// RUN: %opt %t --split-input-file --pass=optimize | filecheck %s

func.func @channel_shuffle(%l: tensor<1x4x3x3xf32>, %r: tensor<1x4x3x3xf32>) -> (tensor<1x4x3x3xf32>, tensor<1x4x3x3xf32>) {
  %both = tensor.concat dim(1) %l, %r : (tensor<1x4x3x3xf32>, tensor<1x4x3x3xf32>) -> tensor<1x8x3x3xf32>
  %groups = tensor.expand_shape %both [[0], [1, 2], [3], [4]] output_shape [1, 2, 4, 3, 3] : tensor<1x8x3x3xf32> into tensor<1x2x4x3x3xf32>
  %init = tensor.empty() : tensor<1x4x2x3x3xf32>
  %mixed = linalg.transpose ins(%groups : tensor<1x2x4x3x3xf32>) outs(%init : tensor<1x4x2x3x3xf32>) permutation = [0, 2, 1, 3, 4]
  %all = tensor.collapse_shape %mixed [[0], [1, 2], [3], [4]] : tensor<1x4x2x3x3xf32> into tensor<1x8x3x3xf32>
  %a = tensor.extract_slice %all[0, 0, 0, 0] [1, 4, 3, 3] [1, 1, 1, 1] : tensor<1x8x3x3xf32> to tensor<1x4x3x3xf32>
  %b = tensor.extract_slice %all[0, 4, 0, 0] [1, 4, 3, 3] [1, 1, 1, 1] : tensor<1x8x3x3xf32> to tensor<1x4x3x3xf32>
  %half = tensor.empty() : tensor<1x4x3x3xf32>
  %p = linalg.map {math.absf} ins(%a : tensor<1x4x3x3xf32>) outs(%half : tensor<1x4x3x3xf32>)
  %q = linalg.map {arith.negf} ins(%b : tensor<1x4x3x3xf32>) outs(%half : tensor<1x4x3x3xf32>)
  return %p, %q : tensor<1x4x3x3xf32>, tensor<1x4x3x3xf32>
}
// CHECK-LABEL: @channel_shuffle(
// CHECK: arith.select
// CHECK: -> tensor<2x2x3x3xf32>
// CHECK: math.absf
// CHECK: arith.select
// CHECK: -> tensor<2x2x3x3xf32>
// CHECK: arith.negf

// -----

func.func @chain_is_made_for_each_slice(%x: tensor<4x16xf32>) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %whole = tensor.empty() : tensor<4x16xf32>
  %half = tensor.empty() : tensor<4x8xf32>
  %first = linalg.map {math.sin} ins(%x : tensor<4x16xf32>) outs(%whole : tensor<4x16xf32>)
  %all = linalg.map {math.exp} ins(%first : tensor<4x16xf32>) outs(%whole : tensor<4x16xf32>)
  %a = tensor.extract_slice %all[0, 0] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %b = tensor.extract_slice %all[0, 8] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %p = linalg.map {math.absf} ins(%a : tensor<4x8xf32>) outs(%half : tensor<4x8xf32>)
  %q = linalg.map {arith.negf} ins(%b : tensor<4x8xf32>) outs(%half : tensor<4x8xf32>)
  return %p, %q : tensor<4x8xf32>, tensor<4x8xf32>
}
// CHECK-LABEL: @chain_is_made_for_each_slice(
// CHECK: tensor.extract_slice %arg0[0, 0]
// CHECK: math.sin
// CHECK: math.exp
// CHECK: math.absf
// CHECK: tensor.extract_slice %arg0[0, 8]
// CHECK: math.sin
// CHECK: math.exp
// CHECK: arith.negf

// -----

func.func @body_reads_its_index_and_its_init(%x: tensor<4x16xf32>) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %whole = tensor.empty() : tensor<4x16xf32>
  %half = tensor.empty() : tensor<4x8xf32>
  %one = arith.constant 1.0 : f32
  %init = linalg.fill ins(%one : f32) outs(%whole : tensor<4x16xf32>) -> tensor<4x16xf32>
  %all = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<4x16xf32>) outs(%init : tensor<4x16xf32>) {
  ^bb0(%in: f32, %out: f32):
    %j = linalg.index 1 : index
    %int = arith.index_cast %j : index to i32
    %float = arith.sitofp %int : i32 to f32
    %scaled = arith.mulf %in, %float : f32
    %v = arith.addf %scaled, %out : f32
    linalg.yield %v : f32
  } -> tensor<4x16xf32>
  %a = tensor.extract_slice %all[0, 0] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %b = tensor.extract_slice %all[0, 8] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %p = linalg.map {math.absf} ins(%a : tensor<4x8xf32>) outs(%half : tensor<4x8xf32>)
  %q = linalg.map {arith.negf} ins(%b : tensor<4x8xf32>) outs(%half : tensor<4x8xf32>)
  return %p, %q : tensor<4x8xf32>, tensor<4x8xf32>
}
// CHECK-LABEL: @body_reads_its_index_and_its_init(
// CHECK: linalg.index 1
// CHECK: -> tensor<4x8xf32>
// CHECK: linalg.index 1
// CHECK: -> tensor<4x8xf32>

// -----

func.func @dynamic_rows(%x: tensor<?x16xf32>) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x16xf32>
  %whole = tensor.empty(%n) : tensor<?x16xf32>
  %half = tensor.empty(%n) : tensor<?x8xf32>
  %all = linalg.map {math.exp} ins(%x : tensor<?x16xf32>) outs(%whole : tensor<?x16xf32>)
  %a = tensor.extract_slice %all[0, 0] [%n, 8] [1, 1] : tensor<?x16xf32> to tensor<?x8xf32>
  %b = tensor.extract_slice %all[0, 8] [%n, 8] [1, 1] : tensor<?x16xf32> to tensor<?x8xf32>
  %r = linalg.map {arith.mulf} ins(%a, %b : tensor<?x8xf32>, tensor<?x8xf32>) outs(%half : tensor<?x8xf32>)
  return %r : tensor<?x8xf32>
}
// CHECK-LABEL: @dynamic_rows(
// CHECK-COUNT-2: math.exp {{.*}}tensor<?x8xf32>

// -----

func.func @overlapping_slices_would_repeat_work(%x: tensor<4x16xf32>) -> (tensor<4x9xf32>, tensor<4x9xf32>) {
  %whole = tensor.empty() : tensor<4x16xf32>
  %half = tensor.empty() : tensor<4x9xf32>
  %all = linalg.map {math.exp} ins(%x : tensor<4x16xf32>) outs(%whole : tensor<4x16xf32>)
  %a = tensor.extract_slice %all[0, 0] [4, 9] [1, 1] : tensor<4x16xf32> to tensor<4x9xf32>
  %b = tensor.extract_slice %all[0, 7] [4, 9] [1, 1] : tensor<4x16xf32> to tensor<4x9xf32>
  %p = linalg.map {math.absf} ins(%a : tensor<4x9xf32>) outs(%half : tensor<4x9xf32>)
  %q = linalg.map {arith.negf} ins(%b : tensor<4x9xf32>) outs(%half : tensor<4x9xf32>)
  return %p, %q : tensor<4x9xf32>, tensor<4x9xf32>
}
// CHECK-LABEL: @overlapping_slices_would_repeat_work(
// CHECK: math.exp
// CHECK-NOT: math.exp
// CHECK: tensor.extract_slice
// CHECK-NOT: math.exp

// -----

func.func @returned_slice_has_no_op_to_fuse_with(%x: tensor<4x16xf32>) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %whole = tensor.empty() : tensor<4x16xf32>
  %half = tensor.empty() : tensor<4x8xf32>
  %all = linalg.map {math.exp} ins(%x : tensor<4x16xf32>) outs(%whole : tensor<4x16xf32>)
  %a = tensor.extract_slice %all[0, 0] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %b = tensor.extract_slice %all[0, 8] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %p = linalg.map {math.absf} ins(%a : tensor<4x8xf32>) outs(%half : tensor<4x8xf32>)
  return %p, %b : tensor<4x8xf32>, tensor<4x8xf32>
}
// CHECK-LABEL: @returned_slice_has_no_op_to_fuse_with(
// CHECK: math.exp
// CHECK-NOT: math.exp
// CHECK: tensor.extract_slice
// CHECK-NOT: math.exp

// -----

func.func @short_runs_are_not_vectorized(%x: tensor<4096x4xf32>) -> (tensor<4096x2xf32>, tensor<4096x2xf32>) {
  %whole = tensor.empty() : tensor<4096x4xf32>
  %half = tensor.empty() : tensor<4096x2xf32>
  %all = linalg.map {math.exp} ins(%x : tensor<4096x4xf32>) outs(%whole : tensor<4096x4xf32>)
  %a = tensor.extract_slice %all[0, 0] [4096, 2] [1, 1] : tensor<4096x4xf32> to tensor<4096x2xf32>
  %b = tensor.extract_slice %all[0, 2] [4096, 2] [1, 1] : tensor<4096x4xf32> to tensor<4096x2xf32>
  %p = linalg.map {math.absf} ins(%a : tensor<4096x2xf32>) outs(%half : tensor<4096x2xf32>)
  %q = linalg.map {arith.negf} ins(%b : tensor<4096x2xf32>) outs(%half : tensor<4096x2xf32>)
  return %p, %q : tensor<4096x2xf32>, tensor<4096x2xf32>
}
// CHECK-LABEL: @short_runs_are_not_vectorized(
// CHECK: math.exp
// CHECK-NOT: math.exp
// CHECK: tensor.extract_slice
// CHECK-NOT: math.exp

// -----

func.func @epilogue_stays_with_its_matmul(%x: tensor<4x16xf32>, %w: tensor<16x16xf32>) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %whole = tensor.empty() : tensor<4x16xf32>
  %half = tensor.empty() : tensor<4x8xf32>
  %zero = arith.constant 0.0 : f32
  %init = linalg.fill ins(%zero : f32) outs(%whole : tensor<4x16xf32>) -> tensor<4x16xf32>
  %product = linalg.matmul ins(%x, %w : tensor<4x16xf32>, tensor<16x16xf32>) outs(%init : tensor<4x16xf32>) -> tensor<4x16xf32>
  %all = linalg.map {math.exp} ins(%product : tensor<4x16xf32>) outs(%whole : tensor<4x16xf32>)
  %a = tensor.extract_slice %all[0, 0] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %b = tensor.extract_slice %all[0, 8] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %p = linalg.map {math.absf} ins(%a : tensor<4x8xf32>) outs(%half : tensor<4x8xf32>)
  %q = linalg.map {arith.negf} ins(%b : tensor<4x8xf32>) outs(%half : tensor<4x8xf32>)
  return %p, %q : tensor<4x8xf32>, tensor<4x8xf32>
}
// CHECK-LABEL: @epilogue_stays_with_its_matmul(
// CHECK: math.exp
// CHECK-NOT: math.exp
// CHECK: tensor.extract_slice
// CHECK-NOT: math.exp

// -----

func.func @producer_would_need_a_dispatch(%x: tensor<4x16xf32>) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %whole = tensor.empty() : tensor<4x16xf32>
  %half = tensor.empty() : tensor<4x8xf32>
  %first = linalg.map {math.sin} ins(%x : tensor<4x16xf32>) outs(%whole : tensor<4x16xf32>)
  %second = linalg.map {math.exp} ins(%first : tensor<4x16xf32>) outs(%whole : tensor<4x16xf32>)
  %all = linalg.map {arith.addf} ins(%first, %second : tensor<4x16xf32>, tensor<4x16xf32>) outs(%whole : tensor<4x16xf32>)
  %a = tensor.extract_slice %all[0, 0] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %b = tensor.extract_slice %all[0, 8] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %p = linalg.map {math.absf} ins(%a : tensor<4x8xf32>) outs(%half : tensor<4x8xf32>)
  %q = linalg.map {arith.negf} ins(%b : tensor<4x8xf32>) outs(%half : tensor<4x8xf32>)
  return %p, %q : tensor<4x8xf32>, tensor<4x8xf32>
}
// CHECK-LABEL: @producer_would_need_a_dispatch(
// CHECK: math.exp
// CHECK-NOT: math.exp
// CHECK: tensor.extract_slice
// CHECK-NOT: math.exp

// -----

func.func @body_reads_a_computed_tensor(%x: tensor<4x16xf32>) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %whole = tensor.empty() : tensor<4x16xf32>
  %half = tensor.empty() : tensor<4x8xf32>
  %table = linalg.map {math.sin} ins(%x : tensor<4x16xf32>) outs(%whole : tensor<4x16xf32>)
  %c0 = arith.constant 0 : index
  %all = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<4x16xf32>) outs(%whole : tensor<4x16xf32>) {
  ^bb0(%in: f32, %out: f32):
    %corner = tensor.extract %table[%c0, %c0] : tensor<4x16xf32>
    %v = arith.mulf %in, %corner : f32
    linalg.yield %v : f32
  } -> tensor<4x16xf32>
  %a = tensor.extract_slice %all[0, 0] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %b = tensor.extract_slice %all[0, 8] [4, 8] [1, 1] : tensor<4x16xf32> to tensor<4x8xf32>
  %p = linalg.map {math.absf} ins(%a : tensor<4x8xf32>) outs(%half : tensor<4x8xf32>)
  %q = linalg.map {arith.negf} ins(%b : tensor<4x8xf32>) outs(%half : tensor<4x8xf32>)
  return %p, %q : tensor<4x8xf32>, tensor<4x8xf32>
}
// CHECK-LABEL: @body_reads_a_computed_tensor(
// CHECK: arith.mulf
// CHECK-NOT: arith.mulf
// CHECK: tensor.extract_slice
// CHECK-NOT: arith.mulf
