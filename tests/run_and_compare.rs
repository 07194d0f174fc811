//! `spirv-morph run` and `compare`.

mod common;

use common::{Folder, assert_has};
use serde_json::Value;

const BOTH: [&str; 2] = ["interpreter", "vulkan"];

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn the_interpreter_and_a_driver_print_the_expected_outputs() {
    let folder = Folder::with(&["shaders/heap-sort", "shaders/hue-wheel"]);
    for (name, key) in [("heap-sort", "buffers"), ("hue-wheel", "pixels")] {
        let expected = parse(&folder.text(&format!("{name}.expected.json")));
        for on in BOTH {
            assert_eq!(parse(&folder.morph(0, &format!("run {name}.spv --on {on}")).stdout)[key], expected[key]);
        }
    }
}

#[test]
fn both_get_the_same_made_up_inputs() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    folder.write("none.json", "{}");
    let [interpreter, driver] =
        BOTH.map(|on| folder.morph(0, &format!("run heap-sort.spv --inputs none.json --on {on}")));
    assert_has(&interpreter.stderr, "made up");
    assert_eq!(parse(&interpreter.stdout)["buffers"], parse(&driver.stdout)["buffers"]);
}

#[test]
fn inputs_that_contradict_a_fact_are_used_with_a_warning() {
    let folder = Folder::with(&["shaders/hue-wheel"]);
    folder.write("other.json", folder.text("hue-wheel.inputs.json").replace("[0, 1, 2, 23]", "[0, 1, 2, 24]"));
    let ran = folder.morph(0, "run hue-wheel.spv --inputs other.json");
    assert_has(&ran.stderr, "warning: other.json: buffers: set 0, binding 1: word 3 disagrees with the fact");
    assert_ne!(parse(&ran.stdout)["pixels"], parse(&folder.text("hue-wheel.expected.json"))["pixels"]);
}

#[test]
fn the_image_holds_the_pixels() {
    let folder = Folder::with(&["shaders/hue-wheel"]);
    let printed = parse(&folder.morph(0, "run hue-wheel.spv --png out.png").stdout);
    let mut reader = png::Decoder::new(std::io::Cursor::new(folder.read("out.png"))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    assert_eq!((frame.width, frame.height, frame.color_type), (16, 16, png::ColorType::Rgba));
    let pixels: Value = bytes.as_chunks().0.iter().map(|&rgba| u32::from_le_bytes(rgba)).collect();
    assert_eq!(pixels, printed["pixels"]);
}

#[test]
fn compare_allows_an_optimised_build_and_shows_a_wrong_pixel() {
    let folder = Folder::with(&["shaders/hue-wheel"]);
    folder.tool(0, "spirv-opt -O hue-wheel.spv -o optimised.spv");
    for (name, red) in [("plain", "0"), ("spotted", "ivec2(gl_FragCoord) == ivec2(5, 2)")] {
        let source =
            format!("#version 450\nlayout(location = 0) out vec4 c;\nvoid main() {{ c = vec4({red}, 0, 0, 1); }}");
        folder.write("in.frag", source);
        folder.tool(0, &format!("glslang -V in.frag -o {name}.spv"));
    }
    for on in BOTH {
        let allowed = folder.morph(0, &format!("compare hue-wheel.spv optimised.spv --on {on}"));
        assert_has(&allowed.stdout, "256 words compared");
        let differs = folder.morph(1, &format!("compare plain.spv spotted.spv --on {on}"));
        assert_has(&differs.stdout, "1 of 64 words differ (0 skipped as unknown)\n  pixel (5, 2): expected");
    }
}

#[test]
fn an_original_that_proves_nothing_is_no_ground_for_a_verdict() {
    let folder = Folder::with(&["tests/hazards/copy-across-call"]);
    let sound = folder.text("copy-across-call.spvasm");
    folder.write("divides.spvasm", sound.replace("OpLoad %4 %31", "OpUDiv %4 %12 %11"));
    assert_has(&folder.morph(2, "run divides.spvasm").stderr, "divides.spvasm: undefined behaviour: integer division");
    assert_has(&folder.morph(1, "compare copy-across-call.spvasm divides.spvasm").stdout, "division by zero");
    assert_has(&folder.morph(3, "compare divides.spvasm copy-across-call.spvasm").stdout, "division by zero");

    folder.write("undefined.spvasm", sound.replace("OpLoad %4 %31", "OpUndef %4"));
    folder.write("one.json", r#"{"buffers": [{"set": 0, "binding": 0, "words": [0]}]}"#);
    let ran = folder.morph(3, "compare undefined.spvasm copy-across-call.spvasm --inputs one.json");
    assert_has(&ran.stdout, "none of the 1 words that it may write is known");

    folder.write("patch.tesc", "#version 450\nlayout(vertices = 1) out;\nvoid main() {}");
    folder.tool(0, "glslang -V patch.tesc -o patch.spv");
    assert_has(&folder.morph(3, "compare patch.spv patch.spv").stdout, "not supported");
}

#[test]
fn a_large_variant_of_a_tiny_loop_is_not_taken_for_endless() {
    let folder = Folder::with(&[]);
    let padding = "sum += i; sum -= i;".repeat(1500);
    for (name, body) in [("tiny", ""), ("large", padding.as_str()), ("endless", "i = 0;")] {
        let main = format!("uint sum = 0; for (uint i = 0; i < 2000; i++) {{ sum += i; {body} }} word = sum;");
        let source = format!("#version 450\nlayout(binding = 0) buffer B {{ uint word; }};\nvoid main() {{ {main} }}");
        folder.write("in.comp", source);
        folder.tool(0, &format!("glslang -V in.comp -o {name}.spv"));
    }
    assert_has(&folder.morph(0, "compare tiny.spv large.spv").stdout, "allowed");
    assert_has(&folder.morph(1, "compare tiny.spv endless.spv").stdout, "still running");
}

#[test]
fn made_up_inputs_can_be_saved_for_a_variant_but_not_over_the_given_ones() {
    let folder = Folder::with(&[]);
    folder.copy("shaders/matrix-chain.spv", "in.spv");
    let original = parse(&folder.morph(0, "run in.spv --save-inputs saved.json").stdout);
    folder.morph(0, "fuzz in.spv -o variant.spv --seed 1 --steps 50");
    for on in BOTH {
        let ran = folder.morph(0, &format!("run variant.spv --inputs saved.json --save-inputs saved.json --on {on}"));
        assert_eq!(parse(&ran.stdout)["buffers"], original["buffers"]);
    }
    folder.write("in.inputs.json", "{}");
    assert_has(&folder.morph(2, "run in.spv --save-inputs in.inputs.json").stderr, "would destroy the inputs");
    assert_eq!(folder.text("in.inputs.json"), "{}");
}

#[test]
fn a_malformed_module_differs_and_reaches_no_driver() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    let whole = folder.read("heap-sort.spv");
    folder.write("cut.spv", &whole[..whole.len() - 8]);
    for on in BOTH {
        let ran = folder.morph(1, &format!("compare heap-sort.spv cut.spv --on {on}"));
        assert_has(&ran.stdout, "malformed");
        assert!(!ran.stderr.contains("running on"), "{}", ran.stderr);
    }
    folder.morph(2, "compare cut.spv heap-sort.spv");
}
