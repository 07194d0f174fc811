//! Built-in targets, commands and TOML files.

use crate::common::{Folder, assert_has};
use crate::{CORRECT, morph};

#[test]
fn a_copy_gives_no_finding_and_no_fault() {
    let folder = Folder::with(&[]);
    folder.run(0, morph().args(["hunt", "--target", "cp {in} {out}", "--variants", "32", "--seed", "1"]));
    let summary = folder.json("hunt/summary.json");
    assert_eq!([&summary["variants"], &summary["targets"]["cp {in} {out}"]["passed"]], [32, 32]);
    assert_eq!([&summary["findings"], &summary["faults"]], [0, 0]);
    assert_has(&folder.text("hunt/report/index.html"), "No findings");
}

#[test]
fn each_built_in_target_runs() {
    let folder = Folder::with_bug(CORRECT);
    let flags = "--target naga --target spirv-opt --target vulkan --only split_block --variants 4 --seed 1 --jobs 1";
    assert_has(&folder.morph(0, &format!("hunt choose.spvasm {flags}")).stderr, "target vulkan: llvmpipe");
    let tallies = &folder.json("hunt/summary.json")["targets"];
    assert_eq!(["naga", "spirv-opt", "vulkan"].map(|name| &tallies[name]["passed"]), [4, 4, 4]);
}

#[test]
fn naga_needs_nothing_else_installed() {
    let folder = Folder::with_bug(CORRECT);
    let hunt = |status, flags: &str| {
        let line = format!("hunt choose.spvasm --only split_block --variants 1 --seed 1 --jobs 1 {flags}");
        let mut command = morph();
        command.args(line.split(' ')).env("PATH", "/nowhere").env("SPIRV_MORPH_VULKAN_LOADER", "/nowhere");
        folder.run(status, &mut command).stderr
    };
    let printed = hunt(0, "--out passes");
    assert_eq!(printed.lines().filter(|line| line.starts_with("note: target ")).count(), 1, "{printed}");
    assert_has(&printed, "no spirv-val");
    assert_eq!(folder.json("passes/summary.json")["targets"]["naga"]["passed"], 1);

    // It needs more than this to start.
    folder.write("small.toml", "[targets.naga]\nrun = 'naga'\nseconds = 0.001");
    hunt(1, "--target small.toml");
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!((&finding["target"], &finding["confirmed_by_current_validator"]), (&"naga".into(), &false.into()));
    assert_has(&folder.text("hunt/report/index.html"), "from 2025 or later");
    folder.repro(0, &path);
}

#[test]
fn a_driver_finding_has_an_amber_test() {
    let folder = Folder::with_bug(CORRECT);
    // No driver compiles and runs a shader in this time.
    folder.write("small.toml", "[targets.small]\nrun = 'vulkan'\nseconds = 0.001");
    folder.morph(1, "hunt choose.spvasm --target small.toml --variants 1 --jobs 1 --seed 1");
    let (path, _) = folder.only_finding("hunt");
    assert_has(&folder.text(&format!("{path}/test.amber")), "RUN pipeline 1 1 1\nEXPECT buffer_0_0 IDX 0 EQ ");
    assert_has(&folder.text(&format!("{path}/issue.md")), "\namber -v 1.1 test.amber\n");

    // No other driver can say whether it is still there.
    let record = format!("{path}/finding.json");
    folder.write(&record, folder.text(&record).replace("llvmpipe", "Radeon"));
    assert_has(&folder.repro(2, &path).stdout, "it was found on Radeon");
}

