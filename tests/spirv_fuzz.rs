//! The `spirv-fuzz` binary.

mod common;

use std::fs::File;

use common::{Folder, assert_has};
use serde_json::Value;

#[test]
fn fuzzing_is_silent_needs_no_other_program_and_replays() {
    let folder = Folder::with(&["shaders/heap-sort", "shaders/hue-wheel"]);
    folder.write("donors", "hue-wheel.spv\n");
    for (seed, strategy) in ["looped", "random", "simple"].into_iter().enumerate() {
        let line =
            format!("--seed={seed} heap-sort.spv --repeated-pass-strategy={strategy} -o out.spv --donors=donors");
        let ran = folder.run(0, common::compat().args(line.split(' ')).env("PATH", ""));
        assert_eq!(ran.stdout + &ran.stderr, "");
        let steps = files::read_sequence(&folder.path("out.transformations")).unwrap();
        assert!(!steps.is_empty() && steps.iter().all(|step| step.kind().is_from_spirv_fuzz()));
        folder.compat(0, "heap-sort.spv -o again.spv --replay=out.transformations");
        assert_eq!(folder.read("again.spv"), folder.read("out.spv"));
    }
    folder.compat(0, "heap-sort.spv -o part.spv --replay=out.transformations --replay-range=5 --replay-validation");
    assert_eq!(folder.steps("part"), folder.steps("out")[..5]);
}

#[test]
fn for_wgsl_no_constant_is_swapped_for_one_of_the_other_signedness() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    folder.write("empty", "");
    let swaps = |target: &str, seed: u32| {
        let flags = format!("--seed={seed} --enable-all-passes --fuzzing-target={target}");
        folder.compat(0, &format!("heap-sort.spv -o out.spv --donors=empty {flags}"));
        let module = files::read_module(&folder.path("out.spv"), None).unwrap();
        let type_of = |id: &Value| module.type_of(ir::Id(id.as_u64().unwrap() as u32)).unwrap();
        let steps = folder.steps("out");
        let twins = steps.iter().filter_map(|step| step.get("recordSynonymousConstants"));
        twins.filter(|twins| type_of(&twins["constant1Id"]) != type_of(&twins["constant2Id"])).count()
    };
    let [spirv, wgsl] = ["spir-v", "wgsl"].map(|target| (1..=4).map(|seed| swaps(target, seed)).sum::<usize>());
    assert!(spirv > 0 && wgsl == 0, "{spirv} and {wgsl}");
    assert_has(&folder.compat(0, "--help").stdout, "not held to WGSL's rules");
}

#[test]
fn a_dash_is_a_standard_stream_and_a_hex_dump_is_a_module() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    let module = folder.read("heap-sort.spv");
    let dump = module.as_chunks().0.iter().map(|&word| format!("{:#010x},\n", u32::from_le_bytes(word)));
    folder.write("dump", dump.collect::<String>());
    folder.write("empty", "");
    let mut command = common::compat();
    command.stdin(File::open(folder.path("dump")).unwrap()).stdout(File::create(folder.path("piped")).unwrap());
    folder.run(0, command.args(["-o", "-", "--replay=empty", "--", "-"]));
    assert_eq!(folder.read("piped"), module);
    assert_eq!(folder.text("-.transformations_json").trim(), "{}");
}

#[test]
fn force_render_red_writes_only_a_module_that_is_red() {
    let folder = Folder::with(&["shaders/hue-wheel"]);
    folder.compat(0, "hue-wheel.spv -o red.spv --force-render-red");
    folder.tool(0, "spirv-val --target-env vulkan1.1 red.spv");
    assert!(!folder.path("red.transformations").exists());
    let printed = folder.morph(0, "run red.spv --inputs hue-wheel.inputs.json").stdout;
    let pixels = &serde_json::from_str::<Value>(&printed).unwrap()["pixels"];
    assert_eq!(*pixels, serde_json::json!(vec![0xff00_00ff_u32; 256]));
}

