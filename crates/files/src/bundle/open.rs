//! The members of each sort of bundle.

use std::path::{Path, PathBuf};

use ir::TargetEnv;
use pipeline::scene::{Layout, ShaderId};
use pipeline::{STAGES, Selection, Stage, is_ray, stage_name};

use crate::amber::Script;
use crate::forms::extension_of;
use crate::fossilize::{Capture, Place};
use crate::{Error, Shader, Source};

pub struct Opened {
    pub members: Vec<Member>,
    /// What the user should know of it.
    pub warnings: Vec<Error>,
    pub(super) whole: Whole,
}

pub struct Member {
    /// A script's name for it, or its stage as an extension. In a capture, the pipeline's hash goes before that, and
    /// ray stages of one kind are numbered, as in `HASH.rchit2`.
    pub name: String,
    pub shader: Result<Shader, Error>,
    /// Among all the shaders of the bundle.
    pub(super) id: ShaderId,
}

pub(super) enum Whole {
    Script(Box<Script>),
    /// The stages of a pipeline, in its order.
    Stages {
        name: String,
        stages: Vec<Linked>,
        layout: Option<Layout>,
        is_captured: bool,
    },
}

pub(super) struct Linked {
    pub name: String,
    /// `None` where its member is an error.
    pub stage: Option<(Stage, Shader)>,
}

impl Opened {
    pub(super) fn names(&self) -> String {
        Vec::from_iter(self.members.iter().map(|member| &*member.name)).join(", ")
    }

    /// The script's text, with these words in place of a member's. `None` if the bundle is no script.
    pub fn script_with(&self, member: &Member, words: &[u32]) -> Option<Result<String, Error>> {
        self.script().map(|script| script.with_shader(member.id, words))
    }

    /// The other files that were read for it.
    pub fn data_files(&self) -> &[PathBuf] {
        self.script().map_or(&[], |script| &script.data_files)
    }

    fn script(&self) -> Option<&Script> {
        if let Whole::Script(script) = &self.whole { Some(script) } else { None }
    }
}

fn within(file: &Path, member: &str) -> PathBuf {
    let mut path = file.as_os_str().to_owned();
    path.push(format!("#{member}"));
    path.into()
}

pub(super) fn script(path: &Path, env: Option<TargetEnv>) -> Result<Opened, Error> {
    let script = Script::read(path, env)?;
    let own = script.shaders.iter().enumerate().filter(|(_, shader)| !shader.is_passthrough);
    let member = |(index, shader): (usize, &crate::amber::ScriptShader)| {
        let path = within(path, &shader.name);
        let words = shader.words.as_ref().map_err(|why| Error::new(&path, format_args!("line {}: {why}", shader.line)));
        let parse = |words: &Vec<u32>| Shader::parse(&path, &ir::binary::bytes(words), env, Default::default());
        Member { name: shader.name.clone(), shader: words.and_then(parse), id: ShaderId(index) }
    };
    let members = Vec::from_iter(own.map(member));
    if members.is_empty() {
        return Err(Error::new(path, "the script has no shader of its own"));
    }
    let beyond =
        script.beyond.iter().map(|why| format!("its shaders are only compiled, since it cannot be run: {why}"));
    let warnings = beyond.map(|notice| Error::new(path, notice)).collect();
    Ok(Opened { members, warnings, whole: Whole::Script(script.into()) })
}

pub(super) fn pipeline(capture: &Capture, place: Place, path: &Path, env: Option<TargetEnv>) -> Result<Opened, Error> {
    let (mut pipeline, hash) = (capture.pipeline(place)?, format!("{:016x}", capture.hash(place)));
    let model = |selection: &Selection| selection.entry_point.as_ref().map(|entry| entry.stage);
    pipeline.stages.sort_by_key(|(selection, _)| STAGES.iter().position(|(each, ..)| Some(*each) == model(selection)));
    let mut all = Vec::new();
    for alike in pipeline.stages.chunk_by(|(a, _), (b, _)| model(a) == model(b)) {
        if let Some(twice) = model(&alike[0].0).filter(|&stage| alike.len() > 1 && !is_ray(stage)) {
            return Err(capture.error(place, format_args!("it has more than one {} stage", stage_name(twice))));
        }
        for ((selection, module), number) in alike.iter().zip(1..) {
            let stage = model(selection).and_then(extension_of).map_or(String::new(), |stage| format!(".{stage}"));
            let name = if alike.len() > 1 { format!("{hash}{stage}{number}") } else { format!("{hash}{stage}") };
            let parse = |bytes: &Vec<u8>| Shader::parse(&within(path, &name), bytes, env, Default::default());
            let shader = module.as_ref().map_err(Error::clone).and_then(parse);
            all.push((name, shader, selection.clone()));
        }
    }
    Ok(Opened { warnings: pipeline.warnings, ..of_stages(hash, all, pipeline.layout, true) })
}

/// With no members, and a warning, unless they fit. One that cannot be read is complained of by itself.
pub(super) fn files(sources: &[Source], env: Option<TargetEnv>) -> Opened {
    let member = |source: &Source| {
        let stage = crate::names::stage_in_name(&source.path).map_or("", |(_, stage)| stage);
        (stage.to_owned(), source.load(env), Selection::default())
    };
    let mut opened = of_stages("pipeline".into(), sources.iter().map(member).collect(), None, false);
    let Whole::Stages { stages, .. } = &opened.whole else { return opened };
    let interfaces: Option<Vec<_>> = stages.iter().map(|each| Some(each.stage.as_ref()?.0.interface())).collect();
    let is_as_named = |all: &&[&pipeline::Interface]| {
        all.iter().zip(stages).all(|(interface, linked)| extension_of(interface.stage) == Some(&linked.name))
    };
    let fits = match interfaces.as_deref().filter(is_as_named) {
        Some([.., before, last]) => last.matches(before).map_err(Some),
        _ => Err(None),
    };
    if let Err(why) = fits {
        let (first, last) = (&sources[0].path, &sources[sources.len() - 1].path);
        let notice = |why| format!("it is not hunted together with {}, since it has {why}", first.display());
        opened.warnings.extend(why.map(|pipeline::Refusal(why)| Error::new(last, notice(why))));
        opened.members.clear();
    }
    opened
}

fn of_stages(
    name: String,
    all: Vec<(String, Result<Shader, Error>, Selection)>,
    layout: Option<Layout>,
    is_captured: bool,
) -> Opened {
    let (mut members, mut stages) = (Vec::new(), Vec::new());
    for (index, (name, shader, selection)) in all.into_iter().enumerate() {
        let reflected = shader.and_then(|shader| match Stage::with(&shader.context.words(), selection) {
            Ok(stage) => match stage.selection().entry_point.as_ref().map(|entry| &entry.name) {
                Some(name) if *name != stage.interface().entry_name => {
                    Err(Error::new(&shader.path, format_args!("the module has no entry point {name:?}")))
                }
                _ => Ok((stage, shader)),
            },
            Err(cause) => Err(Error::new(&shader.path, cause)),
        });
        // Facts hold on a shader's own inputs, and here it has others.
        let without_facts = |(_, shader): &(Stage, Shader)| shader.clone().without_facts();
        let shader = reflected.as_ref().map(without_facts).map_err(Error::clone);
        stages.push(Linked { name: name.clone(), stage: reflected.ok() });
        members.push(Member { name, shader, id: ShaderId(index) });
    }
    Opened { members, warnings: Vec::new(), whole: Whole::Stages { name, stages, layout, is_captured } }
}
