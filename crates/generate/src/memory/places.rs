//! Pointers into aggregates, and the instructions that go through them.

use std::rc::Rc;

use ir::Words;
use spirv::MemoryAccess;

use super::barriers::wide_scope;
use super::objects::path_to;
use super::spaces::{Home, Space};
use super::types::{Type, bytes};
use crate::operands::Source;
use crate::prelude::*;

/// Past this, no alignment is promised.
const MOST_ALIGNMENT: u32 = 16;

/// A pointer, whose access chain may be still to come.
#[derive(Clone)]
pub struct Place {
    /// The pointer that the chain starts from, and what that points to.
    pub base: Id,
    pub base_ty: Ty,
    pub indices: Vec<Value>,
    pub of: Rc<Type>,
    /// The number of its first scalar in the model. It is exact.
    pub first: Track,
    /// Of its address.
    pub alignment: u32,
    /// Whether `base` is a variable.
    pub is_variable: bool,
    pub space: Space,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

impl Place {
    pub fn variable(id: Id, of: &Rc<Type>, space: Space) -> Place {
        let (base_ty, of, first) = (of.ty, of.clone(), Track::of(0));
        Place { base: id, base_ty, indices: Vec::new(), of, first, alignment: MOST_ALIGNMENT, is_variable: true, space }
    }

    /// A member of a block that has no [`Type`].
    pub fn member((base, base_ty): (Id, Ty), index: Value, of: &Rc<Type>, space: Space) -> Place {
        Place { base_ty, indices: vec![index], ..Place::variable(base, of, space) }
    }

    /// The same place through another pointer.
    pub fn through(&self, pointer: Id) -> Place {
        Place { base: pointer, base_ty: self.of.ty, indices: Vec::new(), is_variable: false, ..self.clone() }
    }

    /// The alignment that is left after a move by a multiple of `step` bytes.
    pub fn alignment_after(&self, step: u32) -> u32 {
        1 << (self.alignment | step).trailing_zeros()
    }

    /// An element that the model takes for the first, as it does the row of each invocation.
    pub fn row(&self, index: Value) -> Place {
        let (indices, of) = ([&self.indices[..], &[index]].concat(), self.of.parts[0].of.clone());
        Place { indices, of, alignment: self.alignment_after(self.of.stride), ..self.clone() }
    }

    /// The index must be exact.
    pub fn element(&self, g: &Generator, index: &Val) -> Place {
        let (row, last) = (self.row(index.value), self.of.parts.len() as u64 - 1);
        let moved = |[first, at]: [u64; 2]| Some(first + at.min(last) * row.of.cells as u64);
        Place { first: g.evaluate([&self.first, &index.lanes[0]], moved).expect("it has no domain"), ..row }
    }

    /// Where the model has a member or an element.
    pub fn first_of(&self, at: u32) -> Track {
        let cell = self.of.parts[at as usize].cell as u64;
        Track::Exact(self.first.points().into_iter().flatten().map(|first| first + cell).collect())
    }

    pub fn part(&self, g: &mut Generator, at: u32) -> Place {
        let part = &self.of.parts[at as usize];
        // The default length may be shorter, and a constant index must be good for that too.
        let index = if at > 0 && self.of.plan.is_overridden() {
            g.leaf_from(Source::Uniform, Num::UINT, |_| at.into())
        } else {
            let num = if self.of.is_struct() { g.any(&[Num::INT, Num::UINT]) } else { index_type(g) };
            g.splat(num, at.into())
        };
        let (indices, alignment) = ([&self.indices[..], &[index.value]].concat(), self.alignment_after(part.offset));
        Place { indices, of: part.of.clone(), first: self.first_of(at), alignment, ..self.clone() }
    }

    /// A random part that is wanted, of which there must be one.
    pub fn walk(&self, g: &mut Generator, is_wanted: &dyn Fn(&Type) -> bool) -> Place {
        path_to(g, &self.of, is_wanted).into_iter().fold(self.clone(), |mut place, at| {
            if !place.indices.is_empty() && g.sometimes("nested access chains", 20) {
                place = place.settled(g);
            }
            if place.of.is_struct() || place.of.plan.is_overridden() || !g.sometimes("dynamic indices", 55) {
                return place.part(g, at);
            }
            let count = place.of.parts.len() as u32;
            let index = match place.space.home {
                // Vulkan lets no index of push constants differ between invocations.
                Home::Pushed => g.leaf_from(Source::Uniform, Num::UINT, |rng| rng.random_range(0..count).into()),
                _ => index(g, count),
            };
            place.element(g, &index)
        })
    }

    pub fn pointer_ty(&self, g: &mut Generator) -> Ty {
        match self.space.is_untyped {
            true => untyped_pointer(g, self.space.class),
            false => g.ty(Shape::Pointer(self.space.class, self.of.ty)),
        }
    }