#[test]
fn a_toml_file_gives_the_environment_and_what_is_unsupported() {
    let folder = Folder::with_bug(r#"echo "$EXCUSE"; exit 1"#);
    let toml = "\u{feff}# Ours.\n\n[targets.cc]  \nrun = '../planted {in} {out}'\nenv = { EXCUSE = 'No Negations Yet' }\n\
        unsupported = ['no negations']\n";
    folder.write("config/cc.toml", toml.replace('\n', "\r\n"));
    folder.morph(0, &format!("{} --target config/cc.toml --variants 8", crate::HUNT));
    assert!(folder.json("hunt/summary.json")["targets"]["cc"]["unsupported"].as_u64().unwrap() > 0);
}

#[test]
fn steps_add_only_the_features_that_a_target_has() {
    let folder = Folder::with_bug(CORRECT);
    folder.script("planted", r#"spirv-dis "$1" | grep OpCapability >>capabilities"#);
    let hunt =
        || folder.morph(0, "hunt choose.spvasm --target cc.toml --variants 40 --steps 100 --no-generate --seed 1");
    hunt();
    assert!(folder.text("capabilities").lines().all(|line| line.ends_with("Shader")));
    folder.write("cc.toml", folder.text("cc.toml") + "features = ['Int64']");
    hunt();
    assert_has(&folder.text("capabilities"), "Int64");
}

#[test]
fn a_command_that_writes_no_spirv_is_said_not_to_be_judged() {
    let folder = Folder::with_bug(CORRECT);
    assert!(!folder.hunt(0, "--variants 1").stderr.contains("wrote no SPIR-V"));
    folder.script("planted", r#"echo 'mov r0, r1' >"$2""#);
    assert_has(&folder.hunt(0, "--variants 1").stderr, "1 not judged: it wrote no SPIR-V to {out}");
    let tally = &folder.json("hunt/summary.json")["targets"]["cc"];
    assert_eq!([&tally["passed"], &tally["judged"], &tally["not_judged"]["it wrote no SPIR-V to {out}"]], [2, 1, 1]);
    assert_has(&folder.text("hunt/report/index.html"), "1 variant passed with no result judged: it wrote no SPIR-V");
}

#[test]
fn a_bad_target_is_an_error_before_anything_is_written() {
    let folder = Folder::with_bug(CORRECT);
    let files = [
        ("", "targets"),
        ("[targets]", "it names no target"),
        ("[targets.a]\nrun = naga", "line 2"),
        ("[targets.a]\nrun = 'naga'\nsecond = 1", "unknown field `second`"),
        ("[targets.a]\nrun = 'naga'\nseconds = nan", "targets.a.seconds"),
        ("[targets.a]\nrun = 'naga'\nmemory_mb = 0", "targets.a.memory_mb"),
        ("[targets.a]\nrun = 'naga'\nunsupported = ['']", "targets.a.unsupported"),
        ("[targets.a]\nrun = 'naga'\nfeatures = ['Int63']", "targets.a.features"),
        ("[targets.a]\nrun = 'naga'\ntarget_env = 'metal'", "targets.a.target_env"),
        ("[targets.a]\nrun = 'naga'\nenv = { 'A B' = '' }", "targets.a.env"),
        ("[targets.a]\nrun = 'naga'\noptions = []", "targets.a.options"),
        ("[targets.a]\nrun = 'cp {in} {out}'\noptions = ['-O']", "targets.a.options"),
        ("[targets.a]\nrun = 'missing {in}'", "cannot find missing"),
    ];
    for (text, cause) in files {
        folder.write("cc.toml", text);
        let printed = folder.hunt(2, "").stderr;
        assert_has(&printed, "cc.toml: ");
        assert_has(&printed, cause);
    }
    let commands = [
        ("./planted", "a command with {in}"),
        ("'./planted {in}", "quote"),
        ("./choose.spvasm {in}", "executable"),
        ("./planted {in} {output}", "{in} and {out}, not {output}"),
        ("./planted {in} -o={OUT}", "{in} and {out}, not {OUT}"),
        ("./planted {in} | cat", "with `|` in a script"),
        ("./planted {in} >{out}", "with `>{out}` in a script"),
        ("./planted {in} {out} 2>/dev/null", "with `2>/dev/null` in a script"),
        ("./planted <{in}", "with `<{in}` in a script"),
        ("DEBUG=1 ./planted {in}", "write `env` before `DEBUG=1`"),
    ];
    for (target, cause) in commands {
        assert_has(&folder.run(2, morph().args(["hunt", "--variants", "1", "--target", target])).stderr, cause);
    }
    assert_has(&folder.morph(2, "hunt --variants 1 --device missing").stderr, "target vulkan: ");
    assert_has(&folder.morph(2, "hunt --target naga --target naga").stderr, "named twice");
    assert!(!folder.path("hunt").exists());
}

#[test]
fn a_bad_shader_is_an_error_if_named_and_a_warning_in_a_folder() {
    let folder = Folder::with_bug(CORRECT);
    folder.write("broken.comp", "#version 450\nvoid main() { nonsense; }");
    assert_has(&folder.morph(2, "hunt broken.comp --target cc.toml").stderr, "broken.comp: line 2: glslang");
    let printed = folder.morph(0, "hunt . --target cc.toml --variants 4 --no-generate --seed 1").stderr;
    assert_eq!(printed.matches("the shader is left out").count(), 1, "{printed}");
}

#[test]
fn the_reason_why_a_shader_is_left_out_is_given() {
    let folder = Folder::with_bug(CORRECT);
    folder.write("broken.spvasm", "OpNonsense");
    folder.script("planted", "echo 'error: heaps are not supported'; exit 1");
    let printed = folder.morph(2, "hunt . --target cc.toml --variants 1 --seed 1").stderr;
    assert_has(&printed, "left out choose.spvasm: it is not supported: heaps are not supported");
    assert_has(
        folder.json("hunt/summary.json")["targets"]["cc"]["left_out"]["./broken.spvasm"].as_str().unwrap(),
        "OpNonsense",
    );
    assert_has(&folder.text("hunt/report/index.html"), "heaps are not supported");
}

#[test]
fn a_shader_that_runs_too_long_is_judged_on_one_workgroup() {
    let folder = Folder::with_bug(CORRECT);
    let main =
        "uint x = word[gl_WorkGroupID.x]; for (int i = 0; i < 100000; i++) x = x * 3 + 1; word[gl_WorkGroupID.x] = x;";
    folder.write(
        "long.comp",
        format!("#version 450\nlayout(binding = 0) buffer B {{ uint word[8]; }};\nvoid main() {{ {main} }}"),
    );
    folder.write("long.inputs.json", r#"{"dispatch": [8, 1, 1]}"#);
    folder.morph(0, "hunt long.comp --target cc.toml --variants 1 --steps 0 --seed 1");
    assert_eq!(folder.json("hunt/summary.json")["targets"]["cc"]["judged"], 1);
}

/// A `spirv-opt` that notes its options, and fails on a negation if `fails` holds.
fn with_optimiser(fails: &str) -> Folder {
    let folder = Folder::with_bug(CORRECT);
    let script = format!(
        r#"case $1 in --help | --version) exec spirv-opt "$1" ;; esac
        echo "$*" >>calls
        for word; do case $word in *in.spv) in=$word ;; esac; done
        has() {{ spirv-dis "$in" | grep -q "$1"; }}
        if has OpLogicalNot && {fails}; then echo "error: no rule"; exit 1; fi
        cp "$in" "$word""#
    );
    folder.script("spirv-opt-new", &script);
    folder
}

#[test]
fn a_given_shader_meets_every_recipe_and_pass_before_its_first_variant() {
    let folder = with_optimiser("false");
    folder.morph(0, "hunt choose.spvasm --target ./spirv-opt-new --variants 1 --jobs 1 --seed 1");
    let calls = folder.text("calls");
    let options = Vec::from_iter(calls.lines().map(|call| call.split(' ').nth(1).unwrap()));
    assert!(["-O", "-Os", "--ccp", "--wrap-opkill"].iter().all(|one| options[..options.len() - 1].contains(one)));
    assert!(options.len() > 40, "{calls}");
}

#[test]
fn a_bug_of_a_recipe_is_put_down_to_its_pass_and_stays_under_the_recipe() {
    // As a real recipe would, this one leaves nothing of a module that stores nothing.
    let folder = with_optimiser(r#"case "$*" in *" -O "*) has OpStore ;; *--ccp*) ;; *) false ;; esac"#);
    folder.write("opt.toml", "[targets.opt]\nrun = './spirv-opt-new'\noptions = ['-O']");
    folder.morph(1, &format!("{} --target opt.toml --variants 2", crate::HUNT));
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!((&finding["options"], &finding["recipe"]), (&["--ccp"].as_slice().into(), &"-O".into()));
    assert_has(&folder.text(&format!("{path}/reduced.spvasm")), "OpStore");
    let issue = folder.text(&format!("{path}/issue.md"));
    ["# ccp: refuses `OpLogicalNot`", "under `-O` too", "SHA-256 of", "Version: `SPIRV-Tools"]
        .iter()
        .for_each(|it| assert_has(&issue, it));
}
