//! Device addresses, and what is known of them wherever a driver puts a buffer.

use crate::harness::*;
use pipeline::{Allowed, Place};
use serde_json::json;
use spirv_morph_interp::{Cause, Mode, Program};

const TYPES: &str = "
    layout(buffer_reference, buffer_reference_align = 4) buffer Run { uint at[]; };
    layout(buffer_reference, buffer_reference_align = 4) buffer One { uint value; };
    layout(buffer_reference, buffer_reference_align = 16) buffer Four { uvec4 value; };";

/// `a` leads to 128 words that count from 0, and `b` to two words. `A` and `B` are the same as integers.
fn addressing(invocations: u32, body: &str) -> Shader {
    let declarations = format!("{TYPES} layout(push_constant) uniform Pointers {{ Run a, b; }};");
    let pointer = |word: u32| json!({"at": "push_constants", "word": word, "to": {"memory": word / 2}});
    workgroup(invocations, &declarations, &format!("uint64_t A = uint64_t(a), B = uint64_t(b); {body}"))
        .buffer(&[0; 4])
        .given("push_constants", json!([0, 0, 0, 0]))
        .given("memory", json!([{"words": (0..128).collect::<Vec<_>>()}, {"words": [70, 71]}]))
        .given("pointers", json!([pointer(0), pointer(2)]))
}

/// What is known of each of these integers.
fn known(preparation: &str, expressions: &[&str]) -> Vec<Allowed> {
    let stores: String = (0..).zip(expressions).map(|(at, text)| format!("w[{at}] = uint({text});")).collect();
    let shader = addressing(1, &format!("{preparation} {stores}")).buffer(&vec![0; expressions.len()]);
    shader.words();
    shader.allowed()
}

#[test]
fn memory_is_read_and_written_through_addresses() {
    let shader = addressing(2, "b.at[ID] += a.at[5 + ID]; atomicAdd(a.at[0], 3); w[ID] = (One(a) + 9 + ID).value;");
    assert_eq!(shader.allowed(), exact(&[9, 10, 0, 0]));
    assert_eq!(shader.allowed_at(Place::Memory(1)), exact(&[75, 77]));
    assert_eq!(shader.words_at(Place::Memory(0))[..2], [6, 1]);
}

#[test]
fn what_holds_wherever_the_buffers_lie_is_known() {
    let cases = [
        ("(A + 300) & 255", 44),
        ("(A + 20) % 16", 4),
        ("(A + 400) - (A + 100)", 300),
        ("uint(A + 400) - uint(A)", 400),
        ("((A + 19) & ~15ul) - A", 16),
        ("A + 512 > A + 4", 1),
        ("A + 4 == A + 260", 0),
        ("A != 0", 1),
        ("uvec2(a) == uvec2(0)", 0),
        ("any(notEqual(uvec2(a), uvec2(0)))", 1),
        ("A + 256 == B", 0),
    ];
    assert_eq!(known("", &cases.map(|(text, _)| text)), exact(&cases.map(|(_, word)| word)));
}

#[test]
fn what_hangs_on_where_they_lie_is_not() {
    let open = ["A", "A >> 32", "A & 256", "A % 24", "B - A", "A < B", "A + 512 == B", "A - 256 == 0", "A * 3"];
    let in_words =
        ["uvec2(a).x == 0", "uvec2(a).y == 0", "uint(A) < uint(A + 256)", "uint(A >> 32) == uint((A + 256) >> 32)"];
    for (text, allowed) in open.iter().chain(&in_words).zip(known("", &[&open[..], &in_words].concat())) {
        assert!(allowed.admits(0) && allowed.admits(1), "{text}: {allowed}");
    }
}

#[test]
fn an_address_still_leads_there_after_it_was_taken_apart() {
    let preparation = "uvec2 p = uvec2(a); uint c, low = uaddCarry(p.x, 400u, c), sum = p.x + 300, back, borrow;
        uvec2 far = uvec2(low, p.y + c); back = usubBorrow(far.x, 392u, borrow);";
    let cases = [
        ("One(far).value", 100),
        ("One(uvec2(back, far.y - borrow)).value", 2),
        ("One(uvec2(sum, p.y + (sum < p.x ? 1u : 0u))).value", 75),
        ("One(uvec2(sum, p.y + uint(sum < 300u))).value", 75),
        ("One(uvec2(p.x + 8, p.y)).value", 2),
        ("One(uint64_t(uint(A >> 32)) << 32 | (A & 0xFFFFFFFFul)).value + 5", 5),
        ("One(packUint2x32(unpackUint2x32(B + 4))).value", 71),
    ];
    assert_eq!(known(preparation, &cases.map(|(text, _)| text)), exact(&cases.map(|(_, word)| word)));
    // Without the carry it is right only for some addresses.
    assert_eq!(known(preparation, &["One(uvec2(sum, p.y)).value"]), [Allowed::Unknown]);
}

