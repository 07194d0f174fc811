//! The hunt, `repro.sh`, `recheck` and `compare` ask one oracle, and so agree.

use crate::common::{Folder, assert_has};

/// A hunt in a compiler that edits the assembly of `shader.spv`, which is made from this `main`.
fn folder(main: &str, words: [f32; 4], edit: &str) -> Folder {
    let folder = Folder::with(&[]);
    let head = "#version 450\nlayout(binding = 0) buffer B { float a, b, c, result; };";
    folder.write("in.comp", format!("{head}\nvoid main() {{ {main} }}"));
    folder.tool(0, "glslang -V --target-env vulkan1.1 in.comp -o shader.spv");
    let words = words.map(f32::to_bits);
    folder.write("shader.inputs.json", format!(r#"{{"buffers": [{{"set": 0, "binding": 0, "words": {words:?}}}]}}"#));
    folder.script("cc", &format!(r#"spirv-dis "$1" | sed '{edit}' | spirv-as --target-env spv1.3 -o "$2" -"#));
    folder.write("cc.toml", "[targets.cc]\nrun = './cc {in} {out}'\n");
    folder
}

const HUNT: &str =
    "hunt shader.spv --target cc.toml --only split_block --steps 2 --variants 2 --no-generate --seed 1 --jobs 1";

/// Gives what the finding says.
#[track_caller]
fn check(folder: &Folder, kind: &str) -> String {
    folder.morph(1, HUNT);
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!(finding["kind"], kind);
    folder.repro(0, &path);
    folder.morph(1, "recheck hunt");
    folder.morph(1, &format!("compare {path}/reduced.spv {path}/compiled.spv"));
    let output = folder.text(&format!("{path}/output.txt"));
    folder.script("cc", r#"cp "$1" "$2""#);
    folder.repro(1, &path);
    folder.morph(0, "recheck hunt");
    output
}

#[test]
fn a_lost_no_contraction_is_a_finding_unless_the_language_cannot_say_it() {
    let folder = folder("precise float x = a - b + c; result = x;", [1e9, 1e9, 1.0, 0.0], "/NoContraction/d");
    folder.write("wgsl.toml", folder.text("cc.toml") + "through = 'wgsl'");
    folder.morph(0, &format!("{} --out excused", HUNT.replace("cc.toml", "wgsl.toml")));
    folder.tool(0, "./cc shader.spv lost.spv");
    folder.morph(1, "compare shader.spv lost.spv");
    folder.morph(0, "compare shader.spv lost.spv --through wgsl");
    assert_has(&check(&folder, "wrong-result"), "has lost NoContraction");
}

#[test]
fn a_gained_relaxed_precision_is_a_finding() {
    let edit = "s/\\(.*OpMemberDecorate %.* 3\\) Offset 12/&\\n\\1 RelaxedPrecision/";
    let folder = folder("result = a;", [1023.1, 0.0, 0.0, 0.0], edit);
    assert_has(&check(&folder, "wrong-result"), "has gained RelaxedPrecision");
}

#[test]
fn a_malformed_output_is_a_finding_though_spirv_val_takes_it() {
    let main = "float pair[2] = {a, b}; result = pair[uint(c)];";
    let folder = folder(main, [1.0, 2.0, 1.0, 0.0], "s/OpConstant %uint 2$/OpSpecConstant %uint 3/");
    folder.tool(0, "./cc shader.spv long.spv");
    folder.tool(0, "spirv-val long.spv");
    assert_has(&check(&folder, "invalid-output"), "own verifier");
}

#[test]
fn a_compiler_is_not_held_to_a_word_that_its_variant_leaves_open() {
    let folder = Folder::with(&[]);
    for (name, value) in [("fixed", "1"), ("open", "1 + uint(sin(float(word) + 100) > 2)"), ("other", "2")] {
        let source =
            format!("#version 450\nlayout(binding = 0) buffer B {{ uint word; }};\nvoid main() {{ word = {value}; }}");
        folder.write("in.comp", source);
        folder.tool(0, &format!("glslang -V in.comp -o {name}.spv"));
    }
    let load = |name: &str| spirv_morph::Shader::load(folder.path(name)).unwrap();
    let original = spirv_morph::Interpreter::new().run(&load("fixed.spv")).unwrap();
    let variant = original.of_variant(&load("open.spv").to_words()).unwrap();
    let compiled = load("other.spv").to_words();
    assert!(original.compare(&compiled).unwrap().differs() && !variant.compare(&compiled).unwrap().differs());
    folder.morph(3, "compare fixed.spv open.spv");
}

#[test]
fn a_hunt_tries_each_sort_of_made_up_inputs() {
    // The first takes equal values, and the second wide ones.
    for (code, edit) in [("int(a[i] < b[i])", "s/OpSLessThan /OpSLessThanEqual /"), ("a[i] & -1", "s/ -1$/ 65535/")] {
        let folder = folder("", [0.0; 4], edit);
        let head = "layout(local_size_x = 16) in; layout(binding = 0) buffer B { int a[16], b[16], o[16]; };";
        let main = format!("uint i = gl_LocalInvocationIndex; o[i] = {code};");
        folder.write("in.comp", format!("#version 450\n{head}\nvoid main() {{ {main} }}"));
        folder.tool(0, "glslang -V --target-env vulkan1.1 in.comp -o shader.spv");
        folder.write("shader.inputs.json", "{}");
        check(&folder, "wrong-result");
    }
}
