//! One operation of a module on its constants, as a shader of its own. If a target gets that wrong, it can be said in
//! a line.

use std::fmt::Write;

use ir::{Id, Inst, Module, Op, Type};
use pipeline::{Allowed, Outputs};

use super::ingredients::{Ingredients, name_of};
use super::instructions_in_blocks;

pub(crate) struct SingleOp {
    /// It stores the result in its only buffer.
    pub words: Vec<u32>,
    /// Such as `UClamp(0, 0, -1)`.
    call: String,
    lane: Lane,
    lanes: usize,
}

#[derive(Clone, Copy)]
enum Lane {
    Bool,
    Int { width: u32, signed: bool },
    Float { width: u32 },
}

impl SingleOp {
    /// Of the operations among these ingredients that take only constants, and give words or Booleans.
    pub fn all_in(words: &[u32], ingredients: &Ingredients) -> Vec<SingleOp> {
        let Ok(module) = Module::from_words(words) else { return Vec::new() };
        let named = instructions_in_blocks(&module).filter(|&inst| ingredients.0.contains(&name_of(&module, inst)));
        named.filter_map(|inst| SingleOp::of(&module, inst)).collect()
    }

    fn of(module: &Module, inst: Inst) -> Option<SingleOp> {
        let (name, result) = (name_of(module, inst), module.result_type(inst)?);
        let first = if module.op(inst) == Op::ExtInst { 2 } else { 0 };
        let operands = Vec::from_iter(module.id_operands(inst).filter(|&(at, _)| at >= first).map(|(_, id)| id));
        if operands.len() + first != module.operands(inst).len() {
            return None;
        }
        let mut text = Declarations::default();
        let (ty, (lane, lanes)) = (text.ty(module, result)?, shape(module, result)?);
        let (ids, shown): (Vec<_>, Vec<_>) =
            operands.iter().map(|&id| text.constant(module, id)).collect::<Option<_>>()?;
        let (ids, uint) = (ids.join(" "), text.declare("uint32", "OpTypeInt 32 0"));
        let mut code = match first {
            0 => format!("%value = {name} {ty} {ids}\n"),
            _ => format!("%value = OpExtInst {ty} %glsl {name} {ids}\n"),
        };
        let (value, stored) = match lane {
            Lane::Int { width: 32, .. } | Lane::Float { width: 32 } => ("%value", ty),
            Lane::Bool if lanes == 1 => {
                text.declare("no", &format!("OpConstant {uint} 0"));
                text.declare("yes", &format!("OpConstant {uint} 1"));
                code += &format!("%word = OpSelect {uint} %value %yes %no\n");
                ("%word", uint.clone())
            }
            _ => return None,
        };
        let capabilities = ["Int8", "Int16", "Int64", "Float16", "Float64"].into_iter();
        let capabilities = capabilities.filter(|name| text.0.contains(&format!("{} = ", name.to_lowercase())));
        let shader = format!(
            "OpCapability Shader\n{}%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450\n\
             OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1\nOpDecorate %Data Block\n\
             OpMemberDecorate %Data 0 Offset 0\nOpDecorate %data DescriptorSet 0\nOpDecorate %data Binding 0\n{}\
             %void = OpTypeVoid\n%function = OpTypeFunction %void\n%Data = OpTypeStruct {stored}\n\
             %to_data = OpTypePointer StorageBuffer %Data\n%to_value = OpTypePointer StorageBuffer {stored}\n\
             %data = OpVariable %to_data StorageBuffer\n%first = OpConstant {uint} 0\n\
             %main = OpFunction %void None %function\n%entry = OpLabel\n{code}\
             %place = OpAccessChain %to_value %data %first\nOpStore %place {value}\nOpReturn\nOpFunctionEnd",
            String::from_iter(capabilities.map(|name| format!("OpCapability {name}\n"))),
            text.0,
        );
        let words = ir::text::assemble(&shader, ir::Version::V1_3).ok()?;
        Some(SingleOp { words, call: format!("{name}({})", shown.join(", ")), lane, lanes })
    }

    /// `None` if all that was given is allowed.
    pub fn sentence(&self, expected: &interp::Results, actual: &Outputs) -> Option<String> {
        let [right, given] =
            [&expected.outputs, actual].map(|outputs| outputs.words.values().next()?.get(..self.lanes));
        let (right, given, allowed): (_, _, &[Allowed]) = (right?, given?, expected.allowed.words.values().next()?);
        let shown = |words: &[u32]| tuple(words.iter().map(|&word| self.lane.show(word.into())).collect());
        let is_wrong = allowed.iter().zip(given).any(|(allowed, &word)| !allowed.admits(word));
        is_wrong.then(|| format!("`{}` gives {}, not {}", self.call, shown(given), shown(right)))
    }
}

