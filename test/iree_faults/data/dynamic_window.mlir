#each = affine_map<(i, j) -> (i, j)>
!matrix = tensor<?x?xf32>
func.func @main(%x: !matrix, %a: i64, %b: i64, %rows: index, %columns: index) -> !matrix {
  %first = arith.index_cast %a : i64 to index
  %second = arith.index_cast %b : i64 to index
  %earlier = tensor.extract_slice %x[0, %first] [%rows, %columns] [1, 1] : !matrix to !matrix
  %later = tensor.extract_slice %x[0, %second] [%rows, %columns] [1, 1] : !matrix to !matrix
  %init = tensor.empty(%rows, %columns) : !matrix
  %steps = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%later, %earlier : !matrix, !matrix) outs(%init : !matrix) {
  ^bb0(%next: f32, %last: f32, %out: f32):
    %step = arith.subf %next, %last : f32
    linalg.yield %step : f32
  } -> !matrix
  return %steps : !matrix
}
