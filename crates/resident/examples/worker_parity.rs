//! Runs a command on each file, plainly and in a worker, and tells where they differ and how long each took.
//!
//! `scripts/targets cargo run -p spirv-morph-resident --example worker_parity 'TOOL ARGUMENTS...' FILE...`
//!
//! In the arguments, `{in}` is the file, `{stage}` its extension, and `{out}` a file to write.

use std::collections::BTreeMap;
use std::error::Error;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};
use std::{env, fs};

use process::{Limits, Outcome, Streams};
use spirv_morph_resident::{self as resident, Residents};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let args: Vec<String> = env::args().skip(1).collect();
    let (line, files) = args.split_first().ok_or("give a command and files")?;
    if line == resident::COMMAND {
        return Ok(resident::main(env::args_os().skip(2).collect()));
    }
    resident::enable();
    let (name, template) = line.split_once(' ').ok_or("the command has no arguments")?;
    let mut program = resident::find(name, None).ok_or("the tool is not installed")?.command;
    if program.len() > 1 {
        program[0] = env::current_exe()?.to_string_lossy().into_owned();
    }
    let folder = tempfile::tempdir()?;
    let out = folder.path().join("out.spv").to_string_lossy().into_owned();
    let take_output = || fs::read(&out).ok().inspect(|_| drop(fs::remove_file(&out)));
    let (mut residents, limits) =
        (Residents::default(), Limits { time: Some(Duration::from_secs(20)), ..Limits::default() });

    let (mut plain_time, mut resident_time) = (Duration::ZERO, Duration::ZERO);
    let (mut failed, mut left, mut different) = (0, 0, 0);
    for file in files {
        let stage = file.rsplit('.').next().unwrap_or_default();
        let fill = |word: &str| word.replace("{out}", &out).replace("{stage}", stage).replace("{in}", file);
        let command: Vec<_> = program.iter().cloned().chain(template.split(' ').map(fill)).collect();
        let plain = process::run(Command::new(&command[0]).args(&command[1..]), &limits, Streams::Capture(1 << 20))?;
        let expected = (plain.outcome.clone(), plain.stdout.text() + &plain.stderr.text(), take_output());
        failed += u32::from(!plain.outcome.is_success());

        let start = Instant::now();
        let ran = residents.run(&command, &BTreeMap::new(), &limits);
        resident_time += start.elapsed() + if ran.is_none() { plain.wall } else { Duration::ZERO };
        plain_time += plain.wall;
        match ran.map(|ran| (Outcome::Exited(ran.status), ran.printed, take_output())) {
            None => left += 1,
            Some(got) if got == expected => {}
            Some(got) => {
                different += 1;
                println!("{file}: the program {}: {:?}\n  the worker {}: {:?}", expected.0, expected.1, got.0, got.1);
            }
        }
    }
    let count = files.len().max(1) as u32;
    println!("{count} files: {failed} failed, {left} left to the program, {different} differed");
    println!("each took {:.2?} plainly, and {:.2?} with a worker", plain_time / count, resident_time / count);
    Ok(ExitCode::from(u8::from(different > 0)))
}
