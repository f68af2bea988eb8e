// --input='1x2x2xf32'
// --input='0.75'
// --input='2xf32'
// --input='1'
func.func @main(%v1: tensor<1x?x?xf32>, %v2: f32, %v27: tensor<?xf32>, %v77: index) -> (tensor<1xf32>, tensor<?x1xf32>, tensor<1x1x2x1x?xf32>, tensor<1x1x2x1x?xf32>, tensor<1x?x?x1xf32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %v9 = arith.constant 0.5 : f32
  %v14 = arith.constant 3.0 : f32
  %v21 = arith.constant 0.25 : f32
  %c0 = arith.constant 0 : index
  %v38 = arith.constant 0.0 : f32
  %v49 = arith.constant 0.125 : f32
  %v58 = arith.constant 0.375 : f32
  %c4 = arith.constant 4 : index
  %v80 = arith.constant 2.0 : f16
  %v107 = arith.constant 1.0 : f32
  %c3 = arith.constant 3 : index
  %v3 = tensor.dim %v1, %c1 : tensor<1x?x?xf32>
  %v4 = tensor.dim %v1, %c2 : tensor<1x?x?xf32>
  %v5 = tensor.empty(%v3, %v4) : tensor<1x?x?xf32>
  %v12 = linalg.generic {indexing_maps = [affine_map<(l0, l1, l2) -> (l0, l1, l2)>, affine_map<(l0, l1, l2) -> ()>, affine_map<(l0, l1, l2) -> (l0, l1, l2)>], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v1, %v2 : tensor<1x?x?xf32>, f32) outs(%v5 : tensor<1x?x?xf32>) {
  ^bb0(%v6: f32, %v7: f32, %v8: f32):
    %v10 = arith.mulf %v6, %v9 : f32
    %v11 = arith.addf %v10, %v7 : f32
    linalg.yield %v11 : f32
  } -> (tensor<1x?x?xf32>)
  %v13 = tensor.empty() : tensor<1xf32>
  %v15 = linalg.fill ins(%v14 : f32) outs(%v13 : tensor<1xf32>) -> tensor<1xf32>
  %v26 = linalg.generic {indexing_maps = [affine_map<(l0, l1, l2) -> (l0, l1, l2)>, affine_map<(l0, l1, l2) -> (l0)>], iterator_types = ["parallel", "reduction", "reduction"]}
      ins(%v12 : tensor<1x?x?xf32>) outs(%v15 : tensor<1xf32>) {
  ^bb0(%v16: f32, %v17: f32):
    %v18 = linalg.index 1 : index
    %v19 = arith.index_cast %v18 : index to i32
    %v20 = arith.sitofp %v19 : i32 to f32
    %v22 = arith.mulf %v20, %v21 : f32
    %v23 = arith.mulf %v16, %v9 : f32
    %v24 = arith.subf %v23, %v22 : f32
    %v25 = arith.addf %v24, %v17 : f32
    linalg.yield %v25 : f32
  } -> (tensor<1xf32>)
  %v28 = tensor.dim %v12, %c1 : tensor<1x?x?xf32>
  %v29 = tensor.empty(%v28, %v4) : tensor<?x?x1xf32>
  %v35 = linalg.generic {indexing_maps = [affine_map<(l0, l1, l2) -> (l0, l1, l2)>, affine_map<(l0, l1, l2) -> (l1)>, affine_map<(l0, l1, l2) -> (l1, l2, l0)>], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%v12, %v27 : tensor<1x?x?xf32>, tensor<?xf32>) outs(%v29 : tensor<?x?x1xf32>) {
  ^bb0(%v30: f32, %v31: f32, %v32: f32):
    %v33 = arith.mulf %v30, %v9 : f32
    %v34 = arith.addf %v33, %v31 : f32
    linalg.yield %v34 : f32
  } -> (tensor<?x?x1xf32>)
  %v36 = tensor.dim %v1, %c1 : tensor<1x?x?xf32>
  %v37 = tensor.empty(%v36) : tensor<?x1xf32>
  %v39 = linalg.fill ins(%v38 : f32) outs(%v37 : tensor<?x1xf32>) -> tensor<?x1xf32>
  %v40 = tensor.dim %v1, %c1 : tensor<1x?x?xf32>
  %v41 = tensor.empty(%v40) : tensor<1x?xf32>
  %v42 = linalg.fill ins(%v14 : f32) outs(%v41 : tensor<1x?xf32>) -> tensor<1x?xf32>
  %v75, %v76 = linalg.generic {indexing_maps = [affine_map<(l0, l1, l2) -> (l0, l1, l2)>, affine_map<(l0, l1, l2) -> (l1, l0)>, affine_map<(l0, l1, l2) -> (l0, l1)>], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%v1 : tensor<1x?x?xf32>) outs(%v39, %v42 : tensor<?x1xf32>, tensor<1x?xf32>) {
  ^bb0(%v43: f32, %v44: f32, %v45: f32):
    %v46 = linalg.index 0 : index
    %v47 = arith.index_cast %v46 : index to i32
    %v48 = arith.sitofp %v47 : i32 to f32
    %v50 = arith.mulf %v48, %v49 : f32
    %v51 = linalg.index 1 : index
    %v52 = arith.index_cast %v51 : index to i32
    %v53 = arith.sitofp %v52 : i32 to f32
    %v54 = arith.mulf %v53, %v21 : f32
    %v55 = linalg.index 2 : index
    %v56 = arith.index_cast %v55 : index to i32
    %v57 = arith.sitofp %v56 : i32 to f32
    %v59 = arith.mulf %v57, %v58 : f32
    %v60 = arith.mulf %v43, %v9 : f32
    %v61 = arith.addf %v60, %v50 : f32
    %v62 = arith.mulf %v61, %v9 : f32
    %v63 = arith.subf %v62, %v54 : f32
    %v64 = arith.mulf %v63, %v9 : f32
    %v65 = arith.addf %v64, %v59 : f32
    %v66 = math.sin %v65 : f32
    %v67 = arith.mulf %v43, %v9 : f32
    %v68 = arith.addf %v67, %v50 : f32
    %v69 = arith.mulf %v68, %v9 : f32
    %v70 = arith.addf %v69, %v54 : f32
    %v71 = arith.mulf %v70, %v9 : f32
    %v72 = arith.addf %v71, %v59 : f32
    %v73 = arith.maximumf %v66, %v44 : f32
    %v74 = arith.addf %v72, %v45 : f32
    linalg.yield %v73, %v74 : f32, f32
  } -> (tensor<?x1xf32>, tensor<1x?xf32>)
  %v78 = tensor.expand_shape %v76 [[0, 1], [2, 3, 4]] output_shape [1, 1, 2, 1, %v77] : tensor<1x?xf32> into tensor<1x1x2x1x?xf32>
  %v79 = tensor.empty(%v77) : tensor<1x1x2x1x?xf16>
  %v81 = linalg.fill ins(%v80 : f16) outs(%v79 : tensor<1x1x2x1x?xf16>) -> tensor<1x1x2x1x?xf16>
  %v82 = tensor.collapse_shape %v42 [[0, 1]] : tensor<1x?xf32> into tensor<?xf32>
  %v83 = tensor.dim %v82, %c0 : tensor<?xf32>
  %v84 = arith.divsi %v83, %c2 : index
  %v85 = tensor.expand_shape %v82 [[0, 1, 2, 3]] output_shape [%v84, 1, 2, 1] : tensor<?xf32> into tensor<?x1x2x1xf32>
  %v86 = tensor.dim %v78, %c4 : tensor<1x1x2x1x?xf32>
  %v87 = tensor.empty(%v86) : tensor<1x1x2x1x?xf32>
  %v93 = linalg.generic {indexing_maps = [affine_map<(l0, l1, l2, l3, l4) -> (l0, l1, l2, l3, l4)>, affine_map<(l0, l1, l2, l3, l4) -> (l0, l1, l2, l3)>, affine_map<(l0, l1, l2, l3, l4) -> (l0, l1, l2, l3, l4)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
      ins(%v81, %v85 : tensor<1x1x2x1x?xf16>, tensor<?x1x2x1xf32>) outs(%v87 : tensor<1x1x2x1x?xf32>) {
  ^bb0(%v88: f16, %v89: f32, %v90: f32):
    %v91 = arith.extf %v88 : f16 to f32
    %v92 = arith.mulf %v91, %v89 : f32
    linalg.yield %v92 : f32
  } -> (tensor<1x1x2x1x?xf32>)
  %v94 = tensor.empty(%v86) : tensor<1x2x?xf32>
  %v95 = linalg.fill ins(%v38 : f32) outs(%v94 : tensor<1x2x?xf32>) -> tensor<1x2x?xf32>
  %v96 = tensor.empty(%v86) : tensor<1x1x2x1x?xf32>
  %v102 = linalg.generic {indexing_maps = [affine_map<(l0, l1, l2, l3, l4) -> (l0, l2, l4)>, affine_map<(l0, l1, l2, l3, l4) -> (l0, l1, l2, l3, l4)>, affine_map<(l0, l1, l2, l3, l4) -> (l0, l1, l2, l3, l4)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
      ins(%v95, %v93 : tensor<1x2x?xf32>, tensor<1x1x2x1x?xf32>) outs(%v96 : tensor<1x1x2x1x?xf32>) {
  ^bb0(%v97: f32, %v98: f32, %v99: f32):
    %v100 = arith.mulf %v97, %v9 : f32
    %v101 = arith.subf %v100, %v98 : f32
    linalg.yield %v101 : f32
  } -> (tensor<1x1x2x1x?xf32>)
  %v103 = tensor.dim %v35, %c1 : tensor<?x?x1xf32>
  %v104 = tensor.expand_shape %v35 [[0, 1], [2, 3, 4], [5]] output_shape [1, %v28, %v103, 1, 1, 1] : tensor<?x?x1xf32> into tensor<1x?x?x1x1x1xf32>
  %v105 = tensor.dim %v104, %c1 : tensor<1x?x?x1x1x1xf32>
  %v106 = tensor.dim %v104, %c2 : tensor<1x?x?x1x1x1xf32>
  %v108 = flow.tensor.splat %v107 : tensor<1x?x?x1x1x1xf32>{%v105, %v106}
  %v109 = tensor.empty(%v103, %v28) : tensor<1x?x1x?x1xf32>
  %v110 = linalg.fill ins(%v38 : f32) outs(%v109 : tensor<1x?x1x?x1xf32>) -> tensor<1x?x1x?x1xf32>
  %v117 = linalg.generic {indexing_maps = [affine_map<(l0, l1, l2, l3, l4, l5) -> (l0, l1, l2, l3, l4, l5)>, affine_map<(l0, l1, l2, l3, l4, l5) -> (l0, l1, l2, l3, l4, l5)>, affine_map<(l0, l1, l2, l3, l4, l5) -> (l4, l2, l0, l1, l3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "reduction"]}
      ins(%v104, %v108 : tensor<1x?x?x1x1x1xf32>, tensor<1x?x?x1x1x1xf32>) outs(%v110 : tensor<1x?x1x?x1xf32>) {
  ^bb0(%v111: f32, %v112: f32, %v113: f32):
    %v114 = arith.mulf %v111, %v9 : f32
    %v115 = arith.addf %v114, %v112 : f32
    %v116 = arith.addf %v115, %v113 : f32
    linalg.yield %v116 : f32
  } -> (tensor<1x?x1x?x1xf32>)
  %v118 = tensor.collapse_shape %v117 [[0], [1, 2], [3], [4]] : tensor<1x?x1x?x1xf32> into tensor<1x?x?x1xf32>
  func.return %v26, %v75, %v78, %v102, %v118 : tensor<1xf32>, tensor<?x1xf32>, tensor<1x1x2x1x?xf32>, tensor<1x1x2x1x?xf32>, tensor<1x?x?x1xf32>
}
