//! Invocations that meet: races, barriers, atomics and subgroups.

use crate::harness::*;
use pipeline::Allowed;
use serde_json::json;
use spirv_morph_interp::Cause;

#[test]
fn built_ins_number_the_invocations() {
    let shader = compute(
        "layout(local_size_x = 2, local_size_y = 3, local_size_z = 2) in; uint digits(uvec3 v) { return v.x * 100 + v.y * 10 + v.z; }",
        "if (gl_GlobalInvocationID == uvec3(3, 5, 1)) {
             w[0] = digits(gl_LocalInvocationID); w[1] = digits(gl_WorkGroupID); w[2] = digits(gl_NumWorkGroups); w[3] = ID;
         }",
    );
    assert_eq!(shader.given("dispatch", json!([2, 3, 1])).words(), [121, 110, 231, 11]);
}

#[test]
fn unordered_accesses_race_unless_both_read_or_both_are_atomic() {
    let shader = workgroup(
        2,
        "",
        "uint x; switch (w[ID]) {
         case 0: x = w[2]; break;
         case 1: w[2] = 1; break;
         case 2: x = atomicLoad(w[2], gl_ScopeDevice, 0, 0); break;
         case 3: atomicAdd(w[2], 1);
         }",
    );
    for (first, second) in (0..4).flat_map(|first| (0..4).map(move |second| (first, second))) {
        let shader = shader.buffer(&[first, second, 0]);
        if (first % 2, second % 2) == (0, 0) || first.min(second) >= 2 {
            assert_eq!(shader.words()[..2], [first, second]);
        } else {
            assert_eq!(shader.cause(), Cause::DataRace, "{first} and {second}");
        }
    }
}

#[test]
fn a_write_races_with_every_earlier_read() {
    assert_eq!(workgroup(2, "", "uint x = w[0]; if (ID == 1) w[0] = x;").cause(), Cause::DataRace);
}

#[test]
fn neighbouring_bytes_do_not_race() {
    let shader =
        workgroup(4, "layout(binding = 0) buffer Bytes { uint8_t bytes[]; };", "bytes[ID / w[1]] = uint8_t(ID);");
    assert_eq!(shader.buffer(&[9, 1]).allowed(), exact(&[0x0302_0100, 1]));
    assert_eq!(shader.buffer(&[9, 2]).cause(), Cause::DataRace);
}

#[test]
fn a_barrier_orders_workgroup_memory() {
    let shader = workgroup(
        2,
        "shared uint s[2];",
        "s[ID] = ID + 5; if (w[2] == 1) barrier(); w[ID] = s[1 - ID]; if (w[3] == 1) barrier(); s[ID] = 0;",
    );
    assert_eq!(shader.buffer(&[0, 0, 1, 1]).allowed(), exact(&[6, 5, 1, 1]));
    assert_eq!([[0, 0, 0, 1], [0, 0, 1, 0]].map(|words| shader.buffer(&words).cause()), [Cause::DataRace; 2]);
}

#[test]
fn a_barrier_orders_a_buffer_only_with_a_fence_and_only_in_its_workgroup() {
    let shader = workgroup(
        2,
        "layout(binding = 0) coherent buffer Coherent { uint c[]; };",
        "if (gl_GlobalInvocationID.x == 0) c[0] = 5;
         if (w[2] == 1) memoryBarrierBuffer();
         barrier();
         if (gl_GlobalInvocationID.x == w[3]) c[1] = c[0];",
    )
    .given("dispatch", json!([2, 1, 1]));
    assert_eq!(shader.buffer(&[0, 0, 1, 1]).allowed(), exact(&[5, 5, 1, 1]));
    assert_eq!([[0, 0, 0, 1], [0, 0, 1, 2]].map(|words| shader.buffer(&words).cause()), [Cause::DataRace; 2]);
}

#[test]
fn locks_and_subgroup_barriers_are_not_taken_for_races() {
    let lock = "bool done = false;
        while (!done) if (atomicCompSwap(w[0], 0, 1) == 0) {
            memoryBarrier(); w[1]++; memoryBarrier(); atomicExchange(w[0], 0); done = true;
        }";
    for body in [lock, "s[ID] = ID; subgroupBarrier(); w[ID] = s[ID ^ 1];"] {
        assert!(workgroup(2, "shared uint s[2];", body).unsupported().contains("race unless"));
    }
}

