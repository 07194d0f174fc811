//! The declarations that every test shader starts from, so that a test shows only what it is about.

use ir::{Id, Version};

pub(crate) const MAIN: Id = Id(1);
pub(crate) const VOID: Id = Id(2);
pub(crate) const BOOL: Id = Id(4);
pub(crate) const INT: Id = Id(5);
pub(crate) const UINT: Id = Id(6);
pub(crate) const FLOAT: Id = Id(7);
pub(super) const BUFFER: Id = Id(17);

/// A result is whatever is stored in the buffer %17, through pointers of type %18:
/// `%21 = OpAccessChain %18 %17 %10 %11` leads to its second word.
const DECLARATIONS: &str = "
     %2 = OpTypeVoid
     %3 = OpTypeFunction %2
     %4 = OpTypeBool
     %5 = OpTypeInt 32 1
     %6 = OpTypeInt 32 0
     %7 = OpTypeFloat 32
     %8 = OpConstantTrue %4
     %9 = OpConstantFalse %4
    %10 = OpConstant %5 0
    %11 = OpConstant %5 1
    %12 = OpConstant %5 2
    %13 = OpTypePointer Function %5
    %14 = OpTypeRuntimeArray %5
    %15 = OpTypeStruct %14
    %16 = OpTypePointer StorageBuffer %15
    %17 = OpVariable %16 StorageBuffer
    %18 = OpTypePointer StorageBuffer %5";

const DECORATIONS: &str = "
    OpDecorate %14 ArrayStride 4
    OpMemberDecorate %15 0 Offset 0
    OpDecorate %15 Block
    OpDecorate %17 DescriptorSet 0
    OpDecorate %17 Binding 0";

/// The least that a shader must do for its result to be checked.
pub(crate) const STORE: &str = "
    %20 = OpLabel
          Keep %11
          OpReturn";

pub(super) const BARE: &str = "
         OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %1 \"main\"
         OpExecutionMode %1 LocalSize 1 1 1
         OpMemberDecorate %15 0 Offset 0
         OpDecorate %15 Block
         OpDecorate %17 DescriptorSet 0
         OpDecorate %17 Binding 0
    %2 = OpTypeVoid
    %3 = OpTypeFunction %2
    %6 = OpTypeInt 32 0
   %10 = OpConstant %6 0
   %15 = OpTypeStruct %6
   %16 = OpTypePointer StorageBuffer %15
   %17 = OpVariable %16 StorageBuffer
   %18 = OpTypePointer StorageBuffer %6
    %1 = OpFunction %2 None %3
   %20 = OpLabel
   %19 = OpAccessChain %18 %17 %10
         OpStore %19 %10
         OpReturn
         OpFunctionEnd";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Compute,
    Fragment,
}

/// Builds a module of SPIR-V 1.3 or later around `text`, whose ids start at 20.
///
/// Each line before the first `OpLabel` goes to the section where it belongs. That label opens the
/// entry point, %1. A later `OpFunction` ends the previous function. Global variables are listed in
/// the entry point as the version demands. A line `Keep %21 %22` makes values part of the result: see [`kept`].
pub(crate) fn around(stage: Stage, version: Version, text: &str) -> String {
    let text = &kept(text, stage == Stage::Fragment || text.contains("LocalSize"));
    let lines: Vec<&str> = DECLARATIONS.lines().chain(DECORATIONS.lines()).chain(text.lines()).map(str::trim).collect();
    let (head, code) =
        lines.split_at(lines.iter().position(|line| line.ends_with("OpLabel")).expect("a test shader has a block"));
    let section_of = |line: &str| {
        let marks =
            ["OpCapability", "OpExtension", "OpExtInstImport", "OpExecutionMode", "OpString", "Name ", "Decorat"];
        marks.iter().position(|mark| line.contains(mark)).unwrap_or(marks.len())
    };
    let section = |wanted| {
        head.iter().filter(|line| section_of(line) == wanted).map(|line| format!("{line}\n")).collect::<String>()
    };
    let is_listed = |line: &&&str| {
        line.contains("OpVariable") && (version >= Version::V1_4 || line.contains("Input") || line.contains("Output"))
    };
    let interface =
        head.iter().filter(is_listed).filter_map(|line| line.split(' ').next()).collect::<Vec<_>>().join(" ");
    let (model, mode) = match stage {
        Stage::Compute => ("GLCompute", "LocalSize 1 1 1"),
        Stage::Fragment => ("Fragment", "OriginUpperLeft"),
    };
    let mode = if section(3).contains("LocalSize") { String::new() } else { format!("OpExecutionMode %1 {mode}\n") };
    let ended = |line: &&str| {
        if line.contains("= OpFunction ") { format!("OpFunctionEnd\n{line}\n") } else { format!("{line}\n") }
    };
    format!(
        "OpCapability Shader\n{}OpMemoryModel Logical GLSL450\nOpEntryPoint {model} %1 \"main\" {interface}\n{mode}{}\
         %1 = OpFunction %2 None %3\n{}OpFunctionEnd\n",
        (0..3).map(section).collect::<String>(),
        (3..8).map(section).collect::<String>(),
        code.iter().map(ended).collect::<String>(),
    )
}

/// Turns each `Keep` into code that puts up to three scalars in the first words of the buffer, under the lowest free
/// ids. `%21.2` is a lane of a vector. Where invocations share the buffer, they add to it atomically.
fn kept(text: &str, is_shared: bool) -> String {
    let second_word_of = |id: &str| {
        let mut lines = DECLARATIONS.lines().chain(text.lines());
        let definition = lines.find_map(|line| line.trim().strip_prefix(id)?.strip_prefix(" = "));
        definition.and_then(|rest| rest.split(' ').nth(1)).expect("what is kept is defined")
    };
    let keep = |name: String, value: &str, index: u32| {
        let (mut code, mut value, mut ty) = (String::new(), value.to_owned(), "");
        if let Some((vector, lane)) = value.split_once('.') {
            ty = second_word_of(second_word_of(vector));
            code += &format!("{name}_lane = OpCompositeExtract {ty} {vector} {lane}\n");
            value = format!("{name}_lane");
        }
        let conversion = match if ty.is_empty() { second_word_of(&value) } else { ty } {
            "%5" => None,
            "%4" => Some(format!("OpSelect %5 {value} %11 %12")),
            _ => Some(format!("OpBitcast %5 {value}")),
        };
        if let Some(conversion) = conversion {
            code += &format!("{name}_word = {conversion}\n");
            value = format!("{name}_word");
        }
        code += &format!("{name} = OpAccessChain %18 %17 %10 %{index}\n");
        code + &match is_shared {
            true => format!("{name}_old = OpAtomicIAdd %5 {name} %11 %10 {value}\n"),
            false => format!("OpStore {name} {value}\n"),
        }
    };
    let expand = |(number, line): (usize, &str)| match line.trim().strip_prefix("Keep ") {
        Some(values) => {
            assert!(values.split(' ').count() <= 3, "only three words have constants for their indices");
            values
                .split(' ')
                .zip(10..)
                .map(|(value, index)| keep(format!("%kept{number}_{index}"), value, index))
                .collect()
        }
        None => format!("{line}\n"),
    };
    text.lines().enumerate().map(expand).collect()
}
