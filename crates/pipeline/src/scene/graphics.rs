//! The fixed state of a graphics pipeline.

use serde::{Deserialize, Serialize};

use super::ResourceId;
use crate::interface::Format;

/// The viewport is the whole framebuffer, with depths from 0 to 1. Polygons are filled, with one sample a pixel, and
/// nothing is blended. A target keeps what is not drawn over, and the components that the fragment shader does not
/// declare. A pipeline without a fragment shader and without a depth target rasterises nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Graphics {
    /// Width and height, which are also those of each target.
    pub framebuffer: [u32; 2],
    pub colours: Vec<Colour>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<Depth>,
    pub topology: Topology,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<Attribute>,
    /// Whether the front face is `VK_FRONT_FACE_CLOCKWISE`.
    pub clockwise: bool,
    pub cull: Cull,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Colour {
    pub location: u32,
    pub resource: ResourceId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Depth {
    pub resource: ResourceId,
    /// A fragment passes if its depth compares so with the stored one.
    pub compare: Compare,
    pub write: bool,
}

/// In the order of `VkCompareOp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cull {
    #[default]
    None,
    Front,
    Back,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topology {
    PointList,
    LineList,
    LineStrip,
    #[default]
    TriangleList,
    TriangleStrip,
    TriangleFan,
    LineListWithAdjacency,
    LineStripWithAdjacency,
    TriangleListWithAdjacency,
    TriangleStripWithAdjacency,
    /// With the number of control points.
    PatchList(u32),
}

impl Topology {
    /// How many vertices make its first primitive.
    pub fn vertices(self) -> u32 {
        match self {
            Topology::PointList => 1,
            Topology::LineList | Topology::LineStrip => 2,
            Topology::TriangleList | Topology::TriangleStrip | Topology::TriangleFan => 3,
            Topology::LineListWithAdjacency | Topology::LineStripWithAdjacency => 4,
            Topology::TriangleListWithAdjacency | Topology::TriangleStripWithAdjacency => 6,
            Topology::PatchList(points) => points,
        }
    }
}

/// Where a vertex shader's input comes from. Channels that the format lacks read as zero, and alpha as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attribute {
    pub location: u32,
    /// A plain buffer.
    pub resource: ResourceId,
    pub format: Format,
    /// In bytes, as is the stride.
    #[serde(default)]
    pub offset: u32,
    pub stride: u32,
    #[serde(default)]
    pub per_instance: bool,
}

impl Graphics {
    pub fn targets(&self) -> impl Iterator<Item = ResourceId> {
        self.colours.iter().map(|colour| colour.resource).chain(self.depth.map(|depth| depth.resource))
    }
}
