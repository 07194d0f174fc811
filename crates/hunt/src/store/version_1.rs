//! Reads a hunt folder of version 1 as one of today's. Each finding becomes a case, and keeps its id.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::FailureKind;
use crate::evidence::{Ending, Message, Symptom};
use crate::id::{hash, id_of};
use crate::record::{FORMAT_VERSION, Progress, Task};
use crate::target::{Installed, Profile, Stage, Target, Writes};

/// It marked a folder that held nothing but copies from others.
const MERGED: &str = ".merged";

const FILES: &str = "original.spv original.spvasm original.facts original.inputs.json variant.spv variant.spvasm \
    variant.diff variant.transformations variant.transformations_json reduced.spv reduced.spvasm reduced.inputs.json \
    compiled.spv compiled.spvasm compiled.diff output.txt expected.json actual.json differences.json expected.png \
    actual.png difference.png test.amber issue.md repro.sh";

/// What is needed of a record to fill in the keys that it lacks.
#[derive(Deserialize)]
struct Finding {
    id: String,
    kind: FailureKind,
    signature: String,
    count: u64,
    progress: Progress,
    instructions: crate::record::Sizes,
    command: Vec<String>,
    options: Vec<String>,
    definition: Definition,
}

#[derive(Deserialize)]
struct Definition {
    name: String,
    tool: Tool,
    version: String,
    seconds: Option<f64>,
    memory_mb: u64,
    env: BTreeMap<String, String>,
    target_env: Option<String>,
    unsupported: Vec<String>,
    through: Option<interp::Language>,
    #[serde(default)]
    writes_spirv: bool,
}

#[derive(Deserialize)]
struct Tool {
    r#type: String,
    program: Option<String>,
    glslang: Option<String>,
    device: Option<String>,
    words: Option<Vec<String>>,
}

pub(super) fn summary(mut json: Value, folder: &Path) -> Value {
    let hunt = hunt_id(&json);
    if folder.join(MERGED).exists() {
        json["hunts"] = json!({ hunt: json.clone() });
    } else {
        json["hunt"] = hunt.into();
    }
    json["version"] = FORMAT_VERSION.into();
    json
}

/// It stays the same as the hunt goes on, and differs between shards.
fn hunt_id(summary: &Value) -> String {
    let keys = |name: &str| Vec::from_iter(summary[name].as_object().into_iter().flat_map(|all| all.keys()));
    format!("{:010x}", hash(format!("{:?}", (keys("positions"), keys("targets")))))
}

pub(super) fn record(mut json: Value, folder: &Path) -> Result<Value, String> {
    let old: Finding = serde_path_to_error::deserialize(&json).map_err(|cause| cause.to_string())?;
    let target = old.definition.into_target()?;
    let summary = files::read_text(&folder.join("../../summary.json")).ok().and_then(|it| it.parse::<Value>().ok());
    let hunt = summary.map(|summary| summary["hunt"].as_str().map_or_else(|| hunt_id(&summary), String::from));
    let is_ours = |name: &&str| old.instructions.reduced.is_some() || !name.starts_with("reduced");
    let read = |name| Some((name, hash(std::fs::read(folder.join(name)).ok()?)));
    let files = BTreeMap::from_iter(FILES.split(' ').filter(is_ours).filter_map(read));
    let pass = old.options.last().and_then(|flag| target.pass_name(flag)).unwrap_or_default();
    let writes = target.profile().mode(&old.options).writes.max(target.writes.get());
    let more = json!({
        "version": FORMAT_VERSION,
        "case": id_of(&target.name, old.kind, &format!("{} {:?}", old.id, files.get("variant.spv"))),
        "aliases": json.get("aliases").unwrap_or(&json!([])),
        "rests_on_facts": json["rests_on_facts"] == true,
        "title": old.signature,
        "counts": { hunt.unwrap_or_default(): old.count },
        "is_fixed": false,
        "is_old": false,
        "next": if old.progress == Progress::Finished { Task::Probe { is_minimal: true } } else { Task::Shrink },
        "symptom": symptom(old.kind, old.signature.strip_prefix(&format!("{pass}: ")).unwrap_or(&old.signature)),
        "stack": [],
        "stage": 0,
        "builds": {},
        "usual_seconds": 0.05,
        "stages": [Stage { command: old.command, writes, checker: None }],
        "definition": target,
        "files": files,
        "revision": 0,
    });
    for (key, value) in more.as_object().into_iter().flatten() {
        json[key] = value.clone();
    }
    Ok(json)
}

fn symptom(kind: FailureKind, signature: &str) -> Symptom {
    let saying = |text: &str| Symptom::saying(kind, Message { text: text.into(), line: None });
    let (first, rest) = signature.split_once(": ").unwrap_or((signature, ""));
    let status = first.strip_prefix("status ").and_then(|digits| digits.parse().ok());
    let endings = [Ending::TimedOut, Ending::OutOfMemory, Ending::DeviceLost, Ending::NotSpirv];
    let ending = endings.into_iter().find(|ending| ending.to_string() == first).or(status.map(Ending::Status));
    match ending.or_else(|| first.starts_with("SIG").then(|| Ending::Signal(first.into()))) {
        _ if kind == FailureKind::WrongResult => saying(""),
        Some(ending) => Symptom { ending: Some(ending), ..saying(rest) },
        None => saying(signature),
    }
}

impl Definition {
    fn into_target(self) -> Result<Target, String> {
        let Tool { r#type, program, glslang, device, words } = self.tool;
        let target = match (Profile::named(&r#type), words.filter(|words| !words.is_empty())) {
            (Some(profile), _) => Target::built_in(&self.name, profile, Vec::from_iter(program)),
            (None, Some(words)) => Target::new(&self.name, None, words),
            (None, None) => return Err("definition.tool: it names no program".into()),
        };
        let installed = |path| Installed { command: vec![path], version: String::new() };
        Ok(Target {
            device,
            installed: glslang.map(|path| ("glslang".into(), installed(path))).into_iter().collect(),
            version: self.version,
            seconds: self.seconds,
            memory_mb: self.memory_mb,
            env: self.env,
            target_env: self.target_env,
            // The tool's own words were among these.
            unsupported: self.unsupported.into_iter().filter(|it| !target.profile().limits.contains(it)).collect(),
            through: self.through,
            writes: if self.writes_spirv { Writes::Spirv } else { Writes::Nothing }.into(),
            ..target
        })
    }
}
