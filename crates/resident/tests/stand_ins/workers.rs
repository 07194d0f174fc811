//! Which build a worker runs, and what comes of its death.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use process::Limits;

use crate::{Bench, built_in, on_path};

const LINE: &str = "--target-env vulkan1.1 IN";

/// A validator that accepts any module. By the word after the magic number it crashes (1), hangs (2) or keeps 16 MB
/// (3). It logs its process id for each module.
const LIBRARY: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int spvValidateWithOptions(void *context, void *options, unsigned **binary, void *diagnostic) {
    FILE *log = fopen(LOG, "a");
    fprintf(log, "%d\n", getpid());
    fclose(log);
    if ((*binary)[1] == 1) abort();
    if ((*binary)[1] == 2) pause();
    if ((*binary)[1] == 3) memset(malloc(16 << 20), 1, 16 << 20);
    return VERDICT;
}
#define YES(name) long name(void) { return 1; }
#define OPTION(name) YES(spvValidatorOptions##name)
YES(spvParseTargetEnv) YES(spvContextCreate) YES(spvContextDestroy) YES(spvDiagnosticDestroy)
OPTION(Create) OPTION(Destroy) OPTION(SetBeforeHlslLegalization) OPTION(SetRelaxBlockLayout)
OPTION(SetRelaxLogicalPointer) OPTION(SetRelaxStoreStruct) OPTION(SetScalarBlockLayout) OPTION(SetSkipBlockLayout)
"#;

fn cc(bench: &Bench, args: &str) {
    assert!(Command::new("cc").args(args.split(' ')).current_dir(&bench.folder).status().unwrap().success());
}

fn build_library(bench: &Bench, verdict: &str) {
    cc(bench, &format!("-shared -fPIC -DVERDICT={verdict} library.c -o libSPIRV-Tools.so"));
}

/// A `spirv-val` that is linked to [`LIBRARY`].
fn own_build() -> Bench {
    let mut bench = Bench::new(Vec::new());
    bench.file("library.c", format!("#define LOG {:?}{LIBRARY}", bench.file("log", "")));
    bench.file("main.c", "long spvContextCreate(void); int main(void) { return !spvContextCreate(); }");
    build_library(&bench, "0");
    cc(&bench, "main.c -o spirv-val -L. -lSPIRV-Tools -Wl,-rpath,$ORIGIN");
    bench.program = vec![bench.path("spirv-val")];
    bench
}

fn module(bench: &Bench, word: u32) -> String {
    bench.file(&format!("{word}.spv"), [0x0723_0203, word].map(u32::to_ne_bytes).concat())
}

/// How many modules the library was given, and in how many processes.
fn calls(bench: &Bench) -> (usize, usize) {
    let log = fs::read_to_string(bench.path("log")).unwrap();
    let ids: Vec<_> = log.lines().collect();
    (ids.len(), ids.chunk_by(|a, b| a == b).count())
}

#[test]
fn only_the_library_of_that_build_stands_in() {
    let mut bench = own_build();
    let input = module(&bench, 0);
    assert_eq!(bench.in_worker(LINE, &input).unwrap().status, 0);

    build_library(&bench, "-1");
    assert_eq!(bench.in_worker(LINE, &input), None, "the rebuilt library objects");
    assert_eq!(calls(&bench), (2, 2));

    cc(&bench, "-DVERDICT=0 main.c library.c -o spirv-val");
    assert_eq!(bench.in_worker(LINE, &input), None, "the program has its own copy");
    assert_eq!(calls(&bench), (2, 2));
}

#[test]
fn nothing_stands_in_for_a_script() {
    let mut bench = Bench::new(Vec::new());
    bench.program = vec![bench.path("spirv-val")];
    let script = format!("#!/bin/sh\nexec {} \"$@\"\n", process::quote(&on_path("spirv-val")[0]));
    process::write_script(&bench.program[0], &script).unwrap();
    assert_eq!(bench.in_worker(LINE, &built_in("box-overlap.spv")), None);
}

