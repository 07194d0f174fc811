//! A pipeline's shaders, bindings and state, in terms of the script's buffers.

use std::collections::BTreeMap;

use pipeline::inputs::{Address, Filter};
use pipeline::interface::{Format, Slot};
use pipeline::scene::{Attached, Compare, Cull, ShaderId};
use pipeline::{EntryPoint, Selection};
use spirv::ExecutionModel;

use super::BufferId;
use crate::amber::names::{self, Usage};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::amber) enum Kind {
    Compute,
    Graphics,
    RayTracing,
}

/// A pipeline, as the script declares it.
#[derive(Clone)]
pub(in crate::amber) struct Declared {
    pub name: String,
    pub line: usize,
    pub kind: Kind,
    /// By [`names::stage_index`].
    pub stages: BTreeMap<usize, Attached>,
    pub bindings: BTreeMap<Slot, Bound>,
    pub push_constants: Option<BufferId>,
    pub framebuffer: [u32; 2],
    /// By location, as are the attributes.
    pub colours: BTreeMap<u32, BufferId>,
    pub depth: Option<BufferId>,
    pub tests_depth: bool,
    pub writes_depth: bool,
    pub depth_compare: Compare,
    pub attributes: BTreeMap<u32, VertexData>,
    pub indices: Option<BufferId>,
    pub patch_points: u32,
    pub clockwise: bool,
    pub cull: Cull,
    /// x, y, width, height, and the least and the greatest depth.
    pub viewport: Option<[f32; 6]>,
}

#[derive(Clone, Copy, Default)]
pub(in crate::amber) struct Bound {
    pub buffer: Option<(BufferId, Usage)>,
    pub sampler: Option<Sampler>,
}

#[derive(Clone, Copy)]
pub(in crate::amber) struct Sampler {
    pub filter: Filter,
    /// For each axis.
    pub addresses: [Option<Address>; 3],
}

#[derive(Clone, Copy)]
pub(in crate::amber) struct VertexData {
    pub buffer: BufferId,
    pub format: Option<Format>,
    pub offset: u32,
    pub stride: u32,
    pub per_instance: bool,
}

impl Declared {
    pub fn new(name: &str, line: usize, kind: Kind) -> Declared {
        Declared {
            name: name.into(),
            line,
            kind,
            stages: BTreeMap::new(),
            bindings: BTreeMap::new(),
            push_constants: None,
            framebuffer: [250; 2],
            colours: BTreeMap::new(),
            depth: None,
            tests_depth: false,
            writes_depth: false,
            depth_compare: Compare::Always,
            attributes: BTreeMap::new(),
            indices: None,
            patch_points: 3,
            clockwise: false,
            cull: Cull::None,
            viewport: None,
        }
    }

    /// In place of any shader of that stage.
    pub fn attach(&mut self, shader: ShaderId, stage: ExecutionModel, entry_point: &str) -> &mut Selection {
        let entry_point = Some(EntryPoint { stage, name: entry_point.into() });
        let attached = Attached { shader, selection: Selection { entry_point, ..Selection::default() } };
        let entry = self.stages.entry(names::stage_index(stage).unwrap_or_default()).insert_entry(attached);
        &mut entry.into_mut().selection
    }

    /// A rectangle of pixels, in clip space.
    pub fn area(&self, [x, y, width, height]: [f32; 4]) -> [f32; 4] {
        let [columns, rows] = self.framebuffer.map(|side| side as f32);
        [x / columns * 2.0 - 1.0, y / rows * 2.0 - 1.0, width / columns * 2.0, height / rows * 2.0]
    }

    /// About the words that a copy takes.
    pub fn weight(&self) -> usize {
        let selection = |each: &Attached| {
            each.selection.specialisation.len()
                + each.selection.entry_point.as_ref().map_or(0, |entry| entry.name.len())
        };
        let items = self.bindings.len() + self.attributes.len() + self.colours.len() + self.name.len();
        32 * (items + self.stages.values().map(selection).sum::<usize>())
    }
}
