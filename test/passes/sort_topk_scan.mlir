// RUN: %opt %s --split-input-file --pass=bubble-up-expand --check --explain --verify-diagnostics | filecheck %s --check-prefixes=CHECK,SPLIT
// RUN: %opt %s --split-input-file --pass=optimize --check --explain --verify-diagnostics | filecheck %s --check-prefixes=CHECK,SPLIT,UNITS,STATIC
// RUN: %opt %s --split-input-file --pass=sink-reshapes --check | filecheck %s --check-prefixes=CHECK,MERGE
// RUN: %opt %s --split-input-file --pass=collapse-dims --check | filecheck %s --check-prefixes=CHECK,MERGE
// RUN: %opt %s --split-input-file --pass=fold-unit-dims --check | filecheck %s --check-prefixes=CHECK,UNITS
// RUN: %opt %s --split-input-file --pass=canonicalize-reshapes --check | filecheck %s --check-prefixes=CHECK,STATIC
// RUN: %opt %s --split-input-file --pass=sink-reshapes --explain 2>&1 | filecheck %s --check-prefix=WHY
// RUN: %opt %s --split-input-file --pass=collapse-dims --explain 2>&1 | filecheck %s --check-prefix=WHY

func.func @sort_before_an_expand(%a: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %init = tensor.empty() : tensor<12x5xf32>
  %s = iree_linalg_ext.sort dimension(1) ins(%a : tensor<12x5xf32>) outs(%init : tensor<12x5xf32>) {
  ^bb0(%x: f32, %y: f32):
    %first = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<12x5xf32>
  %grid = tensor.expand_shape %s [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  %r_init = tensor.empty() : tensor<3x4x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%grid : tensor<3x4x5xf32>) outs(%r_init : tensor<3x4x5xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @sort_before_an_expand(
// SPLIT: sort dimension(2){{.*}} ins(%{{.+}} : tensor<3x4x5xf32>)
// MERGE: sort dimension(1){{.*}} ins(%{{.+}} : tensor<12x5xf32>)
// MERGE-NOT: expand_shape
// MERGE: linalg.generic

// -----

func.func @sort_before_a_collapse(%a: tensor<3x4x5xf32>) -> tensor<12x5xf32> {
  %init = tensor.empty() : tensor<3x4x5xf32>
  %s = iree_linalg_ext.sort dimension(2) ins(%a : tensor<3x4x5xf32>) outs(%init : tensor<3x4x5xf32>) {
  ^bb0(%x: f32, %y: f32):
    %first = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<3x4x5xf32>
  %rows = tensor.collapse_shape %s [[0, 1], [2]] : tensor<3x4x5xf32> into tensor<12x5xf32>
  %r_init = tensor.empty() : tensor<12x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%rows : tensor<12x5xf32>) outs(%r_init : tensor<12x5xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<12x5xf32>
  return %r : tensor<12x5xf32>
}
// CHECK-LABEL: @sort_before_a_collapse(
// MERGE: sort dimension(1){{.*}} ins(%{{.+}} : tensor<12x5xf32>)
// SPLIT: linalg.generic {{.*}} ins(%{{.+}} : tensor<3x4x5xf32>)

// -----

func.func @sort_keeps_its_own_dim_whole(%a: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %init = tensor.empty() : tensor<12x5xf32>
  %s = iree_linalg_ext.sort dimension(0) ins(%a : tensor<12x5xf32>) outs(%init : tensor<12x5xf32>) {
  ^bb0(%x: f32, %y: f32):
    %first = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<12x5xf32>
  // expected-remark @+1 {{it sorts along that dim}}
  %grid = tensor.expand_shape %s [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  %r_init = tensor.empty() : tensor<3x4x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%grid : tensor<3x4x5xf32>) outs(%r_init : tensor<3x4x5xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @sort_keeps_its_own_dim_whole(
// CHECK: sort dimension(0){{.*}} ins(%{{.+}} : tensor<12x5xf32>)

// -----

func.func @sort_keeps_its_own_dim_apart(%a: tensor<3x5xf32>) -> tensor<15xf32> {
  %init = tensor.empty() : tensor<3x5xf32>
  %s = iree_linalg_ext.sort dimension(1) ins(%a : tensor<3x5xf32>) outs(%init : tensor<3x5xf32>) {
  ^bb0(%x: f32, %y: f32):
    %first = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<3x5xf32>
  %flat = tensor.collapse_shape %s [[0, 1]] : tensor<3x5xf32> into tensor<15xf32>
  %r_init = tensor.empty() : tensor<15xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%flat : tensor<15xf32>) outs(%r_init : tensor<15xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<15xf32>
  return %r : tensor<15xf32>
}
// CHECK-LABEL: @sort_keeps_its_own_dim_apart(
// CHECK: sort dimension(1){{.*}} ins(%{{.+}} : tensor<3x5xf32>)
// WHY: iree_linalg_ext.sort {{.*}}: it sorts along that dim

// -----

func.func @sort_with_a_unit_dim(%a: tensor<1x3x5xf32>) -> tensor<1x3x5xf32> {
  %init = tensor.empty() : tensor<1x3x5xf32>
  %s = iree_linalg_ext.sort dimension(2) ins(%a : tensor<1x3x5xf32>) outs(%init : tensor<1x3x5xf32>) {
  ^bb0(%x: f32, %y: f32):
    %first = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<1x3x5xf32>
  return %s : tensor<1x3x5xf32>
}
// CHECK-LABEL: @sort_with_a_unit_dim(
// UNITS: sort dimension(1){{.*}} ins(%{{.+}} : tensor<3x5xf32>)

// -----

func.func @topk_before_an_expand(%a: tensor<12x5xf32>) -> tensor<3x4x4xf32> {
  %lowest = arith.constant dense<-1.0e30> : tensor<12x4xf32>
  %nowhere = arith.constant dense<0> : tensor<12x4xi32>
  %s, %places = iree_linalg_ext.topk dimension(1) ins(%a : tensor<12x5xf32>)
      outs(%lowest, %nowhere : tensor<12x4xf32>, tensor<12x4xi32>) {
  ^bb0(%x: f32, %y: f32):
    %first = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<12x4xf32>, tensor<12x4xi32>
  %grid = tensor.expand_shape %s [[0, 1], [2]] output_shape [3, 4, 4] : tensor<12x4xf32> into tensor<3x4x4xf32>
  %r_init = tensor.empty() : tensor<3x4x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%grid : tensor<3x4x4xf32>) outs(%r_init : tensor<3x4x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<3x4x4xf32>
  return %r : tensor<3x4x4xf32>
}
// CHECK-LABEL: @topk_before_an_expand(
// SPLIT: topk dimension(2){{.*}} ins(%{{.+}} : tensor<3x4x5xf32>)
// MERGE: topk dimension(1){{.*}} ins(%{{.+}} : tensor<12x5xf32>)
// MERGE-NOT: expand_shape
// MERGE: linalg.generic

// -----

func.func @topk_before_a_collapse(%a: tensor<3x4x5xf32>) -> tensor<12x4xf32> {
  %lowest = arith.constant dense<-1.0e30> : tensor<3x4x4xf32>
  %nowhere = arith.constant dense<0> : tensor<3x4x4xi32>
  %s, %places = iree_linalg_ext.topk dimension(2) ins(%a : tensor<3x4x5xf32>)
      outs(%lowest, %nowhere : tensor<3x4x4xf32>, tensor<3x4x4xi32>) {
  ^bb0(%x: f32, %y: f32):
    %first = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<3x4x4xf32>, tensor<3x4x4xi32>
  %rows = tensor.collapse_shape %s [[0, 1], [2]] : tensor<3x4x4xf32> into tensor<12x4xf32>
  %r_init = tensor.empty() : tensor<12x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%rows : tensor<12x4xf32>) outs(%r_init : tensor<12x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<12x4xf32>
  return %r : tensor<12x4xf32>
}
// CHECK-LABEL: @topk_before_a_collapse(
// MERGE: topk dimension(1){{.*}} ins(%{{.+}} : tensor<12x5xf32>)
// SPLIT: linalg.generic {{.*}} ins(%{{.+}} : tensor<3x4x4xf32>)

// -----

func.func @topk_keeps_its_own_dim_whole(%a: tensor<12x5xf32>) -> tensor<3x2x5xf32> {
  %lowest = arith.constant dense<-1.0e30> : tensor<6x5xf32>
  %nowhere = arith.constant dense<0> : tensor<6x5xi32>
  %s, %places = iree_linalg_ext.topk dimension(0) ins(%a : tensor<12x5xf32>)
      outs(%lowest, %nowhere : tensor<6x5xf32>, tensor<6x5xi32>) {
  ^bb0(%x: f32, %y: f32):
    %first = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<6x5xf32>, tensor<6x5xi32>
  // expected-remark @+1 {{it selects along that dim}}
  %grid = tensor.expand_shape %s [[0, 1], [2]] output_shape [3, 2, 5] : tensor<6x5xf32> into tensor<3x2x5xf32>
  %r_init = tensor.empty() : tensor<3x2x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%grid : tensor<3x2x5xf32>) outs(%r_init : tensor<3x2x5xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<3x2x5xf32>
  return %r : tensor<3x2x5xf32>
}
// CHECK-LABEL: @topk_keeps_its_own_dim_whole(
// CHECK: topk dimension(0){{.*}} ins(%{{.+}} : tensor<12x5xf32>)

// -----

func.func @topk_keeps_its_own_dim_apart(%a: tensor<3x5xf32>) -> tensor<12xf32> {
  %lowest = arith.constant dense<-1.0e30> : tensor<3x4xf32>
  %nowhere = arith.constant dense<0> : tensor<3x4xi32>
  %s, %places = iree_linalg_ext.topk dimension(1) ins(%a : tensor<3x5xf32>)
      outs(%lowest, %nowhere : tensor<3x4xf32>, tensor<3x4xi32>) {
  ^bb0(%x: f32, %y: f32):
    %first = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<3x4xf32>, tensor<3x4xi32>
  %flat = tensor.collapse_shape %s [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %r_init = tensor.empty() : tensor<12xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%flat : tensor<12xf32>) outs(%r_init : tensor<12xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<12xf32>
  return %r : tensor<12xf32>
}
// CHECK-LABEL: @topk_keeps_its_own_dim_apart(
// CHECK: topk dimension(1){{.*}} ins(%{{.+}} : tensor<3x5xf32>)
// WHY: iree_linalg_ext.topk {{.*}}: it selects along that dim

// -----

func.func @topk_with_a_unit_dim(%a: tensor<1x3x5xf32>) -> tensor<1x3x4xf32> {
  %lowest = arith.constant dense<-1.0e30> : tensor<1x3x4xf32>
  %nowhere = arith.constant dense<0> : tensor<1x3x4xi32>
  %s, %places = iree_linalg_ext.topk dimension(2) ins(%a : tensor<1x3x5xf32>)
      outs(%lowest, %nowhere : tensor<1x3x4xf32>, tensor<1x3x4xi32>) {
  ^bb0(%x: f32, %y: f32):
    %first = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<1x3x4xf32>, tensor<1x3x4xi32>
  return %s : tensor<1x3x4xf32>
}
// CHECK-LABEL: @topk_with_a_unit_dim(
// UNITS: topk dimension(1){{.*}} ins(%{{.+}} : tensor<3x5xf32>)

// -----

func.func @scan_before_an_expand(%a: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %init = tensor.empty() : tensor<12x5xf32>
  %zeros = arith.constant dense<0.0> : tensor<12xf32>
  %s, %totals = iree_linalg_ext.scan dimension(1) inclusive(true) ins(%a : tensor<12x5xf32>)
      outs(%init, %zeros : tensor<12x5xf32>, tensor<12xf32>) {
  ^bb0(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    iree_linalg_ext.yield %sum : f32
  } -> tensor<12x5xf32>, tensor<12xf32>
  %grid = tensor.expand_shape %s [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  %r_init = tensor.empty() : tensor<3x4x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%grid : tensor<3x4x5xf32>) outs(%r_init : tensor<3x4x5xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @scan_before_an_expand(
// SPLIT: scan dimension(2){{.*}} ins(%{{.+}} : tensor<3x4x5xf32>)
// MERGE: scan dimension(1){{.*}} ins(%{{.+}} : tensor<12x5xf32>)
// MERGE-NOT: expand_shape
// MERGE: linalg.generic

// -----

func.func @scan_before_a_collapse(%a: tensor<3x4x5xf32>) -> tensor<12x5xf32> {
  %init = tensor.empty() : tensor<3x4x5xf32>
  %zeros = arith.constant dense<0.0> : tensor<3x4xf32>
  %s, %totals = iree_linalg_ext.scan dimension(2) inclusive(true) ins(%a : tensor<3x4x5xf32>)
      outs(%init, %zeros : tensor<3x4x5xf32>, tensor<3x4xf32>) {
  ^bb0(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    iree_linalg_ext.yield %sum : f32
  } -> tensor<3x4x5xf32>, tensor<3x4xf32>
  %rows = tensor.collapse_shape %s [[0, 1], [2]] : tensor<3x4x5xf32> into tensor<12x5xf32>
  %r_init = tensor.empty() : tensor<12x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%rows : tensor<12x5xf32>) outs(%r_init : tensor<12x5xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<12x5xf32>
  return %r : tensor<12x5xf32>
}
// CHECK-LABEL: @scan_before_a_collapse(
// MERGE: scan dimension(1){{.*}} ins(%{{.+}} : tensor<12x5xf32>)
// SPLIT: linalg.generic {{.*}} ins(%{{.+}} : tensor<3x4x5xf32>)

// -----

func.func @scan_keeps_its_own_dim_whole(%a: tensor<12x5xf32>) -> tensor<3x4x5xf32> {
  %init = tensor.empty() : tensor<12x5xf32>
  %zeros = arith.constant dense<0.0> : tensor<5xf32>
  %s, %totals = iree_linalg_ext.scan dimension(0) inclusive(true) ins(%a : tensor<12x5xf32>)
      outs(%init, %zeros : tensor<12x5xf32>, tensor<5xf32>) {
  ^bb0(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    iree_linalg_ext.yield %sum : f32
  } -> tensor<12x5xf32>, tensor<5xf32>
  // expected-remark @+1 {{it accumulates along that dim}}
  %grid = tensor.expand_shape %s [[0, 1], [2]] output_shape [3, 4, 5] : tensor<12x5xf32> into tensor<3x4x5xf32>
  %r_init = tensor.empty() : tensor<3x4x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%grid : tensor<3x4x5xf32>) outs(%r_init : tensor<3x4x5xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<3x4x5xf32>
  return %r : tensor<3x4x5xf32>
}
// CHECK-LABEL: @scan_keeps_its_own_dim_whole(
// CHECK: scan dimension(0){{.*}} ins(%{{.+}} : tensor<12x5xf32>)

// -----

func.func @scan_keeps_its_own_dim_apart(%a: tensor<3x5xf32>) -> tensor<15xf32> {
  %init = tensor.empty() : tensor<3x5xf32>
  %zeros = arith.constant dense<0.0> : tensor<3xf32>
  %s, %totals = iree_linalg_ext.scan dimension(1) inclusive(true) ins(%a : tensor<3x5xf32>)
      outs(%init, %zeros : tensor<3x5xf32>, tensor<3xf32>) {
  ^bb0(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    iree_linalg_ext.yield %sum : f32
  } -> tensor<3x5xf32>, tensor<3xf32>
  %flat = tensor.collapse_shape %s [[0, 1]] : tensor<3x5xf32> into tensor<15xf32>
  %r_init = tensor.empty() : tensor<15xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%flat : tensor<15xf32>) outs(%r_init : tensor<15xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<15xf32>
  return %r : tensor<15xf32>
}
// CHECK-LABEL: @scan_keeps_its_own_dim_apart(
// CHECK: scan dimension(1){{.*}} ins(%{{.+}} : tensor<3x5xf32>)
// WHY: iree_linalg_ext.scan {{.*}}: it accumulates along that dim

// -----

func.func @scan_with_a_unit_dim(%a: tensor<1x3x5xf32>) -> tensor<1x3x5xf32> {
  %init = tensor.empty() : tensor<1x3x5xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x3xf32>
  %s, %totals = iree_linalg_ext.scan dimension(2) inclusive(true) ins(%a : tensor<1x3x5xf32>)
      outs(%init, %zeros : tensor<1x3x5xf32>, tensor<1x3xf32>) {
  ^bb0(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    iree_linalg_ext.yield %sum : f32
  } -> tensor<1x3x5xf32>, tensor<1x3xf32>
  return %s : tensor<1x3x5xf32>
}
// CHECK-LABEL: @scan_with_a_unit_dim(
// UNITS: scan dimension(1){{.*}} ins(%{{.+}} : tensor<3x5xf32>)

// -----

func.func @top_one_keeps_only_its_own_unit_dim(%a: tensor<1x3x5xf32>) -> tensor<1x3x1xf32> {
  %lowest = arith.constant dense<-1.0e30> : tensor<1x3x1xf32>
  %nowhere = arith.constant dense<0> : tensor<1x3x1xi32>
  %s, %places = iree_linalg_ext.topk dimension(2) ins(%a : tensor<1x3x5xf32>)
      outs(%lowest, %nowhere : tensor<1x3x1xf32>, tensor<1x3x1xi32>) {
  ^bb0(%x: f32, %y: f32):
    %first = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<1x3x1xf32>, tensor<1x3x1xi32>
  return %s : tensor<1x3x1xf32>
}
// CHECK-LABEL: @top_one_keeps_only_its_own_unit_dim(
// UNITS: topk dimension(1) {{.*}} : tensor<3x1xf32>, tensor<3x1xi32>)

// -----

func.func @scan_of_one_row_has_a_scalar_accumulator(%a: tensor<1x5xf32>) -> (tensor<1x5xf32>, tensor<1xf32>) {
  %init = tensor.empty() : tensor<1x5xf32>
  %zeros = arith.constant dense<0.0> : tensor<1xf32>
  %s, %totals = iree_linalg_ext.scan dimension(1) inclusive(true) ins(%a : tensor<1x5xf32>)
      outs(%init, %zeros : tensor<1x5xf32>, tensor<1xf32>) {
  ^bb0(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    iree_linalg_ext.yield %sum : f32
  } -> tensor<1x5xf32>, tensor<1xf32>
  return %s, %totals : tensor<1x5xf32>, tensor<1xf32>
}
// CHECK-LABEL: @scan_of_one_row_has_a_scalar_accumulator(
// UNITS: scan dimension(0) {{.*}} : tensor<5xf32>, tensor<f32>)

// -----

func.func @scan_is_split_through_its_accumulator(%a: tensor<5x12xf32>) -> (tensor<5x12xf32>, tensor<3x4xf32>) {
  %init = tensor.empty() : tensor<5x12xf32>
  %zeros = arith.constant dense<0.0> : tensor<12xf32>
  %s, %totals = iree_linalg_ext.scan dimension(0) inclusive(true) ins(%a : tensor<5x12xf32>)
      outs(%init, %zeros : tensor<5x12xf32>, tensor<12xf32>) {
  ^bb0(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    iree_linalg_ext.yield %sum : f32
  } -> tensor<5x12xf32>, tensor<12xf32>
  %grid = tensor.expand_shape %totals [[0, 1]] output_shape [3, 4] : tensor<12xf32> into tensor<3x4xf32>
  %r_init = tensor.empty() : tensor<3x4xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%grid : tensor<3x4xf32>) outs(%r_init : tensor<3x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> tensor<3x4xf32>
  return %s, %r : tensor<5x12xf32>, tensor<3x4xf32>
}
// CHECK-LABEL: @scan_is_split_through_its_accumulator(
// SPLIT: scan dimension(0) {{.*}} : tensor<5x3x4xf32>, tensor<3x4xf32>)

// -----

func.func @sort_with_a_hidden_size(%a: tensor<3x5xf32>, %out: tensor<?x5xf32>) -> tensor<?x5xf32> {
  %hidden = tensor.cast %a : tensor<3x5xf32> to tensor<?x5xf32>
  %s = iree_linalg_ext.sort dimension(1) ins(%hidden : tensor<?x5xf32>) outs(%out : tensor<?x5xf32>) {
  ^bb0(%x: f32, %y: f32):
    %first = arith.cmpf ogt, %x, %y : f32
    iree_linalg_ext.yield %first : i1
  } -> tensor<?x5xf32>
  return %s : tensor<?x5xf32>
}
// CHECK-LABEL: @sort_with_a_hidden_size(
// STATIC: sort dimension(1) ins(%arg0 : tensor<3x5xf32>)
