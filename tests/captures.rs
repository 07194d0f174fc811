//! Fossilize archives, wherever a shader is taken.

mod common;

use common::{Folder, assert_has, in_repository};
use odd_input::capture::{COMPUTE, Entry, FRAGMENT, HEADER, VERTEX, archive, handle, stage};
use serde_json::{Value, json};

const SCALED: &str = "OpCapability Shader\nOpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %other \"other\"\nOpEntryPoint GLCompute %main \"main\"
    OpExecutionMode %other LocalSize 1 1 1\nOpExecutionMode %main LocalSize 1 1 1
    OpDecorate %factor SpecId 7\nOpDecorate %Data Block\nOpMemberDecorate %Data 0 Offset 0
    OpDecorate %data DescriptorSet 0\nOpDecorate %data Binding 0
    %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%Data = OpTypeStruct %uint
    %p = OpTypePointer StorageBuffer %Data\n%q = OpTypePointer StorageBuffer %uint\n%data = OpVariable %p StorageBuffer
    %zero = OpConstant %uint 0\n%factor = OpSpecConstant %uint 2
    %other = OpFunction %void None %fn\n%a = OpLabel\nOpReturn\nOpFunctionEnd
    %main = OpFunction %void None %fn\n%b = OpLabel\n%at = OpAccessChain %q %data %zero\nOpStore %at %factor
    OpReturn\nOpFunctionEnd";

fn module(hash: u64, name: &str) -> Entry {
    Entry::module(hash, &files::read_words(&in_repository("shaders/features").join(name), None).unwrap())
}

/// It stores 400.
fn compute() -> Vec<Entry> {
    let mut specialised = stage(COMPUTE, 0x10);
    let entries = [json!({"constantID": 7, "offset": 4, "size": 4}), json!({"constantID": 8, "offset": 0, "size": 4})];
    specialised["specializationInfo"] = json!({"dataSize": 8, "data": "AQAAAJABAAA=", "mapEntries": entries});
    let binding =
        |binding, ty| json!({"binding": binding, "descriptorType": ty, "descriptorCount": 1, "stageFlags": COMPUTE});
    vec![
        Entry::module(0x10, &ir::text::assemble(SCALED, ir::Version::V1_3).unwrap()),
        Entry::new("setLayouts", 0x11, json!({"bindings": [binding(0, 9), binding(3, 6)]})),
        Entry::new("pipelineLayouts", 0x12, json!({"setLayouts": [handle(0x11), handle(0)]})),
        Entry::new("computePipelines", 0xc0, json!({"layout": handle(0x12), "stage": specialised})),
    ]
}

fn graphics() -> Vec<Entry> {
    let pipeline = json!({"layout": handle(0), "stages": [stage(FRAGMENT, 2), stage(VERTEX, 1)]});
    vec![module(1, "banner.vert.spv"), module(2, "banner.frag.spv"), Entry::new("graphicsPipelines", 0xa0, pipeline)]
}

fn holding(entries: &[Entry]) -> Folder {
    let folder = Folder::with(&[]);
    folder.write("a.foz", archive(entries, true));
    folder
}

fn modules(folder: &Folder, subfolder: &str) -> Vec<String> {
    let names = folder.names(subfolder).into_iter();
    names.filter_map(|name| Some(name.strip_suffix(".1.spv")?.replace("00000000000000", ""))).collect()
}

const FUZZ: &str = "fuzz a.foz -o out --seed 1 --steps 20";

#[test]
fn a_pipeline_gives_its_entry_point_specialisation_and_layout() {
    let folder = holding(&compute());
    for on in ["interpreter", "vulkan"] {
        let ran = folder.morph(0, &format!("run a.foz --on {on} --save-inputs in.json"));
        assert_eq!(serde_json::from_str::<Value>(&ran.stdout).unwrap()["resources"][0]["words"], json!([400]));
    }
    let pipeline = &folder.json("in.json")["scene"]["pipelines"][0];
    assert_eq!(pipeline["stages"][0]["selection"]["specialisation"], json!([{"id": 7, "bits": 400}]));
    assert_eq!(
        pipeline["layout"]["bindings"][1],
        json!({"set": 0, "binding": 3, "descriptor_type": 6, "count": 1, "stages": 32})
    );
}

#[test]
fn each_stage_gets_variants_that_replay_and_are_judged_in_their_pipeline() {
    let folder = holding(&[graphics(), compute()].concat());
    folder.morph(0, FUZZ);
    assert_eq!(modules(&folder, "out"), ["a.a0.frag", "a.a0.vert", "a.c0.comp"]);
    for stage in ["vert", "frag"] {
        let (member, variant) =
            (format!("a.foz#00000000000000a0.{stage}"), format!("out/a.00000000000000a0.{stage}.1"));
        folder.morph(0, &format!("replay {member} {variant}.transformations -o again.spv"));
        assert_eq!(folder.read("again.spv"), folder.read(&format!("{variant}.spv")));
        assert_eq!(folder.json(&format!("{variant}.inputs.json"))["scene"]["shaders"].as_array().unwrap().len(), 2);
        assert_has(&folder.morph(0, &format!("compare {member} {variant}.spv --on vulkan")).stdout, "allowed");
    }
    assert_has(&folder.morph(2, "run a.foz").stderr, "name one, as in a.foz#00000000000000a0.vert");
    assert_has(&folder.morph(2, "run a.foz#a1.vert").stderr, "a.foz: it has no pipeline \"a1\"");
    assert_has(&folder.morph(2, "reduce a.foz#c0 -o a.foz -- true").stderr, "would destroy the capture a.foz");
    for line in ["fuzz a.foz -o b.foz", "reduce a.foz#c0 -o b.amber -- true"] {
        assert_has(&folder.morph(2, line).stderr, "name the output .spv or .spvasm");
    }
    folder.morph(0, "fuzz a.foz -o one.spv --donors a.foz");
}

