//! Child processes under limits of time and memory, for spirv-morph.
