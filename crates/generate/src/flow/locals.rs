//! What a routine carries along its paths: in values that meet in phis, or in variables as glslang writes them.

use super::routine::Routine;
use crate::operands::Source;
use crate::prelude::*;
use crate::value::Lanes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Values,
    Variables(StorageClass),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    Value(Value),
    Variable(Pointer),
}

#[derive(Clone, Debug)]
pub(super) struct Local {
    /// Tells it from one that another path has declared in the same place.
    pub key: Id,
    pub home: Home,
    /// With more than one, it is a struct or an array.
    pub members: Vec<Member>,
    /// Whether any step may change it. A counter is not free.
    pub is_free: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub num: Num,
    pub lanes: Lanes,
}

/// Which member of which local.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot {
    pub local: usize,
    pub member: usize,
}

impl Slot {
    pub fn first_of(local: usize) -> Slot {
        Slot { local, member: 0 }
    }
}

impl Home {
    fn holding(g: &mut Generator, value: Value, storage: Storage) -> Home {
        let Storage::Variables(class) = storage else { return Home::Value(value) };
        let variable = variable(g, class, value.ty);
        g.store(variable, value);
        Home::Variable(variable)
    }
}

impl Local {
    pub fn new(g: &mut Generator, home: Home, vals: &[Val], is_free: bool) -> Local {
        let members = vals.iter().map(|val| Member { num: val.num, lanes: val.lanes.clone() }).collect();
        Local { key: g.fresh(), home, members, is_free }
    }

    pub fn holding(g: &mut Generator, vals: &[Val], storage: Storage, is_free: bool) -> Local {
        let ty = type_for(g, vals);
        let whole = pack(g, ty, vals);
        let home = Home::holding(g, whole, storage);
        Local::new(g, home, vals, is_free)
    }

    pub fn whole(&self, g: &mut Generator) -> Value {
        match self.home {
            Home::Value(value) => value,
            Home::Variable(variable) => g.load(variable),
        }
    }

    pub fn read(&self, g: &mut Generator, member: usize) -> Val {
        let Member { num, lanes } = self.members[member].clone();
        match self.home {
            Home::Value(value) if self.members.len() == 1 => Val { value, num, lanes },
            Home::Value(whole) => g.emit(Op::CompositeExtract, num, (whole, member as u32), lanes),
            Home::Variable(variable) => {
                let place = self.place(g, variable, member);
                g.emit(Op::Load, num, place, lanes)
            }
        }
    }

    pub fn read_all(&self, g: &mut Generator) -> Vec<Val> {
        (0..self.members.len()).map(|member| self.read(g, member)).collect()
    }

    fn write(&mut self, g: &mut Generator, member: usize, val: &Val) {
        self.members[member].lanes = val.lanes.clone();
        match self.home {
            Home::Value(_) if self.members.len() == 1 => self.home = Home::Value(val.value),
            Home::Value(whole) => {
                self.home = Home::Value(g.value(Op::CompositeInsert, whole.ty, (val, whole, member as u32)));
            }
            Home::Variable(variable) => {
                let place = self.place(g, variable, member);
                g.store(place, val.value);
            }
        }
    }

    fn place(&self, g: &mut Generator, variable: Pointer, member: usize) -> Pointer {
        if self.members.len() == 1 { variable } else { g.part(variable, member as u32) }
    }

    pub fn tracks(&mut self) -> impl Iterator<Item = &mut Track> {
        self.members.iter_mut().flat_map(|member| &mut member.lanes)
    }

    pub fn forget(&mut self) {
        self.tracks().for_each(|track| *track = Track::Opaque);
    }
}

/// The type that holds these. Values of one type may share an array.
pub(super) fn type_for(g: &mut Generator, vals: &[Val]) -> Ty {
    let ty = vals[0].value.ty;
    match vals.len() {
        1 => ty,
        count if vals.iter().all(|val| val.value.ty == ty) && g.chance(50) => g.ty(Shape::Array(ty, count as u32)),
        _ => g.ty(Shape::Struct(vals.iter().map(|val| val.value.ty).collect())),
    }
}

pub(super) fn pack(g: &mut Generator, ty: Ty, vals: &[Val]) -> Value {
    if let [only] = vals { only.value } else { g.value(Op::CompositeConstruct, ty, &Vec::from_iter(vals)) }
}

