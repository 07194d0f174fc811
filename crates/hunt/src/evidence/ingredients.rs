//! What a module is made of. Of a smallest module, that is what sets its failure off.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use ir::grammar::Class;
use ir::{Block, Id, Inst, Module, Op};
use serde::{Deserialize, Serialize};
use spirv::{BuiltIn, Decoration, FunctionControl, StorageClass};

const LOOP: &str = "a loop";
const FALL_THROUGH: &str = "a fall-through";

/// Names of opcodes and extended instructions, and phrases for shapes of control flow and the like.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ingredients(pub BTreeSet<String>);

/// How much an ingredient says of a bug. Only the most telling that a module has are kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Telling,
    /// It mostly carries a value to where it shows.
    Plumbing,
    Everywhere,
}

/// All that a module holds, and how often.
#[derive(Default)]
pub(crate) struct Contents(BTreeMap<String, (Rank, usize)>);

impl Contents {
    pub fn of(words: &[u32]) -> Contents {
        let mut contents = Contents::default();
        let Ok(module) = Module::from_words(words) else { return contents };
        let mut add = |name: String, rank: Rank| {
            let (best, count) = contents.0.entry(name).or_insert((rank, 0));
            (*best, *count) = (rank.min(*best), *count + 1);
        };
        let has_loop = module.all_blocks().any(|block| module.is_loop_header(block));
        module.for_each_inst(|inst| {
            if !is_in_nearly_every_module(module.op(inst)) {
                add(name_of(&module, inst), rank_of(&module, inst, has_loop));
            }
            detail(&module, inst).into_iter().for_each(|(name, rank)| add(name, rank));
        });
        for shape in module.all_blocks().flat_map(|block| shapes(&module, block)) {
            add(shape.into(), Rank::Telling);
            // Shrinking makes a plain one of any other.
            if shape.contains("fall-through") {
                add(FALL_THROUGH.into(), Rank::Plumbing);
            }
        }
        contents
    }

    pub fn telling(&self) -> Ingredients {
        let best = self.0.values().map(|&(rank, _)| rank).min();
        Ingredients(self.0.iter().filter(|(_, (rank, _))| Some(*rank) == best).map(|(name, _)| name.clone()).collect())
    }

    pub fn has_telling(&self) -> bool {
        self.0.values().any(|&(rank, _)| rank == Rank::Telling)
    }

    pub fn all(&self) -> Ingredients {
        Ingredients(self.0.keys().cloned().collect())
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn holds(&self, ingredients: &Ingredients) -> bool {
        ingredients.0.iter().all(|name| self.0.contains_key(name))
    }

    pub fn share_of(&self, ingredients: &Ingredients) -> Ingredients {
        Ingredients(ingredients.0.iter().filter(|&name| self.0.contains_key(name)).cloned().collect())
    }

    /// What it has more of than the other.
    pub fn beyond(mut self, other: &Contents) -> Contents {
        self.0.retain(|name, (_, count)| other.0.get(name).is_none_or(|(_, theirs)| theirs < count));
        self
    }
}

impl Ingredients {
    /// Whether the other has them all, and only operations besides. One alone, or a loop and one, says too little.
    pub(crate) fn is_the_core_of(&self, other: &Ingredients) -> bool {
        self.0.iter().filter(|&name| name != LOOP).count() > 1
            && self.0.is_subset(&other.0)
            && other.0.difference(&self.0).all(|name| !name.contains(' '))
    }

    pub(crate) fn is_bare_control_flow(&self) -> bool {
        self.0.iter().all(|name| name == LOOP || name == "OpSwitch")
    }

    /// Much can go wrong with a loop or a bare switch.
    pub(crate) fn is_one_construct(&self) -> bool {
        !self.0.contains(LOOP) && !self.is_bare_control_flow()
    }

    /// Where the two have different operations of one family, that family.
    pub(crate) fn shared_with(&self, other: &Ingredients) -> Ingredients {
        let shared = |name: &String| match other.0.iter().any(|theirs| family_of(theirs) == family_of(name)) {
            true if other.0.contains(name) => Some(name.clone()),
            has_sibling => has_sibling.then(|| family_of(name).into()),
        };
        Ingredients(self.0.iter().filter_map(shared).collect())
    }
}

impl fmt::Display for Ingredients {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(String::as_str)).join(" + "))
    }
}

pub(super) fn name_of(module: &Module, inst: Inst) -> String {
    let extended = module.ext_inst(inst).and_then(|(set, number)| set.instruction(number));
    match (extended, module.op(inst)) {
        (Some(entry), _) => entry.name().into(),
        (_, Op::LoopMerge) => LOOP.into(),
        (_, op) => op.to_string(),
    }
}

