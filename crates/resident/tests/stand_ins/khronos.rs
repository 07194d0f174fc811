use std::fs;

use crate::{Bench, built_in, on_path};

const SHADERS: [(&str, &str); 3] = [("atomic-histogram", "comp"), ("banded-lighting", "frag"), ("box-overlap", "comp")];

const SCALAR_LAYOUT: &str = "#version 450
#extension GL_EXT_scalar_block_layout : require
layout(scalar, binding = 0) buffer B { vec3 v[2]; };
void main() { v[0] = v[1]; }";

/// It is valid only with `--scalar-block-layout`.
fn scalar_module(bench: &Bench) -> String {
    let glslang = Bench::new(on_path("glslang"));
    let compiled = glslang.plainly("-V IN -o OUT", &glslang.file("scalar.comp", SCALAR_LAYOUT));
    bench.file("scalar.spv", compiled.output.unwrap())
}

#[test]
fn spirv_val_accepts_in_a_worker_and_objects_only_as_a_program() {
    let mut bench = Bench::new(on_path("spirv-val"));
    let scalar = scalar_module(&bench);
    assert_eq!(bench.both_ways("--target-env vulkan1.1 IN", &built_in("box-overlap.spv")).status, 0);
    assert_eq!(bench.both_ways("--target-env vulkan1.1 --scalar-block-layout IN", &scalar).status, 0);
    assert_eq!(bench.plainly("--target-env vulkan1.1 IN", &scalar).status, 1);
    assert_eq!(bench.in_worker("--target-env vulkan1.1 IN", &scalar), None);
}

#[test]
fn spirv_opt_writes_the_same_bytes() {
    let mut bench = Bench::new(on_path("spirv-opt"));
    for passes in ["-O", "-Os", "--merge-return --scalar-replacement=100 --ssa-rewrite"] {
        for (name, _) in SHADERS {
            let input = built_in(&format!("{name}.spv"));
            // Some of the shaders are optimised already, and all have names.
            let effect = bench.both_ways(&format!("--target-env=vulkan1.1 {passes} --strip-debug IN -o OUT"), &input);
            assert_eq!(effect.status, 0);
            assert_ne!(effect.output.unwrap(), fs::read(input).unwrap());
        }
    }
}

#[test]
fn spirv_opt_validates_as_the_program_does() {
    let mut bench = Bench::new(on_path("spirv-opt"));
    let scalar = scalar_module(&bench);
    let refused = bench.both_ways("--target-env=vulkan1.1 -O IN -o OUT", &scalar);
    assert!(refused.status == 1 && refused.printed.contains("stride"), "{refused:?}");
    assert_eq!(bench.both_ways("--target-env=vulkan1.1 --scalar-block-layout -O IN -o OUT", &scalar).status, 0);
}

#[test]
fn spirv_opt_leaves_to_the_program_what_it_cannot_honour() {
    let mut bench = Bench::new(on_path("spirv-opt"));
    let (good, line) = (built_in("box-overlap.spv"), "--target-env=vulkan1.1 -O IN -o OUT");
    for flags in ["--validate-after-all", "--preserve-bindings", "--legalize-hlsl", "--loop-fission 20", "--none", "-"]
    {
        assert_eq!(bench.in_worker(&format!("{flags} {line}"), &good), None, "{flags}");
    }
    for other in ["-O IN -o OUT", "--target-env=none -O IN -o OUT", "--target-env=vulkan1.1 IN -o -", "-o"] {
        assert_eq!(bench.in_worker(other, &good), None, "{other}");
    }
    for odd in [bench.file("empty.spv", ""), bench.file("text.spv", "0x07230203"), bench.path("missing.spv")] {
        assert_eq!(bench.in_worker(line, &odd), None, "{odd}");
    }
    assert_eq!(bench.both_ways(line, &good).printed, "");
}

#[test]
fn glslang_writes_the_same_bytes() {
    let mut bench = Bench::new(on_path("glslang"));
    for ((name, stage), env) in SHADERS.into_iter().zip(["vulkan1.1", "vulkan1.2", "vulkan1.3"]) {
        let line = format!("-V --target-env {env} -S {stage} IN -o OUT");
        let effect = bench.both_ways(&line, &built_in(&format!("{name}.{stage}")));
        assert!(effect.status == 0 && effect.output.is_some(), "{effect:?}");
    }
}

#[test]
fn glslang_rejects_in_the_same_words() {
    let mut bench = Bench::new(on_path("glslang"));
    for (source, status, words) in [
        ("#version 450\nvoid main() {\n  missing = 1;\n}", 2, "in.glsl:3: 'missing' : undeclared"),
        ("#version 450\nvoid f();\nvoid main() { f(); }", 3, "No function definition"),
        ("#version 450\n#extension GL_none : warn\nvoid main() {}", 0, "WARNING: "),
        ("", 2, "ERROR: "),
    ] {
        let effect = bench.both_ways("-V --target-env vulkan1.1 -S comp IN -o OUT", &bench.file("in.glsl", source));
        assert!(effect.status == status && effect.printed.contains(words), "{effect:?}");
    }
}

#[test]
fn glslang_maps_and_relaxes_when_it_is_asked_to() {
    let mut bench = Bench::new(on_path("glslang"));
    let source = "#version 450\nuniform float k; uniform sampler2D s; in vec2 at; out vec4 colour;\n\
                  void main() { colour = k * texture(s, at); }";
    let (input, line) = (bench.file("in.glsl", source), "-V --target-env vulkan1.1 -S frag IN -o OUT");
    let relaxed = bench.both_ways(&format!("-R --auto-map-bindings --auto-map-locations {line}"), &input);
    assert_eq!(relaxed.status, 0, "{relaxed:?}");
    assert_eq!(bench.both_ways(line, &input).status, 2);
    let naming = bench.file("macro.glsl", "#version 450\nvoid main() { int VULKAN; }");
    assert_eq!(["", "-UVULKAN "].map(|flag| bench.both_ways(&format!("{flag}{line}"), &naming).status), [2, 0]);
    assert_eq!(bench.in_worker(&format!("-g {line}"), &input), None);
    let including = bench.file("other.glsl", "#version 450\n#extension GL_GOOGLE_include_directive : require\n");
    assert_eq!(bench.in_worker(line, &including), None);
}
