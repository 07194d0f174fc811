//! The harness fails a test that would check nothing.

use super::*;

fn leaves_unchanged(case: Case) {
    case.allows_edit(|_| ());
}

#[test]
#[should_panic(expected = "writes nothing")]
fn a_shader_must_write() {
    leaves_unchanged(Case::new("%20 = OpLabel\nOpReturn"));
}

#[test]
#[should_panic(expected = "writes nothing")]
fn what_it_writes_must_be_new() {
    leaves_unchanged(recipes::updating("%23 = OpCopyObject %5 %22"));
}

#[test]
#[should_panic(expected = "writes nothing")]
fn what_it_writes_must_be_defined() {
    leaves_unchanged(recipes::updating("%23 = OpUndef %5"));
}

#[test]
#[should_panic(expected = "does not finish")]
fn it_must_finish() {
    leaves_unchanged(Case::new("%20 = OpLabel\nKeep %11\nOpUnreachable"));
}

#[test]
#[should_panic(expected = "cannot run")]
fn one_that_cannot_run_must_say_so() {
    leaves_unchanged(flow::kernel());
}

#[test]
#[should_panic(expected = "must be checked")]
fn one_that_can_run_may_not_say_so() {
    Case::declaring("").cannot_run("");
}

#[test]
#[should_panic(expected = "differ")]
fn a_fault_in_either_arm_is_seen() {
    let case = Case::new(flow::DIAMOND);
    case.allows_edit(|cx| cx.module.edit(cx.def(Id(33)).unwrap(), |sum| sum.op = Op::ISub));
}
