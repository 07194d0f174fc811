//! `spirv-morph generate`

mod common;

use common::{Folder, assert_has};

#[test]
fn each_shader_comes_with_inputs_and_can_be_made_again_from_its_seed() {
    let folder = Folder::with(&[]);
    assert_has(&folder.morph(0, "generate -o new/all --count 6 --seed 40 --features all").stdout, "6 shaders, seed 40");
    assert_eq!(folder.names("new/all").len(), 12);
    let mut finished = 0;
    for seed in 40..46 {
        let stem = format!("generated-{seed}");
        folder.morph(0, &format!("generate -o one --seed {seed} --features all"));
        for name in [format!("{stem}.spv"), format!("{stem}.inputs.json")] {
            assert_eq!(folder.read(&format!("one/{name}")), folder.read(&format!("new/all/{name}")));
        }
        folder.tool(0, &format!("spirv-val --target-env vulkan1.3 one/{stem}.spv"));
        let ran = common::morph().arg("run").arg(folder.path(format!("one/{stem}.spv"))).output().unwrap();
        finished += usize::from(ran.status.success());
    }
    assert!(finished >= 3, "{finished}");
}

#[test]
fn a_slip_is_named() {
    let folder = Folder::with(&[]);
    folder.write("taken", "mine");
    assert_has(&folder.morph(2, "generate -o taken").stderr, "taken: cannot make the folder");
    assert_eq!(folder.text("taken"), "mine");
    assert_has(&folder.morph(2, "generate -o new --features Int9").stderr, "`Int9` is not a capability");
}