#[test]
fn all_invocations_must_reach_a_barrier_together() {
    let shader = workgroup(
        2,
        "void wait() { barrier(); }",
        "uint own = ID * w[1];
         switch (w[0]) {
         case 0: if (own == 0) barrier(); break;
         case 1: if (own == 0) wait(); else wait(); break;
         case 2: for (uint i = 0; i < 2; i++) if (i == own) barrier(); break;
         case 3: for (uint i = 0; i <= own; i++) wait(); break;
         }",
    );
    for case in 0..4 {
        assert_eq!(shader.buffer(&[case, 0]).words(), [case, 0]);
        assert_eq!(shader.buffer(&[case, 1]).cause(), Cause::DivergentBarrier);
    }
}

#[test]
fn invocations_meet_again_after_they_diverge() {
    let shader = workgroup(
        3,
        "uint count() { for (uint i = 0; ; i++) if (i == ID) return i; return 9; }",
        "for (uint round = 0; round < 2; round++) {
             for (uint i = 0; i < ID; i++) w[ID]++;
             w[ID] += count();
             barrier();
             if (ID == round) continue;
             w[ID] += 10;
         }
         barrier();",
    );
    assert_eq!(shader.allowed(), exact(&[10, 14, 28]));
}

#[test]
fn atomics_update_and_return_the_old_value() {
    let shader = compute(
        "layout(binding = 0) buffer Signed { int s[]; };",
        "w[10] = atomicAdd(w[0], 3); atomicAnd(w[1], 3); atomicOr(w[2], 3); atomicXor(w[3], 3);
         atomicMin(w[4], -1u); atomicMax(w[5], -1u); atomicMin(s[6], -1); atomicMax(s[7], -1);
         atomicCompSwap(w[8], 5, 1); atomicCompSwap(w[8], 6, 2); atomicCompSwap(w[8], 6, 3); atomicExchange(w[9], 4);",
    );
    assert_eq!(shader.buffer(&[6; 11]).allowed(), exact(&[9, 2, 7, 5, 6, u32::MAX, u32::MAX, 6, 2, 4, 6]));
}

#[test]
fn the_order_of_atomics_shows_in_what_they_return_and_where_they_do_not_commute() {
    let shader = workgroup(
        2,
        "",
        "w[ID] = atomicAdd(w[2], ID + 1); atomicExchange(w[3], ID + 1);
         if (ID == 0) atomicAdd(w[4], 1); else atomicMax(w[4], 5);
         w[5 + ID] = atomicAdd(w[7 + ID], 1);",
    );
    let unknown = Allowed::Unknown;
    let expected = [&[unknown, unknown, Allowed::Exact(3), unknown, unknown], &exact(&[0, 0, 1, 1])[..]].concat();
    assert_eq!(shader.buffer(&[0; 9]).allowed(), expected);
}

#[test]
fn strict_subgroups_have_eight_invocations() {
    let cases = [
        ("gl_SubgroupSize * 1000 + gl_NumSubgroups * 100 + gl_SubgroupID * 10 + gl_SubgroupInvocationID", 8212),
        ("gl_SubgroupLtMask.x << 16 | gl_SubgroupGeMask.x << 8 | gl_SubgroupEqMask.x", 0x03_FC_04),
        ("subgroupAdd(ID)", 92),
        ("subgroupInclusiveMul(ID)", 720),
        ("subgroupExclusiveMax(ID)", 9),
        ("subgroupClusteredXor(ID * ID, 2)", 100 ^ 121),
        ("subgroupMin(-float(ID)) == -15", 1),
        ("subgroupElect()", 0),
        ("subgroupAll(ID > 8)", 0),
        ("subgroupAny(ID == 15)", 1),
        ("subgroupAllEqual(ID / 8) && !subgroupAllEqual(ID / 4)", 1),
        ("subgroupBallot(ID % 3 == 0).x", 0b1001_0010),
        ("subgroupBallotExclusiveBitCount(uvec4(7))", 2),
        ("subgroupBallotFindLSB(uvec4(0x10C)) * 10 + subgroupBallotFindMSB(uvec4(0x10C))", 23),
        ("subgroupInverseBallot(uvec4(4)) && subgroupBallotBitExtract(uvec4(2), 1)", 1),
        ("subgroupBroadcastFirst(ID) * 100 + subgroupBroadcast(ID, 5)", 813),
        ("subgroupShuffle(ID, 7) * 100 + subgroupShuffleXor(ID, 3)", 1509),
        ("subgroupShuffleUp(ID, 2) * 100 + subgroupShuffleDown(ID, 3)", 813),
        ("subgroupQuadBroadcast(ID, 1) * 100 + subgroupQuadSwapVertical(ID)", 908),
    ];
    let store = |(at, (text, _)): (usize, &(&str, u32))| format!("x = uint({text}); if (ID == 10) w[{at}] = x;");
    let body: String = cases.iter().enumerate().map(store).collect();
    // `&&` would skip the operations on its right.
    let shader = workgroup(16, "uint x;", &body.replace("&&", "==")).buffer(&vec![0; cases.len()]);
    for ((text, expected), word) in cases.into_iter().zip(shader.words()) {
        assert_eq!(word, expected, "{text}");
    }
}

