//! Who takes part in a subgroup operation: under each kind of reconvergence, and with a size that is asked for.

use crate::harness::*;
use pipeline::Allowed;

const MAXIMAL: [&str; 2] = ["MaximallyReconvergesKHR", "SPV_KHR_maximal_reconvergence"];
const UNIFORM: [&str; 2] = ["SubgroupUniformControlFlowKHR", "SPV_KHR_subgroup_uniform_control_flow"];
const OPEN: u32 = u32::MAX;

/// What the seats of the first of two full subgroups of 4 leave in `n`. `COUNT` is how many take part.
fn by_seat(mode: Option<[&str; 2]>, functions: &str, body: &str) -> [u32; 4] {
    let declarations = format!("#define SEAT gl_SubgroupInvocationID\n#define COUNT subgroupAdd(1u)\n{functions}");
    let shader = workgroup(8, &declarations, &format!("uint n = 0; if (gl_SubgroupID == 0) {{ {body} w[SEAT] = n; }}"));
    let shader = mode.map_or(shader.clone(), |[mode, extension]| shader.with_mode(mode, extension)).sized(4, true);
    shader.words();
    let words = shader.allowed();
    std::array::from_fn(|seat| if let Allowed::Exact(word) = words[seat] { word } else { OPEN })
}

fn maximal(body: &str) -> [u32; 4] {
    by_seat(Some(MAXIMAL), "", body)
}

#[test]
fn the_arms_of_a_branch_are_known_only_under_maximal_reconvergence() {
    let body = "if (SEAT == 1) n = COUNT; else n = COUNT + 10 * subgroupBallot(true).x;";
    assert_eq!(maximal(body), [133, 1, 133, 133]);
    assert_eq!([None, Some(UNIFORM)].map(|mode| by_seat(mode, "", body)), [[OPEN; 4]; 2]);
}

#[test]
fn a_subgroup_meets_again_at_a_merge_if_its_control_flow_is_uniform() {
    let body = "for (uint i = 0; i < SEAT; i++) n += 10; n += COUNT;";
    assert_eq!([UNIFORM, MAXIMAL].map(|mode| by_seat(Some(mode), "", body)), [[4, 14, 24, 34]; 2]);
    assert_eq!(by_seat(None, "", body), [OPEN; 4]);
}

#[test]
fn iterations_stay_apart_even_on_the_way_out() {
    assert_eq!(maximal("for (uint i = 0; i <= SEAT; i++) n = 10 * n + COUNT;"), [4, 43, 432, 4321]);
    assert_eq!(maximal("for (uint i = 0; ; i++) if (i == SEAT / 3) { n = COUNT; break; }"), [3, 3, 3, 1]);
    assert_eq!(
        maximal("for (uint i = 0; i < 2; n += COUNT, i++) { if (SEAT == i) continue; n += 10 * COUNT; }"),
        [38, 38, 68, 68]
    );
}

#[test]
fn calls_stay_apart_and_a_return_brings_a_tangle_together() {
    let function = "uint count() { if (SEAT == 0) return 9; return COUNT; }";
    let body = "if (SEAT < 3) { n = count(); n += 10 * COUNT; } else n = count();";
    assert_eq!(by_seat(Some(MAXIMAL), function, body), [39, 32, 32, 1]);
}

#[test]
fn those_that_enter_a_switch_by_different_values_may_be_apart() {
    assert_eq!(maximal("switch (SEAT / 2) { case 0: n = COUNT; break; default: n = 10 * COUNT; }"), [2, 2, 20, 20]);
    assert_eq!(maximal("switch (SEAT) { case 0: n = COUNT; break; case 1: case 2: n = COUNT; }"), [1, OPEN, OPEN, 0]);
    assert_eq!(maximal("switch (SEAT / 2) { case 0: n++; case 1: n = COUNT; }"), [OPEN; 4]);
    assert_eq!(maximal("switch (SEAT / 2) { case 0: n++; case 1: n++; } n += COUNT;"), [6, 6, 5, 5]);
}

