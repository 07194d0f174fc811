//! Names that a translator has to change. Steps record a position in this list, so it may only grow at its end.

#[rustfmt::skip]
pub(super) const NAMES: &[&str] = &[
    // Keywords and reserved words of GLSL.
    "active", "asm", "attribute", "buffer", "cast", "centroid", "coherent", "common", "discard", "double", "dvec2",
    "enum", "extern", "filter", "fixed", "flat", "goto", "half", "highp", "in", "inline", "inout", "input",
    "invariant", "layout", "mat4", "noperspective", "out", "output", "partition", "patch", "precise", "precision",
    "resource", "restrict", "sample", "sampler", "sampler2D", "shared", "sizeof", "smooth", "static", "struct",
    "subroutine", "superp", "switch", "template", "this", "typedef", "uint", "uniform", "union", "uvec4", "varying",
    "vec3", "void", "volatile", "true", "int8_t", "uint16_t", "int64_t", "float16_t", "u64vec2", "nonuniformEXT",
    "demote", "terminateInvocation", "subpassInput", "texture2D", "f16vec2", "devicecoherent",
    // Functions of GLSL that translated code calls.
    "abs", "all", "any", "atomicAdd", "barrier", "bitCount", "bitfieldExtract", "bitfieldInsert", "bitfieldReverse",
    "clamp", "dot", "equal", "findLSB", "findMSB", "floatBitsToInt", "floor", "fract", "frexp", "ldexp", "length",
    "lessThan", "max", "memoryBarrierShared", "min", "mix", "mod", "modf", "not", "pack32", "packUnorm4x8",
    "packUint2x32", "sign", "subgroupMin", "texture", "uaddCarry", "umulExtended", "unpack8", "unpackUnorm2x16",
    "usubBorrow", "roundEven", "isnan", "dFdx",
    // HLSL.
    "cbuffer", "column_major", "export", "float3", "float4x4", "groupshared", "line", "linear", "matrix",
    "min16float", "mul", "numthreads", "pass", "point", "register", "row_major", "snorm", "string", "technique",
    "triangle", "unorm", "vector", "asuint", "countbits", "frac", "lerp", "saturate", "ByteAddressBuffer",
    "SV_Position", "Texture2D",
    // MSL.
    "as_type", "assert", "bool2", "constant", "constexpr", "device", "fragment", "kernel", "metal", "namespace",
    "operator", "select", "thread", "threadgroup", "uchar", "ushort", "using", "vertex", "main0", "FLT_MAX",
    "INFINITY", "NAN", "M_PI_F", "and", "xor",
    // WGSL.
    "alias", "array", "atomic", "bitcast", "const_assert", "continuing", "diagnostic", "enable", "f32", "fn", "i32",
    "let", "loop", "override", "ptr", "requires", "self", "u32", "var", "vec2f", "vec4i", "workgroupBarrier", "NULL",
    "Self",
    // What spirv-cross and naga generate.
    "main", "main_1", "main_", "_", "__", "_1", "_10", "_20", "_101", "_102", "_m0", "_m1", "_e1", "_e2",
    "_101_ladder_break", "_RESERVED_IDENTIFIER_FIXUP_", "SPIRV_Cross_Input", "SPIRV_CROSS_CONSTANT_ID_0", "ResType",
    "spvDummy", "spvNMin", "spvUnsafeArray", "spvWorkaroundRowMajor", "stage_input", "gl_FragCoord",
    "gl_GlobalInvocationID", "gl_WorkGroupSize", "gl_Position", "gl_PerVertex", "gl_x", "GL_ES", "GL_core_profile",
    "VULKAN", "__LINE__", "_group_0_binding_0_cs", "global", "global_1", "local", "local_1", "loop_bound",
    "loop_init", "member", "member_1", "naga_div", "naga_modf", "param", "param_1", "phi_101_", "type_1", "unnamed",
    // Names that collide once they are made legal or unique.
    "i", "i_", "i_1", "i__1", "i1", "I", "x", "x_1", "x_1_1", "xy", "a.b", "a_b", "a-b",
    // No identifiers at all.
    "", " ", "1", "1x", "f(", "f(i1;", "@data", "$Globals", "type.Buffer", "a b", "a\nb", "a\"b", "a\\", "*/", "//", "%s",
    "{}", "#x", "\u{e9}", "\u{5909}\u{6570}", "\u{1f600}",
];
