//! Shaders among other stages, and with other specialisation values.

use odd_input::capture::{self, Entry, archive, stage};
use serde_json::json;

use crate::common::{Folder, assert_has};

const HUNT: &str = "--only split_block --steps 5 --seed 1 --jobs 1 --variants 8 --no-generate";
const VERTEX: &str = "#version 450\nlayout(location = 0) in vec4 at;\nlayout(location = 0) flat out uint colour;
    layout(set = 0, binding = 0) uniform U { mat4 view; uint base; };
    void main() { gl_Position = view * at; colour = base + 3u; }";
const FRAGMENT: &str = "#version 450\nlayout(location = 0) flat in uint colour;\nlayout(location = 0) out uvec4 shown;
    void main() { shown = uvec4(colour ^ 5u); }";
const SPECIALISED: &str =
    "#version 450\nlayout(constant_id = 1) const uint A = 2;\nlayout(constant_id = 2) const uint B = 2;
    layout(binding = 0) buffer D { uint a, b; };\nvoid main() { a = A; b = B; }";

impl Folder {
    /// Makes `./cc` a compiler that passes its input's assembly through `sed`.
    fn with_sed(edit: &str) -> Folder {
        let folder = Folder::with(&[]);
        folder.script("cc", &format!("spirv-dis \"$1\" | sed -E '{edit}' | spirv-as --target-env spv1.3 -o \"$2\" -"));
        folder.write("cc.toml", "[targets.cc]\nrun = './cc {in} {out}'");
        folder
    }

    fn capture(&self) {
        let module = |hash, name: &str, source| {
            self.write(name, source);
            self.tool(0, &format!("glslang -V {name} -o stage.spv"));
            Entry::module(hash, &files::read_words(&self.path("stage.spv"), None).unwrap())
        };
        let stages = json!({"stages": [stage(capture::VERTEX, 1), stage(capture::FRAGMENT, 2)]});
        let entries = [
            module(1, "a.vert", VERTEX),
            module(2, "a.frag", FRAGMENT),
            Entry::new("graphicsPipelines", 0xabc, stages),
        ];
        self.write("game.foz", archive(&entries, true));
    }
}

#[test]
fn a_finding_names_its_pipeline_and_loses_the_stage_that_it_does_not_need() {
    let folder = Folder::with_sed("s/OpBitwiseXor/OpBitwiseOr/");
    folder.capture();
    assert_has(&folder.morph(1, &format!("hunt game.foz --target cc.toml {HUNT}")).stderr, "with 1 captured pipeline");
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!([&finding["shader"], &finding["kind"]], ["game.foz#0000000000000abc.frag", "wrong-result"]);
    assert_has(&folder.text(&format!("{path}/issue.md")), "0000000000000abc");
    assert_eq!(folder.json(&format!("{path}/original.inputs.json"))["scene"]["shaders"].as_array().unwrap().len(), 2);
    assert!(folder.json(&format!("{path}/reduced.inputs.json"))["scene"].is_null());
    folder.repro(0, &path);
    folder.morph(1, "recheck hunt");
    folder.script("cc", "cp \"$1\" \"$2\"");
    folder.repro(1, &path);
    folder.morph(0, "recheck hunt");
}

#[test]
fn a_capture_and_a_pair_are_judged_on_a_driver() {
    let folder = Folder::with(&[]);
    folder.capture();
    for (shaders, out, counts) in
        [("game.foz", "one", "1 captured pipeline"), ("a.vert a.frag", "two", "2 shaders, 1 pair")]
    {
        assert_has(&folder.morph(0, &format!("hunt {shaders} --target vulkan {HUNT} --out {out}")).stderr, counts);
        let tally = &folder.json(&format!("{out}/summary.json"))["targets"]["vulkan"];
        assert_eq!([&tally["judged"], &tally["shaders_left_out"]], [8, 0]);
    }
    for (old, new) in
        [("location = 0) flat", "location = 1) flat"), ("flat in uint colour", "in V { flat uint colour; }")]
    {
        folder.write("a.frag", FRAGMENT.replace(old, new));
        let ran = folder.morph(0, "hunt a.vert a.frag --target vulkan --variants 3 --steps 1 --no-generate --seed 1");
        assert_has(&ran.stderr, "a.frag: it is not hunted together with a.vert, since it has an input at location");
    }
}