#[test]
fn an_address_in_memory_is_an_unknown_output_that_still_works() {
    let shader =
        addressing(1, "uvec2 p = uvec2(b); a.at[0] = p.x; a.at[1] = p.y; w[0] = Run(uvec2(a.at[0], a.at[1])).at[1];");
    assert_eq!(shader.allowed()[0], Allowed::Exact(71));
    assert_eq!(shader.allowed_at(Place::Memory(0))[..3], [Allowed::Unknown, Allowed::Unknown, Allowed::Exact(2)]);
}

#[test]
fn an_address_and_a_descriptor_may_be_the_same_buffer() {
    let pointer = json!([{"at": "push_constants", "word": 0, "to": {"buffer": {"set": 0, "binding": 0}}, "offset": 4}]);
    let shader = |invocations| {
        addressing(invocations, "if (ID == 0) a.at[1] = 8; else w[0] = w[2];").given("pointers", pointer.clone())
    };
    assert_eq!(shader(1).allowed(), exact(&[0, 0, 8, 0]));
    assert_eq!(shader(2).cause(), Cause::DataRace);
}

#[test]
fn an_access_must_be_inside_its_buffer_and_aligned() {
    for (body, cause) in [
        ("w[0] = b.at[2];", Cause::OutOfBounds),
        ("One(A - 4).value = 1;", Cause::OutOfBounds),
        ("w[0] = One(uint64_t(w[3])).value;", Cause::BadPointer),
        ("w[0] = One(A + 2).value;", Cause::Misaligned),
        ("Four(A + 8).value = uvec4(1);", Cause::Misaligned),
        ("One unset; w[0] = unset.value;", Cause::UndefinedAddress),
        ("a.at[0] = ID;", Cause::DataRace),
    ] {
        assert_eq!(addressing(2, body).cause(), cause, "{body}");
    }
}

#[test]
fn a_write_in_doubt_spoils_what_addresses_lead_to() {
    let first = |body: &str| {
        let shader = addressing(1, &format!("uint open = uint(sin(float(w[3]) + 100.0) > 0.0); w[0] = 1; {body}"));
        [BUFFER, Place::Memory(0), Place::Memory(1)].map(|place| shader.allowed_at(place)[0].is_known())
    };
    assert_eq!(first("b.at[open] = 1;"), [true, true, false]);
    assert_eq!(first("if (open == 1) b.at[1] = 1;"), [true, false, false]);
    assert_eq!(first("Run either = open == 1 ? a : b; either.at[1] = 1;"), [false; 3]);
}

/// How many memories are made up, and the run on them.
fn made_up(declarations: &str, body: &str) -> (usize, Vec<Allowed>) {
    let shader = compute(&format!("{TYPES} {declarations}"), body);
    assert!(shader.run(Mode::Tracked).results().is_some_and(|results| results.known_written() > 0));
    (shader.inputs(&Program::new(&shader.words).unwrap()).memory.len(), shader.allowed())
}

#[test]
fn a_made_up_list_ends_only_if_the_shader_can_tell() {
    let list = "layout(buffer_reference) buffer Node; layout(buffer_reference) buffer Node { Node next; uint value; };
        layout(push_constant) uniform Head { Node head; };";
    let (nodes, counted) = made_up(list, "for (Node it = head; uint64_t(it) != 0; it = it.next) w[0]++;");
    assert_eq!((nodes, counted[0]), (8, Allowed::Exact(8)));
    let (nodes, sum) =
        made_up(list, "Node it = head; for (int i = 0; i < 50; i++) { w[0] += it.value; it = it.next; }");
    assert!(nodes == 8 && matches!(sum[0], Allowed::Exact(50..=150)), "{nodes} nodes, {}", sum[0]);
}

#[test]
fn integers_that_become_addresses_get_made_up_memory() {
    let declarations = "struct Entry { uint64_t address; uint64_t number; };
        layout(buffer_reference) buffer Table { Entry entry; };
        layout(binding = 1) uniform Roots { uvec2 table; uint64_t unused; };
        uint element(uint64_t start, uint64_t index) { return One(4 * index + start).value; }";
    let (memories, words) =
        made_up(declarations, "Entry it = Table(table).entry; w[0] = element(it.address, it.number + 20);");
    assert!(memories == 2 && matches!(words[0], Allowed::Exact(1..=3)), "{memories} memories, {}", words[0]);
}