#[test]
fn a_capture_that_is_cut_short_gives_what_it_has() {
    let (folder, whole) = (Folder::with(&[]), archive(&[compute(), graphics()].concat(), true));
    let zeros = [&archive(&[compute(), graphics()[..2].to_vec()].concat(), true), &[0; 100][..]].concat();
    for cut in [&whole[..whole.len() - 1], &zeros] {
        folder.write("a.foz", cut);
        assert_has(&folder.morph(0, FUZZ).stderr, "a.foz: it is cut short");
        assert_eq!(modules(&folder, "out"), ["a.01", "a.02", "a.c0.comp"]);
    }
}

#[test]
fn the_files_of_a_capture_share_their_entries() {
    let linked = json!({"stages": [stage(FRAGMENT, 2)], "pNext": [{"libraries": [handle(0xb0), handle(0xa0)]}]});
    let library = json!({"stages": [stage(VERTEX, 1)], "pNext": [{"libraries": [handle(0xa0)]}]});
    let folder = holding(&[Entry::new("graphicsPipelines", 0xa0, linked), module(2, "banner.frag.spv")]);
    let missing = "a.foz: pipeline 00000000000000a0: it is linked from pipeline 00000000000000b0, which is not in";
    assert_has(&folder.morph(0, FUZZ).stderr, missing);
    folder.write(
        "b.foz",
        archive(&[module(1, "banner.vert.spv"), Entry::new("graphicsPipelines", 0xb0, library)], false),
    );
    folder.morph(0, "fuzz a.foz b.foz -o both --seed 1 --steps 20");
    assert_eq!(modules(&folder, "both"), ["a.02", "a.a0.frag", "a.a0.vert", "b.b0.frag", "b.b0.vert"]);
}

#[test]
fn a_missing_module_is_a_warning() {
    let folder = holding(&graphics()[1..]);
    assert_has(&folder.morph(0, FUZZ).stderr, "its module 0000000000000001 is not in the capture");
    assert_eq!(modules(&folder, "out"), ["a.a0.frag"]);
}

#[test]
fn an_archive_without_spirv_says_so() {
    let entry = |tag, body: &[u8]| archive(&[Entry { tag, hash: 1, body: body.into() }], false);
    let folder = Folder::with(&[]);
    for file in [vec![], HEADER.into(), entry(4, b""), entry(4, &[7; 32]), entry(0x1234_5678_9abc, b"code")] {
        folder.write("a.foz", file);
        for line in [FUZZ, "hunt a.foz", "run a.foz"] {
            assert_has(&folder.morph(2, line).stderr, "error: a.foz: there is no SPIR-V in this Fossilize archive");
        }
    }
}

#[test]
fn damage_is_named_with_its_entry() {
    let good = archive(&compute(), true);
    let changed = |at: usize, byte: u8| [&good[..at], &[byte], &good[at + 1..]].concat();
    let replaced = |index: usize, old: &str, new: &str| {
        let mut entries = compute();
        let at = entries[index].body.windows(old.len()).position(|part| part == old.as_bytes()).unwrap();
        entries[index].body.splice(at..at + old.len(), new.bytes());
        archive(&entries, true)
    };
    let folder = Folder::with(&[]);
    for (file, cause) in [
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "this is a Git LFS pointer"),
        (changed(15, 9), "it is of version 9"),
        (changed(30, b'x'), "entry 1, at byte 16: its name is not hexadecimal"),
        (changed(80, !good[80]), "module 0000000000000010: its checksum does not match"),
        (changed(60, 3), "module 0000000000000010: it is packed by the unknown method 3"),
        (changed(71, 0x7f), "module 0000000000000010: it is over the limit of 64 MiB"),
        (
            replaced(0, "\"varintOffset\":0", "\"varintOffset\":18446744073709551615"),
            "module 0000000000000010: its coded words",
        ),
        (replaced(1, "\"binding\":3", "\"binding\":-3"), "set layout 0000000000000011: "),
        (
            replaced(3, "\"stage\":{", "\"stages\":[{\"stage\":32,\"module\":\"10\",\"name\":\"main\"}],\"stage\":{"),
            "pipeline 00000000000000c0: it has more than one compute stage",
        ),
        (replaced(3, "\"offset\":4", "\"offset\":6"), "pipeline 00000000000000c0: the value of constant 7 lies past"),
    ] {
        folder.write("a.foz", file);
        assert_has(&folder.morph(2, FUZZ).stderr, &format!("error: a.foz: {cause}"));
    }
}