/// Compilers mostly handle the operations that match a line with the same code. The first match counts.
const FAMILIES: [(&str, &[&str]); 17] = [
    ("float comparisons", &["OpFOrd", "OpFUnord"]),
    ("integer comparisons", &["LessThan", "GreaterThan"]),
    ("integer min, max and clamp", &["SMin", "SMax", "SClamp", "UMin", "UMax", "UClamp"]),
    ("conversions to float", &["OpConvertSToF", "OpConvertUToF"]),
    ("conversions from float", &["OpConvertFTo"]),
    ("conversions of width", &["OpSConvert", "OpUConvert"]),
    ("shifts", &["OpShift"]),
    ("bit fields", &["OpBitField"]),
    ("integer divisions", &["OpSDiv", "OpUDiv", "OpSRem", "OpSMod", "OpUMod"]),
    ("searches for the top bit", &["FindSMsb", "FindUMsb"]),
    ("unpackings", &["Unpack"]),
    ("packings", &["Pack"]),
    ("atomics", &["OpAtomic"]),
    ("tests for equality", &["OpIEqual", "OpINotEqual"]),
    ("logical operations", &["OpLogicalAnd", "OpLogicalOr"]),
    ("dynamic lanes", &["OpVectorExtractDynamic", "OpVectorInsertDynamic"]),
    ("parts of floats", &["Modf", "Frexp"]),
];

pub(super) fn family_of(name: &str) -> &str {
    FAMILIES.iter().find(|(_, parts)| parts.iter().any(|part| name.contains(part))).map_or(name, |(family, _)| family)
}

fn is_in_nearly_every_module(op: Op) -> bool {
    op.class() == Class::ModeSetting
        || matches!(op, Op::TypeVoid | Op::TypeFunction | Op::Function | Op::FunctionEnd | Op::Label | Op::Return)
        || matches!(op, Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypePointer)
        || matches!(op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse)
}

fn rank_of(module: &Module, inst: Inst, has_loop: bool) -> Rank {
    use Class::*;
    let op = module.op(inst);
    // Every loop counts and compares.
    let steers = || matches!(op, Op::IAdd | Op::ISub) || (Op::IEqual.0..=Op::SLessThanEqual.0).contains(&op.0);
    match op {
        _ if has_loop && steers() => Rank::Plumbing,
        Op::Bitcast | Op::Select | Op::Phi | Op::CompositeConstruct => Rank::Plumbing,
        Op::GroupDecorate | Op::GroupMemberDecorate => Rank::Plumbing,
        Op::SelectionMerge | Op::FunctionCall | Op::ConstantNull | Op::Undef => Rank::Plumbing,
        Op::Load | Op::Store | Op::AccessChain | Op::Variable | Op::Decorate | Op::MemberDecorate => Rank::Everywhere,
        Op::Branch | Op::BranchConditional | Op::ReturnValue => Rank::Everywhere,
        Op::CompositeExtract | Op::Unreachable | Op::ExtInstImport | Op::Extension => Rank::Everywhere,
        Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => Rank::Telling,
        _ if op.is_spec_constant() => Rank::Telling,
        _ => match op.class() {
            Debug => Rank::Plumbing,
            TypeDeclaration | ConstantCreation | Function => Rank::Everywhere,
            _ => Rank::Telling,
        },
    }
}

/// What the opcode alone does not say.
fn detail(module: &Module, inst: Inst) -> Option<(String, Rank)> {
    use Decoration::*;
    let operands = module.operands(inst);
    match (module.op(inst), operands) {
        (Op::TypeInt, [width @ (8 | 16 | 64), ..]) => Some((format!("{width}-bit integers"), Rank::Plumbing)),
        (Op::TypeFloat, [width @ (8 | 16 | 64), ..]) => Some((format!("{width}-bit floats"), Rank::Plumbing)),
        (Op::Function, [control @ 1..=u32::MAX, _]) => {
            let names =
                Vec::from_iter(FunctionControl::from_bits_truncate(*control).iter_names().map(|(name, _)| name));
            Some((format!("a function marked {}", names.join("|")), Rank::Plumbing))
        }
        (Op::SpecConstantOp, [op, ..]) => Some((Op(*op as u16).to_string(), Rank::Telling)),
        (Op::Load, [_, (1..), ..]) | (Op::Store, [_, _, (1..), ..]) => Some(("a memory operand".into(), Rank::Telling)),
        (Op::Variable, [class, initialiser @ ..]) => match (StorageClass::from_u32(*class)?, initialiser) {
            (class @ (StorageClass::Function | StorageClass::Private), _) => {
                Some((format!("a {class:?} variable"), Rank::Plumbing))
            }
            (StorageClass::Workgroup, []) => Some(("a Workgroup variable".into(), Rank::Telling)),
            (class, [_]) => Some((format!("an initialised {class:?} variable"), Rank::Telling)),
            _ => None,
        },
        (Op::Decorate, [_, kind, rest @ ..]) | (Op::MemberDecorate, [_, _, kind, rest @ ..]) => {
            match Decoration::from_u32(*kind)? {
                Block | BufferBlock | Offset | ArrayStride | DescriptorSet | Binding | Location => None,
                BuiltIn => {
                    let built_in = self::BuiltIn::from_u32(*rest.first()?)?;
                    let is_constant = built_in == self::BuiltIn::WorkgroupSize;
                    Some((format!("{built_in:?}"), if is_constant { Rank::Telling } else { Rank::Everywhere }))
                }
                other => Some((format!("{other:?}"), Rank::Plumbing)),
            }
        }
        _ => None,
    }
}

