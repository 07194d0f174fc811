//! The child's side: the only process that loads a driver.

use std::io;
use std::panic::{self, AssertUnwindSafe};

use pipeline::{Stage, TestCase};

use crate::driver::{Gpu, Instance, leave_faults_unhandled};
use crate::protocol::{Answer, END_OF_PRINTING, Failure, Request, Response, Work};

/// Answers a [`Runner`](crate::Runner) on standard input and output, until it is done.
pub fn serve() -> io::Result<()> {
    // Without it, lavapipe crashes on a 16-bit `sin` here but not in the programs of those we would report it to.
    process::export_math_library();
    leave_faults_unhandled();
    let mut gpu = None;
    process::serve(|request| {
        // A panic is our fault, and must not pass for the driver's crash.
        let response = panic::catch_unwind(AssertUnwindSafe(|| answer(&mut gpu, request)));
        let response = response.unwrap_or_else(|_| Err(Failure::Runner("it panicked".into())));
        if let Ok(Answer::Outputs(_)) = response {
            eprint!("{END_OF_PRINTING}");
        }
        serde_json::to_vec(&response).expect("plain data")
    })
}

fn answer(gpu: &mut Option<Gpu>, request: &[u8]) -> Response {
    match serde_json::from_slice(request).map_err(|error| Failure::Runner(error.to_string()))? {
        Request::ListDevices => {
            Ok(Answer::Devices(Instance::get()?.gpus()?.into_iter().map(|gpu| gpu.info.clone()).collect()))
        }
        Request::Open(choice) => {
            let gpu = gpu.insert(Instance::get()?.choose(choice.as_deref())?);
            Ok(Answer::Devices(vec![gpu.info.clone()]))
        }
        Request::Execute { words, work } => {
            let gpu = gpu.as_mut().ok_or_else(|| Failure::Runner("no device is open".into()))?;
            let stage = Stage::new(&words)?;
            let Work::Run(inputs) = work else {
                return gpu.build(&stage, matches!(work, Work::Rehearse)).map(|()| Answer::Outputs(Vec::new()));
            };
            let case = TestCase::new(stage, inputs.into_owned()).map_err(|error| Failure::Runner(error.to_string()))?;
            Ok(Answer::Outputs(gpu.run(&case)?))
        }
    }
}
