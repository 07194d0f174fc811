//! What the passes of recipes share.

use ir::{Id, Inst, Op, Use};
use smallvec::SmallVec;

use super::subject::{is_words, takes_values};
use super::{Draft, Operand, Recipe};
use crate::Context;
use crate::fuzzer::{Chance, Fuzzer};
use crate::rules::int_capability;
use crate::wire::IdUseDescriptor;

/// No recipe asks for more declarations than this.
const MAX_DECLARATIONS: usize = 24;

/// Adds the declarations that the step lacks, gives it its fresh ids, and applies it.
pub(crate) fn complete(fz: &mut Fuzzer, mut step: impl Recipe) -> Option<()> {
    for _ in 0..MAX_DECLARATIONS {
        let mut draft = Draft::new(fz, &[]);
        if step.draft(&mut draft).is_err() {
            draft.missing?(fz)?;
            continue;
        }
        let count = draft.taken;
        *step.fresh_ids() = fz.fresh_id_list(count);
        return fz.apply(step);
    }
    None
}

/// A random operand of the instruction that suits, with its type.
fn pick_operand(fz: &mut Fuzzer, inst: Inst, suits: impl Fn(&Context, Use, Id) -> bool) -> Option<(Use, Id)> {
    let typed = fz.id_operands(inst).filter_map(|(index, id)| Some((Use { inst, index }, fz.type_of(id)?)));
    let suiting: SmallVec<[(Use, Id); 4]> = typed.filter(|&(at, ty)| suits(fz, at, ty)).collect();
    fz.pick(&suiting)
}

/// Visits a random operand of some live instructions, for [`Draft::data_operand`]. `suits` is given its value and type.
pub(crate) fn for_each_data_operand(
    fz: &mut Fuzzer,
    chance: Chance,
    suits: impl Fn(&Context, Id, Id) -> bool,
    visit: impl Fn(&mut Fuzzer, IdUseDescriptor, Id) -> Option<()>,
) {
    let is_wanted = |op| !matches!(op, Op::Variable | Op::Load | Op::Branch | Op::SelectionMerge | Op::LoopMerge);
    fz.for_each_instruction(chance, is_wanted, |fz, inst| {
        let (at, ty) = pick_operand(fz, inst, |cx, at, ty| {
            let value = cx.id_at(at);
            cx.value_type(value).is_some() && suits(cx, value, ty)
        })?;
        Operand::of(fz, at).ok().filter(|operand| fz.is_handy_type(ty) && fz.inst_may_run(operand.site))?;
        let descriptor = fz.describe_use(at);
        visit(fz, descriptor, ty)
    });
}

/// Makes a step for a random operand of some instructions. `suits` is given the operand and its type.
pub(crate) fn detour_operands<R: Recipe>(
    fz: &mut Fuzzer,
    chance: Chance,
    suits: impl Fn(&Context, Use, Id) -> bool,
    make: impl Fn(&mut Fuzzer, IdUseDescriptor) -> Option<R>,
) {
    fz.for_each_instruction(chance, takes_values, |fz, inst| {
        let (at, _) = pick_operand(fz, inst, &suits)?;
        let descriptor = fz.describe_use(at);
        let step = make(fz, descriptor)?;
        complete(fz, step)
    });
}

/// The same, for operands that are 32-bit integers or vectors of them.
pub(crate) fn detour_int_operands<R: Recipe>(
    fz: &mut Fuzzer,
    chance: Chance,
    make: impl Fn(&mut Fuzzer, IdUseDescriptor) -> Option<R>,
) {
    detour_operands(fz, chance, |cx, _, ty| is_words(cx, ty), make);
}

/// Those of the widths of integer that the module has or may be given.
pub(crate) fn int_widths(fz: &Fuzzer) -> SmallVec<[u32; 3]> {
    [8, 16, 64].into_iter().filter(|&width| int_capability(width).is_some_and(|needed| fz.may_use(needed))).collect()
}

/// The passes that build on a detour.
pub(crate) const AFTER_DETOURS: &[&str] = &["apply-synonyms", "flip-signedness", "obfuscate-constants"];

/// A word of the sorts at which folding goes wrong: small, negative, at a power of two, or any.
pub(crate) fn awkward_word(fz: &mut Fuzzer) -> u32 {
    match fz.below(6) {
        0 | 1 => fz.between(0..=8),
        2 => fz.between(1..=8).wrapping_neg(),
        3 => (1u32 << fz.between(1..=31)) - fz.between(0..=1),
        4 => (1u32 << 31) - 1 + fz.between(0..=2),
        _ => fz.random_word(),
    }
}
