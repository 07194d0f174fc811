//! A compiler in C with ten bugs, of which most say nothing, and three crash in one helper.

use std::collections::BTreeSet;

use crate::common::{Folder, assert_has};

fn with_compiler(flags: &str) -> Folder {
    let folder = Folder::with(&[]);
    folder.copy("tests/hunt/planted.c", "planted.c");
    folder.tool(0, &format!("cc -O1 {flags} planted.c -o planted"));
    folder.write("cc.toml", "[targets.cc]\nrun = './planted {in} {out}'\n");
    folder
}

#[test]
fn each_bug_of_a_stripped_compiler_gets_its_own_finding() {
    let folder = with_compiler("-s");
    folder.morph(1, "hunt --target cc.toml --variants 400 --no-generate --steps 150 --seed 1 --jobs 1");
    let (ids, mut found) = (folder.names("hunt/findings"), BTreeSet::new());
    for id in &ids {
        let finding = folder.json(&format!("hunt/findings/{id}/finding.json"));
        let bugs_in = |case: &serde_json::Value| {
            let module = format!("hunt/cases/{}/reduced.spv", case["case"].as_str().unwrap());
            folder.tool(0, &format!("./planted --which {module}")).stdout
        };
        let bugs = BTreeSet::from_iter(finding["cases"].as_array().unwrap().iter().map(bugs_in));
        assert_eq!(bugs.len(), 1, "{id} merges {bugs:?}");
        found.extend(bugs.first().unwrap().lines().map(|line| line.parse::<u32>().unwrap()));
    }
    assert_eq!(found, BTreeSet::from_iter(1..=10));
    assert!(ids.len() <= 12, "{ids:?}");
}

#[test]
fn a_crash_is_named_by_its_functions_and_keeps_its_id_through_a_rebuild() {
    let hunt = "hunt --target cc.toml --only replace_load_store_with_copy_memory --steps 3 --variants 3 --seed 1";
    let [first, second] = ["", "-fstack-protector-all -falign-functions=128"].map(|flags| {
        let folder = with_compiler(flags);
        folder.morph(1, hunt);
        let (path, finding) = folder.only_finding("hunt");
        assert_has(&folder.text(&format!("{path}/issue.md")), " main (planted+0x");
        finding
    });
    assert_has(
        first["title"].as_str().unwrap(),
        &format!("segfault in `{}`", first["stack"][0]["function"].as_str().unwrap()),
    );
    assert_ne!(first["stack"][0]["offset"], second["stack"][0]["offset"]);
    assert_eq!(first["id"], second["id"]);
}
