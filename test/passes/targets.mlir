// RUN: %opt %s --split-input-file --pass=optimize --explain --verify-diagnostics | filecheck %s

// HIP can't gather sub-byte elements, and Vulkan can't select between complex numbers. A rewrite must
// compile for every device that the module may be built for.

module {
  func.func @no_target_sub_byte_roll(%a: tensor<8xi4>) -> tensor<8xi4> {
    // expected-remark @below {{IREE reads it in place}}
    %tail = tensor.extract_slice %a[6] [2] [1] : tensor<8xi4> to tensor<2xi4>
    // expected-remark @below {{IREE reads it in place}}
    %head = tensor.extract_slice %a[0] [6] [1] : tensor<8xi4> to tensor<6xi4>
    // expected-remark @+1 {{gather sub-byte}}
    %r = tensor.concat dim(0) %tail, %head : (tensor<2xi4>, tensor<6xi4>) -> tensor<8xi4>
    return %r : tensor<8xi4>
  }
  func.func @no_target_complex_pieces(%a: tensor<2x3xcomplex<f32>>, %b: tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>> {
    // expected-remark @+1 {{select between complex}}
    %r = tensor.concat dim(1) %a, %b : (tensor<2x3xcomplex<f32>>, tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>>
    return %r : tensor<2x6xcomplex<f32>>
  }
}
// CHECK-LABEL: @no_target_sub_byte_roll(
// CHECK: tensor.concat
// CHECK-LABEL: @no_target_complex_pieces(
// CHECK: tensor.concat

// -----

module attributes {hal.device.targets = [#hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device]} {
  func.func @cpu_sub_byte_roll(%a: tensor<8xi4>) -> tensor<8xi4> {
    %tail = tensor.extract_slice %a[6] [2] [1] : tensor<8xi4> to tensor<2xi4>
    %head = tensor.extract_slice %a[0] [6] [1] : tensor<8xi4> to tensor<6xi4>
    %r = tensor.concat dim(0) %tail, %head : (tensor<2xi4>, tensor<6xi4>) -> tensor<8xi4>
    return %r : tensor<8xi4>
  }
  func.func @cpu_complex_pieces(%a: tensor<2x3xcomplex<f32>>, %b: tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>> {
    %r = tensor.concat dim(1) %a, %b : (tensor<2x3xcomplex<f32>>, tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>>
    return %r : tensor<2x6xcomplex<f32>>
  }
}
// CHECK-LABEL: @cpu_sub_byte_roll(
// CHECK: tensor.extract %arg0[
// CHECK-LABEL: @cpu_complex_pieces(
// CHECK: arith.select {{.*}} : complex<f32>

// -----

module attributes {hal.device.targets = [#hal.device.target<"hip", [#hal.executable.target<"rocm", "rocm-hsaco-fb">]> : !hal.device]} {
  func.func @hip_sub_byte_roll(%a: tensor<8xi4>) -> tensor<8xi4> {
    // expected-remark @below {{IREE reads it in place}}
    %tail = tensor.extract_slice %a[6] [2] [1] : tensor<8xi4> to tensor<2xi4>
    // expected-remark @below {{IREE reads it in place}}
    %head = tensor.extract_slice %a[0] [6] [1] : tensor<8xi4> to tensor<6xi4>
    // expected-remark @+1 {{gather sub-byte}}
    %r = tensor.concat dim(0) %tail, %head : (tensor<2xi4>, tensor<6xi4>) -> tensor<8xi4>
    return %r : tensor<8xi4>
  }
  func.func @hip_complex_pieces(%a: tensor<2x3xcomplex<f32>>, %b: tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>> {
    %r = tensor.concat dim(1) %a, %b : (tensor<2x3xcomplex<f32>>, tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>>
    return %r : tensor<2x6xcomplex<f32>>
  }
}
// CHECK-LABEL: @hip_sub_byte_roll(
// CHECK: tensor.concat
// CHECK-LABEL: @hip_complex_pieces(
// CHECK: arith.select {{.*}} : complex<f32>

// -----

module attributes {hal.device.targets = [#hal.device.target<"vulkan", [#hal.executable.target<"vulkan-spirv", "vulkan-spirv-fb">]> : !hal.device]} {
  func.func @vulkan_sub_byte_roll(%a: tensor<8xi4>) -> tensor<8xi4> {
    %tail = tensor.extract_slice %a[6] [2] [1] : tensor<8xi4> to tensor<2xi4>
    %head = tensor.extract_slice %a[0] [6] [1] : tensor<8xi4> to tensor<6xi4>
    %r = tensor.concat dim(0) %tail, %head : (tensor<2xi4>, tensor<6xi4>) -> tensor<8xi4>
    return %r : tensor<8xi4>
  }
  func.func @vulkan_complex_pieces(%a: tensor<2x3xcomplex<f32>>, %b: tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>> {
    // expected-remark @+1 {{select between complex}}
    %r = tensor.concat dim(1) %a, %b : (tensor<2x3xcomplex<f32>>, tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>>
    return %r : tensor<2x6xcomplex<f32>>
  }
}
// CHECK-LABEL: @vulkan_sub_byte_roll(
// CHECK: tensor.extract %arg0[
// CHECK-LABEL: @vulkan_complex_pieces(
// CHECK: tensor.concat

// -----

module attributes {hal.device.targets = [#hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device,
    #hal.device.target<"hip", [#hal.executable.target<"rocm", "rocm-hsaco-fb">]> : !hal.device]} {
  func.func @cpu_and_hip_sub_byte_roll(%a: tensor<8xi4>) -> tensor<8xi4> {
    // expected-remark @below {{IREE reads it in place}}
    %tail = tensor.extract_slice %a[6] [2] [1] : tensor<8xi4> to tensor<2xi4>
    // expected-remark @below {{IREE reads it in place}}
    %head = tensor.extract_slice %a[0] [6] [1] : tensor<8xi4> to tensor<6xi4>
    // expected-remark @+1 {{gather sub-byte}}
    %r = tensor.concat dim(0) %tail, %head : (tensor<2xi4>, tensor<6xi4>) -> tensor<8xi4>
    return %r : tensor<8xi4>
  }
  func.func @cpu_and_hip_complex_pieces(%a: tensor<2x3xcomplex<f32>>, %b: tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>> {
    %r = tensor.concat dim(1) %a, %b : (tensor<2x3xcomplex<f32>>, tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>>
    return %r : tensor<2x6xcomplex<f32>>
  }
}
// CHECK-LABEL: @cpu_and_hip_sub_byte_roll(
// CHECK: tensor.concat
// CHECK-LABEL: @cpu_and_hip_complex_pieces(
// CHECK: arith.select {{.*}} : complex<f32>

// -----

module attributes {hal.device.targets = [#hal.device.target<"hip", [#hal.executable.target<"rocm", "rocm-hsaco-fb">]> : !hal.device,
    #hal.device.target<"vulkan", [#hal.executable.target<"vulkan-spirv", "vulkan-spirv-fb">]> : !hal.device]} {
  func.func @hip_and_vulkan_sub_byte_roll(%a: tensor<8xi4>) -> tensor<8xi4> {
    // expected-remark @below {{IREE reads it in place}}
    %tail = tensor.extract_slice %a[6] [2] [1] : tensor<8xi4> to tensor<2xi4>
    // expected-remark @below {{IREE reads it in place}}
    %head = tensor.extract_slice %a[0] [6] [1] : tensor<8xi4> to tensor<6xi4>
    // expected-remark @+1 {{gather sub-byte}}
    %r = tensor.concat dim(0) %tail, %head : (tensor<2xi4>, tensor<6xi4>) -> tensor<8xi4>
    return %r : tensor<8xi4>
  }
  func.func @hip_and_vulkan_complex_pieces(%a: tensor<2x3xcomplex<f32>>, %b: tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>> {
    // expected-remark @+1 {{select between complex}}
    %r = tensor.concat dim(1) %a, %b : (tensor<2x3xcomplex<f32>>, tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>>
    return %r : tensor<2x6xcomplex<f32>>
  }
}
// CHECK-LABEL: @hip_and_vulkan_sub_byte_roll(
// CHECK: tensor.concat
// CHECK-LABEL: @hip_and_vulkan_complex_pieces(
// CHECK: tensor.concat

// -----

module attributes {hal.device.targets = [#hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device,
    #hal.device.target<"other", [#hal.executable.target<"other", "other-fb">]> : !hal.device]} {
  func.func @unknown_back_end_sub_byte_roll(%a: tensor<8xi4>) -> tensor<8xi4> {
    // expected-remark @below {{IREE reads it in place}}
    %tail = tensor.extract_slice %a[6] [2] [1] : tensor<8xi4> to tensor<2xi4>
    // expected-remark @below {{IREE reads it in place}}
    %head = tensor.extract_slice %a[0] [6] [1] : tensor<8xi4> to tensor<6xi4>
    // expected-remark @+1 {{gather sub-byte}}
    %r = tensor.concat dim(0) %tail, %head : (tensor<2xi4>, tensor<6xi4>) -> tensor<8xi4>
    return %r : tensor<8xi4>
  }
  func.func @unknown_back_end_complex_pieces(%a: tensor<2x3xcomplex<f32>>, %b: tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>> {
    // expected-remark @+1 {{select between complex}}
    %r = tensor.concat dim(1) %a, %b : (tensor<2x3xcomplex<f32>>, tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>>
    return %r : tensor<2x6xcomplex<f32>>
  }
}
// CHECK-LABEL: @unknown_back_end_sub_byte_roll(
// CHECK: tensor.concat
// CHECK-LABEL: @unknown_back_end_complex_pieces(
// CHECK: tensor.concat

// -----

module {
  func.func @device_globals_sub_byte_roll(%a: tensor<8xi4>) -> tensor<8xi4> {
    %tail = tensor.extract_slice %a[6] [2] [1] : tensor<8xi4> to tensor<2xi4>
    %head = tensor.extract_slice %a[0] [6] [1] : tensor<8xi4> to tensor<6xi4>
    %r = tensor.concat dim(0) %tail, %head : (tensor<2xi4>, tensor<6xi4>) -> tensor<8xi4>
    return %r : tensor<8xi4>
  }
  func.func @device_globals_complex_pieces(%a: tensor<2x3xcomplex<f32>>, %b: tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>> {
    // expected-remark @+1 {{select between complex}}
    %r = tensor.concat dim(1) %a, %b : (tensor<2x3xcomplex<f32>>, tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>>
    return %r : tensor<2x6xcomplex<f32>>
  }
  util.global private @first = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device
  util.global private @second = #hal.device.target<"vulkan", [#hal.executable.target<"vulkan-spirv", "vulkan-spirv-fb">]> : !hal.device
}
// CHECK-LABEL: @device_globals_sub_byte_roll(
// CHECK: tensor.extract %arg0[
// CHECK-LABEL: @device_globals_complex_pieces(
// CHECK: tensor.concat

// -----

module attributes {hal.device.targets = {first = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device,
    second = #hal.device.alias<"hip"> : !hal.device}} {
  func.func @named_devices_sub_byte_roll(%a: tensor<8xi4>) -> tensor<8xi4> {
    // expected-remark @below {{IREE reads it in place}}
    %tail = tensor.extract_slice %a[6] [2] [1] : tensor<8xi4> to tensor<2xi4>
    // expected-remark @below {{IREE reads it in place}}
    %head = tensor.extract_slice %a[0] [6] [1] : tensor<8xi4> to tensor<6xi4>
    // expected-remark @+1 {{gather sub-byte}}
    %r = tensor.concat dim(0) %tail, %head : (tensor<2xi4>, tensor<6xi4>) -> tensor<8xi4>
    return %r : tensor<8xi4>
  }
  func.func @named_devices_complex_pieces(%a: tensor<2x3xcomplex<f32>>, %b: tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>> {
    // expected-remark @+1 {{select between complex}}
    %r = tensor.concat dim(1) %a, %b : (tensor<2x3xcomplex<f32>>, tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>>
    return %r : tensor<2x6xcomplex<f32>>
  }
}
// CHECK-LABEL: @named_devices_sub_byte_roll(
// CHECK: tensor.concat
// CHECK-LABEL: @named_devices_complex_pieces(
// CHECK: tensor.concat

// -----

module attributes {hal.device.targets = [#hal.device.select<[#hal.device.alias<"hip"> : !hal.device,
    #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device]> : !hal.device]} {
  func.func @select_with_an_alias_sub_byte_roll(%a: tensor<8xi4>) -> tensor<8xi4> {
    // expected-remark @below {{IREE reads it in place}}
    %tail = tensor.extract_slice %a[6] [2] [1] : tensor<8xi4> to tensor<2xi4>
    // expected-remark @below {{IREE reads it in place}}
    %head = tensor.extract_slice %a[0] [6] [1] : tensor<8xi4> to tensor<6xi4>
    // expected-remark @+1 {{gather sub-byte}}
    %r = tensor.concat dim(0) %tail, %head : (tensor<2xi4>, tensor<6xi4>) -> tensor<8xi4>
    return %r : tensor<8xi4>
  }
  func.func @select_with_an_alias_complex_pieces(%a: tensor<2x3xcomplex<f32>>, %b: tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>> {
    // expected-remark @+1 {{select between complex}}
    %r = tensor.concat dim(1) %a, %b : (tensor<2x3xcomplex<f32>>, tensor<2x3xcomplex<f32>>) -> tensor<2x6xcomplex<f32>>
    return %r : tensor<2x6xcomplex<f32>>
  }
}
// CHECK-LABEL: @select_with_an_alias_sub_byte_roll(
// CHECK: tensor.concat
// CHECK-LABEL: @select_with_an_alias_complex_pieces(
// CHECK: tensor.concat

// -----

func.func @bytes_are_gathered_on_any_target(%a: tensor<8xi8>) -> tensor<8xi8> {
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xi8> to tensor<3xi8>
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xi8> to tensor<5xi8>
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xi8>, tensor<5xi8>) -> tensor<8xi8>
  return %r : tensor<8xi8>
}
// CHECK-LABEL: @bytes_are_gathered_on_any_target(
// CHECK: tensor.extract %arg0[

// -----

func.func @complex_numbers_are_gathered_on_any_target(%a: tensor<8xcomplex<f32>>) -> tensor<8xcomplex<f32>> {
  %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xcomplex<f32>> to tensor<3xcomplex<f32>>
  %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xcomplex<f32>> to tensor<5xcomplex<f32>>
  %r = tensor.concat dim(0) %tail, %head : (tensor<3xcomplex<f32>>, tensor<5xcomplex<f32>>) -> tensor<8xcomplex<f32>>
  return %r : tensor<8xcomplex<f32>>
}
// CHECK-LABEL: @complex_numbers_are_gathered_on_any_target(
// CHECK: tensor.extract %arg0[

// -----

func.func @sub_byte_tiles_need_no_gather(%a: tensor<8xi4>) -> tensor<8xi4> {
  %head = tensor.extract_slice %a[0] [4] [1] : tensor<8xi4> to tensor<4xi4>
  %tail = tensor.extract_slice %a[4] [4] [1] : tensor<8xi4> to tensor<4xi4>
  %r = tensor.concat dim(0) %head, %tail : (tensor<4xi4>, tensor<4xi4>) -> tensor<8xi4>
  return %r : tensor<8xi4>
}
// CHECK-LABEL: @sub_byte_tiles_need_no_gather(
// CHECK-NEXT: return %arg0

// -----

func.func @booleans_take_one_byte_each(%a: tensor<8xi1>, %n: index) -> tensor<?xi8> {
  %bits = flow.tensor.bitcast %a : tensor<8xi1> -> tensor<?xi8>{%n}
  return %bits : tensor<?xi8>
}
// CHECK-LABEL: @booleans_take_one_byte_each(
// CHECK: tensor<8xi1> -> tensor<8xi8>

// -----

func.func @four_booleans_fill_a_word(%a: tensor<8xi1>, %n: index) -> tensor<?xi32> {
  %bits = flow.tensor.bitcast %a : tensor<8xi1> -> tensor<?xi32>{%n}
  return %bits : tensor<?xi32>
}
// CHECK-LABEL: @four_booleans_fill_a_word(
// CHECK: tensor<8xi1> -> tensor<2xi32>

// -----

func.func @bytes_as_booleans(%a: tensor<8xi8>, %n: index) -> tensor<?xi1> {
  %bits = flow.tensor.bitcast %a : tensor<8xi8> -> tensor<?xi1>{%n}
  return %bits : tensor<?xi1>
}
// CHECK-LABEL: @bytes_as_booleans(
// CHECK: tensor<8xi8> -> tensor<8xi1>

// -----

func.func @nibbles_are_packed(%a: tensor<8xi4>, %n: index) -> tensor<?xi8> {
  %bits = flow.tensor.bitcast %a : tensor<8xi4> -> tensor<?xi8>{%n}
  return %bits : tensor<?xi8>
}
// CHECK-LABEL: @nibbles_are_packed(
// CHECK: tensor<8xi4> -> tensor<4xi8>

// -----

func.func @bitcast_of_three_bits(%a: tensor<6x8xi3>, %n: index) -> tensor<2x3x?xi8> {
  %bits = flow.tensor.bitcast %a : tensor<6x8xi3> -> tensor<6x?xi8>{%n}
  // expected-remark @+1 {{stores its elements in a width that their type does not tell}}
  %r = tensor.expand_shape %bits [[0, 1], [2]] output_shape [2, 3, %n] : tensor<6x?xi8> into tensor<2x3x?xi8>
  return %r : tensor<2x3x?xi8>
}
// CHECK-LABEL: @bitcast_of_three_bits(
// CHECK: tensor<6x8xi3> -> tensor<6x?xi8>

// -----

func.func @bitcast_of_three_bytes(%a: tensor<6x8xi24>, %n: index) -> tensor<2x3x?xi8> {
  %bits = flow.tensor.bitcast %a : tensor<6x8xi24> -> tensor<6x?xi8>{%n}
  // expected-remark @+1 {{stores its elements in a width that their type does not tell}}
  %r = tensor.expand_shape %bits [[0, 1], [2]] output_shape [2, 3, %n] : tensor<6x?xi8> into tensor<2x3x?xi8>
  return %r : tensor<2x3x?xi8>
}
// CHECK-LABEL: @bitcast_of_three_bytes(
// CHECK: tensor<6x8xi24> -> tensor<6x?xi8>

// -----

module attributes {hal.device.targets = [#hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device]} {
  func.func @roll_inside_a_byte(%a: tensor<8xi4>) -> tensor<8xi4> {
    // expected-remark @below {{IREE reads it in place}}
    %tail = tensor.extract_slice %a[5] [3] [1] : tensor<8xi4> to tensor<3xi4>
    // expected-remark @below {{IREE reads it in place}}
    %head = tensor.extract_slice %a[0] [5] [1] : tensor<8xi4> to tensor<5xi4>
    // expected-remark @+1 {{would be cut inside a byte}}
    %r = tensor.concat dim(0) %tail, %head : (tensor<3xi4>, tensor<5xi4>) -> tensor<8xi4>
    return %r : tensor<8xi4>
  }
  func.func @slice_inside_a_byte(%a: tensor<8xi4>) -> tensor<3xi8> {
    %empty = tensor.empty() : tensor<8xi8>
    %wide = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
        iterator_types = ["parallel"]} ins(%a : tensor<8xi4>) outs(%empty : tensor<8xi8>) {
    ^bb0(%x: i4, %out: i8):
      %v = arith.extui %x : i4 to i8
      linalg.yield %v : i8
    } -> tensor<8xi8>
    // expected-remark @+1 {{would be cut inside a byte}}
    %r = tensor.extract_slice %wide[1] [3] [1] : tensor<8xi8> to tensor<3xi8>
    return %r : tensor<3xi8>
  }
}
// CHECK-LABEL: @roll_inside_a_byte(
// CHECK: tensor.concat
// CHECK-LABEL: @slice_inside_a_byte(
// CHECK: %[[WIDE:.+]] = linalg.generic {{.+}} tensor<8xi4>
// CHECK: tensor.extract_slice %[[WIDE]][1] [3] [1]

// -----

module attributes {hal.device.targets = [#hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device]} {
  func.func @roll_of_part_of_a_vector(%a: tensor<24xi4>) -> tensor<24xi4> {
    // expected-remark @below {{IREE reads it in place}}
    %tail = tensor.extract_slice %a[6] [18] [1] : tensor<24xi4> to tensor<18xi4>
    // expected-remark @below {{IREE reads it in place}}
    %head = tensor.extract_slice %a[0] [6] [1] : tensor<24xi4> to tensor<6xi4>
    // expected-remark @+1 {{don't fill whole vectors}}
    %r = tensor.concat dim(0) %tail, %head : (tensor<18xi4>, tensor<6xi4>) -> tensor<24xi4>
    return %r : tensor<24xi4>
  }
  func.func @slice_of_part_of_a_vector(%a: tensor<32xi8>) -> tensor<10xi4> {
    %empty = tensor.empty() : tensor<32xi4>
    %narrow = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
        iterator_types = ["parallel"]} ins(%a : tensor<32xi8>) outs(%empty : tensor<32xi4>) {
    ^bb0(%x: i8, %out: i4):
      %v = arith.trunci %x : i8 to i4
      linalg.yield %v : i4
    } -> tensor<32xi4>
    // expected-remark @+1 {{don't fill whole vectors}}
    %r = tensor.extract_slice %narrow[2] [10] [1] : tensor<32xi4> to tensor<10xi4>
    return %r : tensor<10xi4>
  }
}
// CHECK-LABEL: @roll_of_part_of_a_vector(
// CHECK: tensor.concat
// CHECK-LABEL: @slice_of_part_of_a_vector(
// CHECK: %[[NARROW:.+]] = linalg.generic {{.+}} tensor<32xi4>
// CHECK: tensor.extract_slice %[[NARROW]][2] [10] [1]
