//! Measures the interpreter on the compute shaders of a folder, in CPU time. It needs Linux's `/proc`.
//!
//! `cargo run --profile dist -p spirv-morph-interp --example speed shaders`

use pipeline::Inputs;
use spirv_morph_interp::{DEFAULT_FUEL, Mode, Program};
use std::error::Error;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROUNDS: u32 = 200;

/// The CPU seconds that `ROUNDS` calls take.
fn time(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let now = || -> Result<f64> {
        let nanoseconds: f64 =
            std::fs::read_to_string("/proc/self/schedstat")?.split(' ').next().ok_or("empty")?.parse()?;
        Ok(nanoseconds / 1e9)
    };
    let start = now()?;
    (0..ROUNDS).try_for_each(|_| work())?;
    Ok(now()? - start)
}

fn main() -> Result<()> {
    let mut shaders = Vec::new();
    for entry in std::fs::read_dir(std::env::args_os().nth(1).ok_or("usage: speed FOLDER")?)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "comp") {
            let words = ir::binary::words(&std::fs::read(path.with_extension("spv"))?)?;
            let inputs = Inputs::from_json(&std::fs::read(path.with_extension("inputs.json"))?)?;
            shaders.push((Program::new(&words)?, words, inputs));
        }
    }
    let milliseconds_each = |seconds: f64| 1e3 * seconds / f64::from(ROUNDS) / shaders.len() as f64;
    let seconds = time(|| Ok(shaders.iter().try_for_each(|(_, words, _)| Program::new(words).map(drop))?))?;
    println!("{} shaders; decoding: {:.3} ms each", shaders.len(), milliseconds_each(seconds));
    for mode in [Mode::Strict, Mode::Tracked] {
        let mut instructions = 0;
        let seconds = time(|| {
            for (program, _, inputs) in &shaders {
                instructions += program.run(inputs, mode, DEFAULT_FUEL)?.fuel_used;
            }
            Ok(())
        })?;
        let rate = instructions as f64 / seconds / 1e6;
        println!("{mode:?}: {rate:.0} million instructions a second, {:.3} ms a run", milliseconds_each(seconds));
    }
    let status = std::fs::read_to_string("/proc/self/status")?;
    println!("peak memory: {}", status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no VmHWM")?.trim());
    Ok(())
}
