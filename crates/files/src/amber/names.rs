//! Amber's words for things, for reading and for writing.

use pipeline::inputs::{Address, Filter};
use pipeline::interface::Format;
use pipeline::scene::{Compare, Shape, Topology};
use spirv::ExecutionModel;

use super::number::Scalar;

pub(super) fn meaning<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == word).map(|&(_, meaning)| meaning)
}

pub(super) fn name<T: PartialEq>(table: &[(&'static str, T)], meaning: T) -> Option<&'static str> {
    table.iter().find(|(_, each)| *each == meaning).map(|(name, _)| *name)
}

/// In the order of a pipeline. Amber has no task or mesh stage. VkScript has blanks for the underscores.
pub(super) const STAGES: [(&str, ExecutionModel); 12] = [
    ("vertex", ExecutionModel::Vertex),
    ("tessellation_control", ExecutionModel::TessellationControl),
    ("tessellation_evaluation", ExecutionModel::TessellationEvaluation),
    ("geometry", ExecutionModel::Geometry),
    ("fragment", ExecutionModel::Fragment),
    ("compute", ExecutionModel::GLCompute),
    ("ray_generation", ExecutionModel::RayGenerationKHR),
    ("any_hit", ExecutionModel::AnyHitKHR),
    ("closest_hit", ExecutionModel::ClosestHitKHR),
    ("miss", ExecutionModel::MissKHR),
    ("intersection", ExecutionModel::IntersectionKHR),
    ("callable", ExecutionModel::CallableKHR),
];

pub(super) fn stage_index(stage: ExecutionModel) -> Option<usize> {
    STAGES.iter().position(|(_, each)| *each == stage)
}

pub(super) const SCALARS: [(&str, Scalar); 11] = [
    ("int8", Scalar::Signed(8)),
    ("int16", Scalar::Signed(16)),
    ("int32", Scalar::Signed(32)),
    ("int64", Scalar::Signed(64)),
    ("uint8", Scalar::Unsigned(8)),
    ("uint16", Scalar::Unsigned(16)),
    ("uint32", Scalar::Unsigned(32)),
    ("uint64", Scalar::Unsigned(64)),
    ("float16", Scalar::Float(16)),
    ("float", Scalar::Float(32)),
    ("double", Scalar::Float(64)),
];

/// A pipeline says how many points a patch has.
pub(super) const PATCHES: Topology = Topology::PatchList(0);

pub(super) const TOPOLOGIES: [(&str, Topology); 22] = [
    ("POINT_LIST", Topology::PointList),
    ("LINE_LIST", Topology::LineList),
    ("LINE_STRIP", Topology::LineStrip),
    ("TRIANGLE_LIST", Topology::TriangleList),
    ("TRIANGLE_STRIP", Topology::TriangleStrip),
    ("TRIANGLE_FAN", Topology::TriangleFan),
    ("LINE_LIST_WITH_ADJACENCY", Topology::LineListWithAdjacency),
    ("LINE_STRIP_WITH_ADJACENCY", Topology::LineStripWithAdjacency),
    ("TRIANGLE_LIST_WITH_ADJACENCY", Topology::TriangleListWithAdjacency),
    ("TRIANGLE_STRIP_WITH_ADJACENCY", Topology::TriangleStripWithAdjacency),
    ("PATCH_LIST", PATCHES),
    ("GL_POINTS", Topology::PointList),
    ("GL_LINES", Topology::LineList),
    ("GL_LINE_STRIP", Topology::LineStrip),
    ("GL_TRIANGLES", Topology::TriangleList),
    ("GL_TRIANGLE_STRIP", Topology::TriangleStrip),
    ("GL_TRIANGLE_FAN", Topology::TriangleFan),
    ("GL_LINES_ADJACENCY", Topology::LineListWithAdjacency),
    ("GL_LINE_STRIP_ADJACENCY", Topology::LineStripWithAdjacency),
    ("GL_TRIANGLES_ADJACENCY", Topology::TriangleListWithAdjacency),
    ("GL_TRIANGLE_STRIP_ADJACENCY", Topology::TriangleStripWithAdjacency),
    ("GL_PATCHES", PATCHES),
];

pub(super) const COMPARES: [(&str, Compare); 8] = [
    ("never", Compare::Never),
    ("less", Compare::Less),
    ("equal", Compare::Equal),
    ("less_or_equal", Compare::LessOrEqual),
    ("greater", Compare::Greater),
    ("not_equal", Compare::NotEqual),
    ("greater_or_equal", Compare::GreaterOrEqual),
    ("always", Compare::Always),
];

pub(super) const SWITCH: [(&str, bool); 2] = [("on", true), ("off", false)];

pub(super) const FILTERS: [(&str, Filter); 2] = [("nearest", Filter::Nearest), ("linear", Filter::Linear)];

/// `None` is a mode that a scene lacks.
pub(super) const ADDRESSES: [(&str, Option<Address>); 6] = [
    ("repeat", Some(Address::Repeat)),
    ("clamp_to_edge", Some(Address::ClampToEdge)),
    ("mirrored_repeat", None),
    ("clamp_to_border", None),
    ("mirror_clamp_to_edge", None),
    ("mirrored_clamp_to_edge", None),
];

pub(super) const DIMENSIONS: [(&str, Shape); 3] = [("DIM_1D", Shape::D1), ("DIM_2D", Shape::D2), ("DIM_3D", Shape::D3)];

/// What a buffer is to a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Usage {
    Uniform,
    Storage,
    UniformTexels,
    StorageTexels,
    StorageImage,
    SampledImage,
    Combined,
}

impl Usage {
    pub fn is_storage(self) -> bool {
        matches!(self, Usage::Storage | Usage::StorageTexels | Usage::StorageImage)
    }
}

pub(super) const USAGES: [(&str, Usage); 9] = [
    ("uniform", Usage::Uniform),
    ("storage", Usage::Storage),
    ("uniform_dynamic", Usage::Uniform),
    ("storage_dynamic", Usage::Storage),
    ("uniform_texel_buffer", Usage::UniformTexels),
    ("storage_texel_buffer", Usage::StorageTexels),
    ("storage_image", Usage::StorageImage),
    ("sampled_image", Usage::SampledImage),
    ("combined_image_sampler", Usage::Combined),
];

/// Whether it is spelt like a format of Vulkan, which a [`Format`] may not be able to hold.
pub(super) fn looks_like_format(word: &str) -> bool {
    const ENCODINGS: [&str; 9] = ["UNORM", "SNORM", "UINT", "SINT", "SFLOAT", "UFLOAT", "SRGB", "USCALED", "SSCALED"];
    let is_channels = |part: &str| {
        part.starts_with(|first| "RGBADSXE".contains(first))
            && part.ends_with(|last: char| last.is_ascii_digit())
            && part.chars().all(|letter| letter.is_ascii_digit() || "RGBADSXE".contains(letter))
    };
    let is_other = |part: &str| ENCODINGS.contains(&part) || ["PACK8", "PACK16", "PACK32"].contains(&part);
    word.split('_').any(is_channels)
        && word.split('_').any(is_other)
        && word.split('_').all(|part| is_channels(part) || is_other(part))
}

/// The depth of a format that also has a stencil.
pub(super) fn depth_beside_stencil(word: &str) -> Option<Format> {
    word.strip_suffix("_S8_UINT").filter(|depth| depth.starts_with('D'))?.parse().ok()
}
