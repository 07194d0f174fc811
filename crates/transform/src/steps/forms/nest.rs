//! Composites within composites, with one place for a value. All other parts are decoys.

use super::opaque::Opaque;
use super::route::{Route, Variable};
use crate::steps::prelude::*;
use crate::wire::enumeration;

enumeration! {
    pub struct LayerForm {
        0 => ARRAY,
        /// All members have one type.
        1 => STRUCT,
        /// The other members are a bool, a float and a vector, in turn.
        2 => MIXED_STRUCT,
        /// A vector of scalars, or a matrix of float vectors.
        3 => LANES,
    }
}

message! {
    /// One composite of a nest. They are listed from the outside in.
    #[derive(Copy)]
    pub struct Layer {
        1 => form: LayerForm,
        2 => count: u32,
        /// The part that holds the value.
        3 => index: u32,
    }
}

const MAX_LAYERS: usize = 3;
const MAX_PARTS: u32 = 4;
const MAX_PLACES: u32 = 24;

/// Depth 0 is the whole, and the greatest depth is the value.
pub(super) struct Nest {
    pub types: Vec<Id>,
    pub path: Vec<u32>,
}

impl Nest {
    pub fn new(r: &mut Route, layers: &[Layer], innermost: Id) -> Check<Nest> {
        require(
            layers.len() <= MAX_LAYERS
                && layers.iter().all(|layer| layer.index < layer.count && layer.count <= MAX_PARTS)
                && layers.iter().map(|layer| layer.count).product::<u32>() <= MAX_PLACES,
            "the nest is too large, or an index is out of range",
        )?;
        let mut types = vec![innermost];
        for &layer in layers.iter().rev() {
            types.insert(0, r.layer_type(layer, types[0])?);
        }
        Ok(Nest { types, path: layers.iter().map(|layer| layer.index).collect() })
    }

    pub fn bottom(&self) -> usize {
        self.path.len()
    }

    pub fn depth(&self, depth: u32) -> Check<usize> {
        Some(depth as usize).filter(|&depth| depth <= self.bottom()).or_refuse("the nest is not that deep")
    }

    /// Builds outwards from `value`, which is at the depth `from`. `make` is given each type and its parts.
    pub fn wrap_with(
        &self,
        r: &mut Route,
        value: Id,
        [from, to]: [usize; 2],
        make: impl Fn(&mut Route, Id, &[Id]) -> Id,
    ) -> Id {
        (to..from).rev().fold(value, |inner, depth| {
            let types = r.part_types(self.types[depth]).into_iter().zip(0..);
            let parts: Vec<Id> =
                types.map(|(ty, at)| if at == self.path[depth] { inner } else { r.decoy(ty) }).collect();
            make(r, self.types[depth], &parts)
        })
    }

    /// Takes what holds the value from one depth to another, by constructing or extracting.
    pub fn carry(&self, r: &mut Route, value: Id, from: usize, to: usize) -> Id {
        if from < to {
            return r.add(Op::CompositeExtract, self.types[to], (value, &self.path[from..to]));
        }
        self.wrap_with(r, value, [from, to], |r, ty, parts| r.add(Op::CompositeConstruct, ty, parts))
    }

    /// A pointer to that depth of a variable that holds the whole.
    pub fn point(&self, r: &mut Route, variable: Variable, depth: usize, opaque: Opaque) -> Id {
        if depth == 0 {
            return variable.id;
        }
        let index = |(&ty, &index): (&Id, &u32)| match r.declaration(ty).op {
            Op::TypeStruct => r.uint(index),
            _ => opaque.uint(r, index),
        };
        let indices: Vec<Id> = self.types.iter().zip(&self.path[..depth]).map(index).collect();
        let ty = r.ty(Op::TypePointer, (variable.class, self.types[depth]));
        r.add(Op::AccessChain, ty, (variable.id, &indices))
    }

    /// Loads at that depth, and extracts the value from there.
    pub fn read(&self, r: &mut Route, variable: Variable, depth: usize, opaque: Opaque) -> Id {
        let pointer = self.point(r, variable, depth, opaque);
        let loaded = r.add(Op::Load, self.types[depth], pointer);
        self.carry(r, loaded, depth, self.bottom())
    }

