//! Finds the machine's Vulkan drivers. All that is known of them is in `drivers.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;
use vulkan::DeviceInfo;

use super::checker::search_path;
use super::resolve::Request;
use super::{Profile, Target};
use crate::{Error, Result};

const DRIVER_FILES: &str = "VK_DRIVER_FILES";
pub(super) const PRELOAD: &str = "LD_PRELOAD";

/// A `[[driver]]` of `drivers.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Driver {
    /// For `--target`.
    pub name: String,
    /// How its `driverName` starts.
    reports: String,
    /// ICD files by which it may be found where the loader does not list it.
    manifests: Vec<PathBuf>,
    /// By variable, lists of flags, which are added to the user's own.
    pub(super) env: BTreeMap<String, String>,
    /// Words by which it says that its own checks have failed, though it goes on.
    pub complains: Vec<String>,
    /// What the reader of any of its findings should know.
    pub advice: Option<String>,
    /// The size of its variants, if another than that of most drivers shows more bugs in the same time.
    pub most_steps: Option<u16>,
    /// Each finding is tried under each of these, and says which make it go away.
    pub switches: Vec<Switch>,
    /// The ways in which it has a device where there is no GPU, the best first.
    pub(super) stand_ins: Vec<StandIn>,
    /// Where someone who lacks it finds it, if it is of use without a GPU.
    pub get: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Switch {
    /// A variable, and the flag that is added to it.
    pub set: String,
    /// Ends the sentence "It goes away with ..., which turns off".
    pub turns_off: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StandIn {
    /// It names the chip.
    pub variable: String,
    /// The library that fakes the kernel's side, if it needs one.
    pub preload: Option<String>,
    /// Values for the variable. Each that the build knows is a mode.
    chips: Vec<String>,
}

#[derive(Deserialize)]
struct File {
    driver: Vec<Driver>,
}

impl Driver {
    pub fn all() -> &'static [Driver] {
        static ALL: LazyLock<File> =
            LazyLock::new(|| toml::from_str(include_str!("drivers.toml")).expect("the drivers are well formed"));
        &ALL.driver
    }

    pub fn named(name: &str) -> Option<&'static Driver> {
        Driver::all().iter().find(|driver| driver.name == name)
    }

    pub(super) fn of(device: &DeviceInfo) -> Option<&'static Driver> {
        Driver::all().iter().find(|driver| device.driver_name.starts_with(&driver.reports))
    }

    /// On its device or, where the loader lists none, on what can be had.
    pub(super) fn resolve(&self, request: &Request) -> Result<Target> {
        let target = any_driver(request);
        let is_its = |device: &DeviceInfo| Driver::of(device).is_some_and(|driver| driver.name == self.name);
        let mut target = match target.devices().iter().any(is_its) {
            true => target,
            false => self.unlisted(&target, true).ok_or_else(|| {
                let get = self.get.as_deref().unwrap_or("It needs its GPU.");
                request.error(format!("no device of {} was found. {get}", self.name))
            })?,
        };
        // `--device` may be meant for another target.
        if target.device.is_none() || !target.runner(&[])?.device().is_ok_and(|device| is_its(&device)) {
            target.device = Some(self.reports.clone());
        }
        target.refreshed()
    }

    /// The target with the variables that give it a device of this driver.
    fn unlisted(&self, target: &Target, may_replace_drivers: bool) -> Option<Target> {
        let with = |name: &str, value: &str| {
            let mut target = Target { device: Some(self.reports.clone()), ..target.clone() };
            target.env.insert(name.into(), value.into());
            target
        };
        let opens =
            |target: &Target, options: &[String]| target.runner(options).is_ok_and(|mut it| it.device().is_ok());
        let manifests = self.manifests.iter().filter(|path| may_replace_drivers && path.is_file());
        let elsewhere = manifests.filter_map(|path| Some(with(DRIVER_FILES, path.to_str()?)));
        let on_chips = |stand_in: &StandIn| {
            let mut target = with(&stand_in.variable, stand_in.chips.first()?);
            if let Some(library) = &stand_in.preload {
                target.env.insert(PRELOAD.into(), library_near_path(library, &target.env));
            }
            let modes = stand_in.chips.iter().map(|chip| vec![format!("{}={chip}", stand_in.variable)]);
            // A release knows only some of them.
            target.given_modes = opens(&target, &[]).then(|| modes.filter(|mode| opens(&target, mode)).collect())?;
            Some(target)
        };
        { elsewhere }.find(|target| opens(target, &[])).or_else(|| self.stand_ins.iter().find_map(on_chips))
    }
}

