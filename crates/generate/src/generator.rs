//! The state of a shader that is being written.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use ir::build::Builder;
use ir::grammar::OperandKind;
use pipeline::Inputs;
use pipeline::interface::Slot;
use rustc_hash::FxHashSet;

use crate::areas::AREAS;
use crate::block::Blocks;
use crate::choice::stream;
use crate::prelude::*;
use crate::{Construct, Settings, Shader, annotate, floats, flow, images, integers, memory, stages, subgroups};

/// The share of shaders that use only what the interpreter runs.
const PERCENT_JUDGED: u32 = 82;
/// Past this many instructions, a part only finishes what it has begun.
const PART_SIZE: usize = 70;

/// It dereferences to the builder.
pub(crate) struct Generator<'a> {
    builder: Builder,
    pub settings: &'a Settings,
    pub rng: Rng,
    pub avoided: FxHashSet<Construct>,
    pub constructs: Vec<Construct>,
    pub inputs: Inputs,
    /// If so, nothing may be used that the interpreter cannot run.
    pub is_judged: bool,
    pub flow: Flow,
    /// Values of this part that dominate the code that comes next.
    pub pool: Vec<Val>,
    /// How many more levels an expression may have.
    pub depth: u32,
    part_ends_at: usize,
    bindings: u32,
    /// How many `SpecId`s have been given out.
    pub spec_ids: u32,
    pub blocks: Blocks,
    pub stage: stages::State,
    pub integers: integers::State,
    pub floats: floats::State,
    pub control: flow::State,
    pub memory: memory::State,
    pub images: images::State,
    pub subgroups: subgroups::State,
}

/// Where the code that comes next runs.
#[derive(Clone, Debug)]
pub(crate) struct Flow {
    /// Whether it may run at each point. So its length is the number of points.
    pub runs: Rc<[bool]>,
    /// Whether all invocations are here together, as a barrier, a derivative or a subgroup operation needs.
    pub is_uniform: bool,
    /// Whether one invocation may be here more than once.
    pub repeats: bool,
    /// How many constructs and calls are around it.
    pub nesting: u32,
    /// The number of the invocation, once the open function has worked it out.
    pub invocation: Option<Val>,
}

impl Flow {
    /// For a point of a value that has `count` of them.
    pub fn runs_at(&self, point: usize, count: usize) -> bool {
        self.runs.iter().skip(point % self.runs.len()).step_by(count).any(|&runs| runs)
    }
}

impl<'a> Generator<'a> {
    pub fn new(settings: &'a Settings) -> Generator<'a> {
        let mut g = Generator {
            builder: Builder::new(Version::V1_0),
            settings,
            rng: stream(settings.seed, u64::MAX),
            avoided: settings.avoided.iter().copied().collect(),
            constructs: Vec::new(),
            inputs: Inputs::default(),
            is_judged: true,
            flow: Flow { runs: Rc::new([true]), is_uniform: true, repeats: false, nesting: 0, invocation: None },
            pool: Vec::new(),
            depth: 0,
            part_ends_at: 0,
            bindings: 0,
            spec_ids: 0,
            blocks: Blocks::default(),
            stage: Default::default(),
            integers: Default::default(),
            floats: Default::default(),
            control: Default::default(),
            memory: Default::default(),
            images: Default::default(),
            subgroups: Default::default(),
        };
        g.is_judged = g.chance(PERCENT_JUDGED) || g.take("beyond the interpreter").is_none();
        let drawn = Version { major: 1, minor: g.any(&[0, 1, 2, 3, 3, 3, 3, 4, 4, 5, 5, 5, 6, 6, 6, 6]) };
        // Much of what the interpreter lacks needs SPIR-V 1.4.
        let version = if g.is_judged { drawn } else { drawn.max(Version::V1_4) }.min(settings.newest);
        g.require_version(version);
        g
    }

    /// Makes the choices that hold for the whole shader, and begins its entry point.
    pub fn open(&mut self) {
        for (number, area) in (1..).zip(AREAS) {
            self.rng = stream(self.settings.seed, u64::MAX - number);
            (area.open)(self);
        }
    }

    pub fn write_part(&mut self, number: u32) {
        self.rng = stream(self.settings.seed, number.into());
        self.part_ends_at = self.emitted() + PART_SIZE;
        self.floats.begin_part();
        self.scope(stages::part);
    }

    pub fn close(mut self, parts: Vec<u32>) -> Shader {
        self.rng = stream(self.settings.seed, u64::MAX / 2);
        AREAS.iter().rev().for_each(|area| (area.close)(&mut self));
        self.close_blocks();
        let words = std::mem::replace(&mut self.builder, Builder::new(Version::V1_0)).finish();
        let words = flow::reorder(&self, words);
        let words = annotate::annotate(&mut self, words);
        self.constructs.sort_unstable();
        self.constructs.dedup();
        Shader { words, inputs: self.inputs, parts, constructs: self.constructs }
    }

    /// Whether the part is as large as it should get.
    pub fn is_spent(&self) -> bool {
        self.emitted() >= self.part_ends_at
    }

    /// What `write` makes is not offered to later code, which it need not dominate.
    pub fn scope<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let known = self.pool.len();
        let made = write(self);
        self.pool.truncate(known);
        made
    }

    /// Emits straight code at the start of the open function. It must use no value from elsewhere in it.
    pub fn in_prologue<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let was = self.set_in_prologue(true);
        let made = self.scope(write);
        self.set_in_prologue(was);
        made
    }

    pub fn has_vulkan_model(&self) -> bool {
        self.memory_model == spirv::MemoryModel::Vulkan
    }

    /// Whether the target has the capability, and the module's version can.
    pub fn allows(&self, capability: Capability) -> bool {
        self.settings.features.has_capability(capability) && self.provider(capability).is_some()
    }

    /// Declares all of these, each with its extension, or none if one is not allowed.
    pub fn require(&mut self, capabilities: &[Capability]) -> Option<()> {
        capabilities.iter().all(|&capability| self.allows(capability)).then_some(())?;
        for &capability in capabilities {
            self.capability(capability);
            self.provider(capability).flatten().into_iter().for_each(|name| self.extension(name));
        }
        Some(())
    }

    /// Declares an extension that has no capability, if the target has it.
    pub fn require_extension(&mut self, name: &'static str) -> Option<()> {
        self.settings.features.has_extension(name).then(|| self.extension(name))
    }

    /// The extension that a capability needs in this version, if any. `None` if none would do.
    fn provider(&self, capability: Capability) -> Option<Option<&'static str>> {
        let entry = OperandKind::Capability.enumerant(capability as u32)?;
        if entry.first_version().is_some_and(|first| first <= self.version()) {
            return Some(None);
        }
        // Of two, the later is Khronos's own.
        let khronos = entry.extensions().find(|name| name.starts_with("SPV_KHR_"));
        khronos.or_else(|| entry.extensions().next()).map(Some)
    }

    /// Gives a variable a binding of its own.
    pub fn bind(&mut self, variable: impl Into<Id>) -> Slot {
        let slot = Slot { set: 0, binding: self.bindings, element: 0 };
        self.bindings += 1;
        self.bind_at(variable, slot);
        slot
    }

    pub fn bind_at(&mut self, variable: impl Into<Id>, slot: Slot) {
        let variable = variable.into();
        self.decorate(variable, Decoration::DescriptorSet, slot.set);
        self.decorate(variable, Decoration::Binding, slot.binding);
    }
}

impl Deref for Generator<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Generator<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}
