// --input='8x6x3xf32'
// --input='4'
// --input='288x2xf32'
// --input='1x1x1x1xf32'
func.func @main(%v1: tensor<?x?x3xf32>, %v25: index, %v48: tensor<?x2xf32>, %v49: tensor<1x1x1x1xf32>) -> (tensor<?x2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %v19 = arith.constant 0.25 : f32
  %v20 = arith.constant 0.5 : f32
  %v53 = arith.constant 1.0 : f32
  %v59 = arith.constant 7 : i16
  %v2 = tensor.collapse_shape %v1 [[0], [1, 2]] : tensor<?x?x3xf32> into tensor<?x?xf32>
  %v3 = tensor.dim %v2, %c1 : tensor<?x?xf32>
  %v4 = arith.divui %v3, %c2 : index
  %v5 = tensor.dim %v2, %c0 : tensor<?x?xf32>
  %v6 = tensor.dim %v2, %c0 : tensor<?x?xf32>
  %v7 = tensor.dim %v2, %c1 : tensor<?x?xf32>
  %v8 = flow.tensor.bitcast %v2 : tensor<?x?xf32>{%v6, %v7} -> tensor<?x?xcomplex<f32>>{%v5, %v4}
  %v9 = tensor.dim %v8, %c0 : tensor<?x?xcomplex<f32>>
  %v10 = tensor.expand_shape %v8 [[0, 1], [2]] output_shape [%v9, 1, %v4] : tensor<?x?xcomplex<f32>> into tensor<?x1x?xcomplex<f32>>
  %v11 = tensor.dim %v10, %c2 : tensor<?x1x?xcomplex<f32>>
  %v12 = tensor.dim %v10, %c0 : tensor<?x1x?xcomplex<f32>>
  %v13 = tensor.empty(%v11, %v12) : tensor<?x1x?xf32>
  %v23 = linalg.generic {indexing_maps = [affine_map<(l0, l1, l2) -> (l0, l1, l2)>, affine_map<(l0, l1, l2) -> (l2, l1, l0)>], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v10 : tensor<?x1x?xcomplex<f32>>) outs(%v13 : tensor<?x1x?xf32>) {
  ^bb0(%v14: complex<f32>, %v15: f32):
    %v16 = complex.re %v14 : complex<f32>
    %v17 = complex.im %v14 : complex<f32>
    %v18 = arith.subf %v16, %v17 : f32
    %v21 = arith.mulf %v18, %v20 : f32
    %v22 = arith.subf %v21, %v19 : f32
    linalg.yield %v22 : f32
  } -> (tensor<?x1x?xf32>)
  %v24 = tensor.collapse_shape %v23 [[0], [1, 2]] : tensor<?x1x?xf32> into tensor<?x?xf32>
  %v26 = tensor.empty(%v11, %v25) : tensor<?x8x?xf32>
  %v32 = linalg.generic {indexing_maps = [affine_map<(l0, l1, l2) -> (l0, l1)>, affine_map<(l0, l1, l2) -> (l0, l1)>, affine_map<(l0, l1, l2) -> (l0, l1, l2)>], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v24, %v24 : tensor<?x?xf32>, tensor<?x?xf32>) outs(%v26 : tensor<?x8x?xf32>) {
  ^bb0(%v27: f32, %v28: f32, %v29: f32):
    %v30 = arith.mulf %v27, %v20 : f32
    %v31 = arith.addf %v30, %v28 : f32
    linalg.yield %v31 : f32
  } -> (tensor<?x8x?xf32>)
  %v33 = tensor.dim %v32, %c0 : tensor<?x8x?xf32>
  %v34 = tensor.dim %v32, %c2 : tensor<?x8x?xf32>
  %v35 = tensor.empty(%v33, %v34) : tensor<8x?x?xf32>
  %v40 = linalg.generic {indexing_maps = [affine_map<(l0, l2, l1) -> (l0, l1, l2)>, affine_map<(l0, l2, l1) -> (l1, l0, l2)>], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v32 : tensor<?x8x?xf32>) outs(%v35 : tensor<8x?x?xf32>) {
  ^bb0(%v36: f32, %v37: f32):
    %v38 = arith.mulf %v36, %v20 : f32
    %v39 = arith.subf %v38, %v19 : f32
    linalg.yield %v39 : f32
  } -> (tensor<8x?x?xf32>)
  %v41 = tensor.dim %v40, %c1 : tensor<8x?x?xf32>
  %v42 = tensor.expand_shape %v40 [[0], [1], [2, 3]] output_shape [8, %v41, %v34, 1] : tensor<8x?x?xf32> into tensor<8x?x?x1xf32>
  %v43 = tensor.dim %v42, %c2 : tensor<8x?x?x1xf32>
  %v44 = tensor.dim %v42, %c1 : tensor<8x?x?x1xf32>
  %v45 = tensor.dim %v42, %c2 : tensor<8x?x?x1xf32>
  %v46 = flow.tensor.bitcast %v42 : tensor<8x?x?x1xf32>{%v44, %v45} -> tensor<8x?x?x2xi16>{%v41, %v43}
  %v47 = tensor.collapse_shape %v46 [[0, 1, 2], [3]] : tensor<8x?x?x2xi16> into tensor<?x2xi16>
  %v50 = tensor.collapse_shape %v49 [[0, 1, 2, 3]] : tensor<1x1x1x1xf32> into tensor<1xf32>
  %v51 = tensor.dim %v47, %c0 : tensor<?x2xi16>
  %v52 = tensor.empty(%v51) : tensor<?x2xf32>
  %v54 = linalg.fill ins(%v53 : f32) outs(%v52 : tensor<?x2xf32>) -> tensor<?x2xf32>
  %v67 = linalg.generic {indexing_maps = [affine_map<(l0, l1) -> (l0, l1)>, affine_map<(l0, l1) -> (l0, l1)>, affine_map<(l0, l1) -> (0)>, affine_map<(l0, l1) -> (l0, l1)>], iterator_types = ["parallel", "parallel"]}
      ins(%v47, %v48, %v50 : tensor<?x2xi16>, tensor<?x2xf32>, tensor<1xf32>) outs(%v54 : tensor<?x2xf32>) {
  ^bb0(%v55: i16, %v56: f32, %v57: f32, %v58: f32):
    %v60 = arith.remsi %v55, %v59 : i16
    %v61 = arith.sitofp %v60 : i16 to f32
    %v62 = arith.mulf %v61, %v20 : f32
    %v63 = arith.subf %v62, %v56 : f32
    %v64 = arith.mulf %v63, %v20 : f32
    %v65 = arith.subf %v64, %v57 : f32
    %v66 = arith.maximumf %v65, %v58 : f32
    linalg.yield %v66 : f32
  } -> (tensor<?x2xf32>)
  func.return %v67 : tensor<?x2xf32>
}
