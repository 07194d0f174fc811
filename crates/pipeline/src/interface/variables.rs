//! The inputs and outputs of an entry point, and the locations that they take.

use std::sync::Arc;

use ir::Id;
use spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};

use super::reflect::{Reflector, Target, scalar};
use super::{Interface, MAX_LOCATIONS, StageComponent};
use crate::Layout;
use crate::declarations::{Refusal, Result};
use crate::types::{Shape, Type};

const MAX_STAGE_PARTS: u32 = 1 << 20;

/// What an input or output has a value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    Vertex,
    Patch,
    Primitive,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StageVariable {
    pub variable: Id,
    /// Its type for one vertex, patch or primitive.
    pub ty: Arc<Type>,
    /// The length of the array around `ty`, in a stage that sees several vertices or primitives at once.
    pub count: Option<u32>,
    pub rate: Rate,
    /// The built-in that it is, or those of its members, each with its number of scalars.
    pub built_ins: Vec<(BuiltIn, u32)>,
}

/// Where the next scalar of a stage variable goes.
#[derive(Clone, Copy)]
struct Cursor {
    variable: Id,
    index: u32,
    location: u32,
    component: u32,
    flat: bool,
}

impl Reflector<'_> {
    pub(super) fn add_stage_variable(
        &self,
        interface: &mut Interface,
        variable: Id,
        class: StorageClass,
        whole: &Arc<Type>,
    ) -> Result<()> {
        use ExecutionModel::*;
        let block = whole.innermost();
        let marked = |decoration| self.has((variable, None), decoration) || self.has((block.id, Some(0)), decoration);
        let own = self.decoration((variable, None), Decoration::BuiltIn);
        let rate = match own.and_then(BuiltIn::from_u32) {
            Some(BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter) => Rate::Patch,
            _ if marked(Decoration::Patch) => Rate::Patch,
            _ if marked(Decoration::PerPrimitiveEXT) => Rate::Primitive,
            _ => Rate::Vertex,
        };
        let is_input = class == StorageClass::Input;
        let is_arrayed = match interface.stage {
            TessellationControl => rate != Rate::Patch,
            TessellationEvaluation | Geometry => is_input && rate != Rate::Patch,
            MeshEXT | MeshNV => !is_input,
            Fragment => is_input && marked(Decoration::PerVertexKHR),
            _ => false,
        };
        let (ty, count) = match &whole.shape {
            Shape::Array { element, count, .. } if is_arrayed => (element, *count),
            _ => (whole, None),
        };
        let of_members = block.members().iter().filter_map(|member| Some((member.built_in?, member.layout.ty.cells)));
        let numbers: Vec<(u32, u32)> = own.map(|number| (number, ty.cells)).into_iter().chain(of_members).collect();
        // One that is newer than our tables is left out here, and refused by whatever would have to supply it.
        let known = numbers.iter().filter_map(|&(number, scalars)| Some((BuiltIn::from_u32(number)?, scalars)));
        let described = StageVariable { variable, ty: ty.clone(), count, rate, built_ins: known.collect() };
        let (variables, components, built_ins) = match is_input {
            true => (&mut interface.input_variables, &mut interface.inputs, &mut interface.built_in_inputs),
            false => (&mut interface.output_variables, &mut interface.outputs, &mut interface.built_in_outputs),
        };
        built_ins.extend(described.built_ins.iter().map(|(built_in, _)| *built_in));
        if numbers.is_empty() {
            let mut cursor = Cursor { variable, index: 0, location: 0, component: 0, flat: false };
            self.move_cursor(&mut cursor, (variable, None));
            self.assign_locations(&Layout::of(ty)?.ty, &mut cursor, components)?;
        }
        variables.extend((numbers.is_empty() || !described.built_ins.is_empty()).then_some(described));
        Ok(())
    }

    fn move_cursor(&self, cursor: &mut Cursor, target: Target) {
        cursor.location = self.decoration(target, Decoration::Location).unwrap_or(cursor.location);
        cursor.component = self.decoration(target, Decoration::Component).unwrap_or(0);
        cursor.flat |= self.has(target, Decoration::Flat);
    }

    fn assign_locations(&self, ty: &Type, cursor: &mut Cursor, out: &mut Vec<StageComponent>) -> Result<()> {
        let (scalar, count) = match &ty.shape {
            _ if ty.cells == 0 => return Ok(()),
            _ if ty.nodes > MAX_STAGE_PARTS => {
                return Err(Refusal(format!("an input or output of over {MAX_STAGE_PARTS} parts")));
            }
            Shape::Array { element, count: Some(length), .. } | Shape::Matrix(element, length) => {
                return (0..*length).try_for_each(|_| self.assign_locations(element, cursor, out));
            }
            Shape::Struct(members) => {
                let flat = cursor.flat;
                for (index, member) in (0..).zip(members) {
                    self.move_cursor(cursor, (ty.id, Some(index)));
                    self.assign_locations(&member.layout.ty, cursor, out)?;
                    cursor.flat = flat;
                }
                return Ok(());
            }
            Shape::Vector(component, count @ ..=4) => (scalar(component)?, *count),
            _ => (scalar(ty)?, 1),
        };
        let Cursor { variable, location: first, flat, .. } = *cursor;
        for position in (0..count).map(|index| cursor.component.min(3) + index * scalar.bits.div_ceil(32)) {
            let (location, component) = (first.saturating_add(position / 4), position % 4);
            if location >= MAX_LOCATIONS {
                return Err(Refusal(format!("locations from {MAX_LOCATIONS} up")));
            }
            out.push(StageComponent {
                variable,
                index: cursor.index,
                location,
                component,
                scalar,
                flat,
                overflows: position >= 4,
            });
            (cursor.index, cursor.location) = (cursor.index + 1, location + 1);
        }
        Ok(())
    }
}
