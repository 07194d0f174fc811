//! The command line of spirv-fuzz, for existing scripts.

fn main() -> std::process::ExitCode {
    spirv_morph::cli::compat::main()
}
