//! `spirv-morph hunt`

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::value_parser;
use files::{OwnOutput, Search};
use hunt::{Error, Event, Finding, Folder, Origin, Originals, Plan, Shard, State, Summary, Target};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use process::Cancel;
use transform::Features;

use super::console::{self, counted};
use super::findings::{self, Targeting};
use super::options::{collect, parse_duration};
use super::stepping::Stepping;

/// Where there is no terminal to redraw, the counts are printed this often.
const LOG_EVERY: Duration = Duration::from_secs(30);

/// Hunt for compiler bugs, and keep one small finding for each
///
/// Makes new shaders and variants of shaders, gives them to the targets, and judges what comes back. It runs until
/// --time or --variants is used up, or until Ctrl-C, and then writes index.html and summary.md in OUT/report. Run
/// again on the same folder, it goes on where it stopped.
#[derive(clap::Args)]
#[command(after_help = "Exit status is 1 if the folder has a finding that is not fixed, old or listed by --known.\n\n\
    Examples:\n  \
    spirv-morph hunt --time 1m\n  \
    spirv-morph hunt shaders/ --target spirv-opt --target vulkan --time 1h\n  \
    spirv-morph hunt --target './my-compiler {in} -o {out}' --known known.txt\n  \
    spirv-morph hunt --target build/spirv-opt --baseline release/spirv-opt --time 10m")]
pub(super) struct Arguments {
    /// Modules, GLSL files, .amber scripts, .foz captures, or folders of them [default: built-in and generated shaders]
    shaders: Vec<PathBuf>,

    /// The folder of findings
    #[arg(short, long, alias = "output", value_name = "DIR", default_value = "hunt")]
    out: PathBuf,

    /// Stop after this long, such as 30s, 10m or 2h
    #[arg(long, value_parser = parse_duration)]
    time: Option<Duration>,

    /// Stop after this many more variants
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    variants: Option<u64>,

    /// What fixes the variants [default: the folder's last one, else random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// How many threads to use [default: one a core]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,

    /// Take the I-th of N shares of the seed's variants; count I from 0 or from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    targeting: Targeting,

    /// Another build of a target, named as for --target. A finding that it has too is old, and does not count for the
    /// exit status. May be repeated
    #[arg(long, value_name = "T", help_heading = "Targets")]
    baseline: Vec<String>,

    #[command(flatten)]
    stepping: Stepping,

    /// Capabilities, extensions and a SPIR-V version that steps and new shaders may use on every target, such as
    /// Int64,Float16,spv1.3, or `all` [default: each target's own; none for a command]
    #[arg(long, value_name = "LIST")]
    features: Option<Features>,

    /// Make no new shaders: neither generated ones beside the built-in shaders, nor mutants of yours
    #[arg(long)]
    no_generate: bool,

    /// Do not learn facts by running the shaders, so that variants rest on .facts files alone
    #[arg(long)]
    no_learning: bool,

    /// Do not avoid the kinds of step, the constructs and the sizes that only lead to known bugs and missing features
    #[arg(long)]
    no_steering: bool,
}

pub(super) fn main(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments { targeting, out, .. } = arguments;
    let (known, validity) = (targeting.known()?, targeting.validity()?);
    let (env, own_output) = (targeting.validity.target_env, OwnOutput::Folder(out));
    let shaders = collect(Search { env, takes_glsl: true, own_output }, &arguments.shaders)?;
    let mut originals = Originals::new(&shaders, env)?;
    originals.learns_facts = !arguments.no_learning;
    originals.new_origin.take_if(|_| arguments.no_generate);
    let (donors, donor_files) = arguments.stepping.donors(own_output)?;
    let fuzzer = arguments.stepping.fuzzer(&donors)?;
    let mut targets = targeting.targets()?;
    if targets.is_empty() {
        targets = targeting.choice(&[]).on_this_machine(console::warning)?;
    }
    if let Some(features) = &arguments.features {
        targets.iter_mut().for_each(|target| target.features = features.clone());
    }
    let folder = Folder(out.clone());
    let baselines = targeting.resolve(&arguments.baseline)?;
    let given = targeting.given(&[&targets[..], &baselines].concat()).files("the baseline's file", &arguments.baseline);
    shaders.given().and(donor_files).and(given).protect_from(folder.outputs()?)?;
    let targets = hunt::target::with_baselines(targets, baselines)?;
    introduce(&targets, &validity);
    let plan = Plan {
        originals,
        unread: &shaders.warnings,
        targets,
        out: out.clone(),
        settings: fuzzer.to_settings(),
        steers: !arguments.no_steering,
        time: arguments.time,
        variants: arguments.variants,
        seed: arguments.seed,
        fresh_seed: super::random_seed().into(),
        shard: arguments.shard.unwrap_or_default(),
        jobs: arguments.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from),
        validity,
        cancel: Cancel::on_interrupt()?,
    };
    let display = Display::new(&plan);
    let ended = hunt::hunt(&plan, &|event| display.show(event));
    drop(display);
    if let Err(error) = donors.check() {
        console::warning(error);
    }
    if let Err(error) = ended {
        // What was found before the error is still worth a report, if there is room for one.
        let _ = Folder::existing(out).map(|folder| hunt::write_report(&folder, &known));
        if matches!(error, Error::NothingToHunt) {
            findings::say_what_was_checked(&folder.summary()?);
        }
        return Err(error.into());
    }
    let is_new = |finding: &Finding| finding.state(&known) == State::New;
    Ok(ExitCode::from(u8::from(findings::conclude(&folder, &known)?.iter().any(is_new))))
}

