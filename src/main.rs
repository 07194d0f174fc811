//! The `spirv-morph` binary.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
