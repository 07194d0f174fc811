//! One folder, and several builds of its target.

use crate::common::{Folder, assert_has};
use crate::{CORRECT, CRASH, HUNT, MISCOMPILATION, REJECTION, morph};

fn hunt_beside_old(folder: &Folder, status: i32, flags: &str) -> String {
    let line = format!("{HUNT} --target cc.toml {flags}");
    folder.run(status, morph().args(line.split_whitespace()).args(["--baseline", "./old {in} {out}"])).stdout
}

#[test]
fn only_what_the_baseline_lacks_fails_a_hunt() {
    for bug in [CRASH, MISCOMPILATION] {
        let folder = Folder::with_bug(bug);
        folder.tool(0, "cp planted old");
        assert_has(&hunt_beside_old(&folder, 0, "--variants 4"), ", old");
        assert_has(&folder.text("hunt/report/index.html"), ">old<");
        // Without the baseline, nothing is old.
        folder.hunt(1, "--variants 1");

        for other in [CORRECT, REJECTION] {
            folder.plant(other);
            folder.tool(0, "cp planted old");
            folder.plant(bug);
            assert!(!hunt_beside_old(&folder, 1, "--variants 1").contains(", old"));
        }
    }
}

#[test]
fn a_new_bug_with_the_message_of_an_old_one_is_new() {
    let folder = Folder::with_bug(&format!("spirv-dis \"$in\" | grep -q OpPhi || {{ {REJECTION}; }}"));
    folder.tool(0, "cp planted old");
    folder.plant(REJECTION);
    hunt_beside_old(&folder, 0, "--variants 4");
    let line = "hunt choose.spvasm --target cc.toml --only swap_conditional_branch_operands,pass_through_phi --steps 20 --no-generate --seed 1";
    folder.run(1, morph().args(line.split(' ')).args(["--variants", "8", "--baseline", "./old {in} {out}"]));
}

#[test]
fn a_baseline_whose_right_output_runs_long_does_not_have_a_wrong_result() {
    // It counts to 100,000 before it returns.
    let folder = Folder::with_bug(
        r#"spirv-dis "$in" | sed -f count.sed | spirv-as --target-env spv1.3 -o "$out" -; echo $? >>counted; exit"#,
    );
    let edits = [
        r"s/.* = OpFunction /%i = OpTypeInt 32 1\n%i0 = OpConstant %i 0\n%i1 = OpConstant %i 1\n%n = OpConstant %i 100000\n&/",
        r"s/OpReturn$/OpBranch %pre\n%pre = OpLabel\nOpBranch %turn\n%turn = OpLabel\nCOUNT/",
        r"s/COUNT/%at = OpPhi %i %i0 %pre %on %turn\n%on = OpIAdd %i %at %i1\n%more = OpSLessThan %bool %on %n\nLOOP/",
        r"s/LOOP/OpLoopMerge %post %turn None\nOpBranchConditional %more %turn %post\n%post = OpLabel\nOpReturn/",
    ];
    folder.write("count.sed", edits.join("\n").replace(r"\n", "\\\n"));
    folder.tool(0, "cp planted old");
    folder.plant(MISCOMPILATION);
    assert!(!hunt_beside_old(&folder, 1, "--variants 2").contains(", old"));
    assert!(folder.text("counted").starts_with("0\n"));
}

/// One night of a project whose build has the bug `new`, and whose baseline has `old`.
#[track_caller]
fn night(folder: &Folder, [old, new]: [&str; 2], status: i32, flags: &str) -> String {
    folder.plant(old);
    folder.tool(0, "cp planted old");
    folder.plant(new);
    hunt_beside_old(folder, status, &format!("--variants 2 {flags}"))
}

/// The states in the table of `summary.md`, from the top.
fn states(folder: &Folder, hunt: &str) -> Vec<String> {
    let summary = folder.text(&format!("{hunt}/report/summary.md"));
    let rows = summary.lines().filter(|line| line.starts_with("| <code>cc-"));
    rows.map(|row| row.rsplit('|').nth(1).unwrap().trim_matches([' ', '*']).into()).collect()
}

#[test]
fn a_kept_folder_follows_its_builds_and_baselines() {
    let (folder, declines) = (Folder::with_bug(CORRECT), "echo 'negations are not supported'; exit 1");
    let nights: [(_, _, &[&str]); 10] = [
        ([CORRECT, CRASH], 1, &["new"]),
        ([CRASH, CRASH], 0, &["old"]),
        ([CRASH, CORRECT], 0, &["fixed"]),
        ([CORRECT, declines], 0, &["fixed"]),
        ([CORRECT, CRASH], 1, &["new"]),
        ([declines, declines], 1, &["new"]),
        ([CRASH, declines], 0, &["old"]),
        ([declines, declines], 0, &["old"]),
        ([CRASH, REJECTION], 1, &["new", "old"]),
        ([REJECTION, CORRECT], 0, &["fixed", "fixed"]),
    ];
    for (builds, status, expected) in nights {
        night(&folder, builds, status, "");
        assert_eq!(states(&folder, "hunt"), expected, "{builds:?}");
    }
}

#[test]
fn a_new_failure_of_an_old_case_s_smallest_module_alone_is_found() {
    let folder = Folder::with_bug(CORRECT);
    night(&folder, [REJECTION, REJECTION], 0, "");
    // Its smallest module has no store.
    night(&folder, [REJECTION, &format!("spirv-dis \"$in\" | grep -q OpStore || {{ {CRASH}; }}")], 1, "");
    assert_eq!(states(&folder, "hunt"), ["new", "old"]);
}

#[test]
fn a_command_that_is_wrong_for_both_builds_does_not_pass() {
    let folder = Folder::with_bug(CORRECT);
    for build in ["planted", "old"] {
        folder.script(build, "echo 'error: unknown option -o' >&2; exit 1");
    }
    hunt_beside_old(&folder, 2, "--variants 2");
}

