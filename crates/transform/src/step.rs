//! What a kind of step is, and a step of any kind.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use ir::Module;

#[cfg(test)]
use crate::testing::HasExample;
use crate::wire::{self, Message, Oneof, Selector, Variant};
use crate::{Check, Context, Hazards, Outcome, steps};

/// One kind of step. The value is its message: plain data that names every id it defines.
pub trait Transformation: Message + Clone + Default + Any + Send + Sync {
    const KIND: Kind;

    /// What the check found, so that the edit need not look again.
    type Plan;

    /// Refuses a step that does not fit or would make the module invalid everywhere, and notes each
    /// way in which one that fits is not sound. Any numbers at all may be in the message.
    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan>;

    /// For the few kinds that have the verifier judge new code: puts it in the module. If this
    /// refuses, it must have taken the code out again.
    fn stage(&self, _plan: &mut Self::Plan, _cx: &mut Context, _hazards: &mut Hazards) -> Check {
        Ok(())
    }

    /// Undoes a successful [`Transformation::stage`] of a step that is withheld.
    fn unstage(&self, _plan: Self::Plan, _module: &mut Module) {}

    fn apply(&self, plan: Self::Plan, cx: &mut Context);
}

type Fill<'a> = &'a mut dyn FnMut(&mut dyn Message) -> Result<(), wire::Error>;

/// In tests, it demands an example of every kind.
#[cfg(not(test))]
pub(crate) trait HasExample {}
#[cfg(not(test))]
impl<T> HasExample for T {}

/// The name, wire number and purpose of a kind of step.
pub struct Kind {
    variant: Variant,
    summary: &'static str,
    build: fn(Fill) -> Result<Step, wire::Error>,
    #[cfg(test)]
    pub(crate) example: fn() -> crate::testing::Example,
}

impl Kind {
    /// Numbers from here on belong to kinds that spirv-fuzz does not have.
    const FIRST_OWN_NUMBER: u32 = 1000;

    pub(crate) const fn new<T: Transformation + HasExample>(
        number: u32,
        name: &'static str,
        summary: &'static str,
    ) -> Kind {
        let build = |fill: Fill| {
            let mut message = T::default();
            fill(&mut message).map(|()| Step::new(message))
        };
        Kind {
            variant: Variant { number, name },
            summary,
            build,
            #[cfg(test)]
            example: T::example,
        }
    }

    /// Every kind, family by family.
    pub fn all() -> impl Iterator<Item = &'static Kind> {
        steps::FAMILIES.iter().flat_map(|family| family.kinds).copied()
    }

    pub fn named(name: &str) -> Option<&'static Kind> {
        Kind::all().find(|kind| kind.name() == name)
    }

    pub fn name(&self) -> &'static str {
        self.variant.name
    }

    pub fn number(&self) -> u32 {
        self.variant.number
    }

    /// One sentence on what it does.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    pub fn is_from_spirv_fuzz(&self) -> bool {
        self.number() < Kind::FIRST_OWN_NUMBER
    }

    /// Whether it only adds a type, constant, variable or capability.
    pub fn is_declaration(&self) -> bool {
        steps::declarations::FAMILY.kinds.contains(&self) || *self == steps::module::AddCapability::KIND
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Kind) -> bool {
        self.number() == other.number()
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

pub(crate) type Tolerate<'a> = &'a dyn Fn(&Hazards) -> bool;

trait AnyStep: Message + Any + Send + Sync {
    fn kind(&self) -> &'static Kind;
    fn attempt(&self, cx: &mut Context, tolerate: Tolerate) -> Outcome;
    fn changed(&self, change: &mut dyn FnMut(&mut dyn Message)) -> Step;
}

impl<T: Transformation> AnyStep for T {
    fn kind(&self) -> &'static Kind {
        const { &T::KIND }
    }

    fn attempt(&self, cx: &mut Context, tolerate: Tolerate) -> Outcome {
        let (mut hazards, mut is_reused) = (Hazards::default(), false);
        self.for_each_fresh(&mut |id| is_reused |= cx.facts.mentions(id) && cx.def(id).is_none());
        hazards.when(is_reused, "it reuses the id of something deleted, whose facts it would inherit");
        attempt(self, cx, hazards, tolerate)
    }

    fn changed(&self, change: &mut dyn FnMut(&mut dyn Message)) -> Step {
        let mut copy = self.clone();
        change(&mut copy);
        Step::new(copy)
    }
}

/// The one way in which any step is ever applied.
pub(crate) fn attempt<T: Transformation>(
    step: &T,
    cx: &mut Context,
    mut hazards: Hazards,
    tolerate: Tolerate,
) -> Outcome {
    if let Some(limits) = &cx.off_limits {
        limits.check(cx, step, &mut hazards);
        if !hazards.is_empty() && !tolerate(&hazards) {
            // The check could misread what it finds there.
            return Outcome::Withheld(hazards);
        }
    }
    let mut plan = match step.check(cx, &mut hazards) {
        Ok(plan) => plan,
        Err(refusal) => return Outcome::Refused(refusal),
    };
    if let Err(refusal) = step.stage(&mut plan, cx, &mut hazards) {
        return Outcome::Refused(refusal);
    }
    if !hazards.is_empty() && !tolerate(&hazards) {
        step.unstage(plan, &mut cx.module);
        return Outcome::Withheld(hazards);
    }
    step.apply(plan, cx);
    Outcome::Applied(hazards)
}

/// A step of any kind. Cloning is cheap.
#[derive(Clone)]
pub struct Step(Arc<dyn AnyStep>);

impl Step {
    pub fn new(message: impl Transformation) -> Step {
        Step(Arc::new(message))
    }

    pub fn kind(&self) -> &'static Kind {
        self.0.kind()
    }

    pub fn message(&self) -> &dyn Message {
        &*self.0
    }

    /// The message, if the step is of that kind.
    pub fn as_kind<T: Transformation>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    /// A copy with some fields changed.
    pub fn changed(&self, mut change: impl FnMut(&mut dyn Message)) -> Step {
        self.0.changed(&mut change)
    }

    /// Checks the step and applies it, unless it is refused or has hazards that are not tolerated.
    pub fn attempt(&self, cx: &mut Context, tolerate: impl Fn(&Hazards) -> bool) -> Outcome {
        self.0.attempt(cx, &tolerate)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.kind().name(), wire::describe(self.message()))
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Oneof for Step {
    fn variant(&self) -> (&'static Variant, &dyn Message) {
        (&self.kind().variant, self.message())
    }

    fn build(selector: Selector<'_>, fill: Fill) -> Option<Result<Step, wire::Error>> {
        let kind = match selector {
            Selector::Number(number) => steps::numbered(number),
            Selector::Name(name) => Kind::named(name),
        };
        kind.map(|kind| (kind.build)(fill))
    }
}
