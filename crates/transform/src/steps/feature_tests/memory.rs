//! Addresses, untyped pointers, and memory with several names.

use super::*;
use crate::steps::declarations::AddGlobalVariable;
use crate::steps::functions::InlineFunction;
use crate::steps::hints::SetMemoryOperandsMask;
use crate::steps::memory::ToggleAccessChainInstruction;
use crate::steps::ordering::MoveInstructionDown;
use crate::steps::switches::WrapInSwitch;
use crate::steps::synonyms::CompositeConstruct;
use crate::steps::values::LoadThroughParent;

const UNTYPED: &str = "
    OpCapability UntypedPointersKHR
    OpExtension \"SPV_KHR_untyped_pointers\"";

/// %41 is the type of the address of a struct, %42 that of its member, and %44 is zero as two words.
fn addressing(text: &str) -> Case {
    let declarations = "
              OpCapability PhysicalStorageBufferAddresses
              OpDecorate %40 Block
              OpMemberDecorate %40 0 Offset 0
        %40 = OpTypeStruct %5
        %41 = OpTypePointer PhysicalStorageBuffer %40
        %42 = OpTypePointer PhysicalStorageBuffer %5
        %43 = OpTypeVector %6 2
        %44 = OpConstantNull %43";
    under("PhysicalStorageBuffer64 GLSL450", &format!("{declarations}\n{text}"))
}

#[test]
fn an_address_is_in_bounds_only_if_it_is_accessed() {
    let case = addressing(
        "%20 = OpLabel
         %21 = OpBitcast %41 %44
         %22 = OpAccessChain %42 %21 %10
         %23 = OpAccessChain %42 %21 %10
         %24 = OpLoad %5 %23 Aligned 4
               OpReturn",
    );
    let toggle = |chain| ToggleAccessChainInstruction { instruction_descriptor: at(chain, Op::AccessChain) };
    case.warns(toggle(22), "an address is in a buffer");
    assert_no_hazard(&case, toggle(23));
}

#[test]
fn a_struct_may_hold_an_address_but_no_logical_pointer() {
    let case = addressing(
        "%45 = OpTypeStruct %41
         %46 = OpTypeStruct %13
         %20 = OpLabel
         %21 = OpVariable %13 Function
         %22 = OpBitcast %41 %44
               OpReturn",
    );
    let construct = |ty, part| CompositeConstruct {
        composite_type_id: Id(ty),
        component: ids(&[part]),
        instruction_to_insert_before: at(22, Op::Return),
        fresh_id: fresh(90),
    };
    assert_no_hazard(&case, construct(45, 22));
    case.invalidates(construct(46, 21), "logical pointer");
}

#[test]
fn a_variable_that_holds_an_address_stays_in_its_function() {
    let holding = |ty| {
        addressing(&format!(
            "%45 = OpTypePointer Function {ty}
             %20 = OpLabel
             %21 = OpFunctionCall %2 %23
                   OpBranch %22
             %22 = OpLabel
                   OpReturn
             %23 = OpFunction %2 None %3
             %24 = OpLabel
             %25 = OpVariable %45 Function
                   OpReturn"
        ))
    };
    let step = InlineFunction { function_call_id: Id(21), result_id_map: pairs(&[(25, 90)], fresh) };
    holding("%41").warns(step.clone(), "alias another");
    assert_no_hazard(&holding("%43"), step);
}

#[test]
fn an_untyped_address_keeps_its_alignment() {
    let case = addressing(&format!(
        "{UNTYPED}
         %45 = OpTypeUntypedPointerKHR PhysicalStorageBuffer
         %20 = OpLabel
         %21 = OpVariable %13 Function
         %22 = OpBitcast %45 %44
               OpCopyMemory %21 %22 Aligned 4
               OpReturn"
    ));
    let (memory_access_instruction, memory_operands_mask_index) = (at(22, Op::CopyMemory), 1);
    let step = SetMemoryOperandsMask { memory_access_instruction, memory_operands_mask: 0, memory_operands_mask_index };
    let outcome = crate::Step::new(step).attempt(&mut case.cx.clone(), |_| false);
    assert!(matches!(outcome, crate::Outcome::Withheld(why) if why.to_string().contains("loses its alignment")));
}