    /// Emits its access chain, with a result of this type.
    pub fn chain(&self, g: &mut Generator, ty: Ty) -> Id {
        let op = match (self.space.is_untyped, g.sometimes("OpInBoundsAccessChain", 15)) {
            (false, false) => Op::AccessChain,
            (false, true) => Op::InBoundsAccessChain,
            (true, false) => Op::UntypedAccessChainKHR,
            (true, true) => Op::UntypedInBoundsAccessChainKHR,
        };
        let pointer = g.value(op, ty, (self.space.is_untyped.then_some(self.base_ty), self.base, &self.indices));
        if self.space.is_non_uniform {
            g.decorate(pointer, Decoration::NonUniform, ());
        }
        pointer.id
    }

    /// With no chain left to emit.
    pub fn settled(&self, g: &mut Generator) -> Place {
        if self.indices.is_empty() && !g.sometimes("empty access chains", 2) {
            return self.clone();
        }
        let ty = self.pointer_ty(g);
        let pointer = self.chain(g, ty);
        let is_copied = !self.space.is_non_uniform && g.sometimes("copied pointers", 4);
        self.through(if is_copied { g.value(Op::CopyObject, ty, pointer).id } else { pointer })
    }

    pub fn pointer(&self, g: &mut Generator) -> Id {
        self.settled(g).base
    }

    /// Whether an access is wrong without memory operands.
    pub fn needs_operands(&self, g: &Generator) -> bool {
        self.space.home == Home::Physical || (self.space.is_shared && g.has_vulkan_model())
    }

    /// The mask of an access, and what follows it.
    pub fn operands(&self, g: &mut Generator, access: Access, must_align: bool) -> Words {
        let (mut mask, mut alignment, mut scope) = (MemoryAccess::NONE, None, None);
        mask.set(MemoryAccess::VOLATILE, g.sometimes("volatile accesses", 2));
        mask.set(MemoryAccess::NONTEMPORAL, g.sometimes("Nontemporal", 1));
        let is_physical = self.space.home == Home::Physical;
        if is_physical || must_align || (self.space.is_laid_out && g.sometimes("Aligned", 1)) {
            let widest = self.of.scalars(0).into_iter().map(|(num, _)| bytes(num)).max();
            mask |= MemoryAccess::ALIGNED;
            alignment = Some(if is_physical && g.chance(60) { self.alignment } else { widest.unwrap_or(4) });
        }
        if g.has_vulkan_model() && self.space.is_visible() && (self.space.is_shared || g.chance(30)) {
            mask |= MemoryAccess::NON_PRIVATE_POINTER;
            if self.space.is_shared || g.chance(60) {
                scope = Some(wide_scope(g, self.space));
                mask |= match access {
                    Access::Read => MemoryAccess::MAKE_POINTER_VISIBLE,
                    Access::Write => MemoryAccess::MAKE_POINTER_AVAILABLE,
                };
            }
        }
        (mask.bits(), alignment, scope).into_words()
    }

    /// Only emits the instruction, as does the next. The model is the caller's to keep.
    pub fn load(&self, g: &mut Generator) -> Value {
        let (pointer, operands) = (self.pointer(g), self.operands(g, Access::Read, false));
        g.value(Op::Load, self.of.ty, (pointer, unless_plain(&operands)))
    }

    pub fn store(&self, g: &mut Generator, value: Value) {
        let (pointer, operands) = (self.pointer(g), self.operands(g, Access::Write, false));
        g.effect(Op::Store, (pointer, value, unless_plain(&operands)));
    }
}

/// Masks that are all empty are left out.
pub fn unless_plain(operands: &[u32]) -> &[u32] {
    if operands.iter().all(|&word| word == 0) { &[] } else { operands }
}

pub fn untyped_pointer(g: &mut Generator, class: StorageClass) -> Ty {
    Ty(g.declare_once(Op::TypeUntypedPointerKHR, Ty::NONE, class).id)
}

pub fn index_type(g: &mut Generator) -> Num {
    let width = if g.sometimes("indices of other widths", 10) { g.int_width() } else { 32 };
    g.any(&[Num::INT, Num::UINT]).with_width(width)
}

/// An exact index. Some are an earlier value and an offset, from which a compiler may tell that two differ.
pub fn index(g: &mut Generator, bound: u32) -> Val {
    let is_small = |val: &Val| {
        val.num.is_int() && val.num.lanes == 1 && val.lanes[0].exact().is_some_and(|all| all.iter().all(|&at| at < 16))
    };
    if let Some(earlier) = g.chance(45).then(|| g.earlier(is_small)).flatten() {
        let all = earlier.lanes[0].exact().unwrap_or_default();
        let (least, most) = all.iter().fold((u64::MAX, 0), |(least, most), &at| (least.min(at), most.max(at)));
        if let Some(room) = bound.checked_sub((most - least) as u32).filter(|&room| room > 0) {
            let offset = u64::from(g.below(room)).wrapping_sub(least) & mask(earlier.num.width);
            if offset == 0 {
                return earlier;
            }
            let offset = g.splat(earlier.num, offset);
            return g.int(Op::IAdd, &earlier, &offset);
        }
    }
    let num = index_type(g);
    let source = g.any(&[Source::Uniform, Source::Varying, Source::Varying]);
    match g.chance(25) {
        true => g.index_below(bound),
        false => g.leaf_from(source, num, |rng| rng.random_range(0..bound).into()),
    }
}
