//! Shaders as people keep them: in trees, under any name, and in the forms that tools write.

#![cfg(unix)]

mod common;

use std::os::unix::fs::symlink;

use common::{Folder, assert_has};

/// Holds `heap-sort` and, under each name, a copy of its binary.
fn with_copies(names: &[&str]) -> Folder {
    let folder = Folder::with(&["shaders/heap-sort"]);
    names.iter().for_each(|name| folder.write(name, folder.read("heap-sort.spv")));
    folder
}

/// Fuzzes with these words, and gives the modules in `out` and what was said.
#[track_caller]
fn variants(folder: &Folder, words: &str, out: &str) -> (Vec<String>, String) {
    let said = folder.morph(0, &format!("fuzz {words} -o {out} --seed 1 --steps 2")).stderr;
    let found = folder.tool(0, &format!("find {out} -name *.1.spv")).stdout;
    let mut names = Vec::from_iter(found.lines().map(|path| path[out.len() + 1..].replace(".1.spv", "")));
    names.sort();
    (names, said)
}

/// The shader that a hunt with these words blames, for a compiler that takes none.
#[track_caller]
fn blamed(folder: &Folder, words: &str) -> String {
    let _ = std::fs::remove_dir_all(folder.path("hunt"));
    folder.script("refuse", "echo 'error: no'; exit 1");
    folder.write("cc.toml", "[targets.cc]\nrun = './refuse {in}'");
    folder.morph(1, &format!("hunt {words} --target cc.toml --variants 1 --jobs 1"));
    let record = folder.json(&format!("hunt/findings/{}/finding.json", folder.names("hunt/findings")[0]));
    record["shader"].as_str().unwrap().into()
}

/// The binary that is read from this file.
#[track_caller]
fn read_back(folder: &Folder, name: &str) -> Vec<u8> {
    folder.morph(0, &format!("replay {name} /dev/null -o back.spv"));
    folder.read("back.spv")
}

#[test]
fn a_tree_is_read_whole_and_its_variants_keep_their_paths() {
    let folder = with_copies(&["in/a.spv", "in/B.SPV", "in/sub/a.spv", "in/sub/.deep/c.rchit.Spv", "in/.git/x.spv"]);
    folder.tool(0, "spirv-dis heap-sort.spv -o in/sub/d.SpvAsm");
    folder.write("in/B.spvasm", "The binary of this name is taken instead.");
    folder.copy("shaders/heap-sort.comp", "in/sub/source.comp");
    folder.write("in/README.md", "Start with `OpCapability Shader`, or with 0x07230203.");
    folder.write("in/._a.spv", "\0\x05\x16\x07");
    folder.tool(0, "mkfifo in/pipe.spv");
    folder.tool(0, "mkdir in/empty.spv");
    let (names, said) = variants(&folder, "in", "out");
    assert_eq!(names, ["B", "a", "sub/.deep/c.rchit", "sub/a", "sub/d"]);
    assert_has(&said, "in: 5 files taken, 3 are not shaders, 1 is another form of one taken, 1 is GLSL");
    assert_has(&folder.morph(2, "fuzz in/empty.spv -o out").stderr, "in/empty.spv: the folder has no shader");
    assert_has(&variants(&folder, "heap-sort.spv --count 1 --donors in", "donated").1, "in: 5 files taken");
}

#[test]
fn links_are_followed_once_and_never_back() {
    let folder = with_copies(&["in/sub/a.spv", "outside/b.spv"]);
    let links = [
        ("in/alias", "sub"),
        ("in/sub/loop", ".."),
        ("in/up", ".."),
        ("in/far", "../outside"),
        ("in/far-again", "../outside"),
        ("outside/back", "../in"),
        ("in/c.spv", "../heap-sort.spv"),
        ("in/gone.spv", "nowhere"),
        ("in/knot.spv", "knot.spv"),
    ];
    links.iter().for_each(|(link, target)| symlink(target, folder.path(link)).unwrap());
    let (names, said) = variants(&folder, "in", "out");
    assert_eq!(names, ["c", "far/b", "sub/a"]);
    assert_has(&said, "warning: in/gone.spv: cannot read it");
    assert_has(&said, "warning: in/knot.spv: cannot read it");
    assert_has(&folder.morph(2, "fuzz in/c.spv -o in/knot.spv").stderr, "in/knot.spv: cannot write it");
}