#[test]
fn usage_errors_give_status_1() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    folder.write("empty", "");
    let cases = [
        ("", "fuzzing needs --donors"),
        ("--donors=", "fuzzing needs --donors"),
        ("--donors=empty -o again.spv", "-o is given twice"),
        ("--donors=empty --fast", "unknown flag --fast"),
        ("--donors=empty --seed=4294967296", "32 bits"),
        ("--donors=empty --enable-all-passes=false", "takes no value"),
        ("--donors=empty --fuzzing-target=msl", "spir-v or wgsl"),
        ("--donors=empty --replay-validation", "needs --replay or --shrink"),
        ("--donors=empty --replay=empty", "--donors cannot be used"),
        ("--donors=empty extra", "only --shrink takes a test"),
        ("--replay empty", "joined to it with `=`"),
        ("--replay=empty --force-render-red", "cannot be used"),
        ("--shrink=empty", "needs an interestingness test"),
    ];
    for (flags, cause) in cases {
        let ran = folder.compat(1, &format!("heap-sort.spv -o out.spv {flags}"));
        assert!(ran.stderr.starts_with("error: ") && !folder.path("out.spv").exists());
        assert_has(&ran.stderr, cause);
    }
    assert_has(&folder.compat(0, "--help --fast").stdout, "--replay-range");
    assert_has(&folder.compat(0, "--version").stderr, env!("CARGO_PKG_VERSION"));
}

#[test]
fn relaxing_flags_admit_what_they_admit_in_spirv_val() {
    let folder = Folder::with(&["tests/hazards/copy-across-call"]);
    folder.write("empty", "");
    let twins = "%60 = OpTypeStruct %4\n%61 = OpTypeStruct %4\n%62 = OpTypePointer Private %60\n\
                 %63 = OpVariable %62 Private\n%64 = OpConstantNull %61\n%65 = OpTypePointer Private %61\n";
    let takes_twin =
        "%70 = OpFunction %2 None %66\n%71 = OpFunctionParameter %65\n%72 = OpLabel\nOpReturn\nOpFunctionEnd";
    let cases = [
        ("--relax-struct-store", "", "OpStore %63 %64", ""),
        (
            "--relax-logical-pointer",
            "%66 = OpTypePointer Private %62\n%67 = OpVariable %66 Private",
            "OpStore %67 %63",
            "",
        ),
        ("--before-hlsl-legalization", "%66 = OpTypeFunction %2 %65", "%67 = OpFunctionCall %2 %70 %63", takes_twin),
    ];
    for (flag, globals, code, function) in cases {
        let text = folder.text("copy-across-call.spvasm") + "\n" + function;
        let text = text.replace("%1 = OpFunction", &format!("{twins}{globals}\n%1 = OpFunction"));
        folder.write("in.spvasm", text.replace("OpStore %41 %42", code));
        let replay = "in.spvasm -o out.spv --replay=empty --replay-validation";
        assert_has(&folder.compat(1, replay).stderr, "in.spvasm: the module is invalid");
        folder.compat(0, &format!("{replay} {flag}"));

        // The flags hold for the shrinker's candidates too.
        if cfg!(unix) {
            folder.compat(0, &format!("in.spvasm -o big.spv --donors=empty --seed=1 {flag}"));
            let shrink = "in.spvasm -o out.spv --shrink=part.transformations --replay-validation";
            folder.compat(0, &format!("in.spvasm -o part.spv --replay=big.transformations --replay-range=3 {flag}"));
            folder.compat(0, &format!("{shrink} {flag} true"));
            assert!(folder.steps("part").len() == 3 && folder.steps("out").is_empty());
        }
    }
}

#[cfg(unix)]
#[test]
fn a_failed_validation_ends_the_run_with_no_output() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    folder.write("empty", "");
    let script = "#!/bin/sh\n[ $1 = --version ] || cmp -s $3 heap-sort.spv || { echo 'error: changed' >&2; exit 1; }";
    process::write_script(folder.path("spirv-val"), script).unwrap();
    folder.compat(0, "heap-sort.spv -o steps.spv --donors=empty --seed=1");
    let cases = [
        (["--donors=empty", "--fuzzer-pass-validation"], "invalid after the pass"),
        (["--replay=steps.transformations", "--replay-validation"], "invalid after step"),
    ];
    for (flags, cause) in cases {
        let mut command = common::compat();
        command.env("PATH", format!("{}:{}", folder.path("").display(), std::env::var("PATH").unwrap()));
        assert_has(&folder.run(1, command.args(["heap-sort.spv", "-o", "out.spv"]).args(flags)).stderr, cause);
        assert!(!folder.path("out.spv").exists());
    }
}
