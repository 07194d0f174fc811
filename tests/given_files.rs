//! No command destroys what it was given.

#![cfg(unix)]

mod common;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::{Folder, assert_has, compat, morph};

/// Holds the shader `s` with its facts and inputs, the fragment shader `f`, the variant `v` of `s`, a donor, and a test
/// that leaves a file if it is run.
fn folder() -> Folder {
    let folder = Folder::with(&[]);
    for end in ["spv", "facts", "inputs.json"] {
        folder.copy(&format!("shaders/heap-sort.{end}"), &format!("s.{end}"));
        folder.copy(&format!("shaders/hue-wheel.{end}"), &format!("f.{end}"));
    }
    folder.copy("shaders/crc-bitfields.spv", "donors/d.spv");
    folder.copy("shaders/crc-bitfields.comp", "donors/d.comp");
    folder.write("list", "donors/d.spv\n");
    folder.morph(0, "fuzz s.spv -o v.spv --seed 1 --steps 30");
    folder.script("test", "touch ran");
    folder
}

/// A folder has no content, and a link has that of its file.
fn snapshot(path: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = path.read_dir().into_iter().flatten().filter(|_| !path.is_symlink());
    let mut all = BTreeMap::from_iter(entries.flat_map(|entry| snapshot(&entry.unwrap().path())));
    all.insert(path.into(), fs::read(path).ok());
    all
}

/// The first word of `line` names the binary.
fn command(line: &str) -> (Command, i32) {
    let (binary, words) = line.split_once(' ').unwrap();
    let (mut command, error) = if binary == "spirv-fuzz" { (compat(), 1) } else { (morph(), 2) };
    command.args((binary != "spirv-fuzz").then_some(binary)).args(words.split(' ').map(|word| word.replace('~', " ")));
    (command, error)
}

/// Expects an error that starts with the output and names the other file, and no change to any file.
#[track_caller]
fn refuses_with(folder: &Folder, (mut command, status): (Command, i32), output: &str, other: &str) {
    let before = snapshot(&folder.path(""));
    let ran = folder.run(status, &mut command);
    let (_, cause) = ran.stderr.split_once(&format!("error: {output}: ")).expect(&ran.stderr);
    assert_has(cause, other);
    assert!(ran.stdout.is_empty() && snapshot(&folder.path("")) == before, "{command:?}");
}

/// A `~` in `line` is a space within a word.
#[track_caller]
fn refuses(folder: &Folder, line: &str, output: &str, other: &str) {
    refuses_with(folder, command(line), output, other);
}

#[test]
fn no_output_replaces_any_given_file() {
    let folder = folder();
    folder.write("steps", folder.read("v.transformations"));
    folder.write("other.json", folder.read("s.inputs.json"));
    folder.script("val", "true");
    let shader = ["s.spv", "s.facts", "s.inputs.json"];
    let cases: [(&str, &[&str]); 9] = [
        ("fuzz s.spv --donors donors --validator ./val -o @", &["donors/d.spv", "donors/d.comp", "val"]),
        ("replay s.spv steps --validator ./val -o @", &["steps", "val"]),
        ("shrink s.spv steps -o @ -- ./test --like=f.spv", &["steps", "test", "f.spv"]),
        (
            "reduce s.spv --keep-defined --inputs other.json -o @ -- sh -c ./test~f.spv",
            &["other.json", "test", "f.spv"],
        ),
        ("run s.spv --inputs other.json --png @", &["other.json"]),
        ("spirv-fuzz s.spv --donors=list -o @", &["list", "donors/d.spv"]),
        ("spirv-fuzz s.spv --replay=steps -o @", &["steps"]),
        ("spirv-fuzz s.spv --shrink=steps -o @ sh~test", &["steps", "test"]),
        ("fuzz s.spv --donors f.spv -o @", &["f.spv"]),
    ];
    for (line, files) in cases {
        for file in shader.iter().chain(files) {
            refuses(&folder, &line.replace('@', file), file, file);
        }
    }
    refuses(&folder, "spirv-fuzz f.spv --force-render-red -o f.spv", "f.spv", "the shader f.spv");
}

