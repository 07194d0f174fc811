use ir::Section;
use spirv::BuiltIn;

use super::names::NAMES;
use crate::steps::prelude::*;

message! {
    pub struct AddEntryPoint {
        1 => function_id: Id,
        /// A position in the list of names.
        2 => name: u32,
    }
}

const MAX_ENTRY_POINTS: usize = 4;

// The new one shares its function with an old one, so a result does not depend on which of the two a
// compiler puts first.
impl Transformation for AddEntryPoint {
    const KIND: Kind =
        Kind::new::<Self>(1063, "add_entry_point", "Makes an entry point's function a second one, under another name.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Instruction> {
        let name = *NAMES.get(self.name as usize).or_refuse("there is no such name")?;
        let is_identifier =
            name.starts_with(char::is_alphabetic) && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
        require(is_identifier, "the name is not an identifier")?;
        let old = cx.entry_points().find(|entry| entry.function == self.function_id);
        let old = old.or_refuse("the function is not an entry point")?;
        // spirv-val counts these for each function, and would see two.
        let holds_built_ins = |&id| cx.pointer(id).is_some_and(|it| cx.type_contains(it.pointee, Contains::BUILT_IN));
        require(!old.interface.iter().any(holds_built_ins), "the interface has a block of built-ins")?;
        hazards.when(old.interface.iter().any(|&id| is_counted_once(cx, id)), "spirv-val would count a variable twice");
        require(cx.entry_points().count() < MAX_ENTRY_POINTS, "there are enough entry points")?;
        let has_name = |inst| matches!(cx.operands(inst), [_, _, rest @ ..] if ir::literal_string(rest).0 == name);
        require(!cx.entry_points().any(|entry| has_name(entry.inst)), "an entry point has that name")?;
        let model = cx.operands(old.inst).first().copied();
        let new = Instruction::new(Op::EntryPoint, (model, old.function, &ir::string_words(name), old.interface));
        require(new.operands.len() <= Instruction::MAX_OPERANDS, "the instruction would be too long").map(|()| new)
    }

    fn apply(&self, new: Instruction, cx: &mut Context) {
        cx.module.insert(Place::SectionEnd(Section::EntryPoints), new);
    }
}

/// Whether an entry point may have only one such variable. `spirv-val` counts these for each function too.
fn is_counted_once(cx: &Context, variable: Id) -> bool {
    let Some(&class) = cx.def(variable).and_then(|def| cx.operands(def).first()) else { return false };
    match StorageClass::from_u32(class) {
        Some(StorageClass::TaskPayloadWorkgroupEXT) => true,
        Some(StorageClass::Workgroup) => {
            cx.def(variable).and_then(|def| cx.variable_contents(def)).is_some_and(|(_, ty)| cx.is_block_struct(ty))
                && !cx.has_decoration(variable, Decoration::Aliased)
        }
        _ => cx.decoration(variable, Decoration::BuiltIn) == Some(&[BuiltIn::CullPrimitiveEXT as u32]),
    }
}

pub(super) const PASS: Pass = Pass {
    name: "entry-points",
    makes: &[&AddEntryPoint::KIND],
    rate: 10..=30,
    follow_ups: &[],
    run: |fz, chance| {
        let functions: Vec<Id> = fz.entry_points().map(|entry| entry.function).collect();
        fz.for_each(&functions, chance, |fz, function_id| {
            let name = fz.below(NAMES.len()) as u32;
            fz.apply(AddEntryPoint { function_id, name })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn add(name: &str) -> AddEntryPoint {
        AddEntryPoint { function_id: MAIN, name: NAMES.iter().position(|&other| other == name).unwrap() as u32 }
    }

    example!(AddEntryPoint, Case::bare().example(add("kernel")));

    #[test]
    fn the_new_one_comes_last_with_the_same_interface() {
        let case = Case::with(Stage::Compute, Version::V1_4, STORE);
        let after = case.applies(
            add("kernel"),
            "OpEntryPoint GLCompute %1 \"main\" %17\n+ OpEntryPoint GLCompute %1 \"kernel\" %17",
        );
        after.then(add("fn")).then(add("let")).refuses(add("var"), "enough");
        case.refuses(add("main"), "has that name");
        case.refuses(add("a b"), "not an identifier");
        case.refuses(AddEntryPoint { function_id: VOID, ..add("fn") }, "not an entry point");
    }

    #[test]
    fn a_block_of_built_ins_is_not_listed_twice() {
        let block = "
            OpDecorate %31 Block
            OpMemberDecorate %31 0 BuiltIn PointSize
            %31 = OpTypeStruct %7
            %32 = OpTypePointer Output %31
            %33 = OpVariable %32 Output
            %20 = OpLabel
            OpReturn";
        let text = around(Stage::Fragment, Version::V1_3, block);
        let text = text.replace("Fragment", "Vertex").replace("OpExecutionMode %1 OriginUpperLeft", "");
        Case::module(Version::V1_3, &text).refuses(add("fn"), "block of built-ins");
    }

    #[test]
    fn what_spirv_val_counts_for_each_function_is_a_hazard() {
        let in_stage = |model: &str, modes: &str, text: &str| {
            let text = format!("OpCapability MeshShadingEXT\nOpExtension \"SPV_EXT_mesh_shader\"\n{modes}\n{text}");
            let text = around(Stage::Compute, Version::V1_4, &text.replace("MODE", "OpExecutionMode %1"));
            Case::module(Version::V1_4, &text.replace("GLCompute", model))
        };
        let mesh =
            |text| in_stage("MeshEXT", "MODE OutputPoints\nMODE OutputVertices 2\nMODE OutputPrimitivesEXT 2", text);
        let payload = "%30 = OpTypePointer TaskPayloadWorkgroupEXT %5\n%31 = OpVariable %30 TaskPayloadWorkgroupEXT";
        let task = format!("{payload}\n%32 = OpConstant %6 1\n%20 = OpLabel\nOpEmitMeshTasksEXT %32 %32 %32 %31");
        let culling = "
                  OpDecorate %32 BuiltIn CullPrimitiveEXT
                  OpDecorate %32 PerPrimitiveEXT
            %30 = OpTypeArray %4 %12
            %31 = OpTypePointer Output %30
            %32 = OpVariable %31 Output";
        let block = "
                  OpCapability WorkgroupMemoryExplicitLayoutKHR
                  OpExtension \"SPV_KHR_workgroup_memory_explicit_layout\"
                  OpDecorate %30 Block
                  OpMemberDecorate %30 0 Offset 0
            %30 = OpTypeStruct %5
            %31 = OpTypePointer Workgroup %30
            %32 = OpVariable %31 Workgroup";
        let [payload, culling, block] = [payload, culling, block].map(|declarations| format!("{declarations}{STORE}"));
        let compute = |text: &str| Case::with(Stage::Compute, Version::V1_4, text);
        for case in [in_stage("TaskEXT", "", &task), mesh(&payload), mesh(&culling), compute(&block)] {
            case.invalidates(add("fn"), "count a variable twice");
        }
        compute(&format!("OpDecorate %32 Aliased{block}")).then(add("fn"));
        mesh(STORE).then(add("fn"));
    }

    #[test]
    fn pass() {
        Case::bare().is_fuzzed_by(&PASS);
    }
}
