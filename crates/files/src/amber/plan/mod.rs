//! A script as Amber sees it, in either language: typed buffers whose use is yet to be seen, pipelines, and steps.

mod declared;

use std::fmt::Display;
use std::sync::Arc;

use pipeline::inputs::MAX_WORDS;
use pipeline::scene::{MAX_COMMANDS, ShaderId, Shape, Topology};

use super::expect::Check;
use super::layout::{Layout, Rules, Type};
use super::names;
use super::number::{Number, Scalar};
use super::rewrite::Loaded;
use super::shaders::Source;
use super::tokens::Parsed;
pub(super) use declared::{Bound, Declared, Kind, Sampler, VertexData};

const MAX_SHADERS: usize = 256;
/// For a script's buffers and images together, and again for the files that it names.
pub(super) const MAX_DATA_BYTES: usize = 4 * MAX_WORDS as usize;
/// The most values that expectations look at, with the words and bindings of every pipeline.
const MAX_WORK: usize = 1 << 26;

/// With these, what is otherwise undefined has a meaning that a scene lacks.
const ALTERING_REQUIREMENTS: [&str; 6] = [
    "robustBufferAccess",
    "DepthClampZeroOneFeatures.depthClampZeroOne",
    "VK_EXT_depth_range_unrestricted",
    "VK_EXT_image_robustness",
    "VK_EXT_robustness2",
    "VK_KHR_robustness2",
];

pub(super) struct Fault {
    pub line: usize,
    pub cause: String,
}

/// Indices into the lists of a [`Plan`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct BufferId(pub usize);
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct DeclaredId(pub usize);

#[derive(Default)]
pub(super) struct Plan {
    pub shaders: Vec<Source>,
    pub buffers: Vec<Buffer>,
    pub pipelines: Vec<Declared>,
    /// Each with its line.
    pub steps: Vec<(usize, Step)>,
    pub requirements: Vec<String>,
    pub loaded: Vec<Loaded>,
    pub beyond: Option<String>,
    pub beyond_drivers: Option<String>,
    commands: usize,
    data_bytes: usize,
    work: usize,
}

pub(super) struct Buffer {
    pub name: String,
    pub layout: Arc<Layout>,
    /// None yet, for a target that takes its size from a pipeline.
    pub bytes: Vec<u8>,
    pub extent: Option<(Shape, [u32; 3])>,
    /// The layout is then that of the depth alone.
    pub has_stencil: bool,
}

