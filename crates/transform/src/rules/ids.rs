//! Turning the numbers in a message into things in the module.

use ir::{Block, Function, Id, Inst, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::outcome::{OrRefuse, require};
use crate::wire::{Fresh, Pair};
use crate::{Check, Context};

/// Checks that the ids of one message are fresh and differ from each other.
pub(crate) struct FreshIds<'a> {
    cx: &'a Context,
    /// Most messages list their ids in rising order, which needs no set.
    rising: SmallVec<[Id; 8]>,
    others: FxHashSet<Id>,
}

impl FreshIds<'_> {
    pub fn claim(&mut self, id: Fresh) -> Check<Id> {
        let id = self.cx.fresh(id)?;
        if self.rising.last().is_none_or(|&last| last < id) {
            self.rising.push(id);
        } else {
            require(self.rising.binary_search(&id).is_err() && self.others.insert(id), "a fresh id is given twice")?;
        }
        Ok(id)
    }

    pub fn claim_all(&mut self, ids: impl IntoIterator<Item = Fresh>) -> Check {
        ids.into_iter().try_for_each(|id| self.claim(id).map(drop))
    }
}

/// The value for `key` in a message's map, where the last pair with a key wins.
pub(crate) fn lookup<V: Copy>(map: &[Pair<Id, V>], key: Id) -> Option<V> {
    map.iter().rfind(|pair| pair.first == key).map(|pair| pair.second)
}

/// The same map, for many look-ups.
pub(crate) fn hashed<V: Copy>(map: &[Pair<Id, V>]) -> FxHashMap<Id, V> {
    map.iter().map(|pair| (pair.first, pair.second)).collect()
}

impl Context {
    /// An id that nothing defines at present.
    #[inline]
    pub(crate) fn fresh(&self, Fresh(id): Fresh) -> Check<Id> {
        require((1..Id::MAX_BOUND).contains(&id.0), "a fresh id is 0 or past the limit")?;
        require(self.def(id).is_none(), "a fresh id is already in use")?;
        Ok(id)
    }

    pub(crate) fn fresh_ids(&self) -> FreshIds<'_> {
        FreshIds { cx: self, rising: SmallVec::new(), others: FxHashSet::default() }
    }

    /// A list of just `count` ids that are fresh and differ.
    pub(crate) fn exactly_fresh(&self, ids: &[Fresh], count: usize) -> Check {
        require(ids.len() == count, "the number of fresh ids is wrong")?;
        self.fresh_ids().claim_all(ids.iter().copied())
    }

    /// The same, for a list that may have spare ids.
    pub(crate) fn enough_fresh(&self, ids: &[Fresh], count: usize) -> Check {
        require(ids.len() >= count, "there are too few fresh ids")?;
        self.fresh_ids().claim_all(ids.iter().copied())
    }

    /// Several ids that are fresh and differ.
    pub(crate) fn all_fresh<const N: usize>(&self, ids: [Fresh; N]) -> Check<[Id; N]> {
        for (position, &id) in ids.iter().enumerate() {
            self.fresh(id)?;
            require(!ids[..position].contains(&id), "a fresh id is given twice")?;
        }
        Ok(ids.map(|Fresh(id)| id))
    }

    #[inline]
    pub(crate) fn labelled(&self, label: Id) -> Check<Block> {
        self.block(label).or_refuse("the id is not a block's label")
    }

    #[inline]
    pub(crate) fn block_around(&self, inst: Inst) -> Check<Block> {
        self.block_of(inst).or_refuse("the instruction is not in a block")
    }

    #[inline]
    pub(crate) fn function_around(&self, inst: Inst) -> Check<Function> {
        self.function_of(inst).or_refuse("the instruction is not in a function")
    }

    /// A function that has a body.
    pub(crate) fn defined_function(&self, id: Id) -> Check<Function> {
        self.function(id)
            .filter(|&function| self.entry_block(function).is_some())
            .or_refuse("the id is not a function with a body")
    }

    /// The type of a value that a new instruction before `site` may take as an operand.
    #[inline]
    pub(crate) fn operand_type(&self, value: Id, site: Inst) -> Check<Id> {
        let ty = self.stored_type(value, site)?;
        self.require_unrounded(value).map(|()| ty)
    }

    /// The same for a store or a non-semantic instruction, which may also take a conversion with a rounding mode.
    #[inline]
    pub(crate) fn stored_type(&self, value: Id, site: Inst) -> Check<Id> {
        require(self.is_available_before(value, site), "an operand is not an available value")?;
        require(self.op_of(value) != Op::SampledImage, "the result of OpSampledImage may only be sampled")?;
        self.type_of(value).or_refuse("an operand is not an available value")
    }

    /// Whether facts may equate `id` with another. A decoration such as `NonUniform` or
    /// `RelaxedPrecision` would be lost or gained by exchanging the two.
    pub(crate) fn can_have_synonym(&self, id: Id) -> bool {
        let is_placeholder_pointer = matches!(self.op_of(id), Op::Undef | Op::ConstantNull)
            && self.type_of(id).is_some_and(|ty| self.op_of(ty) == Op::TypePointer);
        self.value_type(id).is_some()
            && self.op_of(id) != Op::SampledImage
            && !is_placeholder_pointer
            && !self.is_irrelevant(id)
            && !self.is_decorated(id)
    }
}