/// In the `lib` beside a folder of the `PATH`, or else wherever the system finds it.
fn library_near_path(name: &str, env: &BTreeMap<String, String>) -> String {
    let search = search_path(env).unwrap_or_default();
    let mut places = std::env::split_paths(&search).filter_map(|folder| Some(folder.parent()?.join("lib").join(name)));
    places.find(|place| place.is_file()).as_deref().and_then(Path::to_str).unwrap_or(name).into()
}

fn any_driver(request: &Request) -> Target {
    let profile = Profile::all().iter().find(|profile| profile.is_driver).expect("there is a profile of drivers");
    request.settle(Target::built_in(request.name, profile, Vec::new()))
}

/// One for each device, under the name of its driver.
fn listed(request: &Request, devices: &[DeviceInfo]) -> Vec<Target> {
    let name_of = |device: &DeviceInfo| {
        let said = if device.driver_name.is_empty() { &device.name } else { &device.driver_name }.to_lowercase();
        let words = said.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        Driver::of(device).map_or(Vec::from_iter(words).join("-"), |driver| driver.name.clone())
    };
    let target = |device: &DeviceInfo| {
        let siblings = devices.iter().filter(|other| name_of(other) == name_of(device));
        let (name, choice) = match siblings.filter(|other| other.index < device.index).count() {
            // Unlike an index, it holds when another driver is installed.
            0 if !device.driver_name.is_empty() => (name_of(device), device.driver_name.clone()),
            0 => (name_of(device), device.index.to_string()),
            earlier => (format!("{}-{}", name_of(device), earlier + 1), device.index.to_string()),
        };
        Target { name, device: Some(choice), ..any_driver(request) }
    };
    devices.iter().map(target).collect()
}

/// The device that goes by this name, though no profile does.
pub(super) fn unlisted(request: &Request, name: &str) -> Option<Result<Target>> {
    let is_a_name = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
    let all = is_a_name.then(|| listed(request, &any_driver(request).devices()))?;
    let found = all.into_iter().find(|target| target.name == name)?;
    Some(Target { name: request.name.into(), ..found }.refreshed())
}

/// Each device is a target, or else why it cannot be one.
pub(super) fn on_this_machine(request: &Request) -> Result<Vec<Result<Target>>> {
    let any = any_driver(request);
    let devices = any.devices();
    let mut all = listed(request, &devices);
    if request.device.is_some() {
        let chosen = any.runner(&[])?.device().map_err(|cause| Error::target(&any.name, cause))?;
        return all.into_iter().skip(chosen.index).take(1).map(|target| target.refreshed().map(Ok)).collect();
    }
    // Whoever names the drivers wants no others.
    let is_free = [DRIVER_FILES, "VK_ICD_FILENAMES"].iter().all(|name| std::env::var_os(name).is_none());
    let is_listed = |driver: &Driver| devices.iter().filter_map(Driver::of).any(|it| it.name == driver.name);
    for driver in Driver::all().iter().filter(|driver| !is_listed(driver)) {
        all.extend(driver.unlisted(&any, is_free).map(|target| Target { name: driver.name.clone(), ..target }));
    }
    Ok(all.into_iter().map(Target::refreshed).collect())
}