pub(super) enum Step {
    Dispatch {
        pipeline: DeclaredId,
        groups: [u32; 3],
    },
    Draw {
        pipeline: DeclaredId,
        topology: Topology,
        vertices: Vertices,
    },
    Clear {
        pipeline: DeclaredId,
        values: ClearValues,
    },
    Copy {
        from: BufferId,
        to: BufferId,
    },
    Write {
        buffer: BufferId,
        offset: usize,
        bytes: Vec<u8>,
    },
    /// A second buffer is what the first is compared with.
    Expect {
        buffers: Vec<BufferId>,
        layout: Arc<Layout>,
        check: Check,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Vertices {
    /// x, y, width and height, in clip space. A grid has columns and rows of cells.
    Rectangle { area: [f32; 4], cells: Option<[u32; 2]> },
    /// Amber adds `first` to each index of a draw that has them, and starts at the first index.
    Arrays { is_indexed: bool, first: u32, count: u32, first_instance: u32, instances: u32 },
}

#[derive(Clone, Copy)]
pub(super) struct ClearValues {
    pub colour: [f32; 4],
    pub depth: f32,
}

impl Default for ClearValues {
    fn default() -> ClearValues {
        ClearValues { colour: [0.0; 4], depth: 1.0 }
    }
}

impl Step {
    pub fn pipeline(&self) -> Option<DeclaredId> {
        match *self {
            Step::Dispatch { pipeline, .. } | Step::Draw { pipeline, .. } | Step::Clear { pipeline, .. } => {
                Some(pipeline)
            }
            _ => None,
        }
    }
}

impl Buffer {
    pub fn new(name: &str, layout: Layout) -> Buffer {
        Buffer { name: name.into(), layout: layout.into(), bytes: Vec::new(), extent: None, has_stencil: false }
    }

    /// What a graphics pipeline draws to if it names nothing.
    pub fn default_target() -> Buffer {
        Buffer::new("framebuffer", Layout::of_format("B8G8R8A8_UNORM".parse().expect("it is among the formats")))
    }

    pub fn elements(&self) -> usize {
        self.bytes.len() / self.layout.size
    }
}

impl Plan {
    /// Notes something valid that we cannot run. The first one is kept.
    pub fn lacks(&mut self, line: usize, what: impl Display) {
        self.beyond.get_or_insert_with(|| format!("line {line}: {what}"));
    }

    pub fn require(&mut self, line: usize, name: &str) {
        if ALTERING_REQUIREMENTS.contains(&name) {
            self.lacks(line, name);
        }
        self.requirements.push(name.into());
    }

    /// The type with this name, and whether it leaves out a stencil. For a format that we lack, it takes any number.
    pub fn type_named(&mut self, line: usize, ty: &str) -> Option<(Type, bool)> {
        if let Some(known) = Type::named(ty) {
            return Some((known, false));
        }
        if let Some(depth) = names::depth_beside_stencil(ty) {
            return Some((Type::Texel(depth), true));
        }
        names::looks_like_format(ty).then(|| {
            self.lacks(line, format_args!("the format {}", super::tokens::quoted(ty)));
            (Type::scalar(Scalar::Float(32)), false)
        })
    }

    /// Makes room for a buffer's bytes, with zeros.
    pub fn grow(&mut self, bytes: &mut Vec<u8>, length: usize) -> Parsed {
        self.hold(length.saturating_sub(bytes.len()))?;
        bytes.resize(length.max(bytes.len()), 0);
        Ok(())
    }

    /// Adds the next value of a buffer that is being filled.
    pub fn append(&mut self, bytes: &mut Vec<u8>, layout: &Layout, index: usize, number: Number) -> Parsed {
        self.grow(bytes, layout.bytes_for(index + 1))?;
        layout.store(bytes, index, number)
    }

    pub fn hold(&mut self, bytes: usize) -> Parsed {
        self.data_bytes = self.data_bytes.saturating_add(bytes);
        limit(self.data_bytes, MAX_DATA_BYTES, "bytes in buffers and images")
    }

    pub fn spend(&mut self, work: usize) -> Parsed {
        self.work = self.work.saturating_add(work);
        limit(self.work, MAX_WORK, "values in all its expectations and pipelines")
    }

    pub fn layout_of(&mut self, ty: &Type, rules: Rules) -> Parsed<Layout> {
        let layout = ty.layout(rules)?;
        self.spend(4 * layout.fields.len()).map(|()| layout)
    }

    pub fn add_shader(&mut self, source: Source) -> Parsed<ShaderId> {
        self.shaders.push(source);
        limit(self.shaders.len(), MAX_SHADERS, "shaders").map(|()| ShaderId(self.shaders.len() - 1))
    }

    pub fn add_buffer(&mut self, buffer: Buffer) -> Parsed<BufferId> {
        self.buffers.push(buffer);
        limit(self.buffers.len(), MAX_COMMANDS, "buffers and images").map(|()| BufferId(self.buffers.len() - 1))
    }

    pub fn add_pipeline(&mut self, pipeline: Declared) -> Parsed<DeclaredId> {
        self.spend(pipeline.weight())?;
        self.pipelines.push(pipeline);
        limit(self.pipelines.len(), MAX_COMMANDS, "pipelines").map(|()| DeclaredId(self.pipelines.len() - 1))
    }

    pub fn add_step(&mut self, line: usize, step: Step) -> Parsed {
        self.commands += usize::from(!matches!(step, Step::Expect { .. }));
        self.steps.push((line, step));
        limit(self.commands, MAX_COMMANDS, "commands")
    }
}

pub(super) fn limit(count: usize, most: usize, what: &str) -> Parsed {
    if count <= most { Ok(()) } else { Err(format!("the script is over the limit of {most} {what}")) }
}

impl std::ops::Index<BufferId> for Plan {
    type Output = Buffer;

    fn index(&self, id: BufferId) -> &Buffer {
        &self.buffers[id.0]
    }
}

impl std::ops::Index<DeclaredId> for Plan {
    type Output = Declared;

    fn index(&self, id: DeclaredId) -> &Declared {
        &self.pipelines[id.0]
    }
}