#[test]
fn a_crash_or_a_hang_ends_only_the_worker() {
    let mut bench = own_build();
    let (good, crashing, hanging) = (module(&bench, 0), module(&bench, 1), module(&bench, 2));
    let limits = Limits { time: Some(Duration::from_secs(600)), ..Limits::default() };
    for bad in [crashing, hanging] {
        (0..3).for_each(|_| assert!(bench.in_worker(LINE, &good).is_some()));
        let start = Instant::now();
        assert_eq!(bench.residents.run(&bench.command(LINE, &bad), &bench.env, &limits), None);
        assert!(start.elapsed() < Duration::from_secs(300), "the whole limit is for the plain command");
    }
    assert!(bench.in_worker(LINE, &good).is_some());
    assert_eq!(calls(&bench), (9, 3));
}

#[test]
fn a_run_of_crashes_is_mostly_left_to_the_program() {
    let mut bench = own_build();
    let (good, crashing) = (module(&bench, 0), module(&bench, 1));
    (0..100).for_each(|_| assert_eq!(bench.in_worker(LINE, &crashing), None));
    assert!(calls(&bench).0 < 15, "{:?}", calls(&bench));
    assert!((0..20).any(|_| bench.in_worker(LINE, &good).is_some()));
}

#[test]
fn a_worker_is_replaced_when_it_is_old_or_has_grown() {
    for (word, requests) in [(0, 501), (3, 65)] {
        let mut bench = own_build();
        let input = module(&bench, word);
        (0..requests).for_each(|_| assert!(bench.in_worker(LINE, &input).is_some()));
        assert_eq!(calls(&bench), (requests, 2));
    }
}

#[test]
fn spirv_opt_preserves_the_interface_if_its_program_does() {
    let real = on_path("spirv-opt").remove(0);
    let libraries = std::path::Path::new(&real).parent().unwrap().with_file_name("lib");
    let glslang = Bench::new(on_path("glslang"));
    let source = "#version 450\nlayout(location = 0) in float unused;\nvoid main() {}";
    let compiled = glslang.plainly("-V IN -o OUT", &glslang.file("in.vert", source)).output.unwrap();
    let (input, line) = (glslang.file("in.spv", compiled), "--target-env=vulkan1.1 -O IN -o OUT");

    // A program that is linked to the real library, and adds a flag of its own.
    let with_flag = |flag: &str| {
        let mut bench = Bench::new(Vec::new());
        let run = format!("execl({real:?}, *v, v[1], v[2], v[3], v[4], v[5], {flag:?}, (char *)0)");
        bench.file("main.c", format!("#include <unistd.h>\nint main(int c, char **v) {{ return {run}; }}"));
        std::os::unix::fs::symlink(&libraries, bench.path("lib")).unwrap();
        let link =
            "-Llib -Wl,--no-as-needed,--allow-shlib-undefined,-rpath,$ORIGIN/lib -lSPIRV-Tools-opt -lSPIRV-Tools";
        cc(&bench, &format!("main.c -o spirv-opt {link}"));
        bench.program = vec![bench.path("spirv-opt")];
        bench
    };
    let preserved = with_flag("--preserve-interface").both_ways(line, &input);
    assert!(preserved.status == 0 && preserved != Bench::new(vec![real.clone()]).both_ways(line, &input));
    assert_eq!(with_flag("--compact-ids").in_worker(line, &input), None);
}

#[test]
fn the_environment_chooses_the_library_as_it_does_for_the_program() {
    let (mut bench, other) = (own_build(), own_build());
    cc(&bench, "main.c -o spirv-val -L. -lSPIRV-Tools");
    let input = module(&bench, 0);
    bench.env.insert("LD_LIBRARY_PATH".into(), other.path(""));
    assert!(bench.in_worker(LINE, &input).is_some());
    assert_eq!((calls(&bench), calls(&other)), ((0, 0), (1, 1)));
}

#[test]
fn the_validator_uses_a_worker_but_only_the_program_can_object() {
    let bench = own_build();
    let validator = files::Validator::named(bench.program[0].as_ref()).unwrap();
    let judge = |word| validator.judge(&[0x0723_0203, word], ir::TargetEnv::Vulkan1_1).unwrap();
    (0..10).for_each(|_| assert_eq!(judge(0), files::Verdict::Valid));
    assert_eq!(calls(&bench), (7, 1));

    // The program accepts both what makes its library object and what makes it crash.
    build_library(&bench, "-1");
    assert_eq!([judge(0), judge(1)], [files::Verdict::Valid, files::Verdict::Valid]);
    assert_eq!(calls(&bench), (9, 2));
}
