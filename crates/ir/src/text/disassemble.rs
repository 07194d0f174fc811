//! Words to text.

use super::header;
use super::literals::{Definitions, Literals};
use super::number::NumberType;
use crate::binary::{self, RawInstruction};
use crate::grammar::{Category, Fit, Malformed, OperandKind, spec_operation, walk_known};
use crate::{Id, Op, literal_string, string_words};
use std::fmt::Write;

/// The column at which opcodes start.
const INDENT: usize = 15;

/// The module as text with numeric ids, which [`assemble`](super::assemble) turns back into the same words.
pub fn disassemble(words: &[u32]) -> Result<String, binary::Error> {
    let (header, instructions) = binary::parse(words)?;
    let mut out = header::write(header);
    let mut definitions = Definitions::default();
    for instruction in instructions {
        let instruction @ RawInstruction { op, ty, result, operands, offset } = instruction?;
        let (start, lead) = (out.len(), result.0.checked_ilog10().map_or(0, |log| log as usize + "%1 = ".len()));
        out.extend(std::iter::repeat_n(' ', INDENT - lead));
        let fit = write_instruction(&mut out, instruction, definitions.literals_of(op, ty, operands))
            .map_err(|cause| binary::Error::Malformed { offset, op, cause })?;
        if let Fit::Longer { .. } = fit {
            // An assembler would end the instruction at its last known operand.
            out.truncate(start);
            out.extend(std::iter::repeat_n(' ', INDENT));
            write_unknown(&mut out, op, &words[offset + 1..offset + (words[offset] >> 16) as usize]);
        } else {
            definitions.record(op, ty, result, operands);
        }
        out.push('\n');
    }
    Ok(out)
}

/// Appends one instruction, or as much of it as is well formed.
pub(crate) fn write_instruction(
    out: &mut String,
    RawInstruction { op, ty, result, operands, .. }: RawInstruction,
    literals: Literals,
) -> Result<Fit, Malformed> {
    if !op.is_known() {
        write_unknown(out, op, operands);
        return Ok(Fit::Newer { rest: 0 });
    }
    if op.has_result() {
        _ = write!(out, "{result} = ");
    }
    _ = write!(out, "{op}");
    if op.has_type() {
        _ = write!(out, " {ty}");
    }
    // Without the selector's type, the cases cannot be told apart.
    if let (Op::Switch, None, &[selector, default, ref cases @ ..]) = (op, literals.number, operands) {
        _ = write!(out, " {} {}", Id(selector), Id(default));
        write_immediates(out, cases);
        return Ok(Fit::Newer { rest: 2 });
    }
    // After one `!` word an assembler no longer follows the grammar, so names cannot be used again.
    let mut follows_grammar = true;
    let fit = walk_known(op, operands, literals.hints(), |kind, range| {
        let words = &operands[range];
        if kind.is_id() {
            _ = write!(out, " {}", Id(words[0]));
            return;
        }
        let start = out.len();
        out.push(' ');
        follows_grammar = follows_grammar && write_operand(out, kind, words, literals).is_some();
        if !follows_grammar {
            out.truncate(start);
            write_immediates(out, words);
        }
    })?;
    write_immediates(out, fit.rest(operands));
    Ok(fit)
}

fn write_unknown(out: &mut String, op: Op, words: &[u32]) {
    _ = write!(out, "OpUnknown({}, {})", op.0, words.len() + 1);
    write_immediates(out, words);
}

fn write_immediates(out: &mut String, words: &[u32]) {
    words.iter().for_each(|word| _ = write!(out, " !{word}"));
}

/// Gives `None` where no spelling would assemble to the same words.
fn write_operand(out: &mut String, kind: OperandKind, words: &[u32], literals: Literals) -> Option<()> {
    let word = words[0];
    match kind {
        OperandKind::LiteralString => {
            let text = Some(literal_string(words).0).filter(|text| string_words(text) == words)?;
            write!(out, "\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"")).ok()
        }
        OperandKind::LiteralContextDependentNumber => {
            let bits = words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
            write!(out, "{}", literals.number.filter(|number| number.has_spelling(bits))?.display(bits)).ok()
        }
        OperandKind::LiteralFloat => write!(out, "{}", NumberType::F32.display(word.into())).ok(),
        OperandKind::LiteralSpecConstantOpInteger => {
            out.write_str(spec_operation(word)?.name().strip_prefix("Op")?).ok()
        }
        OperandKind::LiteralExtInstInteger if let Some(entry) = literals.set.instruction(word) => {
            out.write_str(entry.name()).ok()
        }
        _ if kind.category() == Category::Literal => write!(out, "{word}").ok(),
        _ => {
            for value in kind.values_in(word) {
                out.push_str(kind.enumerant(value)?.name());
                out.push('|');
            }
            out.pop().map(drop)
        }
    }
}
