//! The child's side: the only process that loads a driver.

use std::io;
use std::panic::{self, AssertUnwindSafe};

use pipeline::{Outputs, Stage, TestCase};

use crate::driver::{Gpu, Instance, leave_faults_unhandled};
use crate::protocol::{self, Answer, END_OF_PRINTING, Failure, Request, Response, Work};

/// Answers a [`Runner`](crate::Runner) on standard input and output, until it is done.
///
/// Call it on the main thread. The driver then has the stack that the system gives any program, and overflows it here
/// only if it would do so there.
pub fn serve() -> io::Result<()> {
    // Without it, lavapipe crashes on a 16-bit `sin` here but not in the programs of those we would report it to.
    process::export_math_library();
    leave_faults_unhandled();
    let mut gpu = None;
    process::serve(|request| {
        let mut outputs = Outputs::default();
        // A panic is our fault, and must not pass for the driver's crash.
        let response = panic::catch_unwind(AssertUnwindSafe(|| answer(&mut gpu, request, &mut outputs)));
        let response = response.unwrap_or_else(|_| Err(Failure::Runner("it panicked".into())));
        if let Ok(Answer::Outputs(_)) = response {
            eprint!("{END_OF_PRINTING}");
        }
        protocol::encode(&response, outputs.words.values().map(Vec::as_slice))
    })
}

/// `outputs` gets the words that are to follow the response.
fn answer(gpu: &mut Option<Gpu>, request: &[u8], outputs: &mut Outputs) -> Response {
    let (request, module) = protocol::decode(request).map_err(Failure::Runner)?;
    let closed = || Failure::Runner("no device is open".into());
    match request {
        Request::ListDevices => {
            Ok(Answer::Devices(Instance::get()?.gpus()?.into_iter().map(|gpu| gpu.info.clone()).collect()))
        }
        Request::Open(choice) => {
            let gpu = gpu.insert(Instance::get()?.choose(choice.as_deref())?);
            Ok(Answer::Devices(vec![gpu.info.clone()]))
        }
        Request::Lacks(names) => {
            let gpu = gpu.as_ref().ok_or_else(closed)?;
            Ok(Answer::Lack(names.iter().find(|name| gpu.lacks(name)).cloned()))
        }
        Request::Execute(selection, work) => {
            let gpu = gpu.as_mut().ok_or_else(closed)?;
            let stage = Stage::with(&protocol::words(module), selection.into_owned())?;
            match work {
                Work::Compile(scene) => gpu.build(&stage, scene.as_ref(), false)?,
                Work::Rehearse(scene) => gpu.build(&stage, scene.as_ref(), true)?,
                Work::Run(inputs) => {
                    let case = TestCase::new(stage, inputs.into_owned());
                    *outputs = gpu.run(&case.map_err(|error| Failure::Runner(error.to_string()))?)?;
                }
            }
            Ok(Answer::Outputs(outputs.words.iter().map(|(place, words)| (*place, words.len())).collect()))
        }
    }
}
