//! Stacks of small C programs, which `cc` builds.

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use spirv_morph_process::*;
use tempfile::TempDir;

struct Program {
    folder: TempDir,
    path: PathBuf,
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(name)
}

fn cc(input: &Path, output: &Path, flags: &[&str]) {
    let mut cc = Command::new("cc");
    cc.args(["-O2", "-fomit-frame-pointer", "-pthread", "-o"]).args([output, input]).args(flags);
    assert!(cc.status().expect("these tests need a C compiler named `cc`").success());
}

impl Program {
    fn new(flags: &[&str]) -> Program {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("crash");
        cc(&source("crash.c"), &path, flags);
        Program { folder, path }
    }

    fn run(&self, mode: &str) -> (Outcome, Option<Stack>) {
        traced(Command::new(&self.path).arg(mode).current_dir(&self.folder))
    }

    fn stack(&self, mode: &str) -> Stack {
        self.run(mode).1.unwrap_or_else(|| panic!("{mode} gave no stack"))
    }

    fn in_shell(&self, line: &str) -> (Outcome, Option<Stack>) {
        traced(shell(line).current_dir(&self.folder))
    }
}

fn within(milliseconds: u64) -> Limits {
    Limits { time: Some(Duration::from_millis(milliseconds)), ..Limits::default() }
}

fn traced(command: &mut Command) -> (Outcome, Option<Stack>) {
    let (finished, stack) = run_traced(command, &within(60_000), Streams::Discard).unwrap();
    (finished.outcome, stack)
}

fn soon(is_so: impl Fn() -> bool) -> bool {
    (0..3000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        is_so()
    })
}

fn signalled(name: &str) -> Outcome {
    Outcome::Signalled(name.into())
}

/// The functions of the frames in one file, with `?` for one that has no name.
fn functions<'a>(stack: &'a Stack, library: &str) -> Vec<&'a str> {
    let frames = stack.frames.iter().filter(|frame| frame.library.as_deref() == Some(library));
    frames.map(|frame| frame.function.as_deref().unwrap_or("?")).collect()
}

fn places(stack: &Stack) -> Vec<(Option<String>, u64)> {
    stack.frames.iter().map(|frame| (frame.library.clone(), frame.offset)).collect()
}

const FAULT: [&str; 4] = ["inner", "outer", "main", "_start"];

#[test]
fn a_fault_has_the_same_frames_in_every_run_and_when_stripped() {
    for flags in [["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"]] {
        let program = Program::new(&flags);
        let (outcome, stack) = program.run("fault");
        let stack = stack.unwrap();
        assert_eq!((outcome, stack.is_fault, stack.is_cut), (signalled("SIGSEGV"), true, false));
        assert_eq!(functions(&stack, "crash"), FAULT);
        assert_eq!(program.stack("fault"), stack);

        let symbols = Command::new("nm").arg(&program.path).output().unwrap().stdout;
        let symbols = String::from_utf8(symbols).unwrap();
        let inner = symbols.lines().find_map(|line| line.strip_suffix(" t inner")).unwrap();
        assert!(stack.frames[0].offset - u64::from_str_radix(inner, 16).unwrap() < 32);

        // The path is the same, so this also shows that a rebuilt file is read again.
        cc(&source("crash.c"), &program.path, &[flags[0], flags[1], "-s"]);
        let stripped = program.stack("fault");
        assert_eq!((places(&stripped), functions(&stripped, "crash")), (places(&stack), vec!["?"; 4]));
    }
}

#[test]
fn a_stripped_library_names_only_what_it_exports() {
    let program = Program::new(&["-shared", "-fPIC", "-s"]);
    let library = program.folder.path().join("lib crash.so");
    fs::rename(&program.path, &library).unwrap();
    cc(&library, &program.path, &[]);
    assert_eq!(functions(&program.stack("fault"), "lib crash.so"), ["?", "outer", "main"]);
}

#[test]
fn each_kind_of_crash_has_its_callers() {
    let program = Program::new(&[]);
    assert_eq!(functions(&program.stack("thread"), "crash"), ["inner", "outer", "on_thread"]);

    let abort = program.stack("abort");
    assert_eq!((functions(&abort, "crash"), abort.is_fault), (vec!["give_up", "main", "_start"], false));
    assert!(abort.frames.iter().any(|frame| frame.function.as_deref() == Some("abort")));

    let nowhere = Frame { library: None, offset: 0, function: None };
    let null = program.stack("null");
    assert_eq!((&null.frames[0], functions(&null, "crash")), (&nowhere, vec!["call_nothing", "main", "_start"]));
    assert_eq!(program.stack("generated").frames[0], nowhere);

    let recursion = program.stack("recursion");
    assert_eq!((functions(&recursion, "crash"), recursion.is_cut), (vec!["recurse"; 256], true));
}