#[test]
fn a_test_names_a_file_however_a_shell_would_find_it() {
    let folder = folder();
    folder.write("my (1).spv", folder.read("f.spv"));
    let cases = [
        (r#"cmp -s "$0" f.spv; true"#, "f.spv"),
        ("cat <f.spv;", "f.spv"),
        ("./test>/dev/null", "test"),
        ("true;./test", "test"),
        ("(true&&./test)|cat", "test"),
        (r#"[ "$(cksum f.spv)" = "`cksum`" ]"#, "f.spv"),
        ("echo `./test`", "test"),
        (r#"sh -c "sh -c 'true;./test'""#, "test"),
        ("./test --like=f.spv&", "f.spv"),
        ("cat 'my (1).spv';", "my (1).spv"),
        (r"cat my\ \(1\).spv|cat", "my (1).spv"),
        ("./test # It's short.", "test"),
    ];
    for (line, file) in cases {
        for start in ["reduce v.spv", "shrink s.spv v.transformations", "spirv-fuzz s.spv --shrink=v.transformations"] {
            let (mut command, status) = command(start);
            let shell: &[&str] = if start.starts_with("spirv-fuzz") { &[] } else { &["--", "sh", "-c"] };
            command.args(["-o", file]).args(shell).arg(line);
            refuses_with(&folder, (command, status), file, "the test's file");
        }
    }
}

#[test]
fn a_module_that_a_test_names_keeps_its_facts_and_inputs() {
    let folder = folder();
    refuses(&folder, "reduce v.spv -o s.spvasm --keep-defined -- ./test s.spv", "s.inputs.json", "the inputs");
    refuses(&folder, "reduce v.spv -o s.facts -- sh -c ./test<s.spv", "s.facts", "the facts");
    // The test itself is no module.
    folder.write("test.inputs.json", "{}");
    folder.morph(0, "reduce v.spv -o test.spv --keep-defined --max-tests 1 -- ./test");
}

#[test]
fn an_earlier_result_that_a_test_names_may_be_removed() {
    let folder = folder();
    let line = "reduce v.spv -o out.spv --max-tests 1 -- ./test -o out.spv";
    folder.morph(0, line);
    refuses(&folder, line, "out.spv", "or remove the file if it is only an earlier result");
    fs::remove_file(folder.path("out.spv")).unwrap();
    folder.morph(0, line);
    let said = folder.morph(2, "reduce v.spv -o v.spv -- ./test v.spv").stderr;
    assert!(said.ends_with("the shader v.spv; name another output\n"), "{said}");
}

#[test]
fn programs_on_the_path_are_given() {
    let folder = folder();
    for program in ["bin/spirv-val", "bin/check"] {
        folder.write(program, "");
        folder.script(program, "echo SPIRV-Tools v2025.1");
    }
    let cases = [
        ("reduce s.spv -o @ -- ./test", "bin/spirv-val", "the validator"),
        ("fuzz s.spv --validator spirv-val -o @", "bin/spirv-val", "the validator"),
        ("spirv-fuzz s.spv --donors=list --fuzzer-pass-validation -o @", "bin/spirv-val", "the validator"),
        ("spirv-fuzz s.spv --replay=v.transformations --replay-validation -o @", "bin/spirv-val", "the validator"),
        ("reduce s.spv -o @ -- check", "bin/check", "the test's file"),
        ("reduce s.spv -o @ -- /bin/sh -c true;check", "bin/check", "the test's file"),
    ];
    for (line, program, role) in cases {
        let (mut command, status) = command(&line.replace('@', program));
        command.env("PATH", folder.path("bin"));
        refuses_with(&folder, (command, status), program, role);
    }
}

#[test]
fn an_impossible_output_is_refused_before_any_work() {
    let folder = folder();
    let lines = [
        "reduce s.spv -o @ -- ./test",
        "shrink s.spv v.transformations -o @ -- ./test",
        "spirv-fuzz s.spv --shrink=v.transformations -o @ ./test",
        "replay s.spv v.transformations -o @",
        "run f.spv --save-inputs saved.json --png @",
    ];
    for line in lines {
        for output in ["donors", "new/", "list/out.spv", "missing/out.spv"] {
            refuses(&folder, &line.replace('@', output), output, "cannot write it");
        }
    }
    for side_file in ["out.transformations", "out.inputs.json"] {
        fs::create_dir(folder.path(side_file)).unwrap();
    }
    refuses(&folder, "shrink s.spv v.transformations -o out.spv -- ./test", "out.transformations", "cannot write it");
    refuses(&folder, "reduce s.spv --keep-defined -o out.spv -- ./test", "out.inputs.json", "cannot write it");

    for (name, kind) in [("a.vert", "vec4"), ("a.frag", "ivec4")] {
        folder.write(name, format!("#version 450\nlayout(location = 0) out {kind} c; void main() {{ c.x = 1; }}"));
        folder.tool(0, &format!("glslang -V {name} -o {name}.spv"));
    }
    for shader in ["s.spv", "a.vert.spv", "a.frag.spv"] {
        refuses(&folder, &format!("run {shader} --png p.png --save-inputs saved.json"), shader, "--png needs");
    }
}

#[test]
fn a_file_is_known_by_any_of_its_names() {
    let folder = folder();
    symlink("s.spv", folder.path("soft.spv")).unwrap();
    symlink(".", folder.path("here")).unwrap();
    fs::hard_link(folder.path("s.spv"), folder.path("hard.spv")).unwrap();
    let absolute = folder.path("s.spv").display().to_string();
    for name in ["./s.spv", "donors/../s.spv", "here/s.spv", "soft.spv", "hard.spv", &absolute] {
        refuses(&folder, &format!("fuzz s.spv -o {name}"), name, "the shader s.spv");
        refuses(&folder, &format!("fuzz {name} -o s.spv"), "s.spv", &format!("the shader {name}"));
    }
    symlink("s.facts", folder.path("out.transformations_json")).unwrap();
    refuses(&folder, "fuzz s.spv -o out.spv", "out.transformations_json", "the facts s.facts");

    // A copy with the same time is another file.
    folder.tool(0, "cp -p s.spv copy.spv");
    folder.morph(0, "fuzz s.spv -o copy.spv --steps 1");
}

#[test]
fn a_standard_stream_may_be_a_given_file() {
    let folder = folder();
    for line in ["fuzz - -o s.spv", "spirv-fuzz - -o s.spv --donors=list"] {
        let (mut command, status) = command(line);
        command.stdin(File::open(folder.path("s.spv")).unwrap());
        refuses_with(&folder, (command, status), "s.spv", "the shader on standard input");
    }
    for output in ["-", "/dev/stdout"] {
        let (mut command, status) = command(&format!("fuzz s.spv -o {output}"));
        command.stdout(File::options().append(true).open(folder.path("s.spv")).unwrap());
        refuses_with(&folder, (command, status), output, "the shader s.spv");
    }
    folder.write("-.transformations", folder.read("v.transformations"));
    let line = "spirv-fuzz s.spv -o - --replay=-.transformations --replay-range=3";
    refuses(&folder, line, "-.transformations", "the sequence -.transformations");
    folder.morph(0, "replay s.spv /dev/null -o /dev/null");
}

#[test]
fn a_sequence_is_not_cut_by_the_steps_that_go_beside_an_output() {
    let folder = folder();
    for sequence in ["v.transformations", "v.transformations_json"] {
        let lines = [
            format!("replay s.spv {sequence} -o v.spvasm --range 10"),
            format!("replay f.spv {sequence} -o v.spv"),
            format!("shrink s.spv {sequence} -o v.spv -- ./test"),
            format!("spirv-fuzz s.spv --replay={sequence} -o v.spv --replay-range=10"),
            format!("spirv-fuzz s.spv --shrink={sequence} -o v.spv ./test"),
        ];
        lines.iter().for_each(|line| refuses(&folder, line, sequence, &format!("the sequence {sequence}")));
    }
    refuses(&folder, "fuzz s.spv -o v.TRANSFORMATIONS", "v.TRANSFORMATIONS", "the steps are written");
}

#[test]
fn writing_what_a_file_already_says_is_no_loss() {
    let folder = folder();
    let before = snapshot(&folder.path(""));
    for sequence in ["v.transformations", "v.transformations_json"] {
        folder.morph(0, &format!("replay s.spv {sequence} -o v.spv"));
        folder.compat(0, &format!("s.spv --replay={sequence} -o v.spv"));
    }
    assert!(snapshot(&folder.path("")) == before);
    folder.morph(0, "replay s.spv /dev/null -o s.spv");

    // An edited sequence stays as its owner saved it, and the module and the other form follow it.
    let edited = serde_json::json!({"transformation": folder.steps("v")[..5]}).to_string();
    folder.write("v.transformations_json", &edited);
    folder.morph(0, "replay s.spv v.transformations_json -o v.spv");
    assert_eq!(folder.text("v.transformations_json"), edited);
    assert_eq!(files::read_sequence(&folder.path("v.transformations")).unwrap().len(), 5);
}

#[test]
fn reduce_leaves_the_inputs_of_its_original_as_they_are() {
    let folder = folder();
    let reduce = "reduce s.spv -o s.spvasm --keep-defined --max-tests 1";
    let inputs = folder.read("s.inputs.json");
    folder.morph(0, &format!("{reduce} -- true"));
    assert!(folder.read("s.inputs.json") == inputs && folder.path("s.spvasm").exists());

    folder.write("partial.json", "{}");
    refuses(&folder, &format!("{reduce} --inputs partial.json -- ./test"), "s.inputs.json", "the inputs s.inputs.json");
    fs::remove_file(folder.path("s.inputs.json")).unwrap();
    folder.write("s.INPUTS.JSON", "{}");
    refuses(&folder, &format!("{reduce} -- ./test"), "s.INPUTS.JSON", "the inputs s.INPUTS.JSON");
}

#[test]
fn the_candidates_of_spirv_fuzz_replace_no_given_file_and_no_output() {
    let folder = folder();
    let shrink = "--shrink=v.transformations ./test";
    folder.write("temp_0007.spv", folder.read("s.spv"));
    refuses(&folder, &format!("spirv-fuzz temp_0007.spv -o out.spv {shrink}"), "temp_0007.spv", "the shader");
    refuses(&folder, &format!("spirv-fuzz s.spv -o ./temp_0001.spv {shrink}"), "temp_0001.spv", "a candidate");
    folder.write("donors/run112345.spv", folder.read("s.spv"));
    let flags = "--shrinker-temp-file-prefix=donors/run1 --shrinker-step-limit=4000000000";
    let line = format!("spirv-fuzz donors/run112345.spv -o out.spv {flags} {shrink}");
    refuses(&folder, &line, "donors/run112345.spv", "the shader");
    folder.compat(0, &format!("temp_0007.spv -o out.spv --shrinker-step-limit=7 {shrink}"));
}

#[test]
fn one_of_many_variants_replaces_no_shader() {
    let folder = folder();
    folder.write("in/a.spv", folder.read("s.spv"));
    folder.write("in/a.77.spv", folder.read("f.spv"));
    for out in ["in", "new/../in"] {
        let line = format!("fuzz in -o {out} --seed 1 --count 4000000000");
        refuses(&folder, &line, &format!("{out}/a.77.spv"), "the shader in/a.77.spv");
    }
    folder.morph(0, "fuzz in -o in --seed 75 --count 2 --steps 1");
}

#[test]
fn an_output_folder_among_the_shaders_loses_only_earlier_variants() {
    let folder = folder();
    for name in ["in/ray/a.spv", "in/out/ray/a.1.spv", "donors/out/s.1.spv"] {
        folder.write(name, folder.read("f.spv"));
    }
    let cases = [
        ("fuzz in -o in/out", "in/out/ray/a.1.spv"),
        ("fuzz s.spv --donors donors -o donors/out", "donors/out/s.1.spv"),
    ];
    for (start, file) in cases {
        refuses(&folder, &format!("{start} --count 1 --seed 1"), file, &format!("the shader {file}"));
        for _ in 0..2 {
            folder.morph(0, &format!("{start} --count 1 --seed 2 --steps 1"));
        }
    }
}

#[test]
fn two_outputs_do_not_share_a_name() {
    let folder = folder();
    for name in ["one/a.spv", "two/a.spv", "cases/a.spv", "cases/a.SPV", "a.spv", "a.spvasm"] {
        folder.write(name, folder.read("s.spv"));
    }
    let both = |a: &str, b: &str| format!("the variant of {a} and the variant of {b}");
    refuses(&folder, "fuzz one two -o out --seed 1", "out/a.1.spv", &both("one/a.spv", "two/a.spv"));
    refuses(&folder, "fuzz cases -o out --seed 1", "out/a.1.spv", &both("cases/a.SPV", "cases/a.spv"));
    refuses(&folder, "fuzz a.spv a.spvasm -o out --seed 1", "out/a.1.spv", &both("a.spv", "a.spvasm"));
    symlink("out.transformations", folder.path("out.spv")).unwrap();
    refuses(&folder, "fuzz s.spv -o out.spv", "out.transformations", "the variant of s.spv and the steps of out.spv");
    assert_has(&folder.morph(0, "fuzz one ./one/a.spv -o out --steps 1").stdout, "1 variant,");
}

#[test]
fn a_hunt_is_given_nothing_that_it_may_replace() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    folder.copy("tests/formats/hunt", "h");
    folder.copy("tests/formats/hunt", "other");
    let finding = format!("h/findings/{}", folder.names("h/findings")[0]);
    folder.write("h/faults/known", "");
    folder.write("h/faults/cc.toml", "[targets.cc]\nrun = 'naga'");
    folder.copy("shaders/heap-sort.comp", "h/faults/a.comp");
    let hunt = "hunt --out h --variants 1 --seed 1 --target naga";
    let cases = [
        (format!("{hunt} {finding}/variant.spv"), "h/findings", "variant.spv"),
        (format!("{hunt} heap-sort.spv --donors {finding}"), "h/findings", "original.spv"),
        (format!("{hunt} heap-sort.spv --target sh~{finding}/repro.sh~{{in}}"), "h/findings", "repro.sh"),
        (format!("{hunt} h/faults/a.comp"), "h/faults", "a.comp"),
        (format!("{hunt} heap-sort.spv --target h/faults/cc.toml"), "h/faults", "cc.toml"),
        (format!("{hunt} heap-sort.spv --known h/faults/known"), "h/faults", "known"),
        (format!("{hunt} heap-sort.spv --known h/summary.json"), "h/summary.json", "known findings"),
        ("report other --out h --known h/summary.json".into(), "h/summary.json", "known findings"),
    ];
    for (line, output, given) in cases {
        refuses(&folder, &line, output, given);
    }
    folder.morph(0, "report h");
    refuses(&folder, "report h --known h/report/index.html", "h/report/index.html", "known findings");
}

#[test]
fn a_report_replaces_only_pages_of_its_own() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    folder.copy("tests/formats/hunt", "h");
    for out in ["site", "h"] {
        folder.write(&format!("{out}/report/index.html"), "mine");
    }
    refuses(
        &folder,
        "hunt heap-sort.spv --target naga --variants 1 --seed 1 --out site",
        "site/report/index.html",
        "not write",
    );
    refuses(&folder, "report h --out site", "site/report/index.html", "not write");
    refuses(&folder, "report h", "h/report/index.html", "not write");

    fs::create_dir(folder.path("h/report/findings")).unwrap();
    fs::rename(folder.path("h/report/index.html"), folder.path("h/report/findings/notes.html")).unwrap();
    folder.morph(0, "report h");
    assert_eq!(folder.text("h/report/findings/notes.html"), "mine");
}
