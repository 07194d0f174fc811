//! What scripts are read as, what is beyond us, and what is refused.

use std::fs;

use interp::DEFAULT_FUEL;
use ir::Version;
use pipeline::scene::{Command, ShaderId, Topology};
use spirv_morph_files::amber::{Script, Verdict};

const IDLE: &str = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"
OpExecutionMode %main LocalSize 1 1 1\n%void = OpTypeVoid\n%type = OpTypeFunction %void
%main = OpFunction %void None %type\n%entry = OpLabel\nOpReturn\nOpFunctionEnd\n";

/// `lines` start at line 2, and a shader that does nothing runs after them.
fn computing(lines: &str) -> String {
    format!(
        "#!amber\n{lines}\nSHADER compute idle SPIRV-ASM\n{IDLE}END\nPIPELINE compute p\nATTACH idle\nEND\nRUN p 1 1 1\n"
    )
}

/// `data` starts at line 2. The pipeline has these `settings`.
fn drawing(data: &str, settings: &str, commands: &str) -> String {
    let fragment = IDLE.replace("GLCompute", "Fragment").replace("LocalSize 1 1 1", "OriginUpperLeft");
    format!(
        "#!amber\n{data}\nSHADER vertex v PASSTHROUGH\nSHADER fragment f SPIRV-ASM\n{fragment}END
        PIPELINE graphics p\nATTACH v\nATTACH f\nFRAMEBUFFER_SIZE 4 2\n{settings}\nEND\n{commands}"
    )
}

#[track_caller]
fn read(text: &str) -> Script {
    Script::parse_alone(text.as_bytes()).unwrap()
}

#[track_caller]
fn error(text: &str) -> String {
    Script::parse_alone(text.as_bytes()).expect_err(text).cause
}

fn status(script: &Script) -> u8 {
    match script.interpret(DEFAULT_FUEL) {
        Verdict::Met => 0,
        Verdict::NotMet(_) => 1,
        Verdict::CannotTell(_) => 3,
    }
}

