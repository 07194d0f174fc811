//! Scores the grouping of cases whose causes are known. Wrong merges and duplicates are counted apart, since the one
//! hides a bug and the other costs a minute.
//!
//! `scripts/tools cargo bench --bench grouping -- [SEED [FOLDER]]`
//!
//! The folder has `labels.tsv` and `cases/`. Each case is hunted unchanged, with its own options, in an order that the
//! seed shuffles, and all into one hunt folder. `SPIRV_MORPH` names another build to measure.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use hunt::Folder;
use rand::SeedableRng;
use rand::seq::SliceRandom;

struct Labelled<'a> {
    name: &'a str,
    options: &'a str,
    cause: &'a str,
}

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let seed = arguments.next().map_or(1, |seed| seed.parse().expect("a seed"));
    let source = arguments.next().map_or(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/grouping"), PathBuf::from);
    let labels = fs::read_to_string(source.join("labels.tsv")).unwrap();
    let mut cases = Vec::from_iter(labels.lines().skip(1).map(|line| match Vec::from_iter(line.split('\t'))[..] {
        [name, options, _verdict, cause, ..] => Labelled { name, options, cause },
        _ => panic!("too few columns: {line}"),
    }));
    cases.shuffle(&mut rand_pcg::Pcg64Mcg::seed_from_u64(seed));

    let folder = Folder(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("grouping-{seed}")));
    let _ = fs::remove_dir_all(&folder.0);
    fs::create_dir_all(&folder.0).unwrap();
    let stored_as = Vec::from_iter(cases.iter().map(|case| hunt(case, &source, &folder)));

    let findings = folder.findings().unwrap();
    let (mut members, mut homes) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, BTreeSet<_>>::new());
    let mut missed = 0;
    for (case, stored) in cases.iter().zip(&stored_as) {
        let Some(finding) = findings.iter().find(|finding| stored.as_ref().is_some_and(|id| finding.goes_by(id)))
        else {
            println!("missed       {}", case.name);
            missed += 1;
            continue;
        };
        members.entry(&finding.id).or_default().push(case);
        homes.entry(case.cause).or_default().insert(&finding.id);
    }
    let names = |id| Vec::from_iter(members[id].iter().map(|case| case.name)).join(" + ");
    let (mut merges, mut duplicates) = (0, 0);
    for (id, all) in &members {
        let hidden = BTreeSet::from_iter(all.iter().map(|case| case.cause)).len() - 1;
        merges += hidden;
        if all.len() > 1 {
            println!("{}  {}", if hidden > 0 { "WRONG MERGE" } else { "right merge" }, names(id));
        }
    }
    for ids in homes.values().filter(|ids| ids.len() > 1) {
        duplicates += ids.len() - 1;
        println!("duplicates   {}", Vec::from_iter(ids.iter().map(names)).join(", "));
    }
    let (count, causes, others) = (cases.len(), homes.len(), findings.len() - members.len());
    println!(
        "{count} cases of {causes} causes: {} findings, {merges} wrong merges, {duplicates} duplicates",
        members.len()
    );
    println!("{missed} missed; reducing them met {others} more findings: {}", folder.0.display());
    ExitCode::from(u8::from(merges + missed > 0))
}

/// The id of the stored case that it becomes, or else is counted as.
fn hunt(case: &Labelled, source: &Path, folder: &Folder) -> Option<String> {
    let (tool, file) = (case.name.rsplit_once('-').unwrap().0, format!("{}.spvasm", case.name));
    let options = if case.options.is_empty() { String::new() } else { format!("options = ['{}']", case.options) };
    let targets = folder.0.join("targets.toml");
    fs::write(&targets, format!("[targets.{tool}]\nrun = '{tool}'\n{options}")).unwrap();
    let records = || folder.cases().unwrap().into_iter().map(|stored| stored.record);
    let before = BTreeMap::from_iter(records().map(|record| (record.case, record.count)));

    let mut hunt = Command::new(std::env::var_os("SPIRV_MORPH").unwrap_or(env!("CARGO_BIN_EXE_spirv-morph").into()));
    hunt.arg("hunt").arg(source.join("cases").join(&file)).arg("--target").arg(targets).arg("--out").arg(&folder.0);
    let ended = hunt.args(["--variants", "1", "--steps", "0", "-j1"]).output().unwrap();
    assert!(matches!(ended.status.code(), Some(0 | 1)), "{file}: {}", String::from_utf8_lossy(&ended.stderr));

    let own = records().find(|record| record.shader == file);
    own.or_else(|| records().find(|it| before.get(&it.case).is_some_and(|&count| count < it.count))).map(|it| it.case)
}
