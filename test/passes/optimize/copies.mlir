// RUN: %opt %s --split-input-file --pass=optimize --explain --verify-diagnostics -o /dev/null

// A copy that no rewrite tried to remove may be expected, but need not be.

func.func @returned_transpose(%x: tensor<100x30xf32>) -> tensor<30x100xf32> {
  %init = tensor.empty() : tensor<30x100xf32>
  // expected-remark @below {{its result is returned or stored, so it has to be written out [optimize] (moves 12 kB: 1 transpose of 30x100xf32)}}
  %r = linalg.transpose ins(%x : tensor<100x30xf32>) outs(%init : tensor<30x100xf32>) permutation = [1, 0]
  return %r : tensor<30x100xf32>
}

// -----

func.func @slice_that_is_read_in_place(%x: tensor<8x8xf16>) -> tensor<8x3xf16> {
  // expected-remark @below {{IREE reads it in place [optimize] (moves 0 B: 1 slice of 8x3xf16)}}
  %s = tensor.extract_slice %x[0, 2] [8, 3] [1, 1] : tensor<8x8xf16> to tensor<8x3xf16>
  %init = tensor.empty() : tensor<8x3xf16>
  %r = linalg.map {arith.negf} ins(%s : tensor<8x3xf16>) outs(%init : tensor<8x3xf16>)
  return %r : tensor<8x3xf16>
}

// -----

func.func @returned_slice(%x: tensor<8x8xi4>) -> tensor<8x4xi4> {
  // expected-remark @below {{(moves 16 B: 1 slice of 8x4xi4)}}
  %s = tensor.extract_slice %x[0, 2] [8, 4] [1, 1] : tensor<8x8xi4> to tensor<8x4xi4>
  return %s : tensor<8x4xi4>
}

// -----

func.func @dynamic_concat(%a: tensor<?x4xf32>, %b: tensor<1x4xf32>) -> tensor<?x4xf32> {
  // expected-remark @below {{(moves about 4.11 kB: 1 concat of ?x4xf32)}}
  %r = tensor.concat dim(0) %a, %b : (tensor<?x4xf32>, tensor<1x4xf32>) -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}

// -----

func.func @insert_moves_only_its_piece(%cache: tensor<1000x4xf32>, %row: tensor<1x4xf32>, %i: index) -> tensor<1000x4xf32> {
  // expected-remark @below {{(moves 16 B: 1 insert of}}
  %r = tensor.insert_slice %row into %cache[%i, 0] [1, 4] [1, 1] : tensor<1x4xf32> into tensor<1000x4xf32>
  return %r : tensor<1000x4xf32>
}

// -----

func.func @pad_before_a_convolution(%x: tensor<8xf32>, %w: tensor<3xf32>, %init: tensor<8xf32>) -> tensor<8xf32> {
  %zero = arith.constant 0.0 : f32
  // expected-remark @below {{is stopped by linalg.conv_1d on line 55: it reads the padding from memory [optimize] (moves 40 B: 1 pad of 10xf32)}}
  %p = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<8xf32> to tensor<10xf32>
  %r = linalg.conv_1d ins(%p, %w : tensor<10xf32>, tensor<3xf32>) outs(%init : tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// -----

func.func @packs(%x: tensor<100x128xf32>, %w: tensor<4x128x16x1xf32>, %sums: tensor<7x4x16x16xf32>) -> tensor<100x64xf32> {
  %zero = arith.constant 0.0 : f32
  %tiles = tensor.empty() : tensor<7x128x16x1xf32>
  // expected-remark @below {{in other tiles than its producer gives [optimize] (moves 51.2 kB: 1 pack of 100x128xf32)}}
  %packed = linalg.pack %x padding_value(%zero : f32) inner_dims_pos = [0, 1] inner_tiles = [16, 1] into %tiles : tensor<100x128xf32> -> tensor<7x128x16x1xf32>
  %product = linalg.mmt4d ins(%packed, %w : tensor<7x128x16x1xf32>, tensor<4x128x16x1xf32>) outs(%sums : tensor<7x4x16x16xf32>) -> tensor<7x4x16x16xf32>
  %plain = tensor.empty() : tensor<100x64xf32>
  // expected-remark @below {{(moves 25.6 kB: 1 unpack of 100x64xf32)}}
  %r = linalg.unpack %product inner_dims_pos = [0, 1] inner_tiles = [16, 16] into %plain : tensor<7x4x16x16xf32> -> tensor<100x64xf32>
  return %r : tensor<100x64xf32>
}

// -----

func.func @copy_in_a_loop_counts_for_each_step(%x: tensor<10x10xf32>) -> tensor<10x10xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : index
  %r = scf.for %i = %c0 to %c9 step %c2 iter_args(%y = %x) -> tensor<10x10xf32> {
    %init = tensor.empty() : tensor<10x10xf32>
    // expected-remark @below {{(moves 2 kB: 1 transpose of 10x10xf32)}}
    %t = linalg.transpose ins(%y : tensor<10x10xf32>) outs(%init : tensor<10x10xf32>) permutation = [1, 0]
    scf.yield %t : tensor<10x10xf32>
  }
  return %r : tensor<10x10xf32>
}

// -----

util.func @copy_that_no_rule_describes(%x: tensor<8xi1>) -> tensor<8xi1> {
  // expected-remark @below {{no rule describes it [optimize] (moves 8 B: 1 copy of 8xi1)}}
  %r = flow.tensor.clone %x : tensor<8xi1>
  util.return %r : tensor<8xi1>
}

// -----

util.func @update(%x: tensor<8x4xf32>, %row: tensor<1x4xf32>, %i: index) -> tensor<8x4xf32> {
  // expected-remark @below {{(moves 16 B: 1 insert of 1x4xf32)}}
  %r = flow.tensor.update %row, %x[%i, %i] : tensor<1x4xf32> -> %x as tensor<8x4xf32>
  util.return %r : tensor<8x4xf32>
}

// -----

func.func @strided_copy(%x: tensor<7xf32>, %init: tensor<4xf32>) -> tensor<4xf32> {
  // expected-remark @below {{(moves 16 B: 1 copy of 4xf32)}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (2 * i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<7xf32>) outs(%init : tensor<4xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<4xf32>
  return %r : tensor<4xf32>
}