#[test]
fn a_script_is_hunted_with_all_its_commands() {
    let folder = Folder::with_sed("s/OpIMul/OpIAdd/");
    folder.copy("tests/scripts/two-passes.amber", "a.amber");
    folder.morph(1, &format!("hunt a.amber --target cc.toml {HUNT}"));
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!([&finding["shader"], &finding["kind"]], ["a.amber#triple", "wrong-result"]);
    assert!(folder.json("hunt/summary.json")["targets"]["cc"]["judged"].as_u64() > Some(0));
    folder.repro(0, &path);

    folder.morph(0, "fuzz a.amber -o variants --count 2 --seed 1");
    let scripts = Vec::from_iter(folder.names("variants").into_iter().filter(|name| name.ends_with(".amber")));
    assert_eq!(scripts, ["a.count.1.amber", "a.count.2.amber", "a.triple.1.amber", "a.triple.2.amber"]);
    scripts.iter().for_each(|script| drop(folder.morph(0, &format!("run variants/{script}"))));
    assert_has(&folder.morph(2, "fuzz a.amber -o a.amber").stderr, "would destroy the script");
}

#[test]
fn other_specialisation_values_are_tried() {
    let folder = Folder::with_sed(r"H;1h;$!d;x;/%B = /s/(OpStore %[0-9]+) %A\n/\1 %B\n/");
    folder.write("a.comp", SPECIALISED);
    folder.morph(1, &format!("hunt a.comp --target cc.toml {HUNT}"));
    let (path, _) = folder.only_finding("hunt");
    let values = &folder.json(&format!("{path}/original.inputs.json"))["specialisation"];
    assert_ne!(values[0]["bits"], values[1]["bits"]);
    folder.repro(0, &path);
}

#[test]
fn a_compiler_that_fixes_the_defaults_is_not_blamed() {
    let folder = Folder::with(&[]);
    folder.write("a.comp", SPECIALISED);
    folder.write("cc.toml", "[targets.cc]\nrun = 'spirv-opt --freeze-spec-const {in} -o {out}'");
    folder.morph(0, &format!("hunt a.comp --target cc.toml {HUNT}"));
    let tally = &folder.json("hunt/summary.json")["targets"]["cc"];
    assert!(tally["judged"].as_u64() > Some(0));
    assert_has(&tally["not_judged"].to_string(), "it has fixed the specialisation constants");
}

#[test]
fn no_value_is_tried_that_would_make_the_module_invalid() {
    let folder = Folder::with(&[]);
    let tried = |declarations: &str, body: &str| {
        let buffer = "layout(binding = 0) buffer D { int o, a[4]; };";
        folder.write("a.comp", format!("#version 450\n{declarations}\n{buffer}\nvoid main() {{ o = K; {body} }}"));
        folder.tool(0, "glslang -V a.comp -o a.spv");
        let shader = files::Shader::load(&folder.path("a.spv"), None).unwrap();
        let program = interp::Program::new(&shader.context.words()).unwrap();
        let oracles = shader.given_inputs(None).unwrap().oracles(&program, 0, 1000).unwrap().unwrap();
        let others = learn::other_selections(&shader, oracles.first()).into_iter();
        Vec::from_iter(
            others.flat_map(|other| other.given_inputs(None).unwrap().inputs.specialisation).map(|it| it.bits),
        )
    };
    let k = "layout(constant_id = 0) const int K = 2;";
    assert_eq!(tried(k, "int own[K]; own[0] = 1; o += own[0];"), [3, 4]);
    assert_eq!(tried(k, "if (K < 3) o += a[2 - K];"), [1]);
    assert_eq!(tried(&format!("{k} layout(binding = 1) buffer E {{ int b[K], c; }};"), "c = 1;"), [0u64; 0]);
}

#[test]
fn a_large_draw_is_hunted_on_few_pixels() {
    let folder = Folder::with_sed("s/OpStore %[0-9]+ %[0-9]+$//");
    folder.copy("tests/scripts/depth.amber", "a.amber");
    let large = folder.text("a.amber").replace("WIDTH 8 HEIGHT 8", "WIDTH 200 HEIGHT 200");
    folder.write("a.amber", large.replace("FRAMEBUFFER_SIZE 8 8", "FRAMEBUFFER_SIZE 200 200"));
    folder.morph(1, &format!("hunt a.amber --target cc.toml {HUNT}"));
    let inputs = folder.json(&format!("{}/original.inputs.json", folder.only_finding("hunt").0));
    assert_eq!(inputs["scene"]["pipelines"][0]["graphics"]["framebuffer"], json!([16, 16]));
}
