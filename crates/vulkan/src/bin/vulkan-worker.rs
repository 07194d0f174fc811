//! The driver's process for this crate's tests and examples. The `spirv-morph` binary is its own.

fn main() -> std::io::Result<()> {
    spirv_morph_vulkan::serve()
}
