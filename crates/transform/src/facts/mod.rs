//! What is known about a module beyond its text: dead blocks, irrelevant values, synonyms and uniform values.
//!
//! Facts come from a `.facts` file and from the effects of steps. They are never withdrawn, and nothing here checks
//! that they are true. The shrinker takes snapshots, so everything lives in flat vectors.

mod closure;
mod descriptors;
mod equations;
mod messages;
mod partition;
mod rejected;
mod synonyms;
#[cfg(test)]
mod tests;
mod uniforms;

use std::sync::Arc;

use ir::{Id, Module, Op};

pub use descriptors::Data;
pub use messages::{
    BlockIsDead, ConstantUniform, DataSynonym, Fact, FunctionIsLivesafe, IdEquation, IdIsIrrelevant,
    PointeeIsIrrelevant, parse, to_json,
};
pub use rejected::Rejected;
use synonyms::{Synonyms, Trust};
pub use uniforms::KnownUniform;

/// A fact about a single id, as a bit of that id's byte.
#[derive(Clone, Copy)]
enum Mark {
    Dead = 1,
    Livesafe = 2,
    Irrelevant = 4,
    PointeeIrrelevant = 8,
    KnownUniform = 16,
    DoubtfullyLivesafe = 32,
}

/// The fact base. `add` says why it rejects a fact; the methods that effects call drop such a fact silently.
#[derive(Clone, Default)]
pub struct Facts {
    /// The [`Mark`]s of each id.
    marks: Vec<u8>,
    dead_blocks: Vec<Id>,
    irrelevant_ids: Vec<Id>,
    irrelevant_pointees: Vec<Id>,
    synonyms: Synonyms,
    /// Only initial facts add to these, so snapshots share them.
    uniforms: Arc<Vec<KnownUniform>>,
}

/// Recording.
impl Facts {
    /// Adds an initial fact. A rejected one changes nothing.
    pub fn add(&mut self, module: &Module, fact: &Fact) -> Result<(), Rejected> {
        match fact {
            Fact::ConstantUniform(fact) => {
                let uniform = KnownUniform::new(module, fact)?;
                self.mark(uniform.variable, Mark::KnownUniform);
                Arc::make_mut(&mut self.uniforms).push(uniform);
                Ok(())
            }
            Fact::DataSynonym(DataSynonym { data1, data2 }) => {
                self.add_synonym(module, data1.into(), data2.into(), Trust::Sound)
            }
            Fact::BlockIsDead(fact) => self.add_dead(module, fact.block_id),
            Fact::FunctionIsLivesafe(fact) => self.add_livesafe(module, fact.function_id),
            Fact::PointeeIsIrrelevant(fact) => self.add_irrelevant_pointee(module, fact.pointer_id),
            Fact::IdEquation(IdEquation { lhs_id, opcode, rhs_id }) => {
                self.add_equation(module, *lhs_id, opcode.op(), rhs_id, Trust::Sound)
            }
            Fact::IdIsIrrelevant(fact) => self.add_irrelevant(module, fact.result_id),
        }
    }

    /// The block never executes.
    pub fn mark_dead(&mut self, module: &Module, label: Id) {
        let _ = self.add_dead(module, label);
    }

    /// Live code may call the function.
    pub fn mark_livesafe(&mut self, module: &Module, function: Id) {
        let _ = self.add_livesafe(module, function);
    }

    /// spirv-fuzz records the function as livesafe, but it may be safe only where it is called now.
    pub fn mark_doubtfully_livesafe(&mut self, module: &Module, function: Id) {
        if self.add_livesafe(module, function).is_ok() {
            self.mark(function, Mark::DoubtfullyLivesafe);
        }
    }

    /// The value has no bearing on the result.
    pub fn mark_irrelevant(&mut self, module: &Module, id: Id) {
        let _ = self.add_irrelevant(module, id);
    }

    /// The memory behind the pointer has no bearing on the result.
    pub fn mark_pointee_irrelevant(&mut self, module: &Module, pointer: Id) {
        let _ = self.add_irrelevant_pointee(module, pointer);
    }

    /// The two hold the same bits, and so do their parts.
    pub fn record_synonym<'a, 'b>(&mut self, module: &Module, a: impl Into<Data<'a>>, b: impl Into<Data<'b>>) {
        let _ = self.add_synonym(module, a.into(), b.into(), Trust::Sound);
    }

    /// A synonym that spirv-fuzz records but that may be false. [`Facts::are_sound_synonyms`] does not see it, nor
    /// anything that follows from it.
    pub fn record_doubtful_synonym<'a, 'b>(&mut self, module: &Module, a: impl Into<Data<'a>>, b: impl Into<Data<'b>>) {
        let _ = self.add_synonym(module, a.into(), b.into(), Trust::Doubtful);
    }