fn floats(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

#[test]
fn values_lie_where_amber_puts_them() {
    let structs =
        "STRUCT s\nvec3<int32> a\nint32 b\nint16 c\nint16 d\nEND\nSTRUCT far STRIDE 12\nint32 a OFFSET 4\nEND";
    for (buffer, words) in [
        ("vec3<int32> DATA 1 2 3 4 5 6 END", vec![1, 2, 3, 0, 4, 5, 6, 0]),
        ("int32 STD140 DATA 1 -2 END", vec![1, -2i32 as u32]),
        ("int32[] STD140 DATA 1 # one\n0x10 END", vec![1, 0, 0, 0, 16, 0, 0, 0]),
        ("mat2x2<float> STD140 DATA 1 2 3 4. END", floats(&[1.0, 2.0, 0.0, 0.0, 3.0, 4.0, 0.0, 0.0])),
        ("mat2x2<float> SIZE 1 \\\n FILL .5", floats(&[0.5; 4])),
        ("float SIZE 3 SERIES_FROM -1 INC_BY 0.25", floats(&[-1.0, -0.75, -0.5])),
        ("uint8 SIZE 5 SERIES_FROM 254 INC_BY 1", vec![0x0100_FFFE, 2]),
        ("float16 DATA 1.0009 -0.00001 END", vec![0x8000_3C00]),
        ("uint64 DATA 18446744073709551615 END", vec![u32::MAX; 2]),
        ("B8G8R8A8_UNORM DATA 1 2 3 4 END", vec![0x0403_0201]),
        ("A2B10G10R10_UNORM_PACK32 DATA 0xc0000001 END", vec![0xC000_0001]),
        ("s DATA 1 2 3 4 5 6 END", vec![1, 2, 3, 4, 6 << 16 | 5, 0, 0, 0]),
        ("far DATA 1 2 END", vec![0, 1, 0, 0, 2, 0]),
    ] {
        let script = read(&computing(&format!("{structs}\nBUFFER b DATA_TYPE {buffer}\nEXPECT b IDX 0 GE 0")));
        assert_eq!(script.scene.resources[0].words, words, "{buffer}");
    }
}

#[test]
fn each_comparison_can_pass_and_fail() {
    let buffers = "BUFFER i DATA_TYPE vec3<int16> DATA -1 2 3 4 5 6 END
        BUFFER f DATA_TYPE float DATA 100 NaN END
        BUFFER wide DATA_TYPE uint64 DATA 9007199254740993 END
        IMAGE a FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 10 20 30 40 50 60 70 80 END
        IMAGE b FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 50 60 70 80 10 20 30 40 END
        IMAGE c FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 1 DATA 10 20 30 40 50 60 70 208 END";
    for (met, not_met) in [
        ("i IDX 0 EQ -1 2 3 4", "i IDX 0 EQ -1 2 3 0"),
        ("i IDX 8 NE 5", "i IDX 8 NE 4"),
        ("i IDX 0 LT 0", "i IDX 0 LT -1"),
        ("i IDX 0 LE -1", "i IDX 0 LE -2"),
        ("i IDX 0 GT -2", "i IDX 0 GT -1"),
        ("i IDX 0 GE -1", "i IDX 0 GE 0"),
        ("wide IDX 0 EQ 9007199254740993", "wide IDX 0 EQ 9007199254740992"),
        ("f IDX 0 EQ 100.0000001", "f IDX 0 EQ 100.00001"),
        ("f IDX 0 TOLERANCE 1 EQ 101", "f IDX 0 TOLERANCE 1 EQ 101.5"),
        ("f IDX 0 TOLERANCE 50% EQ 200", "f IDX 0 TOLERANCE 50% EQ 66"),
        ("f IDX 4 EQ NaN", "f IDX 4 TOLERANCE 1 EQ 0"),
        ("a IDX 1 0 SIZE 1 1 EQ_RGBA 70 60 50 80", "a IDX 1 0 SIZE 1 1 EQ_RGBA 70 60 50 81"),
        ("a IDX 0 0 SIZE 1 1 EQ_RGB 30 20 10", "a IDX 0 0 SIZE 2 1 EQ_RGB 30 20 10"),
        ("a IDX 0 0 SIZE 1 1 EQ_RGB 35 20 10 TOLERANCE 0.02", "a IDX 0 0 SIZE 1 1 EQ_RGB 36 20 10 TOLERANCE 0.02"),
        ("a EQ_BUFFER a", "a EQ_BUFFER c"),
        ("a RMSE_BUFFER b TOLERANCE 40", "a RMSE_BUFFER b TOLERANCE 39.9"),
        ("a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0", "a EQ_HISTOGRAM_EMD_BUFFER c TOLERANCE 0.249"),
        ("a EQ_HISTOGRAM_EMD_BUFFER c TOLERANCE 0.25", "b EQ_BUFFER a"),
    ] {
        let statuses = [met, not_met].map(|check| status(&read(&computing(&format!("{buffers}\nEXPECT {check}")))));
        assert_eq!(statuses, [0, 1], "{met}, {not_met}");
    }
    // Amber would pass any colour here.
    let levels = |red| computing(&format!("{buffers}\nEXPECT a IDX 0 0 SIZE 1 1 EQ_RGB {red} 20 10 TOLERANCE 1"));
    assert_eq!([31, 32].map(|red| status(&read(&levels(red)))), [0, 3]);
}

#[test]
fn rectangles_and_grids_have_ambers_vertices() {
    let script = read(&drawing("", "", "RUN p DRAW_RECT POS 1 0 SIZE 2 1\nRUN p DRAW_GRID POS 0 0 SIZE 4 2 CELLS 2 1"));
    let [strip, grid] = [0, 1].map(|index| script.scene.pipelines[index].graphics.as_ref().unwrap());
    assert_eq!(
        (strip.topology, grid.topology, strip.clockwise),
        (Topology::TriangleStrip, Topology::TriangleList, false)
    );
    let words = |graphics: &pipeline::scene::Graphics| script.scene[graphics.attributes[0].resource].words.clone();
    assert_eq!(words(strip), floats(&[-0.5, 0.0, -0.5, -1.0, 0.5, 0.0, 0.5, -1.0]));
    assert_eq!(words(grid)[12..], floats(&[1.0, 1.0, 0.0, 1.0, 0.0, -1.0, 1.0, 1.0, 0.0, -1.0, 1.0, -1.0]));
    assert_eq!(script.scene[strip.colours[0].resource].texels.unwrap().format.to_string(), "B8G8R8A8_UNORM");
}

#[test]
fn an_expectation_sees_its_buffer_as_it_then_is() {
    let commands = "REPEAT 2\nCLEAR p\nRUN p DRAW_RECT POS 0 0 SIZE 0 0\nCLEAR_COLOR p 1 2 3 4\nEND
        COPY frame TO kept\nEXPECT frame IDX 0 0 SIZE 4 2 EQ_RGBA 1 2 3 4
        CLEAR_COLOR p 9 9 9 9\nCLEAR p\nEXPECT frame IDX 0 EQ 9\nEXPECT kept IDX 28 EQ 3 2 1 4";
    let buffers = "BUFFER frame FORMAT B8G8R8A8_UNORM\nBUFFER kept FORMAT B8G8R8A8_UNORM";
    let script = read(&drawing(buffers, "BIND BUFFER frame AS color LOCATION 0", commands));
    let copies = script.scene.commands.iter().filter(|command| matches!(command, Command::Copy { .. }));
    assert_eq!((status(&script), copies.count(), script.scene.pipelines.len()), (0, 2, 1));
}

#[test]
fn a_derived_pipeline_replaces_what_it_names_again() {
    let text = computing("BUFFER a DATA_TYPE int32 DATA 1 END\nBUFFER b DATA_TYPE int32 DATA 2 END")
        + "DERIVE_PIPELINE q FROM p\nBIND BUFFER_ARRAY a b AS storage DESCRIPTOR_SET 0 BINDING 0\n\
           BIND BUFFER a AS uniform_dynamic DESCRIPTOR_SET 1 BINDING 0 OFFSET 0\nEND\n\
           DERIVE_PIPELINE r FROM q\nATTACH idle SPECIALIZE 7 AS float 1.5\n\
           BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\nRUN TIMED_EXECUTION r 1 1 1";
    let scene = read(&text).scene;
    let bound = scene.pipelines[1].bindings.iter().map(|it| (it.slot.set, scene[it.resource.unwrap()].name.as_str()));
    assert_eq!(Vec::from_iter(bound), [(0, "b"), (1, "a")]);
    assert_eq!(scene.pipelines[1].stages[0].selection.specialisation[0].bits, u64::from(1.5f32.to_bits()));
}

#[test]
fn vkscript_sizes_and_changes_buffers_as_amber_does() {
    let test =
        "ssbo 1:2 3\nssbo 1:2 subdata ivec2 8 1 \\\n 2\nuniform ubo 4 mat2 0 1 2 3 4\nuniform int 4 7\ncompute 1 1 1
        probe ssbo int 1:2 8 == 1 2\nssbo 1:2 subdata int 12 50\ntolerance 4%\nprobe ssbo int 1:2 12 ~= 52";
    let script =
        read(&format!("# A comment.\n[require]\nVK_KHR_spirv_1_4\n[compute shader spirv]\n{IDLE}[test]\n{test}"));
    assert_eq!(script.scene.resources[0].words, floats(&[1.0, 2.0, 0.0, 0.0, 3.0, 4.0, 0.0, 0.0]));
    assert_eq!(script.scene.resources[1].words, [0, 0, 1, 2, 0, 0]);
    assert_eq!((script.scene.pipelines[0].push_constants.as_slice(), status(&script)), (&[0, 7][..], 0));
    assert_eq!(version(&script), Version::V1_4);
}

fn version(script: &Script) -> Version {
    ir::binary::parse(script.shaders[0].words.as_ref().unwrap()).unwrap().0.version
}

#[test]
fn a_stated_environment_goes_before_the_header_comment() {
    let with = |head: &str| version(&read(&computing("").replace("SPIRV-ASM\n", &format!("SPIRV-ASM{head}\n"))));
    let heads =
        ["", "\n; Version: 1.0", "\n; Version: 1.5", " TARGET_ENV spv1.0\n; Version: 1.5", " TARGET_ENV vulkan1.3"];
    assert_eq!(heads.map(with), [Version::V1_3, Version::V1_3, Version::V1_5, Version::V1_0, Version::V1_6]);
}

#[test]
fn what_a_scene_lacks_is_said_and_leaves_the_pipeline_to_build() {
    let (buffer, image) =
        ("BUFFER b DATA_TYPE int32 SIZE 128 FILL 0", "IMAGE i FORMAT R8_UNORM DIM_2D WIDTH 1 HEIGHT 1");
    let sampling = |sampler| format!("{image}\nSAMPLER s {sampler}");
    let sampled = "BIND BUFFER i AS combined_image_sampler SAMPLER s DESCRIPTOR_SET 0 BINDING 0";
    for (data, settings, what) in [
        ("", "BLEND\nCOLOR_OP add\nEND", "blending"),
        ("", "STENCIL front\nTEST on\nEND", "a stencil test"),
        ("", "DEPTH\nBIAS constant 1.0 clamp 0.0 slope 0.0\nEND", "a bias of depth"),
        ("", "VIEWPORT 0 0 SIZE 2 2", "a viewport other"),
        ("", "POLYGON_MODE line", "not filled"),
        ("", "SHADER_OPTIMIZATION f\n--merge-return\nEND", "SHADER_OPTIMIZATION"),
        ("DEVICE_FEATURE robustBufferAccess", "", "robustBufferAccess"),
        ("BUFFER m FORMAT R8_UNORM MIP_LEVELS 2", "", "mip levels"),
        ("IMAGE m FORMAT R8_UNORM DIM_2D WIDTH 1 HEIGHT 1 SAMPLES 4", "", "multisampling"),
        ("IMAGE m FORMAT R8G8_USCALED DIM_1D WIDTH 1 DATA 1 2 END", "", "the format `R8G8_USCALED`"),
        ("SHADER compute h HLSL\nvoid main() {}\nEND", "", "HLSL"),
        (buffer, "BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_OFFSET 256", "part of a buffer"),
        (&sampling("ADDRESS_MODE_V clamp_to_edge"), sampled, "two address modes"),
        (&sampling("MAG_FILTER linear"), sampled, "two filters"),
    ] {
        let script = read(&drawing(data, settings, "RUN p DRAW_RECT POS 0 0 SIZE 1 1"));
        assert!(script.beyond.as_ref().is_some_and(|why| why.starts_with("line ") && why.contains(what)), "{what}");
        assert_eq!((script.scene.pipelines[0].stages.len(), script.scene.commands.len(), status(&script)), (2, 0, 3));
    }
    let harmless = format!("STENCIL back\nTEST off\nEND\nVIEWPORT 0 0 SIZE 4 2\n{sampled}");
    let script =
        read(&drawing(&sampling("ADDRESS_MODE_W clamp_to_border"), &harmless, "RUN p DRAW_RECT POS 0 0 SIZE 1 1"));
    assert_eq!(script.beyond, None);
}

#[test]
fn an_error_names_its_line_and_cause() {
    let buffer = "BUFFER b DATA_TYPE int32 DATA 1 END";
    for (lines, expected) in [
        ("\nDRAW", "line 3: expected a command"),
        ("BUFFER b DATA_TYPE int33 DATA 1 END", "line 2: expected a type"),
        ("BUFFER b DATA_TYPE int32 DATA\n1\n1,5 END", "line 4: expected a number or END, found `,`"),
        ("BUFFER b DATA_TYPE int32 DATA 1.5 END", "line 2: expected an integer"),
        ("BUFFER b DATA_TYPE vec2<float> DATA 1 END", "line 2: 1 values do not fill elements of 2"),
        ("EXPECT b IDX 0 EQ 1", "line 2: no buffer or image `b` has been declared"),
        (&format!("{buffer}\n{buffer}"), "line 3: there is already a buffer or image `b`"),
        (&format!("{buffer}\nEXPECT b IDX 0 EQ 1 2"), "line 3: it reads to byte 8, and `b` has 4"),
        (&format!("{buffer}\nEXPECT b IDX 1 EQ 1"), "line 3: the offset 1 is in bytes"),
        (&format!("{buffer}\nEXPECT b IDX 1 0 SIZE 1 1 EQ_RGB 0 0 0"), "line 3: the area is empty or outside"),
        ("SHADER compute c SPIRV-ASM\nOpCapability Shader\nOpNothing\nEND", "line 4: shader `c`: "),
        ("SHADER compute c SPIRV-ASM\nOpCapability Shader\nEND", "line 2: shader `c`: "),
        ("SHADER compute c SPIRV-HEX\n03 02 23 07\nzz\nEND", "line 4: shader `c`: expected a byte"),
        ("BUFFER b DATA_TYPE double SIZE 4000000000 FILL 0", "line 2: the script is over the limit of 67108864 bytes"),
        ("REPEAT 4000000000\nEND", "line 3: the script is over the limit of 33554432 bytes"),
    ] {
        let found = error(&computing(lines));
        assert!(found.starts_with(expected), "{found}, not {expected}");
    }
    assert!(error(&(computing("") + "REPEAT 5000\nRUN p 1 1 1\nEND")).contains("over the limit of 4096 commands"));
    assert!(
        error(&computing("").replace("ATTACH idle", "ATTACH idle ENTRY_POINT other"))
            .contains("no entry point `other`")
    );
    assert_eq!(error("#!amber\nSHADER compute c GLSL\nvoid main() {}"), "line 2: this SHADER has no END");
    assert_eq!(error("[test]\n\ncompute 1 1 1"), "line 3: the script has no compute shader");
    assert_eq!(error("\n[tests]"), "line 2: `tests` is no section of VkScript");
    assert!(error("").starts_with("line 1: expected `#!amber` as the first line"));
}

#[test]
fn a_script_is_the_same_however_it_is_saved() {
    let vkscript = format!("[compute shader spirv]\n{IDLE}[test]\nssbo 0 subdata int 0 \\\n3\ncompute 1 1 1\n");
    for text in [computing("BUFFER b DATA_TYPE int32 \\\nDATA 3 END\nEXPECT b IDX 0 EQ 3"), vkscript] {
        let windows = format!("\u{feff}{}", text.replace('\n', " \r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [windows.as_bytes(), &utf16] {
            assert_eq!(Script::parse_alone(saved).unwrap().scene, read(&text).scene);
        }
    }
}

#[test]
fn files_are_read_beside_the_script_and_go_with_its_variants() {
    let folder = tempfile::tempdir().unwrap();
    let words = ir::text::assemble(IDLE, Version::V1_0).unwrap();
    fs::write(folder.path().join("a.txt"), "# Numbers.\n1 0x2\n3").unwrap();
    fs::write(folder.path().join("b.bin"), f32::INFINITY.to_le_bytes()).unwrap();
    fs::write(folder.path().join("d.spv"), ir::binary::bytes(&words)).unwrap();
    spirv_morph_files::write_png(&folder.path().join("c.png"), [1, 2], &[1, 0x0403_0201]).unwrap();
    let lines = "BUFFER a DATA_TYPE uint32 SIZE 1 FILE TEXT a.txt\nBUFFER b DATA_TYPE float SIZE 1 FILE BINARY b.bin
        BUFFER c FORMAT R8G8B8A8_UNORM FILE PNG c.png\nSHADER compute d SPIRV-BIN FILE d.spv
        VIRTUAL_FILE \"e f.comp\"\n#version 450\nvoid main() {}\nEND\nSHADER compute e GLSL VIRTUAL_FILE \"./e f.comp\"
        EXPECT a IDX 0 EQ 1 2 3\nEXPECT b IDX 0 GT 1.0e38\nEXPECT c IDX 0 1 SIZE 1 1 EQ_RGBA 1 2 3 4";
    let parse = |text: &str| Script::parse(&folder.path().join("a.amber"), text.as_bytes(), None);
    let script = parse(&computing(lines)).unwrap();
    assert_eq!((status(&script), script.data_files.len()), (0, 4));

    let text = script.with_shader(ShaderId(1), &words).unwrap();
    let variant = Script::parse("elsewhere/a.amber".as_ref(), text.as_bytes(), None).unwrap();
    assert_eq!((status(&variant), &variant.data_files), (0, &vec![folder.path().join("b.bin")]));
    assert_eq!([0, 1].map(|index| variant.shaders[index].words.clone().unwrap()), [words.clone(), words]);

    for (old, new, cause) in [
        ("a.txt", ".", "it is not a regular file"),
        ("a.txt", "none.txt", "none.txt: cannot read it"),
        ("a.txt", "d.spv", "d.spv: line 1: expected a number"),
        ("c.png", "a.txt", "it is no PNG image"),
        ("void main() {}", "void main() { oops; }", "line 8: shader `e`: glslang"),
    ] {
        let found = parse(&computing(&lines.replace(old, new))).unwrap_err().cause;
        assert!(found.contains(cause), "{found}");
    }
}

#[test]
fn a_variant_of_vkscript_keeps_its_version() {
    let script = read(&format!("[compute shader spirv]\n{IDLE}[test]\ncompute 1 1 1"));
    let source = IDLE.replace("%void = ", "OpSourceExtension \"a\n[test]\"\n%void = ");
    let words = ir::text::assemble(&source, Version::V1_5).unwrap();
    assert_eq!(read(&script.with_shader(ShaderId(0), &words).unwrap()).shaders[0].words, Ok(words));
}

#[test]
fn a_file_of_glsl_is_the_same_however_it_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("body.glsl"), "void main() {}\n").unwrap();
    let text = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"body.glsl\"\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let [clean, others @ ..] = [text.as_bytes(), windows.as_bytes(), &utf16].map(|saved| {
        fs::write(folder.path().join("a.comp"), saved).unwrap();
        spirv_morph_files::glsl::compile_file(&folder.path().join("a.comp"), None).unwrap()
    });
    assert_eq!(others, [clean.clone(), clean]);
}