fn introduce(targets: &[(Target, Option<Target>)], validity: &hunt::Validity) {
    let described = |Target { name, version, .. }: &Target| match version.is_empty() {
        true => name.clone(),
        false => format!("{name}: {version}"),
    };
    for (target, baseline) in targets {
        console::note(format_args!("target {}", described(target)));
        if let Some(why) = &target.cannot_run {
            console::note(format_args!("  it is hunted compile-only, since it cannot run a known shader: {why}"));
        }
        baseline.iter().for_each(|baseline| console::note(format_args!("  with baseline {}", described(baseline))));
    }
    if !validity.is_current() {
        console::warning("there is no spirv-val from 2025 or later, so findings are marked as not confirmed by one");
    }
}

/// The live counts, and the findings as they come.
struct Display<'a> {
    plan: &'a Plan<'a>,
    bar: ProgressBar,
    start: Instant,
    earlier_variants: Mutex<u64>,
    logged: Mutex<Instant>,
}

impl<'a> Display<'a> {
    fn new(plan: &'a Plan<'a>) -> Display<'a> {
        let style =
            ProgressStyle::with_template("{spinner} {elapsed_precise} {msg}").expect("the template is well formed");
        let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        Display { plan, bar, start: Instant::now(), earlier_variants: 0.into(), logged: Instant::now().into() }
    }

    fn show(&self, event: Event) {
        match event {
            Event::Started { seed, earlier_variants } => {
                *self.earlier_variants.lock().unwrap() = earlier_variants;
                let verb = if earlier_variants > 0 { "going on" } else { "hunting" };
                let until =
                    if self.plan.time.is_none() && self.plan.variants.is_none() { ", until Ctrl-C" } else { "" };
                let sorts = self.plan.originals.counts().into_iter().filter(|(count, _)| *count > 0);
                let shaders = Vec::from_iter(sorts.map(|(count, sort)| counted(count, sort)));
                let new = match self.plan.originals.new_origin {
                    Some(Origin::Generated) => ", generated ones",
                    Some(Origin::Mutant) => ", mutants",
                    _ => "",
                };
                let (shaders, out) = (shaders.join(", ") + new, self.plan.out.display());
                self.bar
                    .suspend(|| console::note(format_args!("{verb} in {out} with {shaders} and seed {seed}{until}")));
            }
            Event::Warning(warning) => self.bar.suspend(|| console::warning(warning)),
            Event::Found(finding) => {
                self.bar.suspend(|| console::note(format_args!("found {}", findings::line(finding))))
            }
            Event::OurFault(fault, folder) => self.bar.suspend(|| {
                console::warning(format_args!(
                    "A BUG IN SPIRV-MORPH, not in the target: a variant of {} is invalid or unlike its original. \
                     Please report {}",
                    fault.shader,
                    folder.display()
                ));
            }),
            Event::Tick(summary) => self.tick(summary),
        }
    }

    fn tick(&self, summary: &Summary) {
        let rate = (summary.totals.variants - *self.earlier_variants.lock().unwrap()) as f64
            / self.start.elapsed().as_secs_f64();
        let totals = format!(
            "{} variants, {rate:.1} a second, {}",
            summary.totals.variants,
            counted(summary.findings, "finding")
        );
        let hunted = summary
            .totals
            .targets
            .iter()
            .filter(|(name, _)| self.plan.targets.iter().any(|(target, _)| target.name == **name));
        self.bar
            .set_message(hunted.fold(totals.clone(), |text, (name, tally)| {
                format!("{text}\n  {}", findings::tally_line(name, tally))
            }));
        self.bar.tick();
        let mut logged = self.logged.lock().unwrap();
        if !io::stderr().is_terminal() && logged.elapsed() >= LOG_EVERY {
            *logged = Instant::now();
            console::note(totals);
        }
    }
}
