//! The programs that read a translator's text. All that is known of them is in `checkers.toml`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use ir::binary::RawInstruction;
use ir::{Module, Op, TargetEnv};
use process::{Limits, Streams};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use spirv::{BuiltIn, Decoration};

use super::profile::{Mode, Writes};
use super::{OURSELVES, Target, known_shader, spawn};

/// A `[[checker]]` of `checkers.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Checker {
    /// What a mode's `then`, a witness and a stored case call it.
    pub name: String,
    /// What a reader knows it by.
    pub title: String,
    /// The names that its program goes by.
    pub programs: Vec<String>,
    /// Its arguments, with `{in}`, perhaps `{out}`, `{vulkan}` for the environment, and `{stage}`, `{slang-stage}` or
    /// `{dxc-stage}`. A module that has no value for one of them is not given to it.
    pub run: String,
    /// In place of a program: it is the target itself, in this mode.
    pub own_mode: Option<String>,
    /// `spirv` if it compiles the text back, so that results are judged.
    pub writes: Writes,
    /// The statuses by which it blames the text. Without any, that is each status but those of a crash.
    pub rejects_with: Vec<i32>,
    /// Words by which it says that the text is beyond it, and may be right.
    pub limits: Vec<String>,
    /// If there are any, each other error is taken for such a limit.
    pub only_errors: Vec<String>,
    /// It is not given the text of a module that has one of these capabilities, opcodes or built-ins.
    pub lacks: Vec<String>,
    /// Its wrong result does not count for a module that has one of these.
    pub misreads: Vec<String>,
    /// Why its word is enough that a text is invalid, if it is.
    pub authority: Option<String>,
    /// If it is not, another checker that must reject the same line.
    pub witness: Option<String>,
    /// And another way to run it, which must come to the same wrong result.
    pub witness_of_results: Option<String>,
    /// If it is known to fold constants wrongly, the errors that can come of that.
    pub misfolds: Option<Vec<String>>,
    /// Whether the text leaves some bindings or locations for it to choose.
    pub assigns_bindings: bool,
    /// Whether an error's particulars stand under the line that it quotes, after carets.
    pub has_labels: bool,
    /// A pattern for the parts of its errors that differ between cases of one bug. Its group `kept` stays.
    erases: Option<String>,
    /// The extension and the text of a compute shader. A build that does not take it would refuse every text.
    sample: [String; 2],
    /// Where someone who lacks it finds it.
    pub get: String,
}

/// A checker as it was found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installed {
    /// The words that start it.
    #[serde(deserialize_with = "super::stage::command")]
    pub command: Vec<String>,
    pub version: String,
}

#[derive(Deserialize)]
struct File {
    checker: Vec<Checker>,
}

impl Checker {
    pub fn all() -> &'static [Checker] {
        static ALL: LazyLock<File> =
            LazyLock::new(|| toml::from_str(include_str!("checkers.toml")).expect("the checkers are well formed"));
        &ALL.checker
    }

    pub fn named(name: &str) -> Option<&'static Checker> {
        Checker::all().iter().find(|checker| checker.name == name)
    }

    fn witnesses(&self) -> impl Iterator<Item = &String> {
        self.witness.iter().chain(&self.witness_of_results)
    }

    pub(super) fn find(&self, env: &BTreeMap<String, String>) -> Option<Installed> {
        // Trying one takes up to a second, and `recheck` asks for each case.
        type Search = (String, BTreeMap<String, String>);
        static FOUND: Mutex<BTreeMap<Search, Option<Installed>>> = Mutex::new(BTreeMap::new());
        let find = || {
            let found = self.programs.iter().find_map(|name| resident::find(name, search_path(env).as_deref()))?;
            let installed = Installed { command: found.command, version: found.version };
            self.takes_its_sample(&installed, env)?.then_some(installed)
        };
        FOUND.lock().unwrap().entry((self.name.clone(), env.clone())).or_insert_with(find).clone()
    }

    fn takes_its_sample(&self, installed: &Installed, env: &BTreeMap<String, String>) -> Option<bool> {
        let (folder, [extension, text]) = (process::scratch().and_then(|it| it.tempdir()).ok()?, &self.sample);
        let (input, output) = (folder.path().join("sample").with_extension(extension), folder.path().join("out.spv"));
        std::fs::write(&input, text).ok()?;
        let stage = self.stage(installed, TargetEnv::Vulkan1_1, known_shader::counter(1).stage().words())?;
        let words = stage.with_files(input.to_str()?, output.to_str()?);
        let limits = Limits { time: Some(Duration::from_secs(60)), ..Limits::default() };
        let ran = process::run(spawn(&words[0], env).ok()?.args(&words[1..]), &limits, Streams::Capture(0)).ok()?;
        Some(ran.outcome.is_success())
    }

    /// What it has printed, such that the first error says what is wrong and no more.
    pub fn reworded(&self, printed: &str) -> String {
        let label = |line: &str| Some(line.split_once('^')?.1.trim_matches(['^', ' ', '.']).to_owned());
        let quoted = printed.lines().skip_while(|line| !line.contains("error")).filter(|it| it.trim().starts_with('|'));
        match (quoted.filter_map(label).next().filter(|label| self.has_labels && !label.is_empty()), &self.erases) {
            (Some(label), _) => format!("error: {label}"),
            (_, Some(pattern)) => Regex::new(pattern).expect("it is well formed").replace_all(printed, " $kept").into(),
            _ => printed.into(),
        }
    }
}