fn shape(module: &Module, ty: Id) -> Option<(Lane, usize)> {
    let lane = match module.lane_ty(ty) {
        Type::Bool => Lane::Bool,
        Type::Int { width, signed } => Lane::Int { width, signed },
        Type::Float { width, encoded: false } => Lane::Float { width },
        _ => return None,
    };
    Some((lane, module.lanes(ty).1 as usize))
}

fn tuple(mut lanes: Vec<String>) -> String {
    if lanes.len() == 1 { lanes.remove(0) } else { format!("({})", lanes.join(", ")) }
}

impl Lane {
    fn show(self, bits: u64) -> String {
        match self {
            Lane::Bool => (bits != 0).to_string(),
            Lane::Int { width, signed: true } => (((bits << (64 - width)) as i64) >> (64 - width)).to_string(),
            Lane::Int { .. } => format!("{bits}u"),
            Lane::Float { width: 32 } => format!("{:?}", f32::from_bits(bits as u32)),
            Lane::Float { width: 64 } => format!("{:?}", f64::from_bits(bits)),
            Lane::Float { .. } => format!("half {bits:#06x}"),
        }
    }
}

/// The assembly of types and constants.
#[derive(Default)]
struct Declarations(String);

impl Declarations {
    fn declare(&mut self, name: &str, definition: &str) -> String {
        if !self.0.contains(&format!("%{name} = ")) {
            let _ = writeln!(self.0, "%{name} = {definition}");
        }
        format!("%{name}")
    }

    fn ty(&mut self, module: &Module, ty: Id) -> Option<String> {
        let (lane, lanes) = shape(module, ty)?;
        let lane = match lane {
            Lane::Bool => self.declare("bool", "OpTypeBool"),
            Lane::Int { width, signed: true } => self.declare(&format!("int{width}"), &format!("OpTypeInt {width} 1")),
            Lane::Int { width, .. } => self.declare(&format!("uint{width}"), &format!("OpTypeInt {width} 0")),
            Lane::Float { width } => self.declare(&format!("float{width}"), &format!("OpTypeFloat {width}")),
        };
        let vector = format!("OpTypeVector {lane} {lanes}");
        Some(if lanes == 1 { lane } else { self.declare(&format!("{}x{lanes}", &lane[1..]), &vector) })
    }

    /// Its name, and its value as a reader would write it.
    fn constant(&mut self, module: &Module, id: Id) -> Option<(String, String)> {
        let (def, own) = module.def(id).zip(module.type_of(id))?;
        let (op, ty, (lane, _)) = (module.op(def), self.ty(module, own)?, shape(module, own)?);
        let (operands, shown): (Vec<String>, _) = match op {
            Op::ConstantNull => (Vec::new(), "null".into()),
            Op::ConstantTrue | Op::ConstantFalse => (Vec::new(), (op == Op::ConstantTrue).to_string()),
            Op::Constant => {
                let raw = module.operands(def).iter().map(|word| format!("!{word}"));
                (raw.collect(), lane.show(module.constant_bits(id)?))
            }
            Op::ConstantComposite => {
                let parts = module.ids(def).iter().map(|&part| self.constant(module, part));
                let (ids, shown) = parts.collect::<Option<_>>()?;
                (ids, tuple(shown))
            }
            _ => return None,
        };
        Some((self.declare(&format!("c{}", id.0), &format!("{op} {ty} {}", operands.join(" "))), shown))
    }
}

#[cfg(test)]
mod tests {
    use interp::Oracle;
    use pipeline::{Inputs, Stage};

    use super::super::Contents;
    use super::super::ingredients::tests::shader;
    use super::*;

    #[test]
    fn a_wrong_operation_is_said_in_a_line() {
        let words = shader("%value = OpExtInst %int %glsl UClamp %zero %null %minus");
        let single = SingleOp::all_in(&words, &Contents::of(&words).telling()).remove(0);
        let inputs = Inputs::made_up(Stage::new(&single.words).unwrap().interface(), 0, &[]).unwrap();
        let oracle = Oracle::of_words(&single.words, inputs, 10_000).unwrap();
        let mut actual = oracle.results().outputs.clone();
        assert_eq!(single.sentence(oracle.results(), &actual), None);
        actual.words.values_mut().for_each(|words| words[0] = u32::MAX);
        assert_eq!(single.sentence(oracle.results(), &actual).unwrap(), "`UClamp(0, null, -1)` gives -1, not 0");
    }
}
