//! Gives the binaries the main stack on Windows that they have on Linux, so that a deep module which is fine on one does
//! not crash the built-in naga on the other.

use std::env;

const STACK_BYTES: usize = 8 << 20;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    match env::var("TARGET").unwrap_or_default() {
        target if target.ends_with("windows-msvc") => println!("cargo::rustc-link-arg-bins=/STACK:{STACK_BYTES}"),
        target if target.contains("windows-gnu") => println!("cargo::rustc-link-arg-bins=-Wl,--stack,{STACK_BYTES}"),
        _ => {}
    }
}
