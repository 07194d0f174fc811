//! For each feature, a compiler with a bug in just that feature is caught, and passes once the bug is off.

#![cfg(unix)]

mod common;

use common::Folder;
use serde_json::{Value, json};

const HUNT: &str = "--target cc.toml --steps 40 --seed 1 --jobs 1 --no-generate";
const VARIANTS: u64 = 4;

/// Makes `planted` a compiler that disassembles its input, sends that through a filter, and assembles it again.
/// A module that the filter would make invalid, as when reducing has dropped a constant that it names, is left alone.
fn plant(folder: &Folder, filter: &str) {
    let text = format!(
        r#"spirv-dis --no-indent "$1" -o "$2.text" || exit
        version=$(sed -n 's/^; Version: //p' "$2.text")
        {filter} <"$2.text" | spirv-as --target-env "spv$version" -o "$2" -
        spirv-val --target-env vulkan1.3 "$2" >/dev/null 2>&1 || cp "$1" "$2""#
    );
    folder.script("planted", &text);
}

/// An awk program that reads the module twice. `first` is true in the first round, and the second prints each line.
fn twice(program: &str) -> String {
    format!(r#"awk '{{ first = NR == FNR }} {program} !first {{ print }}' "$2.text" "$2.text""#)
}

#[track_caller]
fn is_caught(shader: &str, bug: &str) {
    let (stem, _) = shader.split_once('.').unwrap();
    let folder = Folder::with(&[&format!("shaders/features/{stem}")]);
    folder.write("cc.toml", "[targets.cc]\nrun = './planted {in} {out}'\n");

    plant(&folder, "cat");
    folder.morph(0, &format!("hunt {shader} {HUNT} --variants {VARIANTS} --out control"));
    let tally = &folder.json("control/summary.json")["targets"]["cc"];
    assert_eq!([&tally["passed"], &tally["judged"]], [VARIANTS; 2], "{tally}");

    plant(&folder, bug);
    folder.morph(1, &format!("hunt {shader} {HUNT} --variants 1"));
    let kind = |id: &String| folder.json(&format!("hunt/findings/{id}/finding.json"))["kind"].clone();
    let kinds: Vec<Value> = folder.names("hunt/findings").iter().map(kind).collect();
    assert!(!kinds.is_empty() && kinds.iter().all(|kind| *kind == json!("wrong-result")), "{kinds:?}");
}

#[test]
fn an_address_that_does_not_advance() {
    is_caught("address-aliases.spvasm", r"sed -E 's/OpPtrAccessChain (%[^ ]+ %[^ ]+) .*/OpCopyObject \1/'");
}

#[test]
fn a_block_that_breaks_a_loop_is_run_after_reconverging() {
    let program = r#"
        first && /OpLabel/ { block = $1 }
        first && /OpGroupNonUniform/ { is_tangled[block] = 1 }
        first && /^OpSelectionMerge|^OpLoopMerge/ { is_merge[$2] = 1 }
        first && /^OpBranch|^OpSwitch/ { for (i = 2; i <= NF; i++) edges[$i]++; if (NF == 2) source[$2] = block }
        first && /MaximallyReconvergesKHR/ { has_mode = 1 }
        !first && has_mode && /^OpLoopMerge/ && edges[$2] == 1 && is_tangled[source[$2]] && !is_merge[source[$2]] {
            $2 = source[$2]
        }"#;
    is_caught("reconverge-bins.spv", &twice(program));
}

#[test]
fn maximal_reconvergence_is_dropped() {
    is_caught("reconverge-bins.spv", "sed /MaximallyReconvergesKHR/d");
}

#[test]
fn subgroup_uniform_control_flow_is_dropped() {
    is_caught("uniform-flow-branches.spv", "sed /SubgroupUniformControlFlowKHR/d");
}

#[test]
fn the_required_subgroup_size_is_taken_to_be_four() {
    is_caught("sized-butterfly.spv", "sed 's/OpLoad %uint %gl_SubgroupSize$/OpCopyObject %uint %uint_4/'");
}

#[test]
fn each_input_attachment_is_taken_for_the_first() {
    is_caught("attachment-lighting.spv", r"sed -E 's/(OpLoad %[^ ]+) %normal$/\1 %albedo/'");
}

#[test]
fn a_workgroup_block_always_starts_at_zero() {
    is_caught("blocks-views.spv", r"sed -E 's/(OpMemberDecorate %Records 0 Offset) .*/\1 0/'");
}

#[test]
fn the_length_of_an_untyped_array_goes_by_the_declared_type() {
    let program = r#"
        first && /OpUntypedVariableKHR/ { declared[$1] = $6 }
        !first && /OpUntypedArrayLengthKHR/ { $5 = declared[$6] }"#;
    is_caught("untyped-buffer.spvasm", &twice(program));
}

#[test]
fn a_replicated_value_misses_the_last_lane() {
    let bug =
        r"sed -E 's/OpCompositeConstructReplicateEXT %v4uint (%[^ ]+)/OpCompositeConstruct %v4uint \1 \1 \1 %uint_1/'";
    is_caught("replicated-vectors.spv", bug);
}

#[test]
fn a_task_launches_along_the_wrong_axis() {
    is_caught("task-cull.spv", r"sed -E 's/(OpEmitMeshTasksEXT) (%[^ ]+) (%[^ ]+)/\1 \3 \2/'");
}

#[test]
fn a_mesh_reads_the_wrong_member_of_its_payload() {
    is_caught("mesh-tiles.spv", r"sed -E 's/(OpAccessChain %[^ ]+ %payload) %int_1/\1 %int_0/'");
}

#[test]
fn a_mesh_has_one_primitive_whatever_it_sets() {
    is_caught("mesh-strip.spv", r"sed -E 's/(OpSetMeshOutputsEXT %[^ ]+) .*/\1 %uint_1/'");
}

#[test]
fn a_cooperative_matrix_is_always_loaded_by_rows() {
    is_caught("cooperative-floats.spv", r"sed -E 's/(OpCooperativeMatrixLoadKHR %[^ ]+ %[^ ]+) %int_1/\1 %int_0/'");
}
