//! The values of scalar constants. Specialisation constants have none.

use super::Module;
use crate::{Id, Op};

impl Module {
    /// The literal words of an `OpConstant`, low word first.
    #[inline]
    pub fn constant_words(&self, id: Id) -> Option<&[u32]> {
        Some(self.operands(self.def_if(id, Op::Constant)?))
    }

    /// The bits of an integer or float `OpConstant` or `OpConstantNull`, zero-extended from its width.
    pub fn constant_bits(&self, id: Id) -> Option<u64> {
        let width = self.ty_of(id).width().filter(|width| (1..=64).contains(width))?;
        let bits = match self.constant_words(id) {
            Some(&[low]) => u64::from(low),
            Some(&[low, high]) => u64::from(high) << 32 | u64::from(low),
            _ => self.def_if(id, Op::ConstantNull).map(|_| 0)?,
        };
        Some(bits & u64::MAX >> (64 - width))
    }

    /// The value of an `OpConstantTrue` or `OpConstantFalse`.
    pub fn constant_bool(&self, id: Id) -> Option<bool> {
        match self.op_of(id) {
            Op::ConstantTrue => Some(true),
            Op::ConstantFalse => Some(false),
            _ => None,
        }
    }
}
