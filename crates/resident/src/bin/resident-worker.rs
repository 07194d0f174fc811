//! `spirv-morph resident` alone, for this crate's tests.

fn main() -> std::process::ExitCode {
    spirv_morph_resident::main(std::env::args_os().skip(2).collect())
}
