//! Composites within composites, with one place for a value. All other parts are decoys.

use ir::build::Pointer;

use super::opaque::Opaque;
use crate::recipe::*;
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
    pub types: Vec<Ty>,
    pub path: Vec<u32>,
}

impl Nest {
    pub fn new(d: &mut Draft, layers: &[Layer], innermost: Ty) -> Check<Nest> {
        require(
            layers.len() <= MAX_LAYERS
                && layers.iter().all(|layer| layer.index < layer.count && layer.count <= MAX_PARTS)
                && layers.iter().map(|layer| layer.count).product::<u32>() <= MAX_PLACES,
            "the nest is too large, or an index is out of range",
        )?;
        let mut types = vec![innermost];
        for &layer in layers.iter().rev() {
            types.insert(0, d.layer_type(layer, types[0])?);
        }
        Ok(Nest { types, path: layers.iter().map(|layer| layer.index).collect() })
    }

    pub fn whole_type(&self) -> Ty {
        self.types[0]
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
        d: &mut Draft,
        value: Value,
        [from, to]: [usize; 2],
        make: impl Fn(&mut Draft, Ty, &[Value]) -> Value,
    ) -> Value {
        (to..from).rev().fold(value, |inner, depth| {
            let types = d.parts(self.types[depth]).into_iter().zip(0..);
            let parts: Vec<Value> =
                types.map(|(ty, at)| if at == self.path[depth] { inner } else { d.decoy(ty) }).collect();
            make(d, self.types[depth], &parts)
        })
    }

    /// Takes what holds the value from one depth to another, by constructing or extracting.
    pub fn carry(&self, d: &mut Draft, value: Value, from: usize, to: usize) -> Value {
        if from < to {
            return d.value(Op::CompositeExtract, self.types[to], (value, &self.path[from..to]));
        }
        self.wrap_with(d, value, [from, to], |d, ty, parts| d.value(Op::CompositeConstruct, ty, parts))
    }

    /// A pointer to that depth of a variable that holds the whole.
    pub fn point(&self, d: &mut Draft, variable: Pointer, depth: usize, opaque: Opaque) -> Pointer {
        if depth == 0 {
            return variable;
        }
        let index = |(&ty, &index): (&Ty, &u32)| match d.shape_of(ty).into_owned() {
            Shape::Struct(_) => d.uint(index),
            _ => opaque.uint(d, index),
        };
        let indices: Vec<Value> = self.types.iter().zip(&self.path[..depth]).map(index).collect();
        d.chain(variable, variable.class, &indices, self.types[depth])
    }

    /// Loads at that depth, and extracts the value from there.
    pub fn read(&self, d: &mut Draft, variable: Pointer, depth: usize, opaque: Opaque) -> Value {
        let pointer = self.point(d, variable, depth, opaque);
        let loaded = d.load(pointer);
        self.carry(d, loaded, depth, self.bottom())
    }

    /// Builds a `ty` from the parts of `whole`, one by one.
    pub fn rebuild(&self, d: &mut Draft, whole: Value, ty: Ty) -> Value {
        let types = d.parts(self.whole_type()).into_iter().zip(0u32..);
        let parts: Vec<Value> = types.map(|(ty, index)| d.value(Op::CompositeExtract, ty, (whole, index))).collect();
        d.value(Op::CompositeConstruct, ty, &parts)
    }
}

impl Draft<'_> {
    fn layer_type(&mut self, Layer { form, count, index }: Layer, inner: Ty) -> Check<Ty> {
        Ok(match form {
            LayerForm::ARRAY => self.ty(Shape::Array(inner, count)),
            LayerForm::STRUCT | LayerForm::MIXED_STRUCT => {
                let member = |at| if at == index || form == LayerForm::STRUCT { inner } else { self.filler_type(at) };
                let members = (0..count).map(member).collect();
                self.ty(Shape::Struct(members))
            }
            LayerForm::LANES if count > 1 => self.ty(match *self.shape_of(inner) {
                Shape::Bool | Shape::Int { .. } | Shape::Float { .. } => Shape::Vector(inner, count),
                Shape::Vector(lane, _) if *self.shape_of(lane) == Shape::FLOAT => Shape::Matrix(inner, count),
                _ => return Err(Refusal("no vector or matrix has such parts")),
            }),
            _ => return Err(Refusal("no composite has that form")),
        })
    }

    fn filler_type(&mut self, position: u32) -> Ty {
        match position % 3 {
            0 => self.ty(Shape::Bool),
            1 => self.ty(Shape::FLOAT),
            _ => self.vector(Shape::UINT, 3),
        }
    }

    /// A constant that a live value is unlikely to equal, so that reading the wrong part shows.
    pub fn decoy(&mut self, ty: Ty) -> Value {
        match self.shape_of(ty).into_owned() {
            Shape::Bool => self.scalar(ty, 0),
            Shape::Int { .. } => self.scalar(ty, 77),
            Shape::Float { .. } => self.scalar(ty, 7.75f32.to_bits().into()),
            _ => {
                let parts: Vec<Value> = self.parts(ty).into_iter().map(|part| self.decoy(part)).collect();
                self.composite(ty, &parts)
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