    /// `lhs` is the result of `op` on `rhs`.
    pub fn record_equation(&mut self, module: &Module, lhs: Id, op: Op, rhs: &[Id]) {
        let _ = self.add_equation(module, lhs, op, rhs, Trust::Sound);
    }

    /// An equation that spirv-fuzz records but that may be false, so the synonyms that follow from it are doubtful.
    pub fn record_doubtful_equation(&mut self, module: &Module, lhs: Id, op: Op, rhs: &[Id]) {
        let _ = self.add_equation(module, lhs, op, rhs, Trust::Doubtful);
    }

    /// Makes synonyms of composites whose parts are all synonyms, in classes of at most `max_class_size` members.
    pub fn close(&mut self, module: &Module, max_class_size: u32) {
        self.synonyms.close(module, max_class_size);
    }

    /// Makes room for about this many more values and parts in synonyms.
    pub(crate) fn reserve(&mut self, values: usize) {
        self.synonyms.descriptors.reserve(values);
        self.synonyms.classes.reserve(values);
    }

    fn add_dead(&mut self, module: &Module, label: Id) -> Result<(), Rejected> {
        if module.op_of(label) != Op::Label {
            return Err(Rejected::NotALabel(label));
        }
        if self.mark(label, Mark::Dead) {
            self.dead_blocks.push(label);
        }
        Ok(())
    }

    fn add_livesafe(&mut self, module: &Module, function: Id) -> Result<(), Rejected> {
        if module.op_of(function) != Op::Function {
            return Err(Rejected::NotAFunction(function));
        }
        if module.is_entry_point(function) {
            return Err(Rejected::EntryPoint(function));
        }
        self.mark(function, Mark::Livesafe);
        Ok(())
    }

    fn add_irrelevant(&mut self, module: &Module, id: Id) -> Result<(), Rejected> {
        if is_pointer(module, self.type_of_unregistered(module, id)?) {
            return Err(Rejected::Pointer(id));
        }
        if self.mark(id, Mark::Irrelevant) {
            self.irrelevant_ids.push(id);
        }
        Ok(())
    }

    fn add_irrelevant_pointee(&mut self, module: &Module, pointer: Id) -> Result<(), Rejected> {
        if !is_pointer(module, self.type_of_unregistered(module, pointer)?) {
            return Err(Rejected::NotAPointer(pointer));
        }
        if self.mark(pointer, Mark::PointeeIrrelevant) {
            self.irrelevant_pointees.push(pointer);
        }
        Ok(())
    }

    fn add_synonym(&mut self, module: &Module, a: Data, b: Data, trust: Trust) -> Result<(), Rejected> {
        let (a_type, b_type) = (self.check_relevant_data(module, a)?, self.check_relevant_data(module, b)?);
        let (a, b) = (self.synonyms.register_typed(module, a, a_type), self.synonyms.register_typed(module, b, b_type));
        self.synonyms.record(module, a, b, trust);
        Ok(())
    }

    fn add_equation(&mut self, module: &Module, lhs: Id, op: Op, rhs: &[Id], trust: Trust) -> Result<(), Rejected> {
        if !equations::takes_operands(op, rhs.len()) {
            return Err(Rejected::OperandCount { op, given: rhs.len() });
        }
        std::iter::once(&lhs).chain(rhs).try_for_each(|&id| self.check_relevant_data(module, id.into()).map(drop))?;
        self.synonyms.record_equation(module, lhs, op, rhs, trust);
        Ok(())
    }

    #[inline(always)]
    fn check_relevant_data(&self, module: &Module, Data { object, path }: Data) -> Result<Id, Rejected> {
        let ty = type_of_value(module, object)?;
        let part_type = module.walk_type(ty, path).filter(|_| path.len() <= descriptors::MAX_DEPTH);
        let part_type = part_type.ok_or(Rejected::NoSuchPart(object))?;
        if self.is_irrelevant(module, object) { Err(Rejected::Irrelevant(object)) } else { Ok(part_type) }
    }

    fn type_of_unregistered(&self, module: &Module, id: Id) -> Result<Id, Rejected> {
        if self.is_registered(id) { Err(Rejected::Registered(id)) } else { type_of_value(module, id) }
    }

    /// Says whether the mark is new. The id is a defined one, so the table is no longer than the module's own.
    fn mark(&mut self, id: Id, mark: Mark) -> bool {
        let is_new = !self.has(id, mark);
        if self.marks.len() <= id.index() {
            self.marks.resize(id.index() + 256, 0);
        }
        self.marks[id.index()] |= mark as u8;
        is_new
    }
}

/// Queries. Lists are in order of arrival, and keep ids whose definition has since been deleted.
impl Facts {
    #[inline]
    pub fn is_dead(&self, label: Id) -> bool {
        self.has(label, Mark::Dead)
    }