#[test]
fn hunt_folders_are_passed_over_and_folders_that_only_look_like_one_are_not() {
    let folder = with_copies(&["in/a.spv", "in/tests/findings/b.spv"]);
    folder.write("in/tests/summary.json", r#"{"passed": 12}"#);
    folder.copy("tests/formats/hunt", "in/old");
    let (names, said) = variants(&folder, "in", "out");
    assert_eq!(names, ["a", "tests/findings/b"]);
    assert_has(&said, "in/old is a hunt's, and is passed over");

    // A hunt may have run in the folder of shaders itself.
    assert_has(&folder.morph(2, "fuzz in/old -o out").stderr, "in/old/findings is a hunt's");
    folder.copy("shaders/heap-sort.spv", "in/old/c.spv");
    assert_eq!(variants(&folder, "in/old", "out2").0, ["c"]);
    assert!(variants(&folder, "in/old/findings", "out3").0.iter().any(|name| name.ends_with("/original")));
}

#[test]
fn a_second_run_does_not_feed_on_the_output_of_the_first() {
    let folder = with_copies(&["in/a.spv", "in/sub/b.spv", "flat/a.spv", "flat/sub/b.spv", "donors/d.spv"]);
    for _ in 0..2 {
        assert_eq!(variants(&folder, "in --donors in", "./in/sub/../out").0, ["a", "sub/b"]);
        assert_eq!(variants(&folder, "flat", "flat").0, ["a", "sub/b"]);
        let said = folder.morph(0, "fuzz heap-sort.spv --donors donors -o donors/v.spv --steps 2").stderr;
        assert_has(&said, "donors: 1 file taken");
    }
    assert_has(&variants(&folder, "in", "in/out").1, "in/out is the output, and is passed over");
    assert_has(&variants(&folder, "flat", "flat").1, "2 are earlier variants");
    folder.write("cc.toml", "[targets.cc]\nrun = 'cp {in} {out}'");
    assert_has(&folder.morph(0, "hunt in --out in/out --target cc.toml --variants 1").stderr, "with 2 shaders");
}

#[test]
fn extensions_match_in_any_case_beside_a_shader_and_on_output() {
    let folder = with_copies(&["A.SPV", "B.Spv"]);
    folder.write("A.FACTS", r#"{"fact": [{"blockIsDeadFact": {"blockId": 9999}}]}"#);
    assert_has(&folder.morph(0, "fuzz A.SPV -o OUT.SPVASM --steps 1").stderr, "A.FACTS: fact 1 is ignored");
    assert_has(&folder.text("OUT.SPVASM"), "OpCapability Shader");
    folder.write("B.Inputs.JSON", folder.read("heap-sort.inputs.json"));
    assert_eq!(folder.morph(0, "run B.Spv").stdout, folder.morph(0, "run heap-sort.spv").stdout);
    assert_ne!(folder.morph(0, "run A.SPV").stdout, folder.morph(0, "run heap-sort.spv").stdout);
}

#[test]
fn a_finding_names_its_shader_by_its_path_within_the_folder() {
    let folder = Folder::with(&["tests/hunt/choose"]);
    for name in ["tree/ray/a.spvasm", "one/a.spvasm", "two/a.spvasm"] {
        folder.write(name, folder.read("choose.spvasm"));
    }
    folder.write("glsl/sub/A.COMP", "#version 450\nvoid main() {}");
    assert_eq!(blamed(&folder, "tree"), "ray/a.spvasm");
    assert_eq!(blamed(&folder, "tree/ray/a.spvasm"), "a.spvasm");
    assert_eq!(blamed(&folder, "glsl"), "sub/A.COMP");
    assert!(["one/a.spvasm", "two/a.spvasm"].contains(&&*blamed(&folder, "one two")));
}

#[test]
fn content_tells_a_module_from_glsl_and_from_other_files() {
    let folder = Folder::with(&["tests/hunt/choose", "shaders/heap-sort"]);
    for name in ["asm/a.asm.comp", "in/a.asm.comp", "in/a.asm.frag", "in/b.asm.lib"] {
        folder.write(name, folder.read("choose.spvasm"));
    }
    folder.write("reference/a.asm.comp", "#version 450\nvoid main() {}");
    for words in ["asm", "asm/a.asm.comp", "reference"] {
        assert_eq!(blamed(&folder, words), "a.asm.comp");
    }

    for name in ["in/c.bin", "in/d.spv", "in/d.spv.bak"] {
        folder.write(name, folder.read("heap-sort.spv"));
    }
    folder.tool(0, "glslang -V heap-sort.comp --vn sort -o in/e.h");
    folder.write("in/snippet.txt", "OpCapability Shader\n...");
    folder.write("in/reader.c", "const unsigned magic[] = {0x07230203};");
    let (names, said) = variants(&folder, "in", "out");
    assert_eq!(names, ["a.asm.comp", "a.asm.frag", "b.asm.lib", "c.bin", "d", "e.h"]);
    assert_has(&said, "warning: in/snippet.txt: ");
    assert_has(&said, "6 files taken, 1 is not a shader");
}

#[test]
fn a_namesake_is_another_form_only_with_the_same_words_or_stage() {
    let folder = with_copies(&["in/blur.spv", "in/blur.spv.bak", "in/t.asm.spv", "in/u.bin.spv"]);
    folder.copy("shaders/heap-sort.comp", "in/blur.comp");
    folder.copy("shaders/hue-wheel.frag", "in/blur.frag");
    folder.tool(0, "spirv-dis --raw-id heap-sort.spv -o in/t.asm.comp");
    for name in ["in/blur.bin", "in/t.asm.frag", "in/u.bin"] {
        folder.copy("shaders/hue-wheel.spv", name);
    }
    let (names, said) = variants(&folder, "in", "out");
    assert_eq!(names, ["blur", "blur.bin", "t.asm", "t.asm.frag", "u.bin", "u.bin.spv"]);
    assert_has(&said, "6 files taken, 0 are not shaders, 3 are other forms of those taken, 1 is GLSL");
    folder.write("cc.toml", "[targets.cc]\nrun = 'cp {in} {out}'");
    assert_has(&folder.morph(0, "hunt in --target cc.toml --variants 1").stderr, "with 7 shaders");
}

#[test]
fn an_extension_tells_named_shaders_and_their_side_files_apart() {
    let folder = with_copies(&["x/t.asm.comp", "x/t.asm.frag"]);
    assert_eq!(variants(&folder, "x/t.asm.comp x/t.asm.frag", "named").0, ["t.asm.comp", "t.asm.frag"]);
    assert_eq!(variants(&folder, "x", "whole").0, ["t.asm.comp", "t.asm.frag"]);
    assert_eq!(variants(&folder, "x/t.asm.comp heap-sort.spv", "alone").0, ["heap-sort", "t.asm"]);

    for (end, line) in [("inputs.json", "run"), ("facts", "fuzz -o out.spv")] {
        for stem in ["x/t.asm", "x/t.asm.frag"] {
            folder.write(&format!("{stem}.{end}"), "nonsense");
        }
        assert_has(&folder.morph(2, &format!("{line} x/t.asm.frag")).stderr, &format!("x/t.asm.frag.{end}: "));
        assert_has(&folder.morph(2, &format!("{line} x/t.asm.comp")).stderr, &format!("x/t.asm.{end}: "));
    }
}

#[test]
fn a_bad_module_in_a_folder_is_left_out() {
    let folder = with_copies(&["in/a.spv"]);
    folder.write("in/bad/cut.spv", &folder.read("heap-sort.spv")[..1000]);
    folder.write("in/bad/empty.spv", "");
    folder.write("in/lfs.spv", "version https://git-lfs.github.com/spec/v1\n");
    folder.tool(0, "spirv-dis heap-sort.spv -o in/lfs.spvasm");
    let counts = "in: 2 files taken, 0 are not shaders, 3 are left out";
    let (names, said) = variants(&folder, "in", "out");
    assert_eq!(names, ["a", "lfs"]);
    for part in [counts, "warning: in/bad/cut.spv: ", "warning: in/bad/empty.spv: ", "`git lfs pull`; it is left out"] {
        assert_has(&said, part);
    }
    folder.write("cc.toml", "[targets.cc]\nrun = 'cp {in} {out}'");
    assert_has(&folder.morph(0, "hunt in --target cc.toml --variants 1").stderr, counts);
    let donated = folder.morph(0, "fuzz heap-sort.spv --donors in --only add_function --count 5 --seed 1 -o donated");
    assert_has(&donated.stderr, counts);
    assert_has(&folder.morph(2, "fuzz in in/bad/cut.spv -o none").stderr, "error: in/bad/cut.spv: ");
    assert_has(&folder.morph(2, "fuzz in/bad -o none").stderr, "error: in/bad: the folder has no shader");
    assert!(!folder.path("none").exists());

    folder.write("in/a.facts", "nonsense");
    folder.copy("shaders/hue-wheel.spv", "in/rejected.spv");
    folder.script("val", r#"[ "$1" = --version ] || ! cmp -s "$3" in/rejected.spv"#);
    let (names, said) = variants(&folder, "in --validator ./val", "checked");
    assert_eq!(names, ["lfs"]);
    for part in ["1 file taken", "5 are left out", "in/a.spv is left out", "in/rejected.spv: the validator rejects"] {
        assert_has(&said, part);
    }
}

#[test]
fn an_array_in_source_code_is_the_module_that_it_spells() {
    let folder = with_copies(&[]);
    for (flags, name) in [("", "plain.spv"), ("-x", "x.txt"), ("--vn sort", "vn.h")] {
        folder.tool(0, &format!("glslang -V heap-sort.comp {flags} -o {name}"));
    }
    let module = folder.read("plain.spv");
    assert!(read_back(&folder, "x.txt") == module && read_back(&folder, "vn.h") == module);

    let bytes = |show: fn(&u8) -> String| Vec::from_iter(module.iter().map(show)).join(", ");
    let words = Vec::from_iter(module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    let words = |show: fn(&u32) -> String| Vec::from_iter(words.iter().map(show)).join(",\n");
    let padded = bytes(|byte| format!("{byte:#04x}"));
    let sources = [
        format!("unsigned char s_spv[] = {{\n  {padded}\n}};\nunsigned int s_spv_len = {};\n", module.len()),
        format!("  {padded}\n"),
        format!("#if 0\n; SPIR-V\nOpCapability Shader\n#endif\nconst BYTE g_main[] = {{{}}};", bytes(u8::to_string)),
        format!("{{{}}}", words(|word| format!("{word:#010x}"))),
        format!(
            "/* {{ é */ int n[2] = {{1, 2}}; uint32_t a[9/3] = {{ // {{\n{},}};",
            words(|word| format!("{word:#X}u"))
        ),
        format!("const CODE: &[u32] = &[{}];", words(u32::to_string)),
        words(|word| format!("{:#010x}", word.swap_bytes())),
        module.iter().map(|byte| format!("{byte:02x}")).collect(),
    ];
    for source in &sources {
        folder.write("array", source);
        assert!(read_back(&folder, "array") == module, "{source:.100}");
    }

    let bad = [
        (sources[0].repeat(2), "it holds 2 arrays"),
        (sources[0][..1000].into(), "no closing bracket"),
        (sources[0].replace("0x11", "0x111"), "`0x111` in the array is not a number of 8 bits"),
        (sources[3].replace("0x00020011", "CAPABILITY"), "`CAPABILITY` in the array"),
    ];
    for (source, cause) in bad {
        folder.write("array", source);
        assert_has(&folder.morph(2, "run array").stderr, cause);
    }
    assert_has(&folder.morph(2, "replay plain.spv vn.h -o out.spv").stderr, "vn.h: this is a SPIR-V module");
}

#[test]
fn colours_are_no_part_of_assembly_unless_a_string_holds_them() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    let start = "; It's \"odd.\nOpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n";
    let strings = ["\x1b[31mred; \\\"\x1b[0m", "", "{0x07230203, 0x00010000}"];
    let lines = strings.iter().zip(1..).map(|(string, id)| format!("%{id} = OpString \"{string}\"\n"));
    folder.write("strings.spvasm", start.to_owned() + &String::from_iter(lines));
    folder.write("strings.spv", read_back(&folder, "strings.spvasm"));
    assert_has(&String::from_utf8_lossy(&folder.read("strings.spv")), "\x1b[31mred; \"\x1b[0m");

    for module in ["heap-sort.spv", "strings.spv"] {
        for flags in ["", "--offsets --comment"] {
            let coloured = folder.tool(0, &format!("spirv-dis --color --raw-id {flags} {module}")).stdout;
            assert_has(&coloured, "\x1b[34m");
            folder.write("coloured", coloured);
            assert!(read_back(&folder, "coloured") == folder.read(module), "{module} {flags}");
        }
    }
}
