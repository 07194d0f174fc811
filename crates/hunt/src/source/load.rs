//! From a shader and the inputs that come with it to its originals.

use files::Shader;
use ir::{Module, TargetEnv};
use pipeline::Inputs;

use super::lighter::lighter;
use super::{Original, Originals};
use crate::{Result, Validity};

/// `settings` are one shader with each of its inputs. Never empty, and in order of [`Original::setting`].
pub(super) fn originals(
    mut settings: Vec<Shader>,
    name: &str,
    all: &Originals,
    validity: &Validity,
) -> Result<Vec<Original>> {
    let first = &mut settings[0];
    if let Some(why) = pipeline::miscounted_array(&first.context.words()) {
        return Err(files::Error::new(&first.path, format_args!("the module is invalid: {why}")).into());
    }
    let own = first.context.env;
    let env = validity.0.as_ref().map_or(Ok(own), |validator| validator.environment_for(first, all.env.is_none()))?;
    first.warn_if_judged_for(env);
    keep_from_invalid_stages(first, all.env, validity)?;

    let mut by_setting = Vec::new();
    for shader in settings {
        by_setting.push(Original::on_each_set(shader, env)?);
    }
    let whole = lighter(&by_setting[0][0]).map(|lighter| std::mem::replace(&mut by_setting[0], vec![lighter]));
    // The last is the quickest to run.
    let last = by_setting.last().map(|sets| &sets[0]);
    for shader in
        last.and_then(|last| Some(learn::other_selections(&last.shader, last.oracle().ok()?))).unwrap_or_default()
    {
        by_setting.push(Original::on_each_set(shader, env)?);
    }
    let whole = whole.into_iter().flatten().filter(|whole| whole.oracle.is_ok());
    by_setting.push(whole.map(|whole| Original { takes_variants: false, ..whole }).collect());
    let mut originals = Vec::new();
    for (setting, sets) in by_setting.into_iter().enumerate() {
        for mut original in sets {
            if all.learns_facts && original.takes_variants {
                original.learn_facts();
            }
            // Nothing more is read from beside it, and findings call it by this.
            original.shader.path = name.into();
            originals.push(Original { setting, ..original });
        }
    }
    Ok(originals)
}

/// A driver must be given no invalid stage, so beside one the shader is taken alone.
fn keep_from_invalid_stages(shader: &mut Shader, env: Option<TargetEnv>, validity: &Validity) -> Result<()> {
    let inputs = shader.given_inputs(None)?.inputs;
    for other in inputs.scene.iter().flat_map(|scene| &scene.shaders) {
        let Some(words) = &other.words else { continue };
        let implied = || Module::from_words(words).ok().map(|module| TargetEnv::of(&module));
        let env = env.or_else(implied).filter(|env| env.is_vulkan()).unwrap_or(TargetEnv::Vulkan1_3);
        if let Some(why) = validity.objection(words, env)? {
            let notice = format_args!("it is taken alone, since {} is not valid for {env}: {why}", other.name);
            shader.warnings.push(files::Error::new(&shader.path, notice));
            *shader = shader.clone().without_facts().with_inputs(Inputs::selecting(inputs.selection()));
            break;
        }
    }
    Ok(())
}
