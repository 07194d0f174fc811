#version 460
// glslang -V --target-env vulkan1.1 sized-butterfly.comp -o sized-butterfly.spv
// Sorts and scans by shuffles in uniform flow, and uses the size itself. It needs full subgroups of 8.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_clustered : require
layout(local_size_x = 16) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(std140, set = 0, binding = 1) uniform Params { uint one; uint limit; } u;

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

uint exchange(uint value, uint span, uint distance) {
  uint other = subgroupShuffleXor(value, distance);
  bool keepsLow = ((gl_SubgroupInvocationID & span) == 0u) == ((gl_SubgroupInvocationID & distance) == 0u);
  return keepsLow ? min(value, other) : max(value, other);
}

void main() {
  uint slot = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
  uint value = data[slot];
  for (uint span = 2u; span <= gl_SubgroupSize; span *= 2u) {
    for (uint distance = span / 2u; distance >= u.one; distance /= 2u) value = exchange(value, span, distance);
  }
  uint h = fold(subgroupExclusiveAdd(value), subgroupClusteredAdd(value, 4u));
  data[slot] = fold(h, gl_SubgroupSize + 100u * gl_NumSubgroups) + value;
}
