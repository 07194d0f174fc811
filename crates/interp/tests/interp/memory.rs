//! Layouts, constants and pointers.

use crate::harness::*;
use pipeline::Allowed;
use serde_json::json;

/// Each word holds its own index, so a load shows where it read.
fn counting(count: u32) -> Vec<u32> {
    (0..count).collect()
}

#[test]
fn explicit_layouts_place_every_scalar() {
    let shader = compute(
        "struct S { uint a; uvec2 b; };
         layout(push_constant, std140) uniform P { uint padded[2]; S s[2]; mat2 columns; layout(row_major) mat2x3 rows; };",
        "uint one = w[0]; S whole = s[one]; mat2x3 all = rows;
         w[0] = padded[one]; w[1] = whole.b.y; w[2] = BITS(columns[one][0]);
         w[3] = BITS(rows[one][2]); w[4] = BITS(rows[0][one]); w[5] = BITS(all[1].y); w[6] = BITS(rows[one].zx.y);",
    );
    assert_eq!(
        shader.buffer(&[1; 7]).given("push_constants", json!(counting(36))).words(),
        [4, 15, 20, 33, 28, 29, 25]
    );
}

#[test]
fn narrow_and_wide_scalars_share_words() {
    let shader = compute(
        "layout(binding = 0) buffer Mixed { uint8_t bytes[4]; uint16_t shorts[2]; uint64_t wide; };",
        "bytes[2] = bytes[0] + uint8_t(1); shorts[1] = uint16_t(bytes[3]); wide += 1; uint8_t never; bytes[1] = never;",
    );
    let shader = shader.buffer(&[0x4433_2211, 0x6666_5555, u32::MAX, 7]);
    let partly = Allowed::Bytes { low: [0x11, 0, 0x12, 0x44], high: [0x11, 0xFF, 0x12, 0x44], undefined: 0b10 };
    assert_eq!(shader.allowed(), [&[partly], &exact(&[0x0044_5555, 0, 8])[..]].concat());
}

#[test]
fn a_runtime_array_is_as_long_as_its_buffer_allows() {
    let shader = compute("layout(binding = 0) buffer Pairs { uint head; uvec2 tail[]; };", "head = tail.length();");
    assert_eq!([2, 7, 8].map(|words| shader.buffer(&counting(words)).words()[0]), [0, 2, 3]);
}

#[test]
fn each_descriptor_of_an_array_is_a_buffer_of_its_own() {
    let shader =
        compute("layout(set = 1, binding = 2) uniform U { uint x; } u[2];", "w[0] = u[w[0]].x; w[1] = u[0].x;");
    let element = |element: u32| json!({"set": 1, "binding": 2, "element": element, "words": [10 + element]});
    let buffers = json!([{"set": 0, "binding": 0, "words": [1, 0]}, element(0), element(1)]);
    assert_eq!(shader.given("buffers", buffers).words(), [11, 10]);
}

#[test]
fn specialisation_constants_keep_their_defaults() {
    let shader = compute(
        "layout(constant_id = 0) const uint N = 3; layout(constant_id = 1) const bool B = true;
         const uint M = B ? N * 2 + 1 : 0; shared uint s[M]; layout(local_size_x = 2, local_size_x_id = 2) in;",
        "s[6 - ID] = M; w[ID] = s[6 - ID] + gl_WorkGroupSize.x * ID;",
    );
    assert_eq!(shader.words(), [7, 9, 0, 0]);
}

#[test]
fn variable_pointers_are_chosen_moved_stored_and_passed() {
    let declarations = "%cell = OpTypePointer Private %word_pointer
        %kept = OpVariable %cell Private
        %setter = OpTypeFunction %void %word_pointer";
    let body = "%less = OpULessThan %bool %a %b
        %chosen = OpSelect %word_pointer %less %w0 %w1
        OpStore %kept %chosen
        %loaded = OpLoad %word_pointer %kept
        %moved = OpPtrAccessChain %word_pointer %loaded %two
        %call = OpFunctionCall %void %set %moved
        OpReturn
        OpFunctionEnd
        %set = OpFunction %void None %setter
        %target = OpFunctionParameter %word_pointer
        %start = OpLabel
        OpStore %target %three";
    let shader = assembly("", declarations, body);
    assert_eq!(shader.buffer(&[1, 2, 0, 0]).words(), [1, 2, 3, 0]);
    assert_eq!(shader.buffer(&[2, 1, 0, 0]).words(), [2, 1, 0, 3]);
}

