//! A rule that takes the values of specialisation constants, and that `spirv-val` and our verifier therefore miss.

use ir::Op;

use crate::types::Shape;
use crate::{Declarations, Stage};

/// Names an instruction that builds an array from another number of values than the array has, if there is one.
pub fn miscounted_array(words: &[u32]) -> Option<String> {
    let instructions: Vec<_> = ir::binary::instructions(words).collect();
    let declarations = Declarations::new(Stage::split(&instructions).0, &[]);
    let builds = |op| matches!(op, Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite);
    instructions.iter().filter(|inst| builds(inst.op)).find_map(|inst| {
        let Shape::Array { count: Some(length), .. } = declarations.ty(inst.ty).ok()?.shape else { return None };
        let (result, op, count) = (inst.result, inst.op, inst.operands.len());
        (count != length as usize).then(|| format!("`{result} = {op}`: the array has {length} elements, not {count}"))
    })
}
