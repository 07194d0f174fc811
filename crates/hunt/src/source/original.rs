//! One shader on one set of inputs.

use std::sync::Arc;

use files::{GivenInputs, Shader};
use interp::{Oracle, Program, Stop};
use ir::TargetEnv;
use pipeline::{Inputs, Stage};
use spirv::ExecutionModel;

use super::Origin;
use crate::target::Target;
use crate::verdict::Unjudged;
use crate::{Result, Validity};

/// A shader that needs more is judged on less work, which keeps a hunt moving.
const FUEL: u64 = 5_000_000;
/// For the least work that a shader can be given.
const MOST_FUEL: u64 = 10 * FUEL;
const BYTES_PER_INSTRUCTION: usize = 256;

pub(crate) struct Original {
    pub shader: Shader,
    pub origin: Origin,
    /// The environment in which it and its variants are judged.
    pub env: TargetEnv,
    pub words: Vec<u32>,
    /// There is none unless it finishes cleanly on the interpreter.
    pub oracle: Result<Oracle, Unjudged>,
    /// Those of the oracle. Without one, they say only how a pipeline is built.
    pub inputs: Arc<Inputs>,
    /// Sets that differ only in what is made up have the same number. Others differ in their pipelines, and a target
    /// may take one and not another.
    pub setting: usize,
    /// Not if a lighter scene stands in for it. It then only meets each target unchanged.
    pub takes_variants: bool,
}

impl Original {
    /// One for each set of its inputs, since facts are learned from those. Never empty.
    pub fn on_each_set(shader: Shader, env: TargetEnv) -> Result<Vec<Original>> {
        let (words, mut given) = (shader.context.words(), shader.given_inputs(None)?);
        given.inputs = given.inputs.specialising_only(&words);
        let built =
            given.inputs.scene.clone().map_or_else(|| Inputs::selecting(given.inputs.selection()), Inputs::of_scene);
        let is_run = built.scene.as_ref().is_none_or(|scene| !scene.commands.is_empty());
        let program = || Program::of(&Stage::with(&words, built.selection()).ok()?).ok();
        let oracles = match is_run.then(program).flatten().map(|program| oracles(&program, given)) {
            None if !is_run => vec![Err(Unjudged::PipelineNotRun)],
            Some(Err(error)) if error.path != shader.path => return Err(error.into()),
            Some(Ok(Ok(oracles))) => oracles.into_iter().map(Ok).collect(),
            Some(Ok(Err(stop))) => vec![Err(Unjudged::from(stop))],
            _ => vec![Err(Unjudged::BeyondInterpreter)],
        };
        let built = Arc::new(built);
        let original = |oracle: Result<Oracle, _>| {
            let inputs = oracle.as_ref().map_or(&built, |oracle| oracle.case().inputs()).clone();
            Original {
                shader: shader.clone(),
                origin: Origin::Given,
                env,
                words: words.clone(),
                oracle,
                inputs,
                setting: 0,
                takes_variants: true,
            }
        };
        Ok(oracles.into_iter().map(original).collect())
    }

    /// A module that was cut down from one of its variants, as an original of its own on the same inputs.
    pub fn cut_down_to(&self, words: &[u32]) -> Option<Original> {
        let name = format!("{} (cut down)", self.name().trim_end_matches(" (cut down)"));
        self.on_its_inputs(&name, words, self.oracle_of(words))
    }

    /// Another module, whose oracle on those is at hand.
    pub fn on_its_inputs(&self, name: &str, words: &[u32], oracle: Result<Oracle, Unjudged>) -> Option<Original> {
        let shader = shader_of(name, words, Some(self.env))?;
        Some(Original {
            words: shader.context.words(),
            shader,
            origin: self.origin,
            env: self.env,
            oracle,
            inputs: self.inputs.clone(),
            setting: 0,
            takes_variants: true,
        })
    }

    /// Another module, or other inputs, on each set that those give.
    pub fn with(&self, name: &str, words: &[u32], inputs: Inputs) -> Vec<Original> {
        Original::of_words(name, words, inputs, Some(crate::env_for(words, self.env)))
    }

