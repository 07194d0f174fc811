//! The structural verifier: the rules of the SPIR-V specification that hold in every environment.
//!
//! It follows `spirv-val`, but leaves out the layout of buffers, the types of built-ins, the operands of debug
//! information, and the operand types of kernel-only and most vendor instructions.
//!
//! What is newer than the tables is [excused](excused) rather than refused, and so are uses of the ids that it may
//! define. In a module that declares something unknown, only the rules that give a module its shape are sure to hold.

/// Returns a formatted [`Cause`] from the enclosing function.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::verify::cause($crate::verify::ErrorKind::Invalid, format_args!($($message)*)))
    };
}

macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            refuse!($($message)*);
        }
    };
}

/// [`require`], for one of the universal limits.
macro_rules! limit {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err($crate::verify::cause($crate::verify::ErrorKind::Limit, format_args!($($message)*)));
        }
    };
}

mod annotations;
mod arithmetic;
mod blocks;
mod composites;
mod constants;
mod control;
mod enablement;
mod entry_points;
mod glsl;
mod images;
mod invocations;
mod memory;
mod pointers;
mod reconvergence;
mod references;
mod shape;
mod site;
mod structure;
mod types;

use crate::binary::RawInstruction;
use crate::grammar::Fit;
use crate::text::{Literals, write_instruction};
use crate::{Contains, Function, Id, Inst, Module, Op, Section, literal_string};
pub use entry_points::suits_stage;
use rustc_hash::FxHashSet;
use site::Site;
use spirv::AddressingModel;
use std::cell::{OnceCell, RefCell};
use std::fmt;

/// What sort of rule a module breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// It is invalid.
    Invalid,
    /// It breaks no rule, but passes one of the universal limits, which an implementation is free to exceed.
    Limit,
}

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", .instruction.as_ref().map_or(String::new(), |text| format!("`{text}`: ")))]
pub struct Error {
    /// The instruction at fault, in assembly, unless the fault is that one is missing.
    pub instruction: Option<String>,
    /// The same, in the module that was checked.
    pub inst: Option<Inst>,
    pub cause: String,
    pub kind: ErrorKind,
}

impl Error {
    /// Whether the module is only too large or too deep, and may be valid.
    pub fn is_limit(&self) -> bool {
        self.kind == ErrorKind::Limit
    }
}

/// Leave to break some rules, as `spirv-val` gives it to code that a compiler has yet to make legal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Relaxations {
    /// Any logical pointer may be selected, stored, passed and returned.
    pub logical_pointers: bool,
    /// A struct may be stored to one of another type with like members.
    pub struct_stores: bool,
    /// A pointer argument need only be like its parameter, and an interpolant may be a value.
    pub before_legalization: bool,
}

/// Checks a whole module.
pub fn module(module: &Module) -> Result<(), Error> {
    Verifier::of_whole(module).whole()
}

/// The instructions of a valid module that are newer than the tables, or that break a rule which something newer may
/// have lifted. Nothing can be said of an edit to one of them.
pub fn excused(module: &Module) -> Vec<Inst> {
    if !module.may_hold_unknown() {
        return Vec::new();
    }
    let verifier = Verifier::of_whole(module);
    _ = verifier.whole();
    let mut excused = verifier.excused.into_inner();
    excused.sort_unstable();
    excused.dedup();
    excused
}

/// Checks one function of a module that is otherwise valid. What depends on the entry points that call it is left
/// out: their stages, their interfaces and recursion. It is for new code, so no rule is taken to have been lifted.
pub fn function(module: &Module, function: Function) -> Result<(), Error> {
    Verifier::new(module).function(function)
}

/// Checks one instruction where it stands: that it is enabled, that its ids are available, and their types.
pub fn instruction(module: &Module, inst: Inst) -> Result<(), Error> {
    Verifier::new(module).instruction(inst)
}

/// Why an instruction is invalid.
struct Cause {
    kind: ErrorKind,
    message: String,
}
type Verdict<T = ()> = Result<T, Cause>;

#[cold]
fn cause(kind: ErrorKind, message: fmt::Arguments) -> Cause {
    Cause { kind, message: message.to_string() }
}

struct Verifier<'m> {
    module: &'m Module,
    addressing: Option<AddressingModel>,
    /// The 8- and 16-bit types that the module may move and convert, but not compute with.
    storage_only: Contains,
    /// The instructions met so far that only some stages may execute.
    stage_bound: RefCell<Vec<(Function, Inst)>>,
    /// Whether a capability or extension that the tables lack may have lifted a rule.
    is_lenient: bool,
    excused: RefCell<Vec<Inst>>,
    extensions: OnceCell<FxHashSet<String>>,
    entry_functions: OnceCell<FxHashSet<Id>>,
    opaque_ids: OnceCell<FxHashSet<Id>>,
    unknown_types: OnceCell<FxHashSet<Id>>,
}

