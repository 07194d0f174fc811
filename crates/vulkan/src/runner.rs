//! The parent's side: sends shaders to the driver's process and says what became of them.

use std::borrow::Cow;
use std::process::Command;
use std::time::{Duration, Instant};

use pipeline::{Outputs, Place, Scene, Stage, TestCase};
use process::{Cancel, Limits, Reply, Worker};

use crate::Outcome;
use crate::protocol::{self, Answer, DeviceInfo, END_OF_PRINTING, Failure, Request, Response, Work};

/// Loading a driver does not count against a shader's time, but it must end too.
const START_TIME: Duration = Duration::from_secs(60);
/// For what is already in a pipe to be read.
const PRINTING_TIME: Duration = Duration::from_secs(2);

/// A cached pipeline would hide a compiler's crash the second time. These are Mesa's, NVIDIA's and AMD's switches.
const NO_SHADER_CACHE: [(&str, &str); 3] =
    [("MESA_SHADER_CACHE_DISABLE", "true"), ("__GL_SHADER_DISK_CACHE", "0"), ("AMD_VK_USE_PIPELINE_CACHE", "false")];

/// A failure that says nothing about how the driver treats the shader.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no loader, no driver, or no device that fits the choice.
    #[error("Vulkan is not available: {0}")]
    Unavailable(String),
    #[error(transparent)]
    Process(#[from] process::Error),
    #[error("the Vulkan runner failed: {0}")]
    Runner(String),
}

/// One driver process, which serves one shader at a time. Use a runner for each thread.
pub struct Runner {
    worker: Worker,
    choice: Option<String>,
    /// The device that the running process has open.
    open: Option<DeviceInfo>,
    /// For the last shader that finished.
    printed: String,
}

/// What is to be built: a stage in the pipelines of its scene or, without one, among stages that are made for it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub stage: &'a Stage,
    pub scene: Option<&'a Scene>,
}

impl<'a> From<&'a Stage> for Subject<'a> {
    fn from(stage: &'a Stage) -> Subject<'a> {
        Subject { stage, scene: None }
    }
}

impl Runner {
    /// `command` starts a program that calls [`serve`](crate::serve); its environment may pick the driver, with
    /// `VK_DRIVER_FILES`. `device` is an index, or a part of a device's or its driver's name, in any case. The
    /// default is the first discrete GPU, or else the first device. Nothing starts before the first request.
    pub fn new(mut command: Command, device: Option<&str>) -> Runner {
        for (name, value) in NO_SHADER_CACHE {
            if command.get_envs().all(|(given, _)| given != name) {
                command.env(name, value);
            }
        }
        Runner { worker: Worker::new(command), choice: device.map(String::from), open: None, printed: String::new() }
    }

    /// Has the driver's process traced, so that [`Runner::take_stack`] can say where it crashed.
    pub fn traced(self) -> Runner {
        Runner { worker: self.worker.traced(), ..self }
    }

    /// The stack of the crash that ended the last request. See [`process::run_traced`] for when there is one.
    pub fn take_stack(&mut self) -> Option<process::Stack> {
        self.worker.take_stack()
    }

    /// What the driver printed during the last request, if that finished.
    pub fn take_stderr(&mut self) -> String {
        std::mem::take(&mut self.printed)
    }

    pub fn devices(&mut self) -> Result<Vec<DeviceInfo>, Error> {
        self.ask_about_devices(&Request::ListDevices, &Cancel::default())
    }

    /// The chosen device. Call this first to learn early whether Vulkan is there.
    pub fn device(&mut self) -> Result<DeviceInfo, Error> {
        self.open(&Cancel::default())
    }

    /// The first of these that the device may lack. A name is an extension's, or it ends in that of a feature, or
    /// it is one such as `SubgroupSupportedOperations.vote`, `SubgroupSupportedStages.fragment` or
    /// `FloatControlsProperties.shaderDenormPreserveFloat16`.
    pub fn lacks(&mut self, names: &[String]) -> Result<Option<String>, Error> {
        self.device()?;
        match self.ask(&Request::Lacks(names.into()), &[], &Limits { time: Some(START_TIME), ..Limits::default() })? {
            Outcome::Finished((Answer::Lack(name), _)) => Ok(name),
            other => Err(Error::Runner(format!("on asking for features, {other}"))),
        }
    }

    fn open(&mut self, cancel: &Cancel) -> Result<DeviceInfo, Error> {
        if self.open.is_none() || !self.worker.is_running() {
            self.open = None;
            self.open = self.ask_about_devices(&Request::Open(self.choice.clone()), cancel)?.pop();
        }
        self.open.clone().ok_or_else(|| Error::Runner("no device was opened".into()))
    }

    /// Runs a case, whose modules must be valid for Vulkan. Tessellation, geometry and ray stages are unsupported here,
    /// and can only be built.
    pub fn run(&mut self, case: &TestCase, limits: &Limits) -> Result<Outcome, Error> {
        self.execute(case.stage(), Work::Run(Box::new(Cow::Borrowed(case.inputs()))), limits)
    }

