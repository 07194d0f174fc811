//! Whether one stage can follow another.

use crate::Refusal;
use crate::interface::{Interface, StageComponent, StageVariable};
use crate::types::{Shape, Type};

impl Interface {
    /// Checks that each scalar that this stage takes is an output of the one before.
    pub fn follows(&self, before: &Interface) -> Result<(), Refusal> {
        self.each_input(before, |_, _| true)
    }

    /// The same, and that each variable has the other's type or a shorter vector. Vulkan asks for that, and it must be
    /// shown of stages that no program is known to have put together.
    pub fn matches(&self, before: &Interface) -> Result<(), Refusal> {
        self.each_input(before, |(input, ours), (output, theirs)| {
            input.index == output.index
                && match (&ours.ty.shape, &theirs.ty.shape) {
                    (Shape::Vector(..), Shape::Vector(..)) => true,
                    _ => is_alike(&ours.ty, &theirs.ty),
                }
        })
    }

    fn each_input(&self, before: &Interface, suits: impl Fn(Part, Part) -> bool) -> Result<(), Refusal> {
        let key = |(scalar, variable): Part| (scalar.location, scalar.component, scalar.scalar, variable.rate);
        for input in parts(&self.inputs, &self.input_variables) {
            let mut outputs = parts(&before.outputs, &before.output_variables);
            if !outputs.any(|output| key(output) == key(input) && suits(input, output)) {
                return Err(Refusal(format!("an input at location {} that the stage before lacks", input.0.location)));
            }
        }
        Ok(())
    }
}

/// A scalar, and the variable that it is in.
type Part<'a> = (&'a StageComponent, &'a StageVariable);

fn parts<'a>(scalars: &'a [StageComponent], variables: &'a [StageVariable]) -> impl Iterator<Item = Part<'a>> {
    scalars.iter().filter_map(|scalar| Some((scalar, variables.iter().find(|it| it.variable == scalar.variable)?)))
}

fn is_alike(a: &Type, b: &Type) -> bool {
    match (a.elements(), b.elements()) {
        _ if std::mem::discriminant(&a.shape) != std::mem::discriminant(&b.shape) || a.cells != b.cells => false,
        (Some((a, _)), Some((b, _))) => is_alike(a, b),
        _ => a.members().iter().zip(b.members()).all(|(a, b)| is_alike(&a.layout.ty, &b.layout.ty)),
    }
}
