//! Workgroup blocks, untyped pointers and replicated composites.

use crate::harness::*;
use pipeline::Allowed;
use spirv_morph_interp::{Cause, Program};

const UNTYPED: [&str; 2] = ["UntypedPointersKHR", "SPV_KHR_untyped_pointers"];

fn blocks(invocations: u32, body: &str) -> Shader {
    let declarations = "#extension GL_EXT_shared_memory_block : require
        shared AsWords { uint at[4]; } words;
        shared AsBytes { layout(offset = 4) uint8_t at[16]; } bytes;";
    workgroup(invocations, declarations, body)
}

#[test]
fn the_blocks_of_a_workgroup_are_views_of_one_memory() {
    let shader = blocks(4, "bytes.at[ID] = uint8_t(ID + 1); barrier(); w[ID] = words.at[1 + ID / 3];");
    assert_eq!(shader.allowed(), [&exact(&[0x0403_0201; 3])[..], &[Allowed::Undefined]].concat());
    assert_eq!(Program::new(&shader.words).unwrap().interface().workgroup_bytes, 20);
    assert_eq!(blocks(2, "if (ID == 0) bytes.at[2] = uint8_t(1); else w[0] = words.at[1];").cause(), Cause::DataRace);
}

#[test]
fn an_initialiser_clears_its_own_block_for_each_workgroup() {
    let body = "w[2 * gl_WorkGroupID.x] = bytes.at[11]; w[2 * gl_WorkGroupID.x + 1] = bytes.at[12]; words.at[3] = ~0u;";
    let mut shader = blocks(1, body).buffer(&[9; 4]).given("dispatch", serde_json::json!([2, 1, 1]));
    // GLSL cannot say it.
    let text = ir::text::disassemble(&shader.words).unwrap();
    let named = |name| text.lines().find_map(|line| line.strip_suffix(name)?.split_whitespace().nth(1)).unwrap();
    let variable = text.lines().find(|line| line.trim().starts_with(&format!("{} = ", named("\"words\"")))).unwrap();
    let initialised = format!("%null = OpConstantNull {}\n{variable} %null", named("\"AsWords\""));
    shader.words = ir::text::assemble(&text.replace(variable, &initialised), ir::Version::V1_5).unwrap();
    validated(&shader.words, "vulkan1.2");
    assert_eq!(shader.allowed(), [Allowed::Exact(0), Allowed::Undefined].repeat(2));
}

/// `%untyped` is the same buffer, declared as one word.
fn untyped(body: &str) -> Shader {
    let decorations = "OpDecorate %Word Block
        OpMemberDecorate %Word 0 Offset 0
        OpDecorate %any ArrayStride 8
        OpDecorate %untyped DescriptorSet 0
        OpDecorate %untyped Binding 0";
    let declarations = "%any = OpTypeUntypedPointerKHR StorageBuffer
        %Word = OpTypeStruct %uint
        %pair = OpTypeVector %float 2
        %eight = OpConstant %uint 8
        %untyped = OpUntypedVariableKHR %any StorageBuffer %Word";
    extended(UNTYPED, decorations, declarations, body)
}

#[test]
fn an_untyped_pointer_takes_the_type_of_each_access() {
    let shader = untyped(
        "%second = OpUntypedPtrAccessChainKHR %any %pair %untyped %one
        %floats = OpLoad %pair %second
        %sum = OpDot %float %floats %floats
        OpStore %untyped %sum
        %length = OpUntypedArrayLengthKHR %uint %Buffer %untyped 0
        %indexed = OpUntypedAccessChainKHR %any %Buffer %untyped %zero %b
        %old = OpAtomicIAdd %uint %indexed %one %zero %length",
    );
    let (three, four) = (3f32.to_bits(), 4f32.to_bits());
    assert_eq!(shader.buffer(&[0, 4, three, four, 10]).allowed(), exact(&[25f32.to_bits(), 4, three, four, 15]));
    assert_eq!(shader.buffer(&[0, 0, 0]).cause(), Cause::OutOfBounds);
}

#[test]
fn a_sized_copy_moves_bytes() {
    let shader =
        untyped("%far = OpUntypedPtrAccessChainKHR %any %pair %untyped %one\nOpCopyMemorySized %far %untyped %a");
    assert_eq!(shader.buffer(&[8, 7, 1, 1]).allowed(), exact(&[8, 7, 8, 7]));
    assert_eq!(shader.buffer(&[6, 0x1111_2222, 1, 0x3333_4444]).allowed()[2..], exact(&[6, 0x3333_2222]));
    assert_eq!(shader.buffer(&[12, 0, 0, 0]).cause(), Cause::OutOfBounds);
}

#[test]
fn made_up_data_covers_every_view_of_an_untyped_variable() {
    let decorations = "OpDecorate %Word Block
        OpMemberDecorate %Word 0 Offset 0
        OpDecorate %untyped DescriptorSet 0
        OpDecorate %untyped Binding 1";
    let declarations = "%any = OpTypeUntypedPointerKHR StorageBuffer
        %Word = OpTypeStruct %uint
        %untyped = OpUntypedVariableKHR %any StorageBuffer %Word";
    let body = "%far = OpUntypedAccessChainKHR %any %Buffer %untyped %zero %a\n%x = OpLoad %uint %far\nOpStore %w1 %x";
    let read = extended(UNTYPED, decorations, declarations, body).buffer(&[200, 0]).allowed()[1];
    assert!(matches!(read, Allowed::Exact(1..=3)), "{read}");
}

#[test]
fn a_replicated_composite_repeats_its_part() {
    let declarations = "%pair = OpTypeVector %uint 2
        %five = OpSpecConstant %uint 5
        %Pairs = OpTypeArray %pair %five
        %Both = OpTypeStruct %pair %pair
        %mixed = OpConstantComposite %pair %two %three
        %constant = OpConstantCompositeReplicateEXT %Both %mixed
        %special = OpSpecConstantCompositeReplicateEXT %pair %five
        %folded = OpSpecConstantOp %uint CompositeExtract %special 1";
    let body = "%read = OpCompositeConstruct %pair %a %b
        %built = OpCompositeConstructReplicateEXT %Pairs %read
        %x = OpCompositeExtract %uint %built 4 0
        %y = OpCompositeExtract %uint %built 3 1
        %z = OpCompositeExtract %uint %constant 1 1
        OpStore %w0 %y
        OpStore %w1 %x
        OpStore %w2 %z
        OpStore %w3 %folded";
    let shader = extended(["ReplicatedCompositesEXT", "SPV_EXT_replicated_composites"], "", declarations, body);
    assert_eq!(shader.buffer(&[10, 11, 0, 0]).allowed(), exact(&[11, 10, 3, 5]));
}

#[test]
fn a_vector_may_have_a_constant_for_its_length() {
    let declarations = "%six = OpSpecConstant %uint 6\n%long = OpTypeVectorIdEXT %uint %six";
    let body = "%first = OpCompositeConstruct %long %a %b %zero %one %two %three
        %turned = OpVectorShuffle %long %first %first 11 0 1 2 3 4
        %sum = OpIAdd %long %first %turned
        %x = OpCompositeExtract %uint %sum 0
        OpStore %w0 %x";
    let shader = extended(["LongVectorEXT", "SPV_EXT_long_vector"], "", declarations, body);
    assert_eq!(shader.buffer(&[10, 20]).allowed()[0], Allowed::Exact(13));
}
