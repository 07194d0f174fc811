//! A correct compiler in bad surroundings is not accused.

use crate::CORRECT;
use crate::common::{Folder, assert_has};

#[test]
fn copies_that_share_a_file_end_up_running_one_at_a_time() {
    let folder = Folder::with_bug(CORRECT);
    let script = r#"mkdir lock 2>/dev/null || { echo "error: bad scratch file"; exit 1; }
        sleep 0.05; rmdir lock; cp "$1" "$2""#;
    folder.script("planted", script);
    let ran =
        folder.morph(0, "hunt choose.spvasm --target cc.toml --variants 40 --steps 5 --jobs 3 --no-generate --seed 1");
    assert_has(&ran.stderr, "one runs at a time");
    assert_has(&folder.text("hunt/report/index.html"), "but not when it ran alone");
    assert_eq!(folder.names("hunt/unconfirmed").len(), 1);
}

#[test]
fn a_stalled_machine_is_no_hang() {
    // The first variant stalls it for longer than a hang lasts, whatever it is given.
    let folder = Folder::with_bug(CORRECT);
    let script = r#"[ -e first ] || cp "$1" first
        cmp -s "$1" first || [ -e until ] || echo $(($(date +%s) + 6)) >until
        while [ -e until ] && [ "$(date +%s)" -lt "$(cat until)" ]; do sleep 0.1; done
        cp "$1" "$2""#;
    folder.script("planted", script);
    folder.write("cc.toml", folder.text("cc.toml") + "seconds = 1");
    folder.hunt(0, "--variants 4");
    assert!(folder.path("until").exists());
    assert_eq!(folder.json("hunt/summary.json")["targets"]["cc"]["passed"], 4);
}

#[test]
fn a_program_that_is_being_rebuilt_is_waited_for() {
    let folder = Folder::with_bug(CORRECT);
    // Its second run leaves half a program in its place, which crashes four times and is then whole.
    let half = r#"echo >>calls; [ $(wc -l <calls) -ge 4 ] && cp whole next && mv next planted; kill -s SEGV $$"#;
    folder.script("half", half);
    folder.script("whole", r#"cp "$1" "$2""#);
    folder.script("planted", r#"[ -e ran ] && mv half planted; : >ran; cp "$1" "$2""#);
    assert_has(&folder.hunt(0, "--variants 6").stderr, "has been rebuilt");
    assert_eq!(folder.json("hunt/summary.json")["targets"]["cc"]["passed"], 6);
}

#[test]
fn a_program_that_is_missing_for_a_while_does_not_end_the_hunt() {
    let folder = Folder::with_bug(CORRECT);
    folder.script(
        "planted",
        r#"echo >>calls; case $(wc -l <calls | tr -d ' ') in 3 | 4 | 5) exit 127 ;; esac; cp "$1" "$2""#,
    );
    folder.hunt(0, "--variants 4");
    assert_eq!(folder.json("hunt/summary.json")["targets"]["cc"]["passed"], 4);
}

#[test]
#[cfg(target_os = "linux")]
fn a_driver_that_runs_out_of_memory_is_started_again() {
    let folder = Folder::with_bug(CORRECT);
    folder.plant_in_driver("vulkan", &format!("FAILURES = {:?}", folder.path("failures")));
    folder.morph(0, &format!("{} --target driver.toml --variants 6", crate::HUNT));
    assert!(folder.text("failures").len() >= 2);
    assert_eq!(folder.json("hunt/summary.json")["targets"]["driver"]["passed"], 6);
}
