//! What a finding rests on, and what must not become one.

use crate::CORRECT;
use crate::common::{Folder, assert_has};

#[test]
fn a_finding_keeps_the_learned_facts_and_inputs_that_it_rests_on() {
    // Only a block that is known to be dead can be given an exit.
    let folder = Folder::with_bug(CORRECT);
    folder.script("planted", r#"if spirv-dis "$1" | grep -q OpUnreachable; then echo "no way out"; exit 1; fi"#);
    let hunt = "hunt choose.spvasm --target cc.toml --only replace_branch_from_dead_block_with_exit \
        --variants 20 --seed 1 --jobs 1";
    folder.morph(0, &format!("{hunt} --no-learning --out unlearned"));

    folder.morph(1, hunt);
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!(finding["rests_on_facts"], true);
    assert_has(&folder.text(&format!("{path}/original.facts")), "blockIsDeadFact");
    assert_has(&folder.text(&format!("{path}/issue.md")), "alike only on the inputs in `original.inputs.json`");
    folder.morph(0, &format!("replay {path}/original.spv {path}/variant.transformations --strict -o again.spv"));
    assert_eq!(folder.read("again.spv"), folder.read(&format!("{path}/variant.spv")));
}

#[test]
fn a_rule_of_wgsl_is_no_finding_in_naga() {
    let folder = Folder::with(&["tests/hunt/choose"]);
    let with_empty_struct = folder.text("choose.spvasm").replace("%Data = ", "%Empty = OpTypeStruct\n%Data = ");
    folder.write("empty.spvasm", with_empty_struct);
    folder.morph(0, "hunt . --target naga --only split_block --variants 3 --seed 1 --jobs 1");
    assert_eq!(folder.json("hunt/summary.json")["targets"]["naga"]["shaders_left_out"], 1);
}
