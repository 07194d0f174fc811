//! Instructions that may be newer than the tables.

use super::tables::extension_names;
use super::{Category, ExtSet, Hints, Malformed, Op, OperandKind, walk_operands};
use std::ops::Range;

/// How far the tables explain an instruction. The words from `rest` on may be ids or literals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Known,
    /// Its opcode, an enumerant, a bit of a mask, or its extended instruction or operation is not in the tables.
    Newer {
        rest: usize,
    },
    /// It has words after its last operand, as it would if an optional one had been added.
    Longer {
        rest: usize,
    },
}

impl Fit {
    pub fn rest(self, operands: &[u32]) -> &[u32] {
        match self {
            Fit::Known => &[],
            Fit::Newer { rest } | Fit::Longer { rest } => &operands[rest..],
        }
    }
}

/// [`walk_operands`], as far as the tables go. It fails only where no later grammar could mend the instruction.
#[inline]
pub(crate) fn walk_known(
    op: Op,
    operands: &[u32],
    hints: Hints,
    mut visit: impl FnMut(OperandKind, Range<usize>),
) -> Result<Fit, Malformed> {
    let (mut rest, mut is_newer, mut has_stopped) = (0, !op.is_known(), false);
    let walked = walk_operands(op, operands, hints, |kind, words| {
        if !has_stopped {
            // The core grammar calls them ids, but a set may give its instructions literals.
            has_stopped = kind == OperandKind::LiteralExtInstInteger && hints.set == ExtSet::Unknown;
            is_newer |= has_stopped || !kind.is_id() && kind.has_unknown_value(operands[words.start]);
            rest = words.end;
            visit(kind, words);
        }
    });
    match walked {
        Ok(()) | Err(Malformed::ExtraWords(_)) if is_newer => Ok(Fit::Newer { rest }),
        Ok(()) => Ok(Fit::Known),
        Err(Malformed::ExtraWords(_)) => Ok(Fit::Longer { rest }),
        Err(Malformed::UnknownEnumerant(..) | Malformed::UnknownExtInst(..)) => Ok(Fit::Newer { rest }),
        Err(Malformed::NotAnOperation(opcode)) if u16::try_from(opcode).is_ok_and(|op| !Op(op).is_known()) => {
            Ok(Fit::Newer { rest })
        }
        Err(malformed) => Err(malformed),
    }
}

impl OperandKind {
    /// Whether a word of this kind holds an enumerant, or a bit of a mask, that the tables lack.
    pub fn has_unknown_value(self, word: u32) -> bool {
        let is_enumerated = self.category() == Category::ValueEnum || self.category() == Category::BitEnum && word != 0;
        is_enumerated && self.values_in(word).any(|value| self.enumerant(value).is_none())
    }
}

/// The extensions that add nothing to the core grammar, and so are not named in it.
const UNLISTED_EXTENSIONS: [&str; 6] = [
    "SPV_AMD_gcn_shader",
    "SPV_AMD_gpu_shader_half_float",
    "SPV_AMD_gpu_shader_int16",
    "SPV_AMD_shader_trinary_minmax",
    "SPV_EXT_relaxed_printf_string_address_space",
    "SPV_KHR_non_semantic_info",
];

pub(crate) fn is_known_extension(name: &str) -> bool {
    extension_names().chain(UNLISTED_EXTENSIONS).any(|known| known == name)
}