#[test]
fn a_handler_does_not_hide_the_fault() {
    let program = Program::new(&[]);
    let cases = [
        ("handler-raises", signalled("SIGSEGV")),
        ("handler-returns", signalled("SIGSEGV")),
        ("handler-faults", signalled("SIGSEGV")),
        ("handler-aborts", signalled("SIGABRT")),
        ("handler-exits", Outcome::Exited(3)),
    ];
    for (mode, outcome) in cases {
        assert_eq!(program.run(mode), (outcome, Some(program.stack("fault"))), "{mode}");
    }
}

#[test]
fn a_fault_that_was_got_over_is_no_crash() {
    let program = Program::new(&[]);
    assert_eq!(program.run("clean"), (Outcome::Exited(0), None));
    assert_eq!(program.run("recover"), (Outcome::Exited(0), None));
    assert_eq!(program.in_shell("./crash recover; exit 1"), (Outcome::Exited(1), None));
    assert_eq!(functions(&program.stack("recover-and-abort"), "crash")[0], "give_up");
}

#[test]
fn a_wrapper_does_not_hide_the_fault() {
    let program = Program::new(&[]);
    let fault = Some(program.stack("fault"));
    write_script(program.folder.path().join("wrapper"), "#!/usr/bin/env sh\n(./crash fault; exit $?)\nexit $?\n")
        .unwrap();
    assert_eq!(program.in_shell("exec ./wrapper"), (Outcome::Exited(139), fault.clone()));
    assert_eq!(program.in_shell("./crash fault; kill -s SEGV $$"), (signalled("SIGSEGV"), fault.clone()));
    assert_eq!(program.in_shell("./crash abort; exec ./crash fault"), (signalled("SIGSEGV"), fault));
}

#[test]
fn limits_hold_and_give_no_stack() {
    let program = Program::new(&[]);
    let ended = |line: &str, limits: &Limits| {
        let (finished, stack) = run_traced(shell(line).current_dir(&program.folder), limits, Streams::Discard).unwrap();
        (finished.outcome, stack)
    };
    assert_eq!(ended("./crash fault; sleep 60", &within(300)), (Outcome::TimedOut, None));
    assert_eq!(ended("kill -s STOP $$", &within(300)), (Outcome::TimedOut, None));
    let memory = Limits { memory: Some(20 << 20), ..within(60_000) };
    assert_eq!(
        ended("head -c 200000000 /dev/zero | tail -c 200000000 | sleep 60", &memory),
        (Outcome::OutOfMemory, None)
    );
    let limits = within(60_000);
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_millis(100));
            limits.cancel.cancel();
        });
        assert_eq!(ended("sleep 60", &limits), (Outcome::Cancelled, None));
    });
}

#[test]
fn a_limit_leaves_no_process_behind() {
    let folder = tempfile::tempdir().unwrap();
    let ids = folder.path().join("ids");
    // One child sleeps, one is suspended, and one keeps stopping for its tracer.
    let line = "sleep 60 & a=$!; sleep 60 & b=$!; kill -s STOP $b; while :; do (:); done & \
                echo $$ $a $b $! >new; mv new ids; wait";
    let limits = within(60_000);
    thread::scope(|scope| {
        scope.spawn(|| {
            assert!(soon(|| ids.exists()));
            limits.cancel.cancel();
        });
        let (finished, _) = run_traced(shell(line).current_dir(&folder), &limits, Streams::Discard).unwrap();
        assert_eq!(finished.outcome, Outcome::Cancelled);
    });
    for id in fs::read_to_string(&ids).unwrap().split_whitespace() {
        let is_gone = || fs::read_to_string(format!("/proc/{id}/status")).map_or(true, |it| it.contains("(zombie)"));
        assert!(soon(is_gone), "{id}");
    }
}

