mod analyses;
mod build;
mod common;
mod shaders;
mod syntax;
mod verify;

const SHADERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shaders");
