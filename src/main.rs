//! Finds bugs in SPIR-V compilers.

fn main() -> std::process::ExitCode {
    spirv_morph::cli::main()
}
