//! Runs Amber scripts on the interpreter, and counts the verdicts and their causes. A script whose expectations are
//! met is then run with a wrong value in one of them, and as variants, of each of its shaders in turn.
//!
//! `scripts/tools cargo run --release -p spirv-morph-files --example amber_survey VARIANTS OUT PATH...`
//!
//! The changed scripts, and each variant that is not met, are left in the folder `OUT`. The status is 1 if a script or
//! a variant fails an expectation, or if a wrong value passes.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use ir::verify::Relaxations;
use pipeline::scene::ShaderId;
use spirv_morph_files::amber::{Script, Verdict, is_script};
use spirv_morph_files::{Donors, Shader, write};
use transform::Settings;

/// Variants run longer than their originals.
const FUEL: u64 = 20 * interp::DEFAULT_FUEL;

/// The scripts with each outcome, by check.
#[derive(Default)]
struct Counts(BTreeMap<(&'static str, String), usize>);

impl Counts {
    fn add(&mut self, check: &'static str, name: &str, outcome: &Result<Verdict, spirv_morph_files::Error>) {
        let (status, text) = match outcome {
            Ok(verdict @ Verdict::Met) => (0, verdict.to_string()),
            Ok(verdict @ Verdict::NotMet(_)) => (1, verdict.to_string()),
            Ok(verdict @ Verdict::CannotTell(_)) => (3, verdict.to_string()),
            Err(error) => (2, error.cause.clone()),
        };
        let is_hoped_for = status == i32::from(check == "changed");
        if !is_hoped_for {
            println!("{check} {name}: {text}");
        }
        // Scripts with one cause differ in their numbers and names.
        let unnamed =
            text.split('`').step_by(2).collect::<String>().replace(|letter: char| letter.is_ascii_digit(), "");
        let cause = if status < 2 { String::new() } else { unnamed.chars().take(150).collect() };
        *self.0.entry((check, format!("status {status} {cause}"))).or_default() += 1;
    }

    fn has(&self, check: &'static str, status: u8) -> bool {
        self.0.contains_key(&(check, format!("status {status} ")))
    }
}

/// The script with another value in its first expectation that has one, or else in a buffer that is only expected.
fn changed(text: &str) -> Option<String> {
    let words: Vec<&str> =
        text.lines().flat_map(|line| line.split('#').next()).flat_map(str::split_whitespace).collect();
    let after =
        |start: usize, marks: &[&str]| Some(start + 1 + words[start..].iter().position(|it| marks.contains(it))?);
    let expected_buffer = || {
        let is_unbound = |name: &&str| !words.windows(3).any(|it| it == ["BIND", "BUFFER", name]);
        let name = words.windows(2).filter(|pair| pair[0] == "EQ_BUFFER").map(|pair| pair[1]).find(is_unbound)?;
        after(words.windows(2).position(|pair| pair == ["BUFFER", name])?, &["DATA", "FILL", "SERIES_FROM"])
    };
    let start = words.iter().position(|word| ["EXPECT", "probe"].contains(word))?;
    let colour =
        || after(start, &["rgb", "rgba"]).and_then(|at| (at + 1..words.len()).find(|&at| words[at].starts_with('(')));
    let at = after(start, &["EQ", "==", "~=", "EQ_RGB", "EQ_RGBA"]).or_else(colour).or_else(expected_buffer)?;
    let old = words.get(at)?.trim_matches(['(', ',']);
    let value =
        old.strip_prefix("0x").map_or(old.parse().ok(), |hex| Some(u64::from_str_radix(hex, 16).ok()? as f64))?;
    let new = match words[at - 1] {
        "EQ_RGB" | "EQ_RGBA" => (value + 128.0) % 256.0,
        _ if (0.0..50.0).contains(&value) => 99.0,
        _ => 1.0,
    };
    let offset = old.as_ptr().addr() - text.as_ptr().addr();
    Some(format!("{}{new}{}", &text[..offset], &text[offset + old.len()..]))
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [variants, out, paths @ ..] = &arguments[..] else { return Err("usage: VARIANTS OUT PATH...".into()) };
    let (variants, out, donors) = (variants.parse::<u64>()?, Path::new(out), Donors::built_in());
    std::fs::create_dir_all(out)?;
    let mut counts = Counts::default();
    for (entry, number) in paths.iter().flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name()).zip(1..) {
        let path = &entry?.into_path();
        if !is_script(path) {
            continue;
        }
        let (name, stem) = (path.display().to_string(), path.file_stem().unwrap_or_default().display());
        let script = Script::read(path, None);
        let outcome = script.as_ref().map(|script| script.interpret(interp::DEFAULT_FUEL)).map_err(Clone::clone);
        counts.add("script", &name, &outcome);
        let (Ok(script), Ok(Verdict::Met)) = (script, outcome) else { continue };
        let run = |text: &str| Script::parse(path, text.as_bytes(), None).map(|script| script.interpret(FUEL));

        let mut used: Vec<ShaderId> =
            script.scene.pipelines.iter().flat_map(|it| &it.stages).map(|it| it.shader).collect();
        used.sort_by_key(|id| (script.shaders[id.0].is_passthrough, *id));
        used.dedup();
        let words_of = |id: ShaderId| script.scene[id].words.clone().unwrap_or_default();
        if let Some(text) = changed(&script.with_shader(used[0], &words_of(used[0]))?) {
            write(&out.join(format!("{number}-{stem}.changed.amber")), text.as_bytes())?;
            counts.add("changed", &name, &run(&text));
        }
        used.truncate(used.iter().filter(|id| !script.shaders[id.0].is_passthrough).count().max(1));
        for (seed, &id) in (0..variants).zip(used.iter().cycle()) {
            let original = Shader::parse(path, &ir::binary::bytes(&words_of(id)), None, Relaxations::default())?;
            let settings = Settings { seed, donors: Some(&donors), ..Settings::default() };
            let variant = transform::fuzz(original.context, &settings);
            let text = script.with_shader(id, &variant.context.to_words())?;
            let outcome = run(&text);
            counts.add("variant", &format!("{seed} of {} in {name}", script.shaders[id.0].name), &outcome);
            if !matches!(outcome, Ok(Verdict::Met)) {
                write(&out.join(format!("{number}-{stem}.{seed}.amber")), text.as_bytes())?;
            }
        }
    }
    println!();
    counts.0.iter().for_each(|((check, outcome), count)| println!("{count:5} {check:8} {outcome}"));
    Ok(ExitCode::from(u8::from(counts.has("script", 1) || counts.has("variant", 1) || counts.has("changed", 0))))
}