    /// One for each set that the inputs give, or none if the module or they are unfit. Without `env`, it implies one.
    pub fn of_words(name: &str, words: &[u32], inputs: Inputs, env: Option<TargetEnv>) -> Vec<Original> {
        let Some(shader) = shader_of(name, words, env) else { return Vec::new() };
        let env = shader.context.env;
        Original::on_each_set(shader.with_inputs(inputs), env).unwrap_or_default()
    }

    /// Records what holds on its inputs, for steps to rest on.
    pub fn learn_facts(&mut self) {
        let fuel = self.fuel();
        if let Ok(oracle) = &self.oracle {
            learn::add_facts(&mut self.shader, oracle.case().inputs(), fuel);
        }
    }

    pub fn name(&self) -> String {
        self.shader.path.display().to_string()
    }

    pub fn oracle(&self) -> Result<&Oracle, Unjudged> {
        self.oracle.as_ref().map_err(|&why| why)
    }

    /// Enough for it, and for any of its variants that is judged.
    pub fn fuel(&self) -> u64 {
        self.oracle().map_or(FUEL, |oracle| oracle.fuel_for_like_run().max(FUEL))
    }

    /// The oracle of a module that was cut down from a variant, on the same inputs.
    pub fn oracle_of(&self, words: &[u32]) -> Result<Oracle, Unjudged> {
        Ok(self.oracle()?.for_module(words, self.fuel())?)
    }

    /// About how much memory it holds.
    pub(super) fn bytes(&self) -> usize {
        let of_run = |oracle: &Oracle| {
            let outputs: usize = oracle.results().outputs.words.values().map(Vec::len).sum();
            32 * outputs + 4 * oracle.case().inputs().word_count() as usize
        };
        let others = self.inputs.scene.iter().flat_map(|scene| &scene.shaders).flat_map(|shader| &shader.words);
        BYTES_PER_INSTRUCTION * self.shader.context.age()
            + 4 * others.map(Vec::len).sum::<usize>()
            + self.oracle().map_or(0, of_run)
    }

    /// The environment in which the target is to take this shader, or why it is not to take it at all.
    pub fn env_on(&self, target: &Target, validity: &Validity) -> Result<Result<TargetEnv, String>> {
        let env = target.named_env().unwrap_or(self.env);
        let version = self.shader.context.version();
        let objection = if target.is_driver() && !env.is_vulkan() {
            Some("it is not valid for Vulkan".into())
        } else if env == self.env {
            None
        } else if version > env.version() {
            Some(format!("{env} does not take SPIR-V {version}"))
        } else {
            validity.objection(&self.words, env)?.map(|why| format!("it is not valid for {env}: {why}"))
        };
        Ok(objection.map_or(Ok(env), Err))
    }
}

fn shader_of(name: &str, words: &[u32], env: Option<TargetEnv>) -> Option<Shader> {
    Shader::parse(name.as_ref(), &ir::binary::bytes(words), env, Default::default()).ok()
}

/// On the inputs as given or, if the shader runs too long on those, on one workgroup, quad or triangle of them.
fn oracles(program: &Program, mut given: GivenInputs) -> Result<Result<Vec<Oracle>, Stop>, files::Error> {
    let on = |given: &GivenInputs, fuel| {
        Ok(given.oracles(program, 0, fuel)?.map(|oracles| oracles.into_oracles().collect()))
    };
    let as_given = on(&given, FUEL)?;
    if !matches!(as_given, Err(Stop::OutOfFuel)) || given.inputs.scene.is_some() {
        return Ok(as_given);
    }
    let inputs = &mut given.inputs;
    match program.interface().stage {
        ExecutionModel::Fragment => inputs.framebuffer = Some([2, 2]),
        ExecutionModel::Vertex => inputs.vertices = Some(3),
        _ => inputs.dispatch = Some([1, 1, 1]),
    }
    Ok(on(&given, MOST_FUEL).unwrap_or(as_given))
}
