//! The child's side, where libraries are opened.
//!
//! `TOOL FILE... ARGUMENTS...` runs a tool once, and `--serve TOOL FILE...` answers requests. The files are those that
//! [`Tool::open`] takes.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

use crate::tools::{Exit, Tool};

pub(crate) const SERVE: &str = "--serve";

/// Neither `slangc` nor `tint` has this status, so it is not taken for a verdict on the input.
const TROUBLE: u8 = 2;

/// The answer to a request, which is a list of arguments.
#[derive(Serialize, Deserialize)]
pub(crate) enum Answer {
    Ran(Exit),
    /// These arguments, or this input, are for the plain command.
    Declined,
    /// The library cannot be opened, or lacks a function.
    Unusable,
}

/// The hidden subcommand. `args` are the words after its name.
pub fn main(args: Vec<OsString>) -> ExitCode {
    let args: Result<Vec<String>, _> = args.into_iter().map(OsString::into_string).collect();
    let status = match args.as_deref() {
        Ok([first, tool, files @ ..]) if first == SERVE => serve(tool, files).map(|()| 0),
        Ok(args) => run_once(args),
        Err(word) => Err(format!("{word:?} is not UTF-8")),
    };
    ExitCode::from(status.unwrap_or_else(|trouble| {
        let _ = writeln!(io::stderr(), "spirv-morph resident: {trouble}");
        TROUBLE
    }))
}

fn run_once(words: &[String]) -> Result<u8, String> {
    let usage = "give `slangc LIBRARY ARGUMENTS...` or `tint NODE WEBGPU_FOLDER IN.wgsl`";
    let (tool, files, args) = Tool::without_program(words).ok_or(usage)?;
    let exit = tool.open(&files)?.run(args)?;
    let _ = io::stderr().write_all(exit.printed.as_bytes());
    Ok(exit.status)
}

fn serve(name: &str, files: &[String]) -> Result<(), String> {
    let tool = Tool::named(name).ok_or_else(|| format!("nothing stands in for {name}"))?;
    let files: Vec<_> = files.iter().map(PathBuf::from).collect();
    // It is opened at the first request, so that what it prints as it starts is not taken for an answer.
    let mut opened = None;
    let served = process::serve(|request| {
        let args = serde_json::from_slice::<Vec<String>>(request);
        let answer = match (opened.get_or_insert_with(|| tool.open(&files)), args) {
            (Ok(stand_in), Ok(args)) if tool.can_stay_for(&args) => {
                stand_in.run(&args).map_or(Answer::Declined, Answer::Ran)
            }
            (Ok(_), _) => Answer::Declined,
            (Err(_), _) => Answer::Unusable,
        };
        serde_json::to_vec(&answer).unwrap_or_default()
    });
    served.map_err(|error| error.to_string())
}
