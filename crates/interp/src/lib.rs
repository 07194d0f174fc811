//! The reference interpreter of spirv-morph.
