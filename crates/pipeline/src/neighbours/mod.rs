//! The stages that a pipeline needs beside the one under test, made from its interface.
//!
//! A driver links the stages: it folds an input that is constant, and drops an output that nothing reads, with all the
//! code behind it. So a stage before writes values that vary, and a stage after reads everything.

mod after;
mod before;
mod mirror;
mod rays;

use spirv::{BuiltIn, ExecutionMode, ExecutionModel};

use crate::interface::Rate;
use crate::{Inputs, Interface, Stage, StageError};

/// What a draw puts its vertices together into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Point,
    Line,
    LineWithAdjacency,
    Triangle,
    TriangleWithAdjacency,
    /// With its number of control points.
    Patch(u32),
}

impl Primitive {
    pub fn vertices(self) -> u32 {
        match self {
            Primitive::Point => 1,
            Primitive::Line => 2,
            Primitive::Triangle => 3,
            Primitive::LineWithAdjacency => 4,
            Primitive::TriangleWithAdjacency => 6,
            Primitive::Patch(points) => points,
        }
    }
}

/// All the stages of a pipeline. Only the subject has descriptors or push constants.
#[derive(Clone, Debug)]
pub struct Stages {
    all: Vec<Stage>,
    subject: usize,
    /// `None` if there is no vertex stage.
    pub primitive: Option<Primitive>,
}

impl Stages {
    /// With `inputs`, a fragment shader gets the triangle that covers their framebuffer. Without, it gets a triangle
    /// of no area, and so never runs.
    pub fn around(subject: &Stage, inputs: Option<&Inputs>) -> Result<Stages, StageError> {
        use ExecutionModel::*;
        let interface = subject.interface();
        let fragment = || after::fragment(Some(subject));
        let (before, after, primitive) = match interface.stage {
            GLCompute | RayGenerationKHR => (vec![], vec![], None),
            Vertex => (vec![], vec![fragment()?], Some(Primitive::Triangle)),
            TessellationControl => {
                let after = vec![after::evaluation(subject)?, after::fragment(None)?];
                (vec![before::vertex(Some(subject), None)?], after, Some(Primitive::Patch(patch_size(interface))))
            }
            TessellationEvaluation => {
                let before = vec![before::vertex(None, None)?, before::control(subject)?];
                (before, vec![fragment()?], Some(Primitive::Patch(3)))
            }
            Geometry => (vec![before::vertex(Some(subject), None)?], vec![fragment()?], Some(taken_by(interface)?)),
            Fragment if interface.input_variables.iter().any(is_from_mesh) => {
                (vec![before::mesh(subject)?], vec![], None)
            }
            Fragment => (vec![before::vertex(Some(subject), inputs)?], vec![], Some(Primitive::Triangle)),
            TaskEXT => (vec![], vec![after::mesh()?, after::fragment(None)?], None),
            MeshEXT if interface.payload.is_none() => (vec![], vec![fragment()?], None),
            MeshEXT if interface.built_in_inputs.contains(&BuiltIn::DrawIndex) => {
                return Err(StageError::Unsupported("DrawIndex in a mesh shader that follows a task shader".into()));
            }
            MeshEXT => (vec![before::task(subject)?], vec![fragment()?], None),
            AnyHitKHR | ClosestHitKHR | IntersectionKHR | MissKHR | CallableKHR => {
                (vec![rays::generation(subject)?], vec![], None)
            }
            other => return Err(StageError::Unsupported(format!("the {other:?} stage"))),
        };
        Ok(Stages { subject: before.len(), all: [before, vec![subject.clone()], after].concat(), primitive })
    }

    /// In the order of the pipeline.
    pub fn all(&self) -> &[Stage] {
        &self.all
    }

    /// The stage under test.
    pub fn subject(&self) -> &Stage {
        &self.all[self.subject]
    }

    pub fn find(&self, model: ExecutionModel) -> Option<&Stage> {
        self.all.iter().find(|stage| stage.interface().stage == model)
    }
}

fn is_from_mesh(input: &crate::interface::StageVariable) -> bool {
    input.rate == Rate::Primitive && input.built_ins.is_empty()
}

/// As many control points as a tessellation shader's inputs have room for.
fn patch_size(interface: &Interface) -> u32 {
    interface.input_variables.iter().filter_map(|input| input.count).min().unwrap_or(3)
}

fn taken_by(geometry: &Interface) -> Result<Primitive, StageError> {
    let primitive = |mode: &ExecutionMode| match mode {
        ExecutionMode::InputPoints => Some(Primitive::Point),
        ExecutionMode::InputLines => Some(Primitive::Line),
        ExecutionMode::InputLinesAdjacency => Some(Primitive::LineWithAdjacency),
        ExecutionMode::Triangles => Some(Primitive::Triangle),
        ExecutionMode::InputTrianglesAdjacency => Some(Primitive::TriangleWithAdjacency),
        _ => None,
    };
    let missing = || StageError::Unsupported("a geometry shader that names no input primitive".into());
    geometry.modes.iter().find_map(primitive).ok_or_else(missing)
}
