use std::os::unix::fs::symlink;
use std::{env, fs};

use spirv_morph_resident::{Found, find};

use crate::{Bench, on_path, repository};

/// What `scripts/targets` installs, whatever programs the machine has.
fn installed(name: &str) -> Found {
    // Only Node is taken from `PATH`, and its folder may hold a real `tint`.
    let only_node = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("only-node");
    fs::create_dir_all(&only_node).unwrap();
    let _ = symlink(&on_path("node")[0], only_node.join("node"));
    let search = env::join_paths([only_node, repository().join(".tools/targets/bin")]).unwrap();
    find(name, Some(&search)).unwrap_or_else(|| panic!("{name} is not installed: use scripts/test"))
}

#[test]
fn a_program_is_found_before_a_library() {
    let bench = Bench::new(Vec::new());
    for folder in ["bin", "lib"] {
        fs::create_dir(bench.path(folder)).unwrap();
    }
    let search = std::ffi::OsString::from(bench.path("bin"));
    assert_eq!(find("slangc", Some(&search)), None);

    let library = bench.path("lib/libslang-compiler.so");
    symlink(bench.file("lib/libslang-compiler.so.0.2031.4", ""), &library).unwrap();
    let command = ["spirv-morph", "resident", "slangc", &library].map(String::from).into();
    assert_eq!(find("slangc", Some(&search)), Some(Found { command, version: "Slang 2031.4".into() }));

    symlink(&on_path("spirv-val")[0], bench.path("bin/dxc")).unwrap();
    symlink(&on_path("spirv-val")[0], bench.path("bin/slangc")).unwrap();
    assert_eq!(find("slangc", Some(&search)).unwrap().command, [bench.path("bin/slangc")]);
    assert!(find("dxc", Some(&search)).unwrap().version.starts_with("SPIRV-Tools"));
}

#[test]
fn slang_compiles_hlsl_and_rejects_what_is_wrong() {
    let mut bench = Bench::new(installed("slangc").command);
    let line = "IN -lang hlsl -entry main -stage compute -target spirv -o OUT";
    let source =
        |value| format!("RWByteAddressBuffer b;\n[numthreads(1, 1, 1)] void main() {{ b.Store(0, {value}); }}");
    let first = bench.both_ways(line, &bench.file("in.hlsl", source("1")));
    assert!(first.output.as_ref().is_some_and(|bytes| bytes.starts_with(&0x0723_0203_u32.to_ne_bytes())), "{first:?}");

    // The session must not remember a file by its name.
    let second = bench.both_ways(line, &bench.file("in.hlsl", source("2")));
    assert!(second.status == 0 && second.output != first.output);
    let rejected = bench.both_ways(line, &bench.file("in.hlsl", source("missing")));
    assert!(rejected.status == 255 && rejected.printed.contains("undefined identifier"), "{rejected:?}");
    assert_eq!(bench.both_ways("-none IN -o OUT", &bench.path("in.hlsl")).status, 1);
    assert_eq!(bench.in_worker("IN -target spirv-asm", &bench.path("in.hlsl")), None);
}

#[test]
fn tint_rejects_with_the_place_of_the_error() {
    let found = installed("tint");
    assert!(found.version.starts_with("Tint of npm webgpu 0."), "{found:?}");
    let mut bench = Bench::new(found.command);
    for (source, place) in [("const a: i32 = 1.5;", "1:16"), ("// '\"`${a}\\\n\nconst a: i32 = 1.5;", "3:16")] {
        let input = bench.file("in.wgsl", source);
        let effect = bench.both_ways("IN", &input);
        assert_eq!(effect.status, 1);
        assert!(effect.printed.starts_with(&format!("{input}:{place} error: cannot convert")), "{effect:?}");
    }
}

#[test]
fn tint_allows_features_and_divergence() {
    let mut bench = Bench::new(installed("tint").command);
    let divergent = "enable f16; enable subgroups;
        @fragment fn main(@location(0) x: f32) -> @location(0) f32 {
            if x > 0 { return dpdx(x) + f32(subgroupAdd(f16(x))); }
            return 0;
        }";
    for source in [divergent.into(), format!("diagnostic(off, derivative_uniformity);\n{divergent}")] {
        let effect = bench.both_ways("--format wgsl IN", &bench.file("in.wgsl", source));
        assert_eq!((effect.status, effect.printed.as_str()), (0, ""));
    }
}

#[test]
fn trouble_is_not_a_rejection() {
    for (tool, files) in [("slangc", &["/none/library.so"][..]), ("tint", &[&on_path("node")[0], "/none/webgpu"])] {
        let words = ["spirv-morph", "resident", tool].into_iter().chain(files.iter().copied());
        let mut bench = Bench::new(words.map(String::from).collect());
        let input = bench.file("in.wgsl", "");
        let effect = bench.plainly("IN", &input);
        assert!(effect.status == 2 && effect.printed.contains("/none/"), "{effect:?}");
        assert_eq!(bench.in_worker("IN", &input), None);
    }
}