#[test]
fn a_read_only_buffer_is_read_whole_only_if_it_has_one_name() {
    let text = |binding| {
        format!(
            "      OpDecorate %50 Block
                   OpMemberDecorate %50 0 Offset 0
                   OpMemberDecorate %50 1 Offset 4
                   OpDecorate %52 NonWritable
                   OpDecorate %52 DescriptorSet 0
                   OpDecorate %52 Binding {binding}
             %50 = OpTypeStruct %5 %5
             %51 = OpTypePointer StorageBuffer %50
             %52 = OpVariable %51 StorageBuffer
             %20 = OpLabel
             %21 = OpAccessChain %18 %52 %11
             %22 = OpLoad %5 %21
                   Keep %22
                   OpReturn"
        )
    };
    let step =
        LoadThroughParent { load_id: Id(22), levels: 1, fresh_pointer_id: fresh(90), fresh_parent_id: fresh(91) };
    Case::new(&text(1)).then(step.clone());
    Case::new(&text(0)).warns(step.clone(), "another variable");
    addressing(&text(1)).warns(step, "through an address");
}

#[test]
fn no_new_branch_rests_on_an_aliased_buffer() {
    let text = "
        %20 = OpLabel
        %21 = OpAccessChain %18 %17 %10 %10
        %22 = OpLoad %5 %21
              OpStore %21 %12
              OpReturn";
    let (from, until) = (at(22, Op::Store), at(22, Op::Return));
    let step = WrapInSwitch { from, until, selector: Id(22), default_label: fresh(90), merge_label: fresh(91) };
    Case::new(text).then(step.clone());
    Case::new(&format!("OpDecorate %17 Aliased\n{text}")).warns(step, "another name");
}

#[test]
fn an_untyped_load_keeps_its_place_among_ordered_accesses() {
    let case = |decoration: &str, first: &str| {
        Case::new(&format!(
            "{UNTYPED}
             {decoration}
             %40 = OpTypeUntypedPointerKHR StorageBuffer
             %20 = OpLabel
             %21 = OpUntypedAccessChainKHR %40 %15 %17 %10 %10
             %22 = {first}
             %23 = OpLoad %5 %21
                   OpReturn"
        ))
    };
    let exchange = |op| MoveInstructionDown { instruction: at(22, op) };
    case("", "OpAtomicLoad %5 %21 %11 %10").warns(exchange(Op::AtomicLoad), "reorders an atomic");
    case("OpDecorate %17 Volatile", "OpLoad %5 %21").warns(exchange(Op::Load), "reorders an atomic, volatile");
    assert_no_hazard(&case("", "OpLoad %5 %21"), exchange(Op::Load));
}

#[test]
fn workgroup_memory_counts_untyped_blocks_and_payloads() {
    let workgroup = StorageClass::Workgroup as u32;
    let step =
        AddGlobalVariable { fresh_id: fresh(90), type_id: Id(45), storage_class: workgroup, ..Default::default() };
    let blocks = format!(
        "{UNTYPED}
               OpCapability WorkgroupMemoryExplicitLayoutKHR
               OpExtension \"SPV_KHR_workgroup_memory_explicit_layout\"
               OpDecorate %40 Block
               OpMemberDecorate %40 0 Offset 0
         %40 = OpTypeStruct %5
         %41 = OpTypeUntypedPointerKHR Workgroup
         %42 = OpUntypedVariableKHR %41 Workgroup %40
         %45 = OpTypePointer Workgroup %5
         {STORE}"
    );
    let listed = around(Stage::Compute, Version::V1_5, &blocks).replace("\"main\"", "\"main\" %42");
    Case::module(Version::V1_5, &listed).warns(step.clone(), "mixed with blocks");

    let task = |length| {
        let text = format!(
            "      OpCapability MeshShadingEXT
                   OpExtension \"SPV_EXT_mesh_shader\"
             %39 = OpConstant %6 {length}
             %40 = OpTypeArray %5 %39
             %41 = OpTypePointer TaskPayloadWorkgroupEXT %40
             %42 = OpVariable %41 TaskPayloadWorkgroupEXT
             %45 = OpTypePointer Workgroup %5
             %20 = OpLabel
                   OpEmitMeshTasksEXT %39 %39 %39 %42"
        );
        Case::module(Version::V1_5, &around(Stage::Compute, Version::V1_5, &text).replace("GLCompute", "TaskEXT"))
    };
    task(4096).warns(step.clone(), "exceed the device's limit");
    assert_no_hazard(&task(4), step);
}
