// One use of each op that the prover has a meaning for, but for the scalar ops. All that can be is dynamic, so that
// every operand matters, even a destination that gives only its shape.

func.func @main(%x: tensor<?x?xf32>, %o: index, %n: index, %s: index) -> (tensor<?x2xf32>, tensor<?x?xf32>) {
  %part = tensor.extract_slice %x[%o, 1] [%n, 2] [%s, 1] : tensor<?x?xf32> to tensor<?x2xf32>
  %all = tensor.insert_slice %part into %x[%s, 3] [%n, 2] [2, 1] : tensor<?x2xf32> into tensor<?x?xf32>
  return %part, %all : tensor<?x2xf32>, tensor<?x?xf32>
}

// -----

func.func @main(%x: tensor<?x?x?xf32>, %n: index, %shape: tensor<2xindex>) -> (tensor<?x?xf32>, tensor<?x2x?x?xf32>, tensor<?x?xf32>, tensor<?x4x?xf32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = tensor.dim %x, %c1 : tensor<?x?x?xf32>
  %k = tensor.dim %x, %c2 : tensor<?x?x?xf32>
  %a = tensor.collapse_shape %x [[0, 1], [2]] : tensor<?x?x?xf32> into tensor<?x?xf32>
  %b = tensor.expand_shape %x [[0, 1], [2], [3]] output_shape [%n, 2, %m, %k] : tensor<?x?x?xf32> into tensor<?x2x?x?xf32>
  %c = tensor.reshape %x(%shape) : (tensor<?x?x?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  %d = tensor.cast %x : tensor<?x?x?xf32> to tensor<?x4x?xf32>
  return %a, %b, %c, %d : tensor<?x?xf32>, tensor<?x2x?x?xf32>, tensor<?x?xf32>, tensor<?x4x?xf32>
}

// -----

func.func @main(%x: tensor<?x?xf32>, %i: index, %j: index, %v: f32) -> (f32, tensor<?x?xf32>, tensor<2xf32>, tensor<?xf32>, tensor<?xf32>, index) {
  %a = tensor.extract %x[%i, %j] : tensor<?x?xf32>
  %b = tensor.insert %v into %x[%j, %i] : tensor<?x?xf32>
  %c = tensor.from_elements %a, %v : tensor<2xf32>
  %d = tensor.splat %v[%i] : tensor<?xf32>
  %e = tensor.empty(%j) : tensor<?xf32>
  %f = tensor.rank %x : tensor<?x?xf32>
  return %a, %b, %c, %d, %e, %f : f32, tensor<?x?xf32>, tensor<2xf32>, tensor<?xf32>, tensor<?xf32>, index
}

// -----

func.func @main(%x: tensor<?x?xf32>, %y: tensor<?x?xf32>, %n: index, %v: f32) -> (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xindex>) {
  %a = tensor.concat dim(0) %x, %y : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %b = tensor.pad %x low[%n, 1] high[2, %n] {
  ^bb0(%i: index, %j: index):
    tensor.yield %v : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %c = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  return %a, %b, %c : tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xindex>
}

// -----

func.func @main(%x: tensor<?x?xf32>, %y: tensor<?x?x?xf32>, %z: tensor<?x?x4xf32>, %u: tensor<?x?xf32>, %t: index, %v: f32) -> (tensor<?x?x?xf32>, tensor<?x?xf32>) {
  %a = linalg.pack %x padding_value(%v : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [%t] into %y : tensor<?x?xf32> -> tensor<?x?x?xf32>
  %b = linalg.unpack %z outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [4] into %u : tensor<?x?x4xf32> -> tensor<?x?xf32>
  return %a, %b : tensor<?x?x?xf32>, tensor<?x?xf32>
}

// -----

func.func @main(%x: tensor<?x?xindex>, %y: tensor<?xindex>) -> tensor<?xindex> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x?xindex>) outs(%y : tensor<?xindex>) {
  ^bb0(%a: index, %sum: index):
    %i = linalg.index 0 : index
    %b = arith.xori %a, %i : index
    %c = arith.maxsi %b, %sum : index
    linalg.yield %c : index
  } -> tensor<?xindex>
  return %r : tensor<?xindex>
}

// -----

func.func @main(%x: tensor<?x?xi8>, %w: tensor<?x?xi8>, %y: tensor<?x?xi32>, %t: tensor<?x?xi8>) -> (tensor<?x?xi32>, tensor<?x?xi8>) {
  %a = linalg.matmul ins(%x, %w : tensor<?x?xi8>, tensor<?x?xi8>) outs(%y : tensor<?x?xi32>) -> tensor<?x?xi32>
  %b = linalg.transpose ins(%x : tensor<?x?xi8>) outs(%t : tensor<?x?xi8>) permutation = [1, 0]
  return %a, %b : tensor<?x?xi32>, tensor<?x?xi8>
}

// -----

func.func @main(%x: tensor<1x?x2xf32>, %w: tensor<3x2x2xf32>, %y: tensor<1x?x2xf32>, %s: tensor<1x?x2xf32>) -> (tensor<1x?x2xf32>, tensor<1x?x2xf32>) {
  %a = linalg.conv_1d_nwc_wcf {strides = dense<2> : vector<1xi64>, dilations = dense<3> : vector<1xi64>}
      ins(%x, %w : tensor<1x?x2xf32>, tensor<3x2x2xf32>) outs(%y : tensor<1x?x2xf32>) -> tensor<1x?x2xf32>
  %b = linalg.softmax dimension(1) ins(%x : tensor<1x?x2xf32>) outs(%s : tensor<1x?x2xf32>) -> tensor<1x?x2xf32>
  return %a, %b : tensor<1x?x2xf32>, tensor<1x?x2xf32>
}

// -----

func.func @main(%i: index, %j: index, %n: index) -> (index, index, index, index, index, index) {
  %a = affine.apply affine_map<(i)[j] -> (i * 2 + j)>(%i)[%j]
  %b = affine.min affine_map<(i)[j] -> (i, j + 1)>(%i)[%j]
  %c = affine.max affine_map<(i)[j] -> (i, j + 1)>(%i)[%j]
  %d:2 = affine.delinearize_index %i into (%n, 4) : index, index
  %e = affine.linearize_index [%i, %j] by (%n) : index
  return %a, %b, %c, %d#0, %d#1, %e : index, index, index, index, index, index
}

// -----

func.func @main() -> (tensor<2xi32>, complex<f32>, tensor<2xi32>, i32) {
  %a = arith.constant dense<[1, 2]> : tensor<2xi32>
  %b = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %c = flow.tensor.constant dense<[3, 4]> : tensor<2xi32>
  %d = util.unfoldable_constant 5 : i32
  return %a, %b, %c, %d : tensor<2xi32>, complex<f32>, tensor<2xi32>, i32
}

// -----

func.func @main(%b: i1, %x: f32, %y: f32, %i: index, %n: index, %s: index) -> (f32, f32, f32, f32) {
  %a = scf.if %b -> f32 {
    scf.yield %x : f32
  } else {
    scf.yield %y : f32
  }
  %c = scf.for %k = %i to %n step %s iter_args(%v = %x) -> f32 {
    %w = math.exp %v : f32
    scf.yield %w : f32
  }
  %d = scf.execute_region -> f32 {
    scf.yield %y : f32
  }
  cf.cond_br %b, ^one(%a : f32), ^two(%c : f32)
^one(%p: f32):
  cf.br ^two(%p : f32)
^two(%q: f32):
  return %a, %c, %d, %q : f32, f32, f32, f32
}

// -----

util.global public mutable @state = 1 : i32
util.global private @weight = 2 : i32
util.func private @first(%x: i32) -> i32 {
  util.return %x : i32
}
func.func private @second(%x: i32) -> i32 {
  return %x : i32
}
func.func @main(%x: i32, %b: i1, %n: index) -> (i32, i32, i32, index) {
  %w = util.global.load immutable @weight : i32
  util.global.store %x, @state : i32
  %y = util.call @first(%x) : (i32) -> i32
  %z = func.call @second(%x) : (i32) -> i32
  cf.assert %b, "message1"
  %m = util.assume.int %n<umin = 2, udiv = 2> : index
  return %w, %y, %z, %m : i32, i32, i32, index
}

// -----

func.func @main(%u: tensor<?x?xf32>, %i: tensor<?xi32>, %t: tensor<?x?xf32>, %o: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %a = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) ins(%u, %i : tensor<?x?xf32>, tensor<?xi32>) outs(%t : tensor<?x?xf32>) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> tensor<?x?xf32>
  %b = iree_linalg_ext.gather dimension_map = [0] ins(%t, %i : tensor<?x?xf32>, tensor<?xi32>) outs(%o : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %a, %b : tensor<?x?xf32>, tensor<?x?xf32>
}

// -----

func.func @main(%u: tensor<?xf32>, %t: tensor<?xf32>, %b: i1) -> tensor<?xf32> {
  %r = iree_linalg_ext.map_store %u into %t {
  ^bb0(%i: index):
    iree_linalg_ext.yield %i, %b : index, i1
  } : tensor<?xf32> into tensor<?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

!t = tensor<?x?xf32>
!i = tensor<?x?xi32>
func.func @main(%x: !t, %y: !t, %best: !t, %places: !i, %start: tensor<?xf32>) -> (!t, !t, !i, !t, tensor<?xf32>) {
  %a = iree_linalg_ext.sort dimension(0) ins(%x : !t) outs(%y : !t) {
  ^bb0(%p: f32, %q: f32):
    %first = arith.cmpf ogt, %p, %q : f32
    iree_linalg_ext.yield %first : i1
  } -> !t
  %b:2 = iree_linalg_ext.topk dimension(0) ins(%x : !t) outs(%best, %places : !t, !i) {
  ^bb0(%p: f32, %q: f32):
    %first = arith.cmpf ogt, %p, %q : f32
    iree_linalg_ext.yield %first : i1
  } -> !t, !i
  %c:2 = iree_linalg_ext.scan dimension(0) inclusive(false) ins(%x : !t) outs(%y, %start : !t, tensor<?xf32>) {
  ^bb0(%p: f32, %q: f32):
    %sum = arith.addf %p, %q : f32
    iree_linalg_ext.yield %sum : f32
  } -> !t, tensor<?xf32>
  return %a, %b#0, %b#1, %c#0, %c#1 : !t, !t, !i, !t, tensor<?xf32>
}

// -----

#q = affine_map<(m, n, k, l) -> (m, k)>
#k = affine_map<(m, n, k, l) -> (l, k)>
#v = affine_map<(m, n, k, l) -> (l, n)>
#s = affine_map<(m, n, k, l) -> ()>
#mask = affine_map<(m, n, k, l) -> (m, l)>
#o = affine_map<(m, n, k, l) -> (m, n)>
#row = affine_map<(m, n, k, l) -> (m)>
!t = tensor<?x?xf32>
func.func @main(%q: !t, %k: !t, %v: !t, %s: f32, %mask: !t, %o: !t, %max: tensor<?xf32>, %sum: tensor<?xf32>) -> (!t, !t, tensor<?xf32>, tensor<?xf32>) {
  %a = iree_linalg_ext.attention <indexing_maps = [#q, #k, #v, #s, #mask, #o]> ins(%q, %k, %v, %s, %mask : !t, !t, !t, f32, !t) outs(%o : !t) {
  ^bb0(%score: f32):
    %i = iree_linalg_ext.index 0 : index
    %j = arith.index_cast %i : index to i32
    %p = math.fpowi %score, %j : f32, i32
    iree_linalg_ext.yield %p : f32
  } -> !t
  %b:3 = iree_linalg_ext.online_attention <indexing_maps = [#q, #k, #v, #s, #o, #row, #row]>
      ins(%q, %k, %v, %s : !t, !t, !t, f32) outs(%o, %max, %sum : !t, tensor<?xf32>, tensor<?xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> !t, tensor<?xf32>, tensor<?xf32>
  return %a, %b#0, %b#1, %b#2 : !t, !t, tensor<?xf32>, tensor<?xf32>
}

// -----

!t = tensor<?x4xf32>
func.func @main(%x: !t, %n: index, %i: index, %m: index, %v: f32) -> (f32, !t, !t, !t, !t, !t, !t) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %a = flow.tensor.load %x[%i, %c0] : !t{%n}
  %b = flow.tensor.store %v, %x[%i, %c0] : !t{%n}
  %c = flow.tensor.slice %x[%i, %c0 for %m, %c4] : !t{%n} -> !t{%m}
  %d = flow.tensor.update %c, %x[%c0, %c0] : !t{%m} -> %x as !t{%n}
  %e = flow.tensor.splat %v : !t{%n}
  %f = flow.tensor.empty : !t{%n}
  %g = flow.tensor.alloca : !t{%n}
  return %a, %b, %c, %d, %e, %f, %g : f32, !t, !t, !t, !t, !t, !t
}

// -----

!t = tensor<?xf32>
func.func @main(%x: !t, %n: index, %m: index) -> (tensor<?x2xf32>, tensor<?xf64>, tensor<?xi64>) {
  %a = flow.tensor.tie_shape %x : !t{%n}
  %b = flow.tensor.clone %a : !t{%n}
  %c = flow.tensor.transfer %b : !t{%n} to #hal.device.promise<@device1>
  %d = flow.tensor.barrier %c : !t{%n} on #hal.device.promise<@device1>
  %e = iree_tensor_ext.compute_barrier.start %d : !t{%n} -> !t
  %f = iree_tensor_ext.compute_barrier.end %e : !t{%n} -> !t
  %g = util.optimization_barrier %f : !t
  %h = flow.dispatch.region -> (!t{%n}) {
    flow.return %g : !t
  }
  %i = flow.tensor.reshape %h : !t{%n} -> tensor<?x2xf32>{%m}
  %j = flow.tensor.bitcast %x : !t{%n} -> tensor<?xf64>{%m}
  %k = iree_tensor_ext.bitcast %x : !t{%n} -> tensor<?xi64>{%m}
  return %i, %j, %k : tensor<?x2xf32>, tensor<?xf64>, tensor<?xi64>
}

// -----

#e = #iree_encoding.testing<>
func.func @main(%x: tensor<?xf32>, %n: index) -> (tensor<?xf32>, tensor<?xf32, #e>) {
  %a = iree_encoding.set_encoding %x : tensor<?xf32> -> tensor<?xf32, #e>
  %b = iree_encoding.unset_encoding %a : tensor<?xf32, #e> -> tensor<?xf32>{%n}
  %c = flow.tensor.encode %x : tensor<?xf32>{%n} -> tensor<?xf32, #e>{%n}
  return %b, %c : tensor<?xf32>, tensor<?xf32, #e>
}

// -----

!t = tensor<?x?xf32>
util.func @main(%view: !hal.buffer_view, %scratch: !hal.buffer, %wait: !hal.fence, %signal: !hal.fence) -> !hal.buffer_view {
  %m = hal.buffer_view.dim<%view : !hal.buffer_view>[0] : index
  %n = hal.buffer_view.dim<%view : !hal.buffer_view>[1] : index
  %a = hal.tensor.import wait(%wait) => %view "input1" : !hal.buffer_view -> !t{%m, %n}
  %b = math.exp %a : !t
  %c = hal.tensor.alias wait(%wait) => %b : !t{%m, %n} to %view : !hal.buffer_view
  %d = hal.tensor.transients %c : !t{%m, %n} from %scratch : !hal.buffer
  %e = hal.tensor.barrier join(%d : !t) => %signal : !hal.fence
  %f = hal.tensor.export %e "output1" : !t{%m, %n} -> !hal.buffer_view
  util.return %f : !hal.buffer_view
}

// -----

func.func @main(%x: tensor<?xf32> {iree.abi.name = "x1"}, %n: index, %time: i32, %other: !hal.fence) attributes {iree.abi.stub} {
  %null = util.null : !hal.fence
  %device = hal.devices.get %n : !hal.device
  %fence = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
  %all = hal.fence.join at([%null, %fence, %other]) flags("None") -> !hal.fence
  hal.fence.signal<%fence : !hal.fence>
  %status = hal.fence.await until([%all]) timeout_millis(%time) flags("None") : i32
  util.status.check_ok %status, "message1"
  flow.tensor.trace "key1" = [%x : tensor<?xf32>{%n}]
  return
}
