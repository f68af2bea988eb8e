// RUN: %opt %s --split-input-file --pass=fold-unit-dims --check --explain --verify-diagnostics | filecheck %s

util.global private mutable @state {noinline} = dense<[[1.0, 2.0, 3.0]]> : tensor<1x3xf32>
util.func public @load_and_store(%a: tensor<1x3xf32>) -> tensor<1x3xf32> {
  %old = util.global.load @state : tensor<1x3xf32>
  %new = linalg.map { arith.addf } ins(%old, %a : tensor<1x3xf32>, tensor<1x3xf32>) outs(%a : tensor<1x3xf32>)
  util.global.store %new, @state : tensor<1x3xf32>
  util.return %new : tensor<1x3xf32>
}
// CHECK: @state {noinline} = dense<[1.000000e+00, 2.000000e+00, 3.000000e+00]> : tensor<3xf32>
// CHECK: %[[OLD:.+]] = util.global.load @state : tensor<3xf32>
// CHECK: %[[NEW:.+]] = linalg.generic {{.*}} ins(%[[OLD]],
// CHECK: util.global.store %[[NEW]], @state : tensor<3xf32>

// -----

util.global private @weight = #flow.parameter.named<"model"::"weight"> : tensor<1x4x1xf32>
util.global private @copy : tensor<1x4x1xf32>
util.initializer {
  %w = util.global.load immutable @weight : tensor<1x4x1xf32>
  util.global.store %w, @copy : tensor<1x4x1xf32>
  util.return
}
util.func public @parameter_and_initializer() -> tensor<1x4x1xf32> {
  %r = util.global.load @copy : tensor<1x4x1xf32>
  util.return %r : tensor<1x4x1xf32>
}
// CHECK: @weight = #flow.parameter.named<"model"::"weight"> : tensor<4xf32>
// CHECK: %[[W:.+]] = util.global.load immutable @weight : tensor<4xf32>
// CHECK-NEXT: util.global.store %[[W]], @copy

// -----

util.global private mutable @rows : tensor<1x?xf32>
util.global private @flag = dense<true> : tensor<1x1xi1>
util.func public @dynamic_and_rank_zero(%a: tensor<1x?xf32>) -> (tensor<1x?xf32>, tensor<1x1xi1>) {
  util.global.store %a, @rows : tensor<1x?xf32>
  %r = util.global.load @rows : tensor<1x?xf32>
  %f = util.global.load @flag : tensor<1x1xi1>
  util.return %r, %f : tensor<1x?xf32>, tensor<1x1xi1>
}
// CHECK: @rows : tensor<?xf32>
// CHECK: @flag = dense<true> : tensor<i1>

// -----

// expected-remark @below {{it is not private}}
util.global public @shared = dense<1.0> : tensor<1x3xf32>
// expected-remark @below {{something other than a function's load or store refers to it}}
util.global private @pointed_to = dense<1.0> : tensor<1x3xf32>
// expected-remark @below {{something other than a function's load or store refers to it}}
util.global private @"named in an attribute" = dense<1.0> : tensor<1x3xf32>
util.func private @address() -> !util.ptr<tensor<1x3xf32>> attributes {uses = [@"named in an attribute"]} {
  %p = util.global.address @pointed_to : !util.ptr<tensor<1x3xf32>>
  util.return %p : !util.ptr<tensor<1x3xf32>>
}
util.func public @refusals(%a: f32) -> f32 {
  util.return %a : f32
}
// CHECK: @shared = {{.*}} : tensor<1x3xf32>
// CHECK: @pointed_to = {{.*}} : tensor<1x3xf32>
// CHECK: @"named in an attribute" = {{.*}} : tensor<1x3xf32>
