//! What is judged of each target that was found, and how to get what was not.

use super::driver::Driver;
use super::profile::{self, Writes};
use super::{Checker, Profile, Target};

/// A built-in target or checker that is not on this machine.
pub struct Missing {
    pub name: &'static str,
    pub how_to_get: &'static str,
}

pub fn missing(found: &[Target]) -> Vec<Missing> {
    let lacks = |profile: &&Profile| found.iter().all(|target| target.profile.as_ref() != Some(&profile.name));
    let tools = Profile::all().iter().filter(|profile| !profile.is_driver).filter(lacks).map(|it| (&it.name, &it.get));
    let drivers = Driver::all().iter().filter(|it| found.iter().all(|target| target.driver.as_ref() != Some(&it.name)));
    let drivers = drivers.filter_map(|driver| Some((&driver.name, driver.get.as_ref()?)));
    let checkers = Checker::all().iter().filter(|it| it.own_mode.is_none() && it.find(&Default::default()).is_none());
    let mut all = Vec::from_iter(tools.chain(drivers).chain(checkers.map(|it| (&it.programs[0], &it.get))));
    all.dedup();
    all.into_iter().map(|(name, how_to_get)| Missing { name, how_to_get }).collect()
}

impl Target {
    /// A line for each sort of output.
    pub fn what_is_judged(&self) -> Vec<String> {
        if self.is_driver() {
            let what = match (&self.cannot_run, self.compile_only) {
                (Some(why), _) => format!("builds pipelines only, as it cannot run a known shader: {why}"),
                (None, true) => "builds pipelines only".into(),
                (None, false) => {
                    "builds pipelines; results are judged for all but tessellation, geometry and ray stages".into()
                }
            };
            let chips = Vec::from_iter(self.given_modes.iter().flatten().filter_map(|it| Some(it.split_once('=')?.1)));
            return [what]
                .into_iter()
                .chain((!chips.is_empty()).then(|| format!("chips: {}", chips.join(", "))))
                .collect();
        }
        let mut lines = Vec::from_iter(self.modes().iter().map(|options| self.what_is_judged_with(options)));
        lines.dedup();
        lines
    }

    fn what_is_judged_with(&self, options: &[String]) -> String {
        let mode: &profile::Mode = self.profile().mode(options);
        if !self.then.is_empty() {
            return "its output goes through the stages of `then`; any SPIR-V is judged".into();
        }
        if self.profile.is_none() || mode.writes == Writes::Spirv {
            return "SPIR-V: validated, and its results are judged".into();
        }
        let step = |checker: &Checker| {
            let version = self.installed.get(&checker.name).map(|it| &it.version).filter(|it| !it.is_empty());
            let name = version.map_or(checker.title.clone(), |version| format!("{} ({version})", checker.title));
            match checker.writes {
                Writes::Spirv => format!("compiled back by {name}, and its results are judged"),
                _ => format!("checked by {name}"),
            }
        };
        let steps = Vec::from_iter(self.checkers(mode).map(step));
        let language = match mode.extension.as_deref() {
            Some("{stage}") => "GLSL".into(),
            Some("metal") => "MSL".into(),
            other => other.unwrap_or("text").to_uppercase(),
        };
        let what = if steps.is_empty() {
            "not checked; only crashes, hangs and refusals count".into()
        } else {
            steps.join("; ")
        };
        format!("{language}: {what}")
    }
}