    /// Builds a `ty` from the parts of `whole`, one by one.
    pub fn rebuild(&self, r: &mut Route, whole: Id, ty: Id) -> Id {
        let types = r.part_types(self.types[0]).into_iter().zip(0u32..);
        let parts: Vec<Id> = types.map(|(ty, index)| r.add(Op::CompositeExtract, ty, (whole, index))).collect();
        r.add(Op::CompositeConstruct, ty, &parts)
    }
}

impl Route<'_> {
    fn layer_type(&mut self, Layer { form, count, index }: Layer, inner: Id) -> Check<Id> {
        Ok(match form {
            LayerForm::ARRAY => {
                let length = self.uint(count);
                self.ty(Op::TypeArray, [inner, length])
            }
            LayerForm::STRUCT | LayerForm::MIXED_STRUCT => {
                let member = |at| if at == index || form == LayerForm::STRUCT { inner } else { self.filler_type(at) };
                let members: Vec<Id> = (0..count).map(member).collect();
                self.ty(Op::TypeStruct, &members)
            }
            LayerForm::LANES if count > 1 => {
                let Instruction { op, operands, .. } = self.declaration(inner);
                match op {
                    Op::TypeBool | Op::TypeInt | Op::TypeFloat => self.ty(Op::TypeVector, (inner, count)),
                    Op::TypeVector if self.declaration(Id(operands[0])).op == Op::TypeFloat => {
                        self.ty(Op::TypeMatrix, (inner, count))
                    }
                    _ => return Err(Refusal("no vector or matrix has such parts")),
                }
            }
            _ => return Err(Refusal("no composite has that form")),
        })
    }

    fn filler_type(&mut self, position: u32) -> Id {
        match position % 3 {
            0 => self.bool_type(),
            1 => self.ty(Op::TypeFloat, 32),
            _ => {
                let uint = self.uint_type();
                self.ty(Op::TypeVector, (uint, 3))
            }
        }
    }

    /// For a type of a nest. A scalar has none.
    pub fn part_types(&self, ty: Id) -> Vec<Id> {
        let Instruction { op, operands, .. } = self.declaration(ty);
        match op {
            Op::TypeStruct => operands.into_iter().map(Id).collect(),
            Op::TypeArray => vec![Id(operands[0]); self.declaration(Id(operands[1])).operands[0] as usize],
            Op::TypeVector | Op::TypeMatrix => vec![Id(operands[0]); operands[1] as usize],
            _ => Vec::new(),
        }
    }

    /// A constant that a live value is unlikely to equal, so that reading the wrong part shows.
    pub fn decoy(&mut self, ty: Id) -> Id {
        match self.declaration(ty).op {
            Op::TypeBool => self.constant(Op::ConstantFalse, ty, ()),
            Op::TypeInt => self.constant(Op::Constant, ty, 77),
            Op::TypeFloat => self.constant(Op::Constant, ty, 7.75f32.to_bits()),
            _ => {
                let parts: Vec<Id> = self.part_types(ty).into_iter().map(|part| self.decoy(part)).collect();
                self.constant(Op::ConstantComposite, ty, &parts)
            }
        }
    }
}

/// At least one layer around a value of this type.
pub(super) fn random_layers(fz: &mut Fuzzer, ty: Id) -> Vec<Layer> {
    let is_float = matches!(fz.lane_ty(ty), Type::Float { .. });
    let mut lane_layers = u32::from(fz.lanes(ty).1 == 1) + u32::from(is_float);
    let (mut layers, mut room) = (Vec::new(), MAX_PLACES);
    for _ in 0..fz.between(1..=MAX_LAYERS as u32) {
        lane_layers = if fz.coin() { lane_layers } else { 0 };
        let (form, least) = match lane_layers {
            0 => (LayerForm(fz.between(0..=3) % 3), 1),
            _ => (LayerForm::LANES, 2),
        };
        let count = fz.between(least..=MAX_PARTS.min(room));
        layers.insert(0, Layer { form, count, index: fz.between(0..=count - 1) });
        (lane_layers, room) = (lane_layers.saturating_sub(1), room / count);
    }
    layers
}

pub(super) fn random_depth(fz: &mut Fuzzer, layers: &[Layer]) -> u32 {
    fz.between(0..=layers.len() as u32)
}

/// The passes that build on composite values.
pub(super) const AFTER_VALUES: &[&str] = &["apply-synonyms", "composite-extracts", "exchange-loops", "twin-types"];

/// The passes that build on composite variables.
pub(super) const AFTER_VARIABLES: &[&str] =
    &["split-access-chains", "empty-access-chains", "retype-counts", "load-through-parents", "outline-functions"];