#[test]
fn pointers_compare_by_where_they_point() {
    let body = "%x = OpBitcast %float %a
        %y = OpBitcast %float %b
        %quotient = OpFDiv %float %x %y
        %index = OpConvertFToU %uint %quotient
        %pointer = OpAccessChain %word_pointer %buffer %zero %index
        %same = OpPtrEqual %bool %pointer %w3
        %flag = OpSelect %uint %same %one %zero
        %distance = OpPtrDiff %uint %pointer %w1
        OpStore %w0 %flag\nOpStore %w1 %distance";
    let shader = unchecked("", "", body);
    assert_eq!(shader.buffer(&floats(&[7.0, 2.0, 0.0, 0.0])).allowed()[..2], exact(&[1, 2]));
    let rough = shader.buffer(&floats(&[6.0, 2.0, 0.0, 0.0]));
    assert_eq!((&rough.words()[..2], &rough.allowed()[..2]), (&[1, 2][..], &[Allowed::Unknown; 2][..]));
}

#[test]
fn a_matrix_whose_layout_is_out_of_sight_is_not_guessed() {
    let decorations =
        "OpDecorate %Holder Block\nOpMemberDecorate %Holder 0 Offset 0\nOpMemberDecorate %Holder 0 MatrixStride 16
        OpDecorate %holder Binding 1";
    let declarations = "%column = OpTypeVector %float 2
        %matrix = OpTypeMatrix %column 2
        %Holder = OpTypeStruct %matrix
        %holder_pointer = OpTypePointer StorageBuffer %Holder
        %matrix_pointer = OpTypePointer StorageBuffer %matrix
        %holder = OpVariable %holder_pointer StorageBuffer
        %reader = OpTypeFunction %void %matrix_pointer";
    let body = "%member = OpAccessChain %matrix_pointer %holder %zero
        %call = OpFunctionCall %void %read %member
        OpReturn
        OpFunctionEnd
        %read = OpFunction %void None %reader
        %source = OpFunctionParameter %matrix_pointer
        %start = OpLabel
        %value = OpLoad %matrix %source";
    assert!(unchecked(decorations, declarations, body).unsupported().contains("stride"));
}

#[test]
fn initialisers_and_copies_move_whole_values() {
    let declarations = "%own = OpTypePointer Private %uint
        %seeded = OpVariable %own Private %three
        %shared = OpTypePointer Workgroup %uint
        %null = OpConstantNull %uint
        %zeroed = OpVariable %shared Workgroup %null";
    let shader = assembly("", declarations, "OpCopyMemory %w0 %seeded\nOpCopyMemory %w1 %zeroed");
    assert_eq!(shader.buffer(&[9; 4]).allowed(), exact(&[3, 0, 9, 9]));
}

#[test]
fn there_are_push_constants_for_the_largest_block_in_use() {
    let decorations = "OpDecorate %Long Block\nOpMemberDecorate %Long 0 Offset 8
        OpDecorate %Short Block\nOpMemberDecorate %Short 0 Offset 0";
    let declarations = "%Long = OpTypeStruct %uint\n%Short = OpTypeStruct %uint
        %long_pointer = OpTypePointer PushConstant %Long\n%short_pointer = OpTypePointer PushConstant %Short
        %long = OpVariable %long_pointer PushConstant\n%short = OpVariable %short_pointer PushConstant";
    let body = "%whole = OpLoad %Long %long\n%word = OpCompositeExtract %uint %whole 0\nOpStore %w0 %word
        OpReturn\nOpFunctionEnd
        %other = OpFunction %void None %signature\n%start = OpLabel\n%unused = OpLoad %Short %short";
    let shader = assembly(decorations, declarations, body);
    assert_ne!(shader.words()[0], 0);
}

#[test]
fn pointers_without_a_stride_differ_by_elements_unless_an_array_is_padded() {
    let body = "%fourth = OpAccessChain %plain %buffer %zero %three
        %second = OpAccessChain %plain %buffer %zero %one
        %distance = OpPtrDiff %uint %fourth %second
        OpStore %w0 %distance";
    let declarations = "%plain = OpTypePointer StorageBuffer %uint\n%Other = OpTypeArray %uint %two";
    let shader = |stride: u32| unchecked(&format!("OpDecorate %Other ArrayStride {stride}"), declarations, body);
    assert_eq!(shader(4).allowed()[0], pipeline::Allowed::Exact(2));
    assert!(shader(16).unsupported().contains("ArrayStride"));
}