/// The ways out of a block that compilers with structured languages must take apart.
fn shapes(module: &Module, block: Block) -> Vec<&'static str> {
    let nesting = module.nesting(block);
    let Some(header) = nesting.switch.map(|merge| module.header_of(merge)) else { return Vec::new() };
    let (switch, end) = (module.terminator(header), nesting.switch.and_then(|merge| module.merge_block(merge)));
    let cases: Vec<Block> = module.successors(header).filter(|&case| Some(case) != end).collect();
    let default = module.operands(switch).get(1).and_then(|&label| module.block(Id(label)));
    let is_conditional = nesting.construct != nesting.switch || module.successors(block).count() > 1;
    let shape = |to: Block| {
        let loop_has =
            |part: fn(&Module, Inst) -> Option<Block>| nesting.innermost_loop.and_then(|it| part(module, it));
        if cases.contains(&to) && !module.dominates(to, block) {
            Some(match default {
                _ if is_conditional => "a conditional fall-through",
                Some(default) if to == default => "a fall-through into the default",
                Some(default) if module.dominates(default, block) => "a fall-through from the default",
                _ => FALL_THROUGH,
            })
        } else if Some(to) == loop_has(Module::merge_block) {
            Some("a break from a loop in a switch")
        } else {
            (Some(to) == loop_has(Module::continue_target)).then_some("a continue in a switch")
        }
    };
    module.successors(block).filter_map(shape).collect()
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// A compute shader that runs `code`, and then stores `%value`.
    pub fn shader(code: &str) -> Vec<u32> {
        let text = format!(
            r#"OpCapability Shader
            OpCapability Int64
            %glsl = OpExtInstImport "GLSL.std.450"
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main"
            OpExecutionMode %main LocalSize 1 1 1
            OpDecorate %Data Block
            OpMemberDecorate %Data 0 Offset 0
            OpDecorate %data DescriptorSet 0
            OpDecorate %data Binding 0
            %void = OpTypeVoid
            %function = OpTypeFunction %void
            %bool = OpTypeBool
            %int = OpTypeInt 32 1
            %uint = OpTypeInt 32 0
            %long = OpTypeInt 64 1
            %Data = OpTypeStruct %int
            %to_data = OpTypePointer StorageBuffer %Data
            %to_int = OpTypePointer StorageBuffer %int
            %data = OpVariable %to_data StorageBuffer
            %true = OpConstantTrue %bool
            %zero = OpConstant %int 0
            %minus = OpConstant %int -1
            %null = OpConstantNull %int
            %main = OpFunction %void None %function
            %entry = OpLabel
            %place = OpAccessChain %to_int %data %zero
            {code}
            OpStore %place %value
            OpReturn
            OpFunctionEnd"#
        );
        ir::text::assemble(&text, ir::Version::V1_3).unwrap()
    }

    fn telling(code: &str) -> String {
        Contents::of(&shader(code)).telling().to_string()
    }

    #[test]
    fn what_carries_a_value_counts_only_where_nothing_else_does() {
        assert_eq!(telling("%a = OpExtInst %int %glsl SAbs %minus\n%value = OpSelect %int %true %a %zero"), "SAbs");
        assert_eq!(telling("%value = OpSelect %int %true %minus %zero"), "64-bit integers + OpConstantNull + OpSelect");
    }

    #[test]
    fn a_replicated_constant_is_telling() {
        let text = r#"OpCapability Shader
            OpCapability Linkage
            OpCapability ReplicatedCompositesEXT
            OpExtension "SPV_EXT_replicated_composites"
            OpMemoryModel Logical GLSL450
            %int = OpTypeInt 32 1
            %pair = OpTypeVector %int 2
            %one = OpConstant %int 1
            %ones = OpConstantCompositeReplicateEXT %pair %one"#;
        let words = ir::text::assemble(text, ir::Version::V1_3).unwrap();
        assert_eq!(Contents::of(&words).telling().to_string(), "OpConstantCompositeReplicateEXT");
    }

    #[test]
    fn the_ways_out_of_a_case_are_told_apart() {
        let switch = |first: &str, default: &str| {
            telling(&format!(
                "%value = OpLoad %int %place\nOpSelectionMerge %end None\nOpSwitch %value %default 1 %one 2 %two\n\
                 %one = OpLabel\n{first}\n%default = OpLabel\n{default}\n%two = OpLabel\nOpBranch %end\n%end = OpLabel"
            ))
        };
        assert_eq!(switch("OpBranch %end", "OpBranch %end"), "OpSwitch");
        assert_eq!(switch("OpBranch %two", "OpBranch %end"), "OpSwitch + a fall-through");
        assert_eq!(switch("OpBranch %end", "OpBranch %two"), "OpSwitch + a fall-through from the default");
        assert_eq!(
            switch("OpBranchConditional %true %two %end", "OpBranch %end"),
            "OpSwitch + a conditional fall-through"
        );
    }
}
