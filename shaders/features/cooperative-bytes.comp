#version 460
// glslang -V --target-env vulkan1.3 cooperative-bytes.comp -o cooperative-bytes.spv
// Each of two subgroups multiplies bytes from workgroup memory, and adds up the products.
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(std140, set = 0, binding = 1) uniform Params { uint one; uint limit; } u;

#define Left coopmat<uint8_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA>
#define Right coopmat<uint8_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB>
#define Sum coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>

shared uvec4 staged[12];

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

void main() {
  uint lane = gl_LocalInvocationIndex;
  if (lane < 12u) {
    for (uint i = 0u; i < 4u; i++) staged[lane][i] = fold(data[lane], i);
  }
  barrier();

  Left left;
  Right right;
  coopMatLoad(left, staged, gl_SubgroupID, 1u, gl_CooperativeMatrixLayoutRowMajor);
  coopMatLoad(right, staged, 4u, 1u, gl_CooperativeMatrixLayoutColumnMajor);
  Sum sums[2];
  sums[0] = Sum(u.one);
  sums[1] = Sum(7u);
  for (uint i = 0u; i < 3u; i += u.one) sums[i % 2u] = coopMatMulAdd(left, right, sums[i % 2u]);
  Sum sum = sums[0];
  if (u.limit > 100u) sum += sums[1] * 3u;
  // Which invocation holds which element is open, so this is never run.
  if (u.one == 0u) {
    for (int i = 0; i < sum.length(); i++) sum[i] = fold(sum[i], u.limit);
  }
  coopMatStore(sum, data, 16u + 64u * gl_SubgroupID, 8u, gl_CooperativeMatrixLayoutRowMajor);
}
