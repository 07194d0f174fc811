//! Facts learned by running a shader. They hold on those inputs alone, but there on every correct driver.

use std::collections::{BTreeMap, BTreeSet};

use files::Shader;
use interp::{Mode, Probes, Program, Run};
use ir::{Id, Module, Op, Type};
use pipeline::inputs::Holder;
use pipeline::interface::Resource;
use pipeline::{Inputs, Interface, Number, Scalar};
use spirv::BuiltIn;
use transform::facts::{BlockIsDead, ConstantUniform, DataSynonym, Fact};
use transform::wire::{DataDescriptor, UniformBufferElementDescriptor};

/// Passes look through all the known uniforms at each site.
const MOST_UNIFORMS: usize = 32;
/// The parts of a uniform buffer that are looked at.
const MOST_PARTS: u64 = 1024;
/// Some steps refuse to move a value that has a synonym, so most values are left without.
const MOST_CONSTANT_VALUES: usize = 24;

/// Records the uniforms' values, the blocks that never run, and values that are always the same.
pub fn add_facts(shader: &mut Shader, inputs: &Inputs, fuel: u64) {
    let module = &shader.context.module;
    let results = module.all_blocks().flat_map(|block| module.body(block)).filter_map(|inst| module.result(inst));
    let watched = results.filter(|&id| may_be_constant(module, id)).collect();
    let Ok(program) = Program::with_probes(&shader.context.words(), &Probes { watched, ..Probes::default() }) else {
        return;
    };
    let Ok(run) = program.run(inputs, Mode::Tracked, fuel) else { return };
    let mut facts = uniforms(program.interface(), inputs);
    if is_the_only_possible(shader, &run, program.interface(), inputs) {
        let labels = module.all_blocks().map(|block| module.label(block));
        let unreached = labels.filter(|label| run.reached.binary_search(label).is_err());
        facts.extend(unreached.map(|block_id| Fact::BlockIsDead(BlockIsDead { block_id })));
        facts.extend(constant_values(module, &run));
    }
    for fact in facts {
        if !shader.facts.contains(&fact) && shader.context.facts.add(&shader.context.module, &fact).is_ok() {
            shader.facts.push(fact);
        }
    }
}

/// Whether every correct driver runs just the blocks of this run, with its exact values, in every variant.
fn is_the_only_possible(shader: &Shader, run: &Run, interface: &Interface, inputs: &Inputs) -> bool {
    // These let steps change values, or call a function, that the run has already described.
    let is_licence = |fact: &Fact| {
        matches!(fact, Fact::IdIsIrrelevant(_) | Fact::PointeeIsIrrelevant(_) | Fact::FunctionIsLivesafe(_))
    };
    run.results().is_some()
        && !run.doubtful
        && !run.used_subgroups
        && shader.context.entry_points().count() == 1
        && !shader.facts.iter().any(is_licence)
        // At the edges of its triangles, a scene has helper invocations that only a driver runs.
        && (inputs.scene.is_none() || interface.stage != spirv::ExecutionModel::Fragment)
        && inputs.framebuffer.is_none_or(|size| helpers_follow_fragments(&shader.context, interface, size))
}

/// A driver may run helper invocations that the interpreter does not: beside an odd framebuffer, or where it cuts
/// the triangle up. One of the latter goes its fragment's way unless it can tell, as by reading back a store.
fn helpers_follow_fragments(module: &Module, interface: &Interface, framebuffer: [u32; 2]) -> bool {
    let is_writable = |resource: &Resource| match resource {
        Resource::StorageBuffer(_) => true,
        Resource::Image(image) => image.storage,
        _ => false,
    };
    let mut code = module.all_blocks().flat_map(|block| module.body(block));
    framebuffer.iter().all(|side| side % 2 == 0)
        && !interface.built_in_inputs.iter().any(|each| matches!(each, BuiltIn::HelperInvocation | BuiltIn::SampleMask))
        && !interface.descriptors.iter().any(|descriptor| descriptor.used && is_writable(&descriptor.resource))
        && !code.any(|inst| module.op(inst) == Op::IsHelperInvocationEXT)
}

/// An exact float may still be either zero, and a decoration would be lost with the id.
fn may_be_constant(module: &Module, id: Id) -> bool {
    let is_discrete = |ty| matches!(module.ty(ty), Type::Bool | Type::Int { width: 32, .. });
    module.type_of(id).is_some_and(is_discrete) && !module.is_decorated(id)
}

/// Makes synonyms of the ids that always hold one value, and of a constant with that value if there is one.
fn constant_values(module: &Module, run: &Run) -> Vec<Fact> {
    let mut first_holders = BTreeMap::new();
    for id in module.globals().filter_map(|inst| module.result(inst)).filter(|&id| may_be_constant(module, id)) {
        if let Some(bits) = module.constant_bool(id).map(u64::from).or(module.constant_bits(id)) {
            first_holders.entry((module.type_of(id), bits)).or_insert(id);
        }
    }
    let pair = |&(id, bits): &(Id, u64)| {
        let first = *first_holders.entry((module.type_of(id), bits)).or_insert(id);
        (first != id).then_some([first, id])
    };
    let pairs: Vec<[Id; 2]> = run.constants.iter().filter_map(pair).collect();
    let synonym = |ids: &[Id; 2]| {
        let [data1, data2] = ids.map(|object| DataDescriptor { object, index: Vec::new() });
        Fact::DataSynonym(DataSynonym { data1, data2 })
    };
    pairs.iter().step_by(pairs.len().div_ceil(MOST_CONSTANT_VALUES).max(1)).map(synonym).collect()
}

/// One holder of each value.
fn uniforms(interface: &Interface, inputs: &Inputs) -> Vec<Fact> {
    let (mut facts, mut seen) = (Vec::new(), BTreeSet::new());
    for descriptor in interface.descriptors.iter().filter(|each| each.used && each.array_length.is_none()) {
        let (Resource::UniformBuffer(layout), Some(buffer)) = (&descriptor.resource, inputs.buffer(descriptor.slot(0)))
        else {
            continue;
        };
        // The driver chooses an address, whatever its words are given as.
        let pointers = inputs.pointers.iter().filter(|pointer| pointer.at == Holder::Buffer(buffer.slot()));
        let chosen = BTreeSet::from_iter(pointers.flat_map(|pointer| [0, 1].map(|half| pointer.word as usize + half)));
        layout.walk(0, MOST_PARTS, |path, offset, Scalar { number, bits }| {
            let at = (offset / 4) as usize;
            let Some(&word) = buffer.words.get(at).filter(|_| bits == 32 && !chosen.contains(&at)) else { return };
            // A driver may flush a denormal, and lose the sign of zero.
            let is_kept = number != Number::Float || word == 0 || f32::from_bits(word).is_normal();
            if is_kept && facts.len() < MOST_UNIFORMS && seen.insert((number as u8, word)) {
                let (descriptor_set, binding, index) = (descriptor.set, descriptor.binding, path.to_vec());
                facts.push(Fact::ConstantUniform(ConstantUniform {
                    uniform_buffer_element_descriptor: UniformBufferElementDescriptor {
                        descriptor_set,
                        binding,
                        index,
                    },
                    constant_word: vec![word],
                }));
            }
        });
    }
    facts
}