impl<'m> Verifier<'m> {
    fn new(module: &'m Module) -> Self {
        let model = module.section(Section::MemoryModel).find(|&inst| module.op(inst) == Op::MemoryModel);
        Verifier {
            module,
            addressing: model.and_then(|inst| AddressingModel::from_u32(*module.operands(inst).first()?)),
            storage_only: types::storage_only(module),
            stage_bound: RefCell::default(),
            is_lenient: false,
            excused: RefCell::default(),
            extensions: OnceCell::new(),
            entry_functions: OnceCell::new(),
            opaque_ids: OnceCell::new(),
            unknown_types: OnceCell::new(),
        }
    }

    fn of_whole(module: &'m Module) -> Self {
        Verifier { is_lenient: module.declares_unknown(), ..Verifier::new(module) }
    }

    fn whole(&self) -> Result<(), Error> {
        let module = self.module;
        for section in Section::ALL.into_iter().chain([Section::Graphs]) {
            module.section(section).try_for_each(|inst| self.marked_instruction(inst))?;
        }
        self.global_limits()?;
        let mut has_seen_body = false;
        for &function in module.functions() {
            self.function(function)?;
            let has_body = module.entry_block(function).is_some();
            let is_in_order = has_body || !has_seen_body;
            self.require(
                is_in_order,
                module.function_def(function),
                "it has no body, but follows a function with one",
            )?;
            has_seen_body = has_body;
        }
        self.entry_points()
    }

    #[cold]
    fn excuse(&self, inst: Inst) {
        self.excused.borrow_mut().push(inst);
    }

    /// The verdict of a rule that an extension could lift.
    #[inline]
    fn unless_lifted<E>(&self, inst: Inst, verdict: Result<(), E>) -> Result<(), E> {
        if verdict.is_err() && self.is_lenient {
            self.excuse(inst);
            return Ok(());
        }
        verdict
    }

    #[inline]
    fn marked_instruction(&self, inst: Inst) -> Result<(), Error> {
        self.module.markers(inst).try_for_each(|marker| self.instruction(marker))?;
        self.instruction(inst)
    }

    fn instruction(&self, inst: Inst) -> Result<(), Error> {
        Site::new(self, inst).check().map_err(|Cause { kind, message }| Error { kind, ..self.error(inst, &message) })
    }

    fn has_extension(&self, name: &str) -> bool {
        let module = self.module;
        let names =
            || module.section(Section::Extensions).map(|inst| literal_string(module.operands(inst)).0).collect();
        self.extensions.get_or_init(names).contains(name)
    }

    fn is_entry_point(&self, function: Id) -> bool {
        let functions = || self.module.entry_points().map(|entry| entry.function).collect();
        self.entry_functions.get_or_init(functions).contains(&function)
    }

    /// Whether `id` has no definition, but stands where an unknown instruction would have its result.
    fn is_opaque(&self, id: Id) -> bool {
        let candidates = || {
            let mut ids = FxHashSet::default();
            self.module.for_each_inst(|inst| {
                if !self.module.op(inst).is_known() {
                    ids.extend(self.module.ids(inst).iter().take(2));
                }
            });
            ids
        };
        self.module.def(id).is_none() && self.opaque_ids.get_or_init(candidates).contains(&id)
    }

    /// Whether the type is opaque, is newer than the tables, or is built on one that is.
    fn is_unknown_type(&self, ty: Id) -> bool {
        let module = self.module;
        let types = || {
            let mut types = FxHashSet::default();
            for inst in module.globals().filter(|&inst| module.op(inst).is_type()) {
                let is_unknown = |(_, id)| types.contains(&id) || self.is_opaque(id);
                if module.fit(inst) != Fit::Known || module.id_operands(inst).any(is_unknown) {
                    types.extend(module.result(inst));
                }
            }
            types
        };
        self.is_opaque(ty) || self.unknown_types.get_or_init(types).contains(&ty)
    }

    #[inline]
    fn require(&self, holds: bool, inst: Inst, cause: &str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.error(inst, cause)) }
    }

    #[inline]
    fn limit(&self, holds: bool, inst: Inst, cause: &str) -> Result<(), Error> {
        self.require(holds, inst, cause).map_err(|error| Error { kind: ErrorKind::Limit, ..error })
    }

    #[cold]
    fn error(&self, inst: Inst, cause: &str) -> Error {
        const SHOWN: usize = 160;
        let module = self.module;
        let (op, operands) = (module.op(inst), module.operands(inst));
        let (ty, result) = (module.result_type(inst).unwrap_or_default(), module.result(inst).unwrap_or_default());
        let source = Literals::source(op, ty, operands);
        let declaration = module.def(module.type_of(source).unwrap_or(source));
        let literals = declaration.map(|inst| Literals::declared_by(module.op(inst), module.operands(inst)));
        let mut text = String::new();
        let raw = RawInstruction { op, ty, result, operands, offset: 0 };
        let is_whole = write_instruction(&mut text, raw, literals.unwrap_or_default()).is_ok() && text.len() <= SHOWN;
        text.truncate(text.floor_char_boundary(SHOWN));
        let text = text.replace(char::is_control, " ") + if is_whole { "" } else { " ..." };
        Error { instruction: Some(text), inst: Some(inst), cause: cause.into(), kind: ErrorKind::Invalid }
    }
}