    /// Only builds the pipelines that have the stage: no memory is allocated, and no command recorded, so a device
    /// that cannot run anything will do. A driver may put off part of its work until a run, as lavapipe does.
    pub fn compile<'a>(&mut self, subject: impl Into<Subject<'a>>, limits: &Limits) -> Result<Outcome<()>, Error> {
        let Subject { stage, scene } = subject.into();
        Ok(self.execute(stage, Work::Compile(scene.map(Scene::outline)), limits)?.map(drop))
    }

    /// Builds the pipelines and, where that is safe, has the driver do the work that it puts off. No invocation of the
    /// shader runs.
    pub fn rehearse<'a>(&mut self, subject: impl Into<Subject<'a>>, limits: &Limits) -> Result<Outcome<()>, Error> {
        let Subject { stage, scene } = subject.into();
        Ok(self.execute(stage, Work::Rehearse(scene.map(Scene::outline)), limits)?.map(drop))
    }

    fn execute(&mut self, stage: &Stage, work: Work, limits: &Limits) -> Result<Outcome, Error> {
        let opened = self.open(&limits.cancel);
        if limits.cancel.is_cancelled() {
            return Ok(Outcome::Cancelled);
        }
        opened?;
        match self.ask(&Request::Execute(Cow::Borrowed(stage.selection()), work), stage.words(), limits)? {
            Outcome::Finished((Answer::Outputs(places), words)) => {
                self.printed = self.await_printing();
                let mut rest = &words[..];
                let take = |(place, count): (Place, usize)| Some((place, rest.split_off(..count)?.to_vec()));
                let outputs: Option<Outputs> = places.into_iter().map(take).collect();
                outputs.map(Outcome::Finished).ok_or_else(|| Error::Runner("the answer is cut short".into()))
            }
            Outcome::Finished(_) => Err(Error::Runner("the answer holds no outputs".into())),
            other => Ok(other.map(|_| Outputs::default())),
        }
    }

    fn await_printing(&mut self) -> String {
        let (start, mut printed) = (Instant::now(), self.worker.take_stderr().text());
        while !printed.contains(END_OF_PRINTING) && start.elapsed() < PRINTING_TIME {
            std::thread::sleep(Duration::from_micros(100));
            printed += &self.worker.take_stderr().text();
        }
        printed.replace(END_OF_PRINTING, "")
    }

    fn ask_about_devices(&mut self, request: &Request, cancel: &Cancel) -> Result<Vec<DeviceInfo>, Error> {
        match self.ask(request, &[], &Limits { time: Some(START_TIME), memory: None, cancel: cancel.clone() })? {
            Outcome::Finished((Answer::Devices(devices), _)) => Ok(devices),
            other => Err(Error::Unavailable(format!("on starting, {other}\n{}", other.stderr()).trim_end().into())),
        }
    }

    /// Words follow the request, and the answer.
    fn ask(&mut self, request: &Request, words: &[u32], limits: &Limits) -> Result<Outcome<(Answer, Vec<u32>)>, Error> {
        // A process that has to be started has no device open.
        self.open.take_if(|_| !self.worker.is_running());
        let (response, words): (Response, _) = match self.worker.request(protocol::encode(request, [words]), limits)? {
            Reply::Answer(bytes) => {
                let (response, rest) = protocol::decode(&bytes).map_err(Error::Runner)?;
                (response, protocol::words(rest))
            }
            Reply::Ended { outcome, stderr } => {
                let stderr = stderr.text();
                return Ok(match outcome {
                    process::Outcome::TimedOut => Outcome::TimedOut { stderr },
                    process::Outcome::OutOfMemory => Outcome::OutOfMemory { stderr },
                    process::Outcome::Cancelled => Outcome::Cancelled,
                    end => Outcome::Crashed { end, stderr },
                });
            }
        };
        // After any failure of the driver's, the next shader gets a fresh process.
        let mut stop = || self.worker.stop().text();
        match response {
            Ok(answer) => Ok(Outcome::Finished((answer, words))),
            Err(Failure::Unsupported(feature)) => Ok(Outcome::Unsupported(feature)),
            Err(Failure::Rejected(error)) => Ok(Outcome::Rejected { error, stderr: stop() }),
            Err(Failure::DeviceLost) => Ok(Outcome::DeviceLost { stderr: stop() }),
            Err(Failure::Unavailable(why)) => Err(Error::Unavailable(format!("{why}\n{}", stop()).trim_end().into())),
            Err(Failure::Runner(why)) => Err(Error::Runner(format!("{why}\n{}", stop()).trim_end().into())),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// No real driver loses its device on request, so a script plays one that opens a device and then fails.
    #[test]
    fn a_lost_device_and_a_rejection_are_outcomes_and_restart_the_process() {
        let source = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %1 \"main\"";
        let stage = Stage::new(&ir::text::assemble(source, ir::Version::V1_3).unwrap()).unwrap();
        let device = DeviceInfo {
            index: 0,
            name: "fake".into(),
            driver: "".into(),
            driver_name: "".into(),
            is_cpu: true,
            api_version: "".into(),
            spirv_features: Vec::new(),
        };
        let (error, stderr) = (String::from("VK_ERROR_UNKNOWN"), String::from("complaint\n"));
        let cases = [
            (Failure::DeviceLost, Outcome::DeviceLost { stderr: stderr.clone() }),
            (Failure::Rejected(error.clone()), Outcome::Rejected { error, stderr }),
        ];
        for (failure, expected) in cases {
            let frame = |response: Response| {
                let json = serde_json::to_string(&response).unwrap();
                format!(r"printf '\377spv\{:o}\0\0\0%s' {}", json.len(), process::quote(&json))
            };
            let (opened, failed) = (frame(Ok(Answer::Devices(vec![device.clone()]))), frame(Err(failure)));
            // Reading one byte past the first request waits for the second.
            let bytes = 8 + serde_json::to_vec(&Request::Open(None)).unwrap().len() + 1;
            let script = format!("{opened}; head -c {bytes} >/dev/null; echo complaint >&2; {failed}; sleep 60");
            let mut runner = Runner::new(process::shell(script), None);
            for _ in 0..2 {
                assert_eq!(runner.compile(&stage, &Limits::default()).unwrap(), expected);
            }
        }
    }
}
