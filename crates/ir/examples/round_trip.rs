//! Checks the readers and writers on every `.spv` file in some folders, with `spirv-as` and `spirv-dis` as judges.
//!
//! `cargo run -p spirv-morph-ir --example round_trip -- FOLDER...`

#[path = "../tests/ir/common.rs"]
mod common;

use std::process::ExitCode;

fn main() -> ExitCode {
    let files: Vec<_> = std::env::args().skip(1).flat_map(|folder| common::files(folder, &["spv"])).collect();
    let mut failures = 0;
    for file in &files {
        if let Err(error) = std::fs::read(file).map_err(Into::into).and_then(|bytes| common::round_trip(&bytes)) {
            eprintln!("{}: {error}", file.display());
            failures += 1;
        }
    }
    println!("{} of {} modules came back word for word", files.len() - failures, files.len());
    ExitCode::from(u8::from(failures > 0 || files.is_empty()))
}
