//! What compilers print, and what files are called, stays text.

use std::fs;

use crate::common::{Folder, assert_has};
use crate::{CORRECT, morph};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[test]
fn markup_and_shell_syntax_do_nothing() {
    let folder = Folder::with_bug(CORRECT);
    let name = format!("{MARKUP} it's $(touch ran) `touch ran` \"&amp;");
    let message = format!(
        "error: {MARKUP} $(touch ran) `touch ran` ; touch ran\n```\n</textarea></pre><script>\n\u{1b}[31m{{{{ 1 }}}}\n"
    );
    folder.write("message", [message.as_bytes(), b"\xff\0\n"].concat());
    folder.script("compiler", r#"spirv-dis "$2" | grep -q OpLogicalNot || exit 0; cat "$MESSAGE"; exit 1"#);
    fs::rename(folder.path("compiler"), folder.path(&name)).unwrap();
    fs::rename(folder.path("choose.spvasm"), folder.path(format!("{name}.spvasm"))).unwrap();
    let quoted = format!("'./{}'", name.replace('\'', r"'\''"));
    let [target, run, path] =
        [name.clone(), format!("{quoted} {quoted} {{in}}"), folder.path("message").display().to_string()]
            .map(|text| serde_json::to_string(&text).unwrap());
    folder.write("cc.toml", format!("[targets.{target}]\nrun = {run}\nenv = {{ MESSAGE = {path}, OTHER = {target} }}"));
    let flags = "--target cc.toml --only swap_conditional_branch_operands --steps 1 --seed 1 --variants 8";
    let ran = folder.run(1, morph().arg("hunt").arg(format!("{name}.spvasm")).args(flags.split(' ')));
    assert!(!ran.stdout.contains('\u{1b}'));

    let (path, finding) = folder.only_finding("hunt");
    for page in ["index.html".into(), format!("findings/{}.html", finding["id"].as_str().unwrap())] {
        let html = folder.text(&format!("hunt/report/{page}"));
        assert_has(&html, "&lt;img src=x onerror");
        assert_eq!(["<img", "<script", "&amp;amp;"].map(|part| html.matches(part).count().min(2)), [0, 1, 2], "{html}");
    }

    let summary = folder.text("hunt/report/summary.md");
    assert_eq!(summary.matches("&#60;img src=x onerror").count(), 3, "{summary}");
    assert!(!summary.contains("<img") && !summary.contains('`'), "{summary}");

    let issue = folder.text(&format!("{path}/issue.md"));
    let mut fence = None;
    for line in issue.lines() {
        let ticks = line.len() - line.trim_start_matches('`').len();
        match fence {
            Some(opening) if ticks >= opening => fence = None,
            None if ticks >= 3 => fence = Some(ticks),
            None => assert!(line.split("``").step_by(2).all(|outside| !outside.contains('<')), "{line}"),
            Some(_) => {}
        }
    }
    assert_eq!(fence, None);

    folder.repro(0, &path);
    let commands = issue.split("```sh\n").nth(1).unwrap().split("\n```").next().unwrap();
    let search = format!("{}:{}", folder.path("").display(), std::env::var("PATH").unwrap());
    folder.write("commands", format!("cd {path}\n{commands}"));
    folder.run(1, std::process::Command::new("sh").arg("commands").env("PATH", search));
    assert!(!folder.path("ran").exists() && !folder.path(&path).join("ran").exists());
}

#[test]
fn a_page_stays_small_and_outlives_missing_files() {
    let folder = Folder::with_bug(crate::CRASH);
    folder.hunt(1, "--variants 4");
    let (path, finding) = folder.only_finding("hunt");
    let lines = |prefix: &str| format!("{prefix}{}\n", "OpNop ".repeat(10)).repeat(50_000);
    folder.write(&format!("{path}/variant.diff"), format!("@@ -1,50000 +1,50000 @@\n{}{}", lines("-"), lines("+")));
    folder.write(&format!("{path}/reduced.spvasm"), lines(""));
    folder.write(&format!("{path}/output.txt"), "x".repeat(5_000_000));
    fs::remove_file(folder.path(&path).join("variant.transformations")).unwrap();
    folder.morph(0, "report hunt");
    let page = folder.text(&format!("hunt/report/findings/{}.html", finding["id"].as_str().unwrap()));
    assert!(page.len() < 500_000, "{}", page.len());
    assert_has(&page, "98,801 more lines in");
    assert!(!page.contains(folder.path("").to_str().unwrap()));
}
