//! A target that is a driver: its variables, and what its device can do.

use std::collections::BTreeMap;

use process::Cancel;
use transform::Features;
use vulkan::{DeviceInfo, Outcome, Runner};

use super::driver::{Driver, PRELOAD, StandIn, Switch};
use super::{DRIVER_COMMAND, OURSELVES, Target, known_shader};
use crate::{Error, Result};

impl Target {
    /// `options` are further variables.
    pub(crate) fn runner(&self, options: &[String]) -> Result<Runner> {
        let mut command = super::spawn(OURSELVES, &self.env).map_err(|cause| Error::target(&self.name, cause))?;
        command.arg(DRIVER_COMMAND).envs(options.iter().filter_map(|option| option.split_once('=')));
        Ok(Runner::new(command, self.device.as_deref()))
    }

    pub(super) fn devices(&self) -> Vec<DeviceInfo> {
        self.runner(&[]).ok().and_then(|mut runner| runner.devices().ok()).unwrap_or_default()
    }

    pub(crate) fn driver_profile(&self) -> Option<&'static Driver> {
        Driver::named(self.driver.as_deref()?)
    }

    /// A driver's code generator takes much longer on a large variant, and so does triage.
    pub(crate) fn most_steps(&self) -> Option<u16> {
        self.is_driver().then(|| self.driver_profile().and_then(|driver| driver.most_steps).unwrap_or(1000))
    }

    /// Its variables under these options.
    pub(crate) fn variables<'a>(&'a self, options: &'a [String]) -> BTreeMap<&'a str, &'a str> {
        let more = options.iter().filter(|_| self.is_driver()).filter_map(|option| option.split_once('='));
        self.env.iter().map(|(name, value)| (&name[..], &value[..])).chain(more).collect()
    }

    /// The option that sets a switch, and keeps the flags that its variable has.
    pub(crate) fn option_for(&self, switch: &Switch) -> String {
        let (name, flag) = switch.set.split_once('=').unwrap_or_default();
        format!("{name}={}", self.with_flags(name, flag))
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.env.get(name).cloned().or_else(|| std::env::var(name).ok())
    }

    fn with_flags(&self, name: &str, flags: &str) -> String {
        let own = self.variable(name).unwrap_or_default();
        let new = flags.split(',').filter(|flag| own.split(',').all(|has| has != *flag));
        Vec::from_iter(own.split(',').filter(|flag| !flag.is_empty()).chain(new)).join(",")
    }

    /// With what its device says of itself, and what that makes of a known shader.
    pub(super) fn with_its_device(mut self) -> Result<Target> {
        let name = self.name.clone();
        let error = |cause: &dyn std::fmt::Display| Error::target(&name, cause);
        let mut runner = self.runner(&[])?;
        let device = runner.device().map_err(|cause| error(&cause))?;
        self.version = format!("{}, {}", device.name, device.driver);
        self.features = Features::from_names(&device.spirv_features).map_err(|cause| error(&cause))?;
        if let Some(driver) = Driver::of(&device) {
            self.take_profile(driver);
        }
        let limits = self.limits(2 * self.least_time_limit(), &Cancel::default());
        if !self.compile_only || device.is_cpu {
            self.cannot_run = known_shader::failure_to_run(&mut runner, &limits);
            self.runs_on_cpu = device.is_cpu && self.cannot_run.is_none();
            self.compile_only |= self.cannot_run.is_some();
        }
        // Such a device would fail on every shader alike.
        match self.compile_only.then(|| runner.compile(known_shader::counter(1).stage(), &limits)) {
            None | Some(Ok(Outcome::Finished(()))) => Ok(self),
            Some(Ok(other)) => Err(error(&format_args!("it builds no pipeline for a known shader: {other}"))),
            Some(Err(cause)) => Err(error(&cause)),
        }
    }

    fn take_profile(&mut self, driver: &Driver) {
        self.driver = Some(driver.name.clone());
        for (name, flags) in &driver.env {
            self.env.insert(name.clone(), self.with_flags(name, flags));
        }
        // A finding must say what made the device, and come back without it being set.
        for StandIn { variable, preload, .. } in &driver.stand_ins {
            let preloaded =
                preload.as_ref().and_then(|library| self.variable(PRELOAD).filter(|it| it.contains(library)));
            self.env.extend(self.variable(variable).map(|chip| (variable.clone(), chip)));
            self.env.extend(preloaded.map(|libraries| (PRELOAD.into(), libraries)));
        }
    }
}
