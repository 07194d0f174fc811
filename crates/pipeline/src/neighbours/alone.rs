//! The pipeline of one stage, in the form that the Amber writer takes.

use spirv::ExecutionModel;

use super::{state, whole};
use crate::scene::Topology;
use crate::{Inputs, Stage, StageError};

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
    pub fn around(subject: &Stage, inputs: Option<&Inputs>) -> Result<Stages, StageError> {
        let given = inputs.filter(|inputs| inputs.framebuffer.is_some());
        let all = whole(std::slice::from_ref(subject), given)?;
        let primitive = match state::topology(&all)? {
            _ if all[0].interface().stage != ExecutionModel::Vertex => None,
            Topology::PointList => Some(Primitive::Point),
            Topology::LineList => Some(Primitive::Line),
            Topology::LineListWithAdjacency => Some(Primitive::LineWithAdjacency),
            Topology::TriangleListWithAdjacency => Some(Primitive::TriangleWithAdjacency),
            Topology::PatchList(points) => Some(Primitive::Patch(points)),
            _ => Some(Primitive::Triangle),
        };
        let subject = all.iter().position(|each| each.interface().stage == subject.interface().stage).unwrap_or(0);
        Ok(Stages { all, subject, primitive })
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
