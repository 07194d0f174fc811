//! The Vulkan runner of spirv-morph.