#[test]
fn an_invocation_that_may_join_a_tangle_leaves_it_open() {
    // The sine is in doubt, and negative in strict mode.
    let maybe = "bool maybe = SEAT == 3 ? sin(float(w[7]) + 100.0) > 0.0 : SEAT < 2;";
    assert_eq!(maximal(&format!("{maybe} if (maybe) n = COUNT;")), [OPEN, OPEN, 0, OPEN]);
    assert_eq!(maximal(&format!("{maybe} uint m = 0; if (maybe) m++; if (SEAT != 0) n = COUNT;")), [0, 3, 3, 3]);
    let later = "for (bool first = true; ; first = false) { if (first && !maybe) continue; n = COUNT; break; }";
    assert_eq!(maximal(&format!("{maybe} {later}")), [OPEN; 4]);
}

#[test]
fn a_request_fixes_the_size_and_the_fullness_and_nothing_else() {
    let shader = |expression: &str| workgroup(16, "", &format!("w[ID] = uint({expression});"));
    assert_eq!(shader("gl_SubgroupSize").sized(4, false).allowed(), exact(&[4; 16]));
    assert_eq!(shader("subgroupAdd(1u) * gl_NumSubgroups").sized(4, true).allowed(), exact(&[16; 16]));
    assert_eq!(shader("subgroupAdd(1u)").sized(4, false).allowed(), [Allowed::Unknown; 16]);
    let full = shader("subgroupAdd(1u) == gl_SubgroupSize").given("subgroups", serde_json::json!({"full": true}));
    assert_eq!(full.allowed(), exact(&[1; 16]));
    for company in ["subgroupElect()", "gl_SubgroupInvocationID == 5", "gl_SubgroupID", "subgroupAdd(ID)"] {
        assert_eq!(shader(company).sized(8, true).allowed(), [Allowed::Unknown; 16], "{company}");
    }
    assert_eq!(shader("subgroupAny(ID == 0)").sized(8, true).allowed()[1..], [Allowed::Unknown; 15]);
}

#[test]
fn every_seating_gives_each_invocation_a_seat_of_its_own() {
    for (count, size) in [(1, 4), (6, 4), (12, 4), (7, 32), (64, 16), (5, 1)] {
        let body = "uint seat = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
            if (gl_SubgroupID < gl_NumSubgroups && gl_SubgroupInvocationID < gl_SubgroupSize) w[1 + seat] = 1;
            uint members = subgroupAdd(1u); if (subgroupElect()) atomicAdd(w[0], members);";
        let shader = workgroup(count, "", body).buffer(&vec![0; 1 + (count * size) as usize]).sized(size, false);
        assert_eq!(shader.allowed()[0], Allowed::Exact(count), "{count} invocations in subgroups of {size}");
    }
}

#[test]
fn a_continue_or_a_return_is_made_up_for_only_at_a_merge_around_it() {
    let function = "uint early(bool leaves) { if (leaves) return 1; return 2; }";
    let known = |body: &str| {
        let declarations = format!("#define COUNT subgroupAdd(1u)\n{function}");
        let plain = workgroup(4, &declarations, &format!("uint n = 0; bool odd = ID % 2 == 1; {body} w[ID] = n;"));
        let [uniform, maximal] = [UNIFORM, MAXIMAL].map(|[mode, extension]| plain.with_mode(mode, extension));
        [plain, uniform, maximal].map(|shader| shader.buffer(&[0; 5]).sized(4, true).allowed()[0] == Allowed::Exact(4))
    };
    for apart in [
        "for (uint i = 0; i < 2; i++) { n = COUNT; if (odd) continue; }",
        "for (uint i = 0; i < 2; i++) { n = COUNT; if (sin(float(w[4]) + 100.0) > 0.0) continue; }",
        "early(odd); n = COUNT;",
    ] {
        assert_eq!(known(apart), [false, false, true], "{apart}");
    }
    for together in [
        "for (uint i = 0; i < 2; i++) { n = COUNT; if (i == w[4]) continue; early(i == 1); }",
        "for (uint i = 0; i < 2; i++) { if (odd) continue; early(ID == 0); } n = COUNT;",
        "if (w[4] == 0) early(odd); n = COUNT;",
        "early(odd); barrier(); n = COUNT;",
    ] {
        assert_eq!(known(together), [true; 3], "{together}");
    }
}

#[test]
fn a_subgroup_may_be_a_tile_of_its_workgroup() {
    let body = "w[ID] = uint(subgroupAllEqual(gl_LocalInvocationID.xy / 4));";
    let shader = compute("layout(local_size_x = 8, local_size_y = 8) in;", body).buffer(&[0; 64]).sized(8, true);
    assert_eq!(shader.allowed(), [Allowed::Unknown; 64]);
}
