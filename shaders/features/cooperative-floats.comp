#version 460
// glslang -V --target-env vulkan1.3 cooperative-floats.comp -o cooperative-floats.spv
// Multiplies 8 by 16 halves with 16 by 8, a tile at a time. All values are small integers, so nothing rounds.
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(std430, set = 0, binding = 0) buffer Sums { float sums[]; };
layout(std140, set = 0, binding = 1) uniform Params { uint one; uint tiles; } u;
layout(std430, set = 0, binding = 2) readonly buffer Factors { float16_t factors[]; };

#define Left coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB>
#define Sum coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>

Sum accumulate(Sum sum, uint tile) {
  Left left;
  Right right;
  coopMatLoad(left, factors, 8u * tile, 16u, gl_CooperativeMatrixLayoutRowMajor);
  coopMatLoad(right, factors, 128u + 8u * tile, 16u, gl_CooperativeMatrixLayoutColumnMajor);
  if (tile == u.one) left = -left;
  return coopMatMulAdd(left, right, sum);
}

void main() {
  Sum sum = Sum(0.5);
  for (uint tile = 0u; tile < u.tiles; tile++) sum = accumulate(sum, tile);
  Sum before;
  coopMatLoad(before, sums, 0u, 8u, gl_CooperativeMatrixLayoutRowMajor);
  coopMatStore(sum * 2.0 + before, sums, 64u, 8u, gl_CooperativeMatrixLayoutRowMajor);
}
