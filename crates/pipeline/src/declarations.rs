//! The one table of a module's types, layouts and constants.

use std::sync::Arc;

use ir::binary::RawInstruction;
use ir::{Id, Op};
use rustc_hash::FxHashMap;

use crate::types::Type;
use crate::{Constant, Decorations, Specialised};

/// Names the feature that keeps a declaration or an instruction from being understood.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(pub String);

impl Refusal {
    /// For operands that are not as expected. A newer SPIR-V may allow them, so this does not call them wrong.
    pub fn of_form(op: Op) -> Refusal {
        Refusal(format!("this form of {op}"))
    }

    /// For a stage that can only be built.
    pub(crate) fn of_running(stage: spirv::ExecutionModel) -> Refusal {
        Refusal(format!("running the {} stage", crate::stage_name(stage).replace('_', " ")))
    }
}

pub(crate) type Result<T> = std::result::Result<T, Refusal>;

/// A declaration that is not understood does no harm until it is asked for. Specialisation constants have the
/// values that the pipeline gives them, or else their defaults.
pub struct Declarations {
    pub decorations: Decorations,
    types: FxHashMap<Id, Result<Arc<Type>>>,
    constants: FxHashMap<Id, Result<Constant>>,
    /// What each typed pointer leads to.
    pointees: FxHashMap<Id, Id>,
    /// How many more scalars of constants may be spelled out.
    pub(crate) room: u32,
}

impl Declarations {
    pub(crate) fn new(globals: &[RawInstruction], specialisation: &[Specialised]) -> Declarations {
        let mut this = Declarations {
            decorations: Decorations::new(globals),
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            pointees: FxHashMap::default(),
            room: crate::constants::MAX_SCALARS,
        };
        for inst in globals {
            if let (Op::TypePointer, &[_, pointee]) = (inst.op, inst.operands) {
                this.pointees.insert(inst.result, Id(pointee));
            }
            match (inst.op, inst.operands) {
                (Op::TypeForwardPointer, &[pointer, ..]) => {
                    this.types.insert(Id(pointer), Ok(Arc::new(Type::address(Id(pointer)))));
                }
                (op, _) if op.is_type() => drop(this.types.insert(inst.result, this.read_type(inst).map(Arc::new))),
                (op, _) if op.is_constant() || op == Op::Undef => {
                    let constant = this.specialised(inst, specialisation).map_or_else(|| this.evaluate(inst), Ok);
                    this.constants.insert(inst.result, constant);
                }
                _ => {}
            }
        }
        this
    }

    pub fn ty(&self, id: Id) -> Result<&Arc<Type>> {
        look_up(&self.types, id, "type")
    }

    /// What a pointer of any kind leads to. `None` if it is untyped, or no pointer.
    pub fn pointee<'a>(&'a self, pointer: &'a Type) -> Option<Result<&'a Arc<Type>>> {
        let declared = || self.pointees.get(&pointer.id).map(|&pointee| self.ty(pointee));
        pointer.pointer().map(|(_, pointee)| Ok(pointee)).or_else(declared)
    }

    /// The value of a constant, or of an `OpUndef` outside functions.
    pub fn constant(&self, id: Id) -> Result<&Constant> {
        look_up(&self.constants, id, "constant")
    }

    /// A scalar constant as a length, a size or a scope. One that is too large is past every limit too.
    pub fn number(&self, id: Id) -> Result<u32> {
        let bits = self.constant(id)?.bits().ok_or_else(|| Refusal(format!("the expression {id} as a size")))?;
        Ok(bits.try_into().unwrap_or(u32::MAX))
    }
}

fn look_up<'a, T>(table: &'a FxHashMap<Id, Result<T>>, id: Id, what: &str) -> Result<&'a T> {
    table.get(&id).ok_or_else(|| Refusal(format!("{id} as a {what}")))?.as_ref().map_err(Refusal::clone)
}
