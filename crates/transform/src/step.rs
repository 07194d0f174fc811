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
///
/// A kind promises that its check is safe on any valid module, that a step which passes it leaves the module valid,
/// and that one which passes without hazards keeps the module's meaning. The check carries all of that, and not the
/// pass that makes the step, because shrinking replays steps in states that no pass saw. Neither check nor edit draws
/// a random number, so a stored sequence always gives the same words.
pub trait Transformation: Message + Clone + Default + Any + Send + Sync {
    const KIND: Kind;

    /// What the check found, so that the edit need not look again.
    type Plan;

    /// Refuses a step that does not fit or would make the module invalid everywhere, and notes each
    /// way in which one that fits is not sound. Any numbers at all may be in the message. It must not clone,
    /// serialise or validate the module: a step costs about its edits.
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

/// In tests, it demands an example of every kind.
#[cfg(not(test))]
pub(crate) trait HasExample {}
#[cfg(not(test))]
impl<T> HasExample for T {}

/// The name, wire number and purpose of a kind of step.
pub struct Kind {
    variant: Variant,
    summary: &'static str,
    /// A step with every field at its default.
    blank: fn() -> Step,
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
        Kind {
            variant: Variant::new(number, name),
            summary,
            blank: || Step::new(T::default()),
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

type Tolerate<'a> = &'a dyn Fn(&Hazards) -> bool;

/// A [`Transformation`] without its type. This is compiled once for each kind, so it holds only what needs the type.
trait AnyStep: Message + Any + Send + Sync {
    fn kind(&self) -> &'static Kind;
    fn copy(&self) -> Step;
    /// Whether it was applied. If not, it is withheld for its hazards.
    fn check_and_apply(&self, cx: &mut Context, hazards: &mut Hazards, tolerate: Tolerate) -> Check<bool>;
}

impl<T: Transformation> AnyStep for T {
    fn kind(&self) -> &'static Kind {
        const { &T::KIND }
    }

    fn copy(&self) -> Step {
        Step::new(self.clone())
    }

    fn check_and_apply(&self, cx: &mut Context, hazards: &mut Hazards, tolerate: Tolerate) -> Check<bool> {
        let mut plan = self.check(cx, hazards)?;
        self.stage(&mut plan, cx, hazards)?;
        let is_allowed = hazards.is_empty() || tolerate(hazards);
        if is_allowed {
            self.apply(plan, cx);
        } else {
            self.unstage(plan, &mut cx.module);
        }
        Ok(is_allowed)
    }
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
    pub fn changed(&self, change: impl FnOnce(&mut dyn Message)) -> Step {
        let mut copy = self.clone();
        change(copy.message_mut());
        copy
    }

    /// Checks the step and applies it, unless it is refused or has hazards that are not tolerated.
    pub fn attempt(&self, cx: &mut Context, tolerate: impl Fn(&Hazards) -> bool) -> Outcome {
        let (mut hazards, mut is_reused) = (Hazards::default(), false);
        self.message().for_each_fresh(&mut |id| is_reused |= cx.facts.mentions(id) && cx.def(id).is_none());
        hazards.when(is_reused, "it reuses the id of something deleted, whose facts it would inherit");
        self.attempt_with(hazards, cx, &tolerate)
    }

    /// The one way in which any step is ever applied. `hazards` are those that are known beforehand.
    pub(crate) fn attempt_with(&self, mut hazards: Hazards, cx: &mut Context, tolerate: Tolerate) -> Outcome {
        if let Some(limits) = &cx.off_limits {
            limits.check(cx, self.message(), &mut hazards);
            if !hazards.is_empty() && !tolerate(&hazards) {
                // The check could misread what it finds there.
                return Outcome::Withheld(hazards);
            }
        }
        match self.0.check_and_apply(cx, &mut hazards, tolerate) {
            Ok(true) => Outcome::Applied(hazards),
            Ok(false) => Outcome::Withheld(hazards),
            Err(refusal) => Outcome::Refused(refusal),
        }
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
    fn blank(selector: Selector<'_>) -> Option<Step> {
        let kind = match selector {
            Selector::Number(number) => steps::numbered(number),
            Selector::Name(name) => Kind::named(name),
        };
        kind.map(|kind| (kind.blank)())
    }

    fn variant(&self) -> (&'static Variant, &dyn Message) {
        (&self.kind().variant, self.message())
    }

    /// Copies the message first if another step shares it.
    fn message_mut(&mut self) -> &mut dyn Message {
        if Arc::strong_count(&self.0) > 1 {
            *self = self.0.copy();
        }
        Arc::get_mut(&mut self.0).expect("no other step shares the message")
    }
}