    #[inline]
    pub fn is_livesafe(&self, function: Id) -> bool {
        self.has(function, Mark::Livesafe)
    }

    #[inline]
    pub fn is_doubtfully_livesafe(&self, function: Id) -> bool {
        self.has(function, Mark::DoubtfullyLivesafe)
    }

    /// Whether the id was declared irrelevant, or is a value other than a pointer that is now in a dead block.
    #[inline]
    pub fn is_irrelevant(&self, module: &Module, id: Id) -> bool {
        self.is_declared_irrelevant(id) || !self.dead_blocks.is_empty() && self.is_dead_value(module, id)
    }

    #[inline(never)]
    fn is_dead_value(&self, module: &Module, id: Id) -> bool {
        module.defining_block(id).is_some_and(|block| self.is_dead(module.label(block)))
            && module.type_of(id).is_some_and(|ty| !is_pointer(module, ty))
    }

    #[inline]
    pub fn is_declared_irrelevant(&self, id: Id) -> bool {
        self.has(id, Mark::Irrelevant)
    }

    #[inline]
    pub fn is_pointee_irrelevant(&self, pointer: Id) -> bool {
        self.has(pointer, Mark::PointeeIrrelevant)
    }

    /// Whether spirv-fuzz holds the two to be synonyms. What is not registered is not even a synonym of itself.
    pub fn are_synonyms<'a, 'b>(&self, a: impl Into<Data<'a>>, b: impl Into<Data<'b>>) -> bool {
        self.synonyms.relation(a.into(), b.into()).is_some()
    }

    /// Whether the two are synonyms by sound facts alone.
    pub fn are_sound_synonyms<'a, 'b>(&self, a: impl Into<Data<'a>>, b: impl Into<Data<'b>>) -> bool {
        self.synonyms.relation(a.into(), b.into()) == Some(Trust::Sound)
    }

    /// The members of the class of `data` whose objects are still defined, itself and doubtful ones included.
    pub fn synonyms_of<'s, 'd, D: Into<Data<'d>>>(
        &'s self,
        module: &'s Module,
        data: D,
    ) -> impl Iterator<Item = Data<'s>> + use<'s, D> {
        let Synonyms { descriptors, classes, .. } = &self.synonyms;
        let members = descriptors.find_registered(data.into()).into_iter().flat_map(|node| classes.members(node));
        members.map(|node| descriptors.data(node)).filter(|member| module.def(member.object).is_some())
    }

    /// Whether the whole id has appeared in a synonym or an equation.
    pub fn is_registered(&self, id: Id) -> bool {
        self.synonyms.descriptors.find_registered(id.into()).is_some()
    }

    /// Whether the id or any part of it has appeared in a synonym or an equation.
    pub fn has_registered_part(&self, id: Id) -> bool {
        self.synonyms.descriptors.whole(id).is_some()
    }

    pub fn registered_ids(&self) -> &[Id] {
        self.synonyms.descriptors.registered_ids()
    }

    /// How many ids and parts are registered.
    pub fn descriptor_count(&self) -> usize {
        self.synonyms.descriptors.registered().len()
    }

    /// A registered id or part, by a position below [`Facts::descriptor_count`].
    pub fn descriptor(&self, position: usize) -> Data<'_> {
        let descriptors = &self.synonyms.descriptors;
        descriptors.data(descriptors.registered()[position])
    }

    /// The ids declared irrelevant. Those that merely lie in dead blocks are not listed.
    pub fn irrelevant_ids(&self) -> &[Id] {
        &self.irrelevant_ids
    }

    pub fn irrelevant_pointees(&self) -> &[Id] {
        &self.irrelevant_pointees
    }

    pub fn dead_blocks(&self) -> &[Id] {
        &self.dead_blocks
    }

    /// Whether any fact names the id. If it does and the id is undefined, a new definition would inherit the fact.
    #[inline]
    pub fn mentions(&self, id: Id) -> bool {
        self.marks_of(id) != 0 || self.has_registered_part(id)
    }

    pub fn uniforms(&self) -> &[KnownUniform] {
        &self.uniforms
    }

    #[inline]
    fn has(&self, id: Id, mark: Mark) -> bool {
        self.marks_of(id) & mark as u8 != 0
    }

    #[inline]
    fn marks_of(&self, id: Id) -> u8 {
        self.marks.get(id.index()).copied().unwrap_or(0)
    }
}

fn type_of_value(module: &Module, id: Id) -> Result<Id, Rejected> {
    module
        .type_of(id)
        .ok_or_else(|| if module.def(id).is_some() { Rejected::Untyped(id) } else { Rejected::Undefined(id) })
}

fn is_pointer(module: &Module, ty: Id) -> bool {
    module.op_of(ty) == Op::TypePointer
}