impl Installed {
    /// With the program in place of a library that stands in for it.
    pub(super) fn by_hand(&self, name: &str) -> Installed {
        let program = Checker::named(name).and_then(|it| it.programs.first()).filter(|_| self.command[0] == OURSELVES);
        program.map_or(self.clone(), |program| Installed { command: vec![program.clone()], ..self.clone() })
    }
}

/// Whether the module has an opcode, a built-in or a capability of one of these names. That may be an implied one.
pub(crate) fn has_any(words: &[u32], names: &[String]) -> bool {
    let names_opcodes = names.iter().any(|name| name.starts_with("Op"));
    let name_of = |inst: RawInstruction| match (inst.op, inst.operands) {
        (Op::Decorate, &[_, kind, built_in]) | (Op::MemberDecorate, &[_, _, kind, built_in]) => {
            BuiltIn::from_u32(built_in).filter(|_| kind == Decoration::BuiltIn as u32).map(|it| format!("{it:?}"))
        }
        (op, _) => names_opcodes.then(|| op.to_string()),
    };
    let has_capability =
        |module: Module| names.iter().filter_map(|name| name.parse().ok()).any(|it| module.has_capability(it));
    !names.is_empty()
        && (ir::binary::instructions(words).filter_map(name_of).any(|name| names.contains(&name))
            || Module::from_words(words).is_ok_and(has_capability))
}

/// The `PATH` of a target that has these variables.
pub(super) fn search_path(env: &BTreeMap<String, String>) -> Option<OsString> {
    env.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"))
}

impl Target {
    /// Those of its modes, and their witnesses. One that was found before stays, while it is there.
    pub(crate) fn find_checkers(&self) -> BTreeMap<String, Installed> {
        let modes = self.profile().modes.iter().filter(|_| self.then.is_empty());
        let wanted = modes.flat_map(|mode| mode.then.iter().flatten()).filter_map(|name| Checker::named(name));
        let wanted = wanted.flat_map(|it| it.witnesses().filter_map(|name| Checker::named(name)).chain([it]));
        let find = |checker: &Checker| {
            let known =
                self.installed.get(&checker.name).filter(|it| std::path::Path::new(&it.command[0]).is_absolute());
            let known = known.filter(|it| which::which(&it.command[0]).is_ok()).cloned();
            Some((checker.name.clone(), known.or_else(|| checker.find(&self.env))?))
        };
        wanted.filter_map(find).collect()
    }

    pub(crate) fn leaves_text_unread(&self, options: &[String]) -> bool {
        let mode = self.profile().mode(options);
        mode.writes == Writes::Text && self.then.is_empty() && self.checkers(mode).next().is_none()
    }

    /// Those that read the mode's text here, in order.
    pub(crate) fn checkers(&self, mode: &Mode) -> impl Iterator<Item = &'static Checker> {
        let is_usable = move |checker: &&Checker| match &checker.own_mode {
            Some(options) => self.can_take(self.profile().mode(std::slice::from_ref(options))),
            None => self.installed.contains_key(&checker.name),
        };
        let lists = mode.then.iter().filter(|_| self.then.is_empty());
        lists.filter_map(move |names| names.iter().filter_map(|name| Checker::named(name)).find(is_usable))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::Profile;

    #[test]
    fn cases_of_one_bug_get_one_message() {
        let plain = "'abs' : can't use a const out of range";
        let errors = [
            "'assign' :  cannot convert from ' global highp 2-component vector of uint8_t' to ' temp int16_t'",
            "'=' :  cannot convert from 'layout( column_major std140 offset=4) uniform uint' to ' out highp int'",
        ];
        for (name, error) in ["glslang", "glslang-opengl"].into_iter().zip(errors) {
            assert_eq!(Checker::named(name).unwrap().reworded(error).trim(), "cannot convert from uint to int");
        }
        assert_eq!(Checker::named("glslang").unwrap().reworded(plain), plain);
        let labelled = "error[E1]: undefined\n --> a:1:5\n  |\n1 | a ^ f();\n  |     ^ undefined 'f'.\n";
        assert_eq!(Checker::named("slang").unwrap().reworded(labelled), "error: undefined 'f'");
    }

    #[test]
    fn a_module_has_the_capabilities_that_its_own_imply() {
        let module =
            ir::text::assemble("OpCapability Int64Atomics\nOpMemoryModel Logical GLSL450", ir::Version::V1_3).unwrap();
        let has = |name: &str| has_any(&module, &[name.into()]);
        assert_eq!(["Int64Atomics", "Int64", "Float64"].map(has), [true, true, false]);
    }

    #[test]
    fn every_checker_that_is_named_is_there_and_can_show_whose_fault_a_refusal_is() {
        for name in Profile::all().iter().flat_map(|it| &it.modes).flat_map(|mode| mode.then.iter().flatten()) {
            let checker = Checker::named(name).unwrap();
            assert!(checker.witnesses().all(|witness| Checker::named(witness).is_some()), "{name}");
            assert!(checker.authority.is_some() || checker.witness.is_some() || checker.own_mode.is_some(), "{name}");
        }
    }
}