fn variable(g: &mut Generator, class: StorageClass, ty: Ty) -> Pointer {
    if class == StorageClass::Function { g.local(ty) } else { g.variable(class, ty) }
}

impl Routine {
    /// Gives its number.
    pub fn declare(&mut self, g: &mut Generator, vals: &[Val], is_free: bool) -> usize {
        self.locals.push(Local::holding(g, vals, self.storage, is_free));
        self.locals.len() - 1
    }

    /// One that must be written before it is read. No step chooses it, since it is neither free nor exact.
    pub fn declare_undefined(&mut self, g: &mut Generator, num: Num) -> Slot {
        let ty = g.ty_of(num);
        let home = match self.storage {
            Storage::Values if g.chance(30) => Home::Value(g.value(Op::Undef, ty, ())),
            Storage::Values => Home::Value(g.declare_once(Op::Undef, ty, ())),
            Storage::Variables(class) => Home::Variable(variable(g, class, ty)),
        };
        let members = vec![Member { num, lanes: num.opaque_lanes() }];
        self.locals.push(Local { key: g.fresh(), home, members, is_free: false });
        Slot::first_of(self.locals.len() - 1)
    }

    /// A free local whose first member has this type. It must come before the routine's constructs.
    pub fn declare_free(&mut self, g: &mut Generator, num: Num) {
        if g.chance(25) {
            let first = constant(g, num);
            return self.declare_constant(g, first.value.ty, &[first]);
        }
        let mut vals = vec![self.leaf(g, num)];
        if g.sometimes("composite locals", 15) {
            let other = if g.chance(50) { num } else { self.carried_num(g) };
            vals.push(self.leaf(g, other));
        }
        self.declare(g, &vals, true);
    }

    /// The same for one that starts with these constants.
    pub fn declare_constant(&mut self, g: &mut Generator, ty: Ty, vals: &[Val]) {
        let parts = Vec::from_iter(vals.iter().map(|val| val.value));
        let whole = if let [only] = parts[..] { only } else { g.composite(ty, &parts) };
        let is_variable = self.storage == Storage::Variables(StorageClass::Function);
        let home = match is_variable && self.may_initialise && g.sometimes("initialised locals", 60) {
            true => Home::Variable(g.local_with(ty, Some(whole))),
            false => Home::holding(g, whole, self.storage),
        };
        self.locals.push(Local::new(g, home, vals, true));
    }

    /// Later code of the scope may use it too.
    pub fn read(&self, g: &mut Generator, slot: Slot) -> Val {
        let val = self.locals[slot.local].read(g, slot.member);
        if g.pool.last().is_none_or(|last| last.value != val.value) {
            g.pool.push(val.clone());
        }
        val
    }

    pub fn write(&mut self, g: &mut Generator, slot: Slot, val: &Val) {
        self.locals[slot.local].write(g, slot.member, val);
    }

    pub fn num(&self, slot: Slot) -> Num {
        self.locals[slot.local].members[slot.member].num
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let members = |(local, it): (usize, &Local)| (0..it.members.len()).map(move |member| Slot { local, member });
        self.locals.iter().enumerate().flat_map(members)
    }

    pub fn any_free(&self, g: &mut Generator, suits: impl Fn(Slot) -> bool) -> Option<Slot> {
        self.any_slot(g, |slot| self.locals[slot.local].is_free && suits(slot))
    }

    /// A counter or a parameter, if it is an exact scalar.
    pub fn any_fixed(&self, g: &mut Generator, suits: impl Fn(Num) -> bool) -> Option<Slot> {
        self.any_slot(g, |slot| self.is_fixed(slot) && suits(self.num(slot)))
    }

    pub fn is_fixed(&self, slot: Slot) -> bool {
        let local = &self.locals[slot.local];
        !local.is_free && matches!(local.members[slot.member].lanes[..], [Track::Exact(_)])
    }

    fn any_slot(&self, g: &mut Generator, suits: impl Fn(Slot) -> bool) -> Option<Slot> {
        let slots = Vec::from_iter(self.slots().filter(|&slot| suits(slot)));
        (!slots.is_empty()).then(|| g.any(&slots))
    }

    /// What the free locals hold.
    pub fn results(&self, g: &mut Generator) -> Vec<Val> {
        self.locals.iter().filter(|local| local.is_free).flat_map(|local| local.read_all(g)).collect()
    }
}

pub(super) fn constant(g: &mut Generator, num: Num) -> Val {
    g.new_leaf_from(Source::Constant, num)
}