#[test]
fn a_command_runs_as_it_does_untraced() {
    let line = "echo \"$0 $GIVEN $HOME\"; pwd; cat; grep -E 'Sig(Blk|Pnd)' /proc/self/status; ls /proc/self/fd; \
                (yes; echo $? >&2) | head -n 1; sleep 0.1 & kill -s STOP $!; kill -s CONT $!; wait; exit 3";
    let changes: [fn(&mut Command) -> &mut Command; 3] =
        [|it| it.current_dir("/usr"), |it| it.env_remove("HOME"), |it| it.env_clear()];
    for change in changes {
        let mut command = Command::new("sh");
        change(&mut command).env("GIVEN", "a b").args(["-c", line]);
        let seen = |it: Finished| (it.outcome, it.stdout.text(), it.stderr.text());
        let traced = run_traced(&mut command, &within(60_000), Streams::Capture(9999)).unwrap().0;
        assert_eq!(seen(traced), seen(run(&mut command, &within(60_000), Streams::Capture(9999)).unwrap()));
    }
    for program in ["no-such-program", "/", "nul\0"] {
        let (limits, mut command) = (Limits::default(), Command::new(program));
        let error = run_traced(&mut command, &limits, Streams::Discard).unwrap_err();
        assert_eq!(error.to_string(), run(&mut command, &limits, Streams::Discard).unwrap_err().to_string());
    }
}

#[test]
fn commands_side_by_side_each_get_their_own_end() {
    // Linked statically, it crashes within microseconds of its start.
    let program = &Program::new(&["-static"]);
    thread::scope(|scope| {
        for mode in ["fault", "abort", "thread", "null"] {
            let expected = program.run(mode);
            assert!(expected.1.as_ref().is_some_and(|stack| stack.frames.len() > 3), "{expected:?}");
            scope.spawn(move || (0..100).for_each(|_| assert_eq!(program.run(mode), expected)));
            scope.spawn(|| {
                for status in 0..100 {
                    let finished = run(&mut shell(format!("exit {status}")), &within(60_000), Streams::Discard);
                    assert_eq!(finished.unwrap().outcome, Outcome::Exited(status));
                }
            });
        }
    });
}

#[test]
fn a_worker_has_the_stack_of_its_last_request() {
    let program = Program::new(&[]);
    let mut command = Command::new(&program.path);
    command.arg("serve").current_dir(&program.folder);
    let mut worker = Worker::new(command).traced();
    let crashes = |worker: &mut Worker| {
        let reply = worker.request(vec![1], &within(60_000)).unwrap();
        assert_eq!(reply, Reply::Ended { outcome: signalled("SIGSEGV"), stderr: Captured::default() });
    };
    for _ in 0..2 {
        crashes(&mut worker);
        assert_eq!(worker.request(vec![1, 2], &within(60_000)).unwrap(), Reply::Answer(vec![1, 2]));
        assert_eq!((worker.take_stack(), worker.is_running()), (None, true));
        crashes(&mut worker);
        assert_eq!(functions(&worker.take_stack().unwrap(), "crash")[..2], FAULT[..2]);
        assert_eq!(worker.take_stack(), None);
    }
}

#[test]
fn a_damaged_file_still_gives_a_stack() {
    let program = Program::new(&[]);
    let (whole, sound) = (fs::read(&program.path).unwrap(), program.stack("fault"));
    // The shell writes it: a child of another test's thread could inherit a file that we had open, and keep it busy.
    let stack_of = |bytes: &[u8]| {
        fs::write(program.folder.path().join("damaged"), bytes).unwrap();
        program.in_shell("cat damaged >crash; exec ./crash fault").1.unwrap()
    };
    let word = |at: usize| u64::from_le_bytes(whole[at..at + 8].try_into().unwrap()) as usize;
    let section_headers = word(0x28);
    assert_eq!(places(&stack_of(&whole[..section_headers + 10])), places(&sound));

    // The unwinding tables, which start where the segment of type `PT_GNU_EH_FRAME` does, and the section headers.
    let index = (word(0x20)..).step_by(56).find(|&at| word(at) as u32 == 0x6474_e550).map(|at| word(at + 8)).unwrap();
    for at in (index..index + 600).step_by(4).chain((section_headers..whole.len()).step_by(8)) {
        let mut damaged = whole.clone();
        damaged[at..at + 4].fill(0xff);
        assert_eq!(places(&stack_of(&damaged))[0], places(&sound)[0], "at {at:#x}");
    }
}

#[test]
fn without_ptrace_the_command_just_runs() {
    if let Some(program) = env::var_os("REFUSED_PROGRAM") {
        return assert_eq!(traced(Command::new(program).arg("fault")), (signalled("SIGSEGV"), None));
    }
    let program = Program::new(&[]);
    let refuser = program.folder.path().join("no-ptrace");
    cc(&source("no-ptrace.c"), &refuser, &[]);
    let mut copy = Command::new(refuser);
    copy.arg(env::current_exe().unwrap()).args(["--exact", thread::current().name().unwrap()]);
    let output = copy.env("REFUSED_PROGRAM", &program.path).current_dir(&program.folder).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed"), "{output:?}");
}
