//! GLSL, and `glslang`, which compiles it.
