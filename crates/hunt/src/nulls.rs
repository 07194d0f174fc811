//! Compilers keep `OpConstantNull` apart from other constants, and one oversight there shows in every operation.

use std::collections::HashMap;

use ir::binary::{self, RawInstruction};
use ir::{Header, Id, Op};

/// The same module with its null scalars and vectors written as zeros. `None` if it has none.
pub(crate) fn spelled_out(words: &[u32]) -> Option<Vec<u32>> {
    let (header, _) = binary::parse(words).ok()?;
    let (mut types, mut bound) = (HashMap::<Id, RawInstruction>::new(), header.bound);
    let mut spelled = words[..Header::WORDS].to_vec();
    for instruction in binary::instructions(words) {
        let RawInstruction { op, ty, result, offset, .. } = instruction;
        if matches!(op, Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector) {
            types.insert(result, instruction);
        }
        match types.get(&ty).filter(|_| op == Op::ConstantNull) {
            Some(&RawInstruction { op: Op::TypeVector, operands: &[lane, count], .. }) => {
                append_zero(&mut spelled, types.get(&Id(lane))?, Id(bound))?;
                binary::append(
                    &mut spelled,
                    Op::ConstantComposite,
                    &[vec![ty.0, result.0], vec![bound; count as usize]].concat(),
                );
                bound += 1;
            }
            Some(scalar) => append_zero(&mut spelled, scalar, result)?,
            None => spelled.extend(&words[offset..][..(words[offset] >> 16) as usize]),
        }
    }
    let [_, _, _, stated_bound, ..] = &mut spelled[..] else { return None };
    *stated_bound = bound;
    (spelled != words).then_some(spelled)
}

fn append_zero(words: &mut Vec<u32>, ty: &RawInstruction, result: Id) -> Option<()> {
    let (op, length) = match ty.op {
        Op::TypeBool => (Op::ConstantFalse, 0),
        _ => (Op::Constant, ty.operands.first()?.div_ceil(32) as usize),
    };
    binary::append(words, op, &[vec![ty.result.0, result.0], vec![0; length]].concat());
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn null_scalars_and_vectors_become_zeros() {
        let module = |constants: &str| {
            let types = "%1 = OpTypeBool\n%2 = OpTypeInt 64 1\n%3 = OpTypeVector %1 2\n%4 = OpTypeStruct %1\n";
            ir::text::assemble(&format!("{types}%5 = OpConstantNull %4\n{constants}"), ir::Version::V1_3).unwrap()
        };
        let zeros = module("%6 = OpConstant %2 0\n%8 = OpConstantFalse %1\n%7 = OpConstantComposite %3 %8 %8");
        assert_eq!(spelled_out(&module("%6 = OpConstantNull %2\n%7 = OpConstantNull %3")).unwrap(), zeros);
        assert_eq!(spelled_out(&zeros), None);
    }
}
