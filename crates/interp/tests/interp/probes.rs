//! Claims that a run checks.

use crate::harness::*;
use ir::Id;
use spirv_morph_interp::{Mode, Part, Probes, Program, Run, Violation};

fn probed(shader: &Shader, probes: &Probes) -> Run {
    let program = Program::with_probes(&shader.words, probes).unwrap();
    program.run(&shader.inputs(&program), Mode::Strict, FUEL).unwrap()
}

fn part(id: u32, path: &[u32]) -> Part {
    Part { id: Id(id), path: path.to_vec() }
}

#[test]
fn synonyms_must_hold_equal_values() {
    let body = "%500 = OpCompositeConstruct %pair %one %a\n%501 = OpCopyObject %uint %b";
    let shader = assembly("", "%pair = OpTypeVector %uint 2", body);
    let probes = Probes { synonyms: vec![vec![part(500, &[1]), part(501, &[])]], ..Probes::default() };
    assert_eq!(probed(&shader.buffer(&[4, 4]), &probes).violation, None);
    let violation = Violation::SynonymsDiffer(part(501, &[]), part(500, &[1]));
    assert_eq!(probed(&shader.buffer(&[4, 5]), &probes).violation, Some(violation));
}

#[test]
fn a_dead_block_must_not_run_and_a_synonym_on_another_path_does_not_count() {
    let body = "OpSelectionMerge %end None
        OpSwitch %a %end 1 %500
        %500 = OpLabel
        %501 = OpIAdd %uint %a %zero
        OpBranch %end
        %end = OpLabel
        %502 = OpCopyObject %uint %a";
    let shader = assembly("", "", body);
    let probes = Probes {
        dead_blocks: vec![Id(500)],
        synonyms: vec![vec![part(501, &[]), part(502, &[])]],
        ..Probes::default()
    };
    let (skipping, entering) = (probed(&shader, &probes), probed(&shader.buffer(&[1, 0]), &probes));
    assert!(skipping.violation.is_none() && !skipping.reached.contains(&Id(500)));
    assert!(entering.violation == Some(Violation::DeadBlockRan(Id(500))) && entering.reached.contains(&Id(500)));
}

#[test]
fn scrambling_changes_only_the_named_values_and_loads() {
    let declarations =
        "%500 = OpConstant %uint 1000\n%own = OpTypePointer Private %uint\n%501 = OpVariable %own Private %three";
    let shader = assembly("", declarations, "OpStore %w0 %500\nOpCopyMemory %w1 %501\nOpStore %w2 %two");
    let changed = |probes: Probes| {
        let run = probed(&shader, &probes);
        [0, 1, 2].map(|at| run.results().unwrap().outputs.words[&BUFFER][at] != [1000, 3, 2][at])
    };
    assert_eq!(changed(Probes { scrambled_values: vec![Id(500)], ..Probes::default() }), [true, false, false]);
    assert_eq!(changed(Probes { scrambled_pointees: vec![Id(501)], ..Probes::default() }), [false, true, false]);
}

#[test]
fn a_watched_value_is_constant_if_it_is_exact_and_the_same_in_every_turn() {
    let body = "OpBranch %before
        %before = OpLabel
        OpBranch %loop
        %loop = OpLabel
        %500 = OpPhi %uint %zero %before %next %loop
        %501 = OpIAdd %uint %a %one
        %502 = OpUndef %uint
        %next = OpIAdd %uint %500 %one
        %again = OpULessThan %bool %next %three
        OpLoopMerge %end %loop None
        OpBranchConditional %again %loop %end
        %end = OpLabel";
    let probes = Probes { watched: vec![Id(500), Id(501), Id(502)], ..Probes::default() };
    let run = probed(&assembly("", "", body).buffer(&[4, 0]), &probes);
    assert_eq!((run.constants, run.most_loop_turns), (vec![(Id(501), 5)], 2));
}

#[test]
fn a_load_through_an_untyped_pointer_may_be_scrambled() {
    let body = "%500 = OpUntypedAccessChainKHR %any %Buffer %buffer %zero %one\n%x = OpLoad %uint %500\nOpStore %w0 %x";
    let any = "%any = OpTypeUntypedPointerKHR StorageBuffer";
    let shader = extended(["UntypedPointersKHR", "SPV_KHR_untyped_pointers"], "", any, body).buffer(&[0, 0x1234_5678]);
    let first = |probes: Probes| probed(&shader, &probes).results().unwrap().outputs.words[&BUFFER][0];
    assert_eq!(first(Probes { scrambled_values: vec![Id(500)], ..Probes::default() }), 0x1234_5678);
    assert_ne!(first(Probes { scrambled_pointees: vec![Id(500)], ..Probes::default() }), 0x1234_5678);
}

#[test]
fn a_tangle_may_be_taken_on_trust() {
    let shader = workgroup(4, "", "if (ID < 3) w[ID] = subgroupAdd(1u);").sized(4, true);
    let is_known = |trusts_tangles| {
        let program = Program::with_probes(&shader.words, &Probes { trusts_tangles, ..Probes::default() }).unwrap();
        let run = program.run(&shader.inputs(&program), Mode::Tracked, FUEL).unwrap();
        run.results().unwrap().allowed.words[&BUFFER][0].is_known()
    };
    assert_eq!([false, true].map(is_known), [false, true]);
}
