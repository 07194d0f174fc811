//! The reducer on shaders with addresses, reconvergence, meshes, matrices and the like. `spirv-val` judges its cuts.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use ir::{Module, Op, TargetEnv, Version};
use spirv_morph_reduce::{Answer, Reducer};

fn shader(name: &str) -> Vec<u32> {
    let bytes = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shaders/features").join(name)).unwrap();
    ir::binary::words(&bytes)
        .unwrap_or_else(|_| ir::text::assemble(str::from_utf8(&bytes).unwrap(), Version::V1_6).unwrap())
}

fn count(words: &[u32], op: Op) -> usize {
    ir::binary::instructions(words).filter(|instruction| instruction.op == op).count()
}

#[track_caller]
fn assert_valid(name: &str, words: &[u32]) {
    let env = TargetEnv::of(&Module::from_words(words).unwrap()).to_string();
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", &env, "-"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("spirv-val is not on PATH: run the tests with scripts/test");
    child.stdin.take().unwrap().write_all(&ir::binary::bytes(words)).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = || ir::text::disassemble(words).unwrap();
    assert!(output.status.success(), "{name}: {}\n{}", String::from_utf8_lossy(&output.stderr), text());
}

/// The smallest module that keeps these opcodes and passes the test. Each candidate on the way is valid.
fn reduced(name: &str, wanted: &[Op], test: impl Fn(&[u32]) -> bool) -> Vec<u32> {
    let mut test = |words: &[u32]| -> Answer {
        assert_valid(name, words);
        (wanted.iter().all(|&op| count(words, op) > 0) && test(words)).into()
    };
    Reducer::new(&shader(name), None).unwrap().run(&mut test, None).unwrap().best
}

#[test]
fn each_feature_is_cut_down_by_valid_cuts() {
    let cases: [(&str, &[Op], usize); 12] = [
        ("address-list.spv", &[Op::AtomicUMax], 34),
        ("address-arithmetic.spv", &[Op::ConvertUToPtr, Op::Store], 31),
        ("attachment-labels.spv", &[Op::ImageRead], 28),
        ("blocks-widths.spv", &[Op::AtomicIAdd, Op::UConvert], 33),
        ("untyped-buffer.spvasm", &[Op::UntypedAccessChainKHR, Op::Store], 36),
        ("untyped-workgroup.spvasm", &[Op::CopyMemory], 30),
        ("replicated-nested.spvasm", &[Op::CompositeConstructReplicateEXT, Op::SpecConstantCompositeReplicateEXT], 21),
        ("task-levels.spv", &[Op::EmitMeshTasksEXT], 14),
        ("mesh-strip.spv", &[Op::SetMeshOutputsEXT, Op::Store], 23),
        ("cooperative-floats.spv", &[Op::CooperativeMatrixMulAddKHR], 44),
        ("cooperative-bytes.spv", &[Op::CooperativeMatrixStoreKHR], 38),
        ("specialised-window.spv", &[Op::Switch], 17),
    ];
    for (name, wanted, most) in cases {
        let best = reduced(name, wanted, |_| true);
        assert!(ir::binary::instructions(&best).count() <= most, "{name}:\n{}", ir::text::disassemble(&best).unwrap());
    }
}

#[test]
fn cuts_keep_to_the_rules_of_maximal_reconvergence() {
    for name in ["reconverge-loops.spv", "reconverge-calls.spv"] {
        let is_maximal = |words: &[u32]| count(words, Op::ExecutionMode) == 2;
        let best =
            reduced(name, &[Op::GroupNonUniformIAdd, Op::GroupNonUniformUMax, Op::BranchConditional], is_maximal);
        assert!(ir::binary::instructions(&best).count() <= 40, "{}", ir::text::disassemble(&best).unwrap());
    }
}

#[test]
fn a_workgroup_with_matrices_keeps_its_size() {
    let best = reduced("cooperative-floats.spv", &[Op::CooperativeMatrixLoadKHR], |_| true);
    assert!(ir::text::disassemble(&best).unwrap().contains("LocalSize 8 1 1"));
}
