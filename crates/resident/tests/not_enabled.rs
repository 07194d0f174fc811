//! A binary of its own, since `enable` holds for a whole process.

use std::collections::BTreeMap;

use spirv_morph_resident::{Residents, find};

#[test]
fn no_worker_starts_unless_the_binary_has_the_subcommand() {
    let mut command = find("spirv-val", None).expect("spirv-val is not on PATH: use scripts/test").command;
    let shader = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shaders/box-overlap.spv");
    command.extend(["--target-env", "vulkan1.1", shader].map(String::from));
    let run = || Residents::default().run(&command, &BTreeMap::new(), &process::Limits::default());
    assert_eq!(run(), None);

    spirv_morph_resident::enable_in(env!("CARGO_BIN_EXE_resident-worker").as_ref());
    assert_eq!(run().is_some(), cfg!(target_os = "linux"));
}
