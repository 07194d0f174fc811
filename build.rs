//! Links `spirv-fuzz` at a fixed address. A run takes a few milliseconds, and the loader would otherwise start each by
//! patching the thousands of pointers in its tables.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) && !is_static {
        println!("cargo::rustc-link-arg-bin=spirv-fuzz=-no-pie");
    }
}