#[test]
fn earlier_nights_do_not_make_up_for_one_that_checks_nothing() {
    let folder = Folder::with_bug(CORRECT);
    night(&folder, [CRASH, CRASH], 0, "");
    folder.script("planted", "echo 'shaders are not supported'; exit 1");
    hunt_beside_old(&folder, 2, "--variants 2");
    assert_has(&folder.text("hunt/report/summary.md"), "| <code>cc</code> | **0** | **0** | 2 |");
}

#[test]
fn a_merge_has_the_states_of_the_folders_that_it_is_given() {
    let folder = Folder::with_bug(CORRECT);
    let merged = |folders: &str| {
        folder.morph(0, &format!("report {folders} --out all"));
        states(&folder, "all")
    };
    night(&folder, [CRASH, CRASH], 0, "--shard 1/2 --out a");
    night(&folder, [CRASH, CRASH], 0, "--shard 2/2 --out b");
    assert_eq!(merged("a b"), ["old"]);
    // The same case as that of `a`, beside another baseline.
    night(&folder, [CORRECT, CRASH], 1, "--shard 1/2 --out c");
    assert_eq!(folder.names("a/cases"), folder.names("c/cases"));
    assert_eq!(["c", "a", "a c", "c a"].map(merged), [["new"], ["old"], ["new"], ["new"]]);

    night(&folder, [CRASH, CORRECT], 0, "--shard 1/2 --out a");
    night(&folder, [CRASH, CORRECT], 0, "--shard 2/2 --out b");
    assert_eq!(merged("a b"), ["fixed"]);
}

#[test]
fn a_hunt_that_ends_while_the_baseline_runs_leaves_no_new_finding() {
    // It runs when a failure is seen, when that is confirmed, and when the case is probed.
    for (call, expected) in [(2, &[][..]), (3, &["old"])] {
        let folder = Folder::with_bug(CORRECT);
        let ends = format!("echo >>calls; [ $(wc -l <calls) -eq {call} ] && kill -s INT $PPID && sleep 60\n{CRASH}");
        night(&folder, [&ends, CRASH], 0, "");
        assert_eq!(folder.text("calls").len(), call);
        assert_eq!(states(&folder, "hunt"), expected);
    }
}

#[test]
fn a_baseline_that_is_only_slow_does_not_have_a_hang() {
    let folder = Folder::with_bug(CORRECT);
    folder.write("cc.toml", folder.text("cc.toml") + "seconds = 3");
    night(&folder, ["sleep 1.5", "sleep 60"], 1, "");
}

#[test]
fn a_baseline_must_be_of_a_target() {
    let folder = Folder::with_bug(CORRECT);
    assert_has(&folder.hunt(2, "--baseline naga").stderr, "no target is a build of the same tool");
}

#[test]
fn a_second_seed_meets_a_known_bug_under_its_id() {
    for bug in [CRASH, MISCOMPILATION] {
        let folder = Folder::with_bug(bug);
        folder.write("known.txt", folder.hunt(1, "--variants 4").stdout);
        let second = HUNT.replace("--seed 1", "--seed 2");
        let ran = folder.morph(0, &format!("{second} --target cc.toml --variants 4 --out second --known known.txt"));
        assert_has(&ran.stdout, ", known");
    }
}

#[test]
fn a_failure_like_that_of_a_fixed_bug_is_new() {
    let folder = Folder::with_bug(REJECTION);
    let printed = folder.hunt(1, "--variants 4").stdout;
    folder.write("known.txt", printed + folder.only_finding("hunt").1["signature"].as_str().unwrap());
    folder.plant(CORRECT);
    assert_has(&folder.hunt(0, "--variants 1").stdout, ", fixed");

    // Its smallest module has no store.
    folder.plant(&format!("spirv-dis \"$in\" | grep -q OpStore && {{ {REJECTION}; }}"));
    folder.hunt(1, "--variants 4 --known known.txt");
    assert_eq!(folder.names("hunt/findings").len(), 2);
}

#[test]
fn cases_of_two_builds_stay_apart_until_one_build_shows_both() {
    let folder = Folder::with_bug(MISCOMPILATION);
    folder.hunt(1, "--variants 4 --out a");
    folder.plant(&format!("# Another build.\n{MISCOMPILATION}"));
    folder.hunt(1, "--variants 4 --out b");
    let merged = |line| folder.morph(0, line).stdout.lines().map(String::from).take(2).collect::<Vec<_>>();
    assert_eq!(merged("report a b --out ab"), merged("report b a --out ba"));
    assert_eq!(folder.names("ab/findings").len(), 2);

    folder.hunt(1, "--variants 1 --out ab");
    let (_, finding) = folder.only_finding("ab");
    assert_has(finding["cases"][1]["why"].as_str().unwrap(), "both come down to OpLogicalNot");
    assert_has(
        &folder.text(&format!("ab/report/findings/{}.html", finding["id"].as_str().unwrap())),
        "2 cases of this bug",
    );
    for id in folder.names("ba/findings") {
        folder.morph(1, &format!("recheck ab/findings/{id}"));
    }
}

#[test]
fn no_broken_build_is_said_to_have_fixed_a_bug() {
    for bug in [CRASH, MISCOMPILATION, "rewrite 's/OpLogicalNot/OpFNegate/'"] {
        let folder = Folder::with_bug(bug);
        folder.hunt(1, "--variants 4");
        for broken in ["exit 1", "exit 0", "echo 'not supported'; exit 1"] {
            folder.script("planted", broken);
            folder.morph(125, "recheck hunt");
            folder.repro(2, &folder.only_finding("hunt").0);
        }
    }
}