#[test]
fn only_what_holds_for_any_subgroups_is_known() {
    let shader = workgroup(
        16,
        "",
        "uint sum = subgroupAdd(ID), same = subgroupMax(7);
         if (subgroupElect()) atomicAdd(w[0], sum);
         if (ID == 0) { w[1] = sum; w[2] = same; w[3] = gl_SubgroupSize; w[4] = subgroupAdd(1); }",
    );
    let unknown = Allowed::Unknown;
    assert_eq!(shader.allowed()[..5], [Allowed::Exact(120), unknown, Allowed::Exact(7), unknown, unknown]);
}

#[test]
fn subgroups_may_be_tiny_or_partly_filled() {
    let known = |body: &str| workgroup(128, "", body).allowed()[0];
    assert_eq!(known("w[ID] = uint(subgroupAdd(1u) == gl_SubgroupSize);"), Allowed::Unknown);
    assert_eq!(known("w[ID] = gl_NumSubgroups * gl_SubgroupSize;"), Allowed::Unknown);
    assert_eq!(known("w[ID] = subgroupBroadcast(1u, 0);"), Allowed::Unknown);
    assert_eq!(known("w[ID] = uint(gl_SubgroupSize >= 2);"), Allowed::Unknown);
    // Only a device with subgroups of 4 or more has quad operations.
    assert_eq!(known("subgroupQuadSwapVertical(ID); w[ID] = uint(gl_SubgroupSize >= 4);"), Allowed::Exact(1));
    let run = workgroup(128, "", "w[ID] = subgroupClusteredAdd(1u, 4);").run(spirv_morph_interp::Mode::Tracked);
    assert!(run.outcome.to_string().ends_with("with subgroups of size 1"), "{}", run.outcome);
}

#[test]
fn spirv_1_6_promises_full_subgroups_where_they_divide_the_width() {
    let is_full = |width: u32| {
        let mut shader = workgroup(width, "", "w[ID] = uint(subgroupAdd(1u) == gl_SubgroupSize);");
        shader.words[1] = 0x0001_0600;
        shader.allowed()[0]
    };
    assert_eq!([128, 64].map(is_full), [Allowed::Exact(1), Allowed::Unknown]);
}

#[test]
fn a_subgroup_that_diverges_apart_from_its_workgroup_need_not_meet_again() {
    let total = |inner: &str| {
        let body = format!("uint n = 0; if (gl_SubgroupID == 0) {{ {inner} n = subgroupAdd(1u); }} w[ID] = n / 1000;");
        workgroup(8, "", &body).allowed()[0]
    };
    assert_eq!([total(""), total("if (ID % 2 == 0) n++;")], [Allowed::Exact(0), Allowed::Unknown]);
}

#[test]
fn an_operation_that_gives_its_operand_back_is_known_in_any_flow() {
    let body = "if (ID % 3 == 0) w[ID] = subgroupClusteredAdd(ID, 1) + subgroupMin(7u) + subgroupBroadcastFirst(1u);";
    assert_eq!(workgroup(4, "", body).allowed(), exact(&[8, 0, 0, 11]));
}

#[test]
fn an_atomic_is_contended_only_until_the_barrier_that_orders_it() {
    let last = |memory: &str, barrier: &str| {
        let body = format!(
            "if (ID == 0) {memory} = 0; {barrier} atomicAdd({memory}, 2); {barrier}
             if (ID == 0) w[1] = atomicOr({memory}, 0);"
        );
        workgroup(4, "shared uint s;", &body).allowed()[1]
    };
    assert_eq!(last("s", "barrier();"), Allowed::Exact(8));
    assert_eq!(last("w[0]", "memoryBarrierBuffer(); barrier();"), Allowed::Exact(8));
    let body = "atomicAdd(w[0], 2); BARRIER if (ID == 0) w[1 + gl_WorkGroupID.x] = atomicOr(w[0], 0);";
    assert_eq!(workgroup(4, "#define BARRIER barrier();", body).allowed()[1], Allowed::Unknown);
    let two =
        workgroup(4, "#define BARRIER memoryBarrierBuffer(); barrier();", body).given("dispatch", json!([2, 1, 1]));
    assert_eq!(two.allowed()[1..3], [Allowed::Unknown; 2]);
}
