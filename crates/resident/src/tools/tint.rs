//! `tint [--format wgsl] IN.wgsl`, as a check alone, through the Dawn in npm's `webgpu`.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde::Deserialize;

use super::{Exit, StandIn, read};

const SCRIPT: &str = include_str!("tint.mjs");

/// Starts each of the script's answers, and so tells it from what Dawn prints.
const MARK: &str = "messages: ";

#[derive(Deserialize)]
struct Message {
    /// `error`, `warning` or `note`.
    severity: String,
    line: u64,
    column: u64,
    text: String,
}

pub(super) struct Tint {
    files: Vec<PathBuf>,
    node: Child,
    answers: BufReader<ChildStdout>,
}

impl Tint {
    pub(super) fn start(files: &[PathBuf]) -> Result<Tint, String> {
        let [program, package] = files else { return Err("Tint needs Node and the folder of webgpu".into()) };
        let mut command = Command::new(program);
        command.args(["--input-type=module", "--eval", SCRIPT, "--"]).arg(package);
        // It stays in our process group, so the limits that we are under count it too.
        let node = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut node = node.map_err(|error| format!("cannot run {}: {error}", program.display()))?;
        let answers = BufReader::new(node.stdout.take().ok_or("Node has no output")?);
        Ok(Tint { files: files.to_vec(), node, answers })
    }

    fn ask(&mut self, source: &str) -> Option<Vec<Message>> {
        let request = serde_json::to_string(source).ok()? + "\n";
        self.node.stdin.as_mut()?.write_all(request.as_bytes()).ok()?;
        let answer = (&mut self.answers).lines().map_while(Result::ok).find(|line| line.starts_with(MARK))?;
        serde_json::from_str(&answer[MARK.len()..]).ok()
    }
}

impl StandIn for Tint {
    fn run(&mut self, args: &[String]) -> Result<Exit, String> {
        // The program needs a format, unless it was built with its SPIR-V writer.
        let args: Vec<&str> = args.iter().map(String::as_str).collect();
        let ([file] | ["--format", "wgsl", file] | [file, "--format", "wgsl"]) = args[..] else {
            return Err("this Tint only checks, so give it one WGSL file and no more".into());
        };
        let source = String::from_utf8_lossy(&read(file)?).into_owned();
        if !matches!(self.node.try_wait(), Ok(None)) {
            *self = Tint::start(&self.files)?;
        }
        let Some(messages) = self.ask(&source) else {
            let _ = self.node.kill();
            let end = self.node.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
            return Err(format!("Node gave no answer ({end})"));
        };
        let line = |it: &Message| format!("{file}:{}:{} {}: {}\n", it.line, it.column, it.severity, it.text);
        let is_rejected = messages.iter().any(|message| message.severity == "error");
        Ok(Exit { status: is_rejected.into(), printed: messages.iter().map(line).collect() })
    }
}

impl Drop for Tint {
    fn drop(&mut self) {
        let _ = self.node.kill();
        let _ = self.node.wait();
    }
}
