mod acceptance;
mod equations;
mod model;
mod synonyms;

use ir::{Id, Module, Version};

use super::{Data, Facts};

/// The types that the tests share.
const TYPES: &str = "
    %1 = OpTypeVoid
    %2 = OpTypeFunction %1
    %3 = OpTypeBool
    %4 = OpTypeInt 32 1
    %5 = OpTypeFloat 32
    %6 = OpTypeInt 64 1
    %7 = OpTypeFloat 64
    %8 = OpSpecConstant %4 2
    %9 = OpTypeArray %4 %8
    %10 = OpTypeVector %4 2
    %11 = OpTypeVector %5 2
    %12 = OpTypeMatrix %11 2
    %13 = OpConstant %4 12
    %14 = OpTypeArray %4 %13
    %15 = OpTypeStruct %10 %4
    %16 = OpTypeStruct %15 %10
    %17 = OpTypeStruct %10 %4
";
const BOOL: u32 = 3;
const INT: u32 = 4;
const FLOAT: u32 = 5;
const LONG: u32 = 6;
const DOUBLE: u32 = 7;
const SPEC_ARRAY: u32 = 9;
const IVEC2: u32 = 10;
const VEC2: u32 = 11;
const MAT2: u32 = 12;
const INT12: u32 = 14;
const STRUCT: u32 = 15;
const NESTED: u32 = 16;
const TWIN_STRUCT: u32 = 17;

/// A module with the entry point `%90`, the shared types, and these decorations, globals and further functions.
fn module(decorations: &str, globals: &str, functions: &str) -> Module {
    let text = format!(
        "OpCapability Shader
         OpCapability Int64
         OpCapability Float64
         OpCapability Float16
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %90 \"main\"
         OpExecutionMode %90 LocalSize 1 1 1
         {decorations} {TYPES} {globals}
         %90 = OpFunction %1 None %2
         %91 = OpLabel
         OpReturn
         OpFunctionEnd
         {functions}"
    );
    Module::from_words(&ir::text::assemble(&text, Version::V1_3).unwrap()).unwrap()
}

/// Values of these types, with ids from 100. A type of 0 leaves its id undefined, as after a deletion.
fn module_of(types: &[u32]) -> Module {
    let defined = types.iter().zip(100..).filter(|&(&ty, _)| ty != 0);
    module("", &defined.map(|(ty, id)| format!("%{id} = OpUndef %{ty}\n")).collect::<String>(), "")
}

fn values<const N: usize>(types: [u32; N]) -> (Module, Facts, [Id; N]) {
    (module_of(&types), Facts::default(), std::array::from_fn(|i| Id(100 + i as u32)))
}

fn part(object: Id, path: &[u32]) -> Data<'_> {
    Data::part(object, path)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Relation {
    Unrelated,
    Doubtful,
    Sound,
}
use Relation::{Doubtful, Sound, Unrelated};

fn relation<'a>(facts: &Facts, a: impl Into<Data<'a>>, b: impl Into<Data<'a>>) -> Relation {
    let (a, b) = (a.into(), b.into());
    match (facts.are_synonyms(a, b), facts.are_sound_synonyms(a, b)) {
        (false, false) => Unrelated,
        (true, false) => Doubtful,
        (true, true) => Sound,
        (false, true) => panic!("{a:?} and {b:?} are sound synonyms but not synonyms"),
    }
}
