//! Which scalars in memory a module takes for device addresses, and what it expects to find at them.
//!
//! This only guides made-up inputs, so a wrong guess costs a run and misleads no verdict.

use ir::Id;
use ir::binary::RawInstruction;
use rustc_hash::FxHashMap;
use spirv::Decoration;

use super::address_flow::Flow;
use crate::types::{Kind, Shape, Type};
use crate::{Declarations, Layout};

/// A member of every struct of one type or, without a member, a type that lies at an address all by itself.
pub(super) type Site = (Id, Option<u32>);

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Addresses {
    /// What each type of pointer declares.
    declared: FxHashMap<Id, Layout>,
    /// What casts and arithmetic make of the addresses at each site.
    expected: FxHashMap<Site, Vec<Layout>>,
    /// Whether the code can see the value of an address, and so tell the null pointer.
    pub(crate) are_seen: bool,
    /// Whether anything promises not to alias.
    pub(crate) are_restricted: bool,
}

impl Addresses {
    pub(super) fn new(globals: &[RawInstruction], code: &[RawInstruction], declarations: &Declarations) -> Addresses {
        let pointers = globals.iter().filter_map(|inst| declarations.ty(inst.result).ok());
        let declared = pointers
            .filter(|ty| ty.is_address())
            .filter_map(|ty| Some((ty.id, declarations.pointee(ty)?.and_then(Layout::of).ok()?)));
        let flow = Flow::new(globals, code, declarations);
        let any = |decoration| declarations.decorations.any(decoration);
        Addresses {
            declared: declared.collect(),
            expected: flow.expected(),
            are_seen: flow.are_seen,
            are_restricted: any(Decoration::Restrict) || any(Decoration::RestrictPointer),
        }
    }

    pub(crate) fn are_absent(&self) -> bool {
        self.declared.is_empty() && self.expected.is_empty()
    }

    /// The layouts of the memory that a scalar leads to, the most telling first. None unless it starts an address.
    pub(crate) fn leading_from(&self, holder: &Type, path: &[u32]) -> Vec<Layout> {
        let (mut site, mut parent, mut ty) = ((holder.innermost().id, None), holder, holder);
        for &index in path {
            let member = ty.members().get(index as usize).map(|member| &member.layout.ty);
            site = if member.is_some() { (ty.id, Some(index)) } else { site };
            let Some(part) = member.or(ty.elements().map(|(element, _)| element)) else { return Vec::new() };
            (parent, ty) = (ty, part);
        }
        let starts_pair = is_pair(parent) && path.last() == Some(&0);
        if !is_wide(ty) && !starts_pair {
            return Vec::new();
        }
        let declared = self.declared.get(&ty.id);
        let mut layouts: Vec<_> = self.expected.get(&site).into_iter().flatten().chain(declared).cloned().collect();
        let is_declared = |layout: &Layout| declared.is_some_and(|it| it.ty.innermost().id == layout.ty.innermost().id);
        layouts.sort_by_key(|layout| (!is_declared(layout), !layout.ty.holds.runtime_array));
        layouts
    }
}

pub(super) fn is_wide(ty: &Type) -> bool {
    matches!(ty.shape, Shape::Address | Shape::Scalar(Kind::Signed | Kind::Unsigned, 64))
}

pub(super) fn is_pair(ty: &Type) -> bool {
    matches!((&ty.shape, ty.scalar()), (Shape::Vector(_, 2), Some((Kind::Signed | Kind::Unsigned, 32))))
}
