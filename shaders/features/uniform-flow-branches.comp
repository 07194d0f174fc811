#version 460
// glslang -V --target-env vulkan1.1 uniform-flow-branches.comp -o uniform-flow-branches.spv
// Subgroups go different ways, and each comes together again after a divergent if. It needs full subgroups of 8.
#extension GL_EXT_subgroup_uniform_control_flow : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 24) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(std140, set = 0, binding = 1) uniform Params { uint one; uint limit; } u;

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

uint soften(uint value) {
  uint result = value;
  if (value > u.limit) result = fold(value, 3u) % 1000u;
  return result;
}

void main() [[subgroup_uniform_control_flow]] {
  uint slot = gl_SubgroupID * 8u + gl_SubgroupInvocationID;
  uint value = data[slot];
  uint h = slot;
  if (gl_SubgroupID != u.one) {
    if (value % 2u == 0u) h = fold(h, value);
    else value = soften(value);
    h = fold(h, subgroupAdd(value));
    if (subgroupAny(value % 16u == 3u)) h += subgroupBallot(value > u.limit).x;
  } else {
    for (uint i = 0u; i < value % 4u; i++) h = fold(h, i);
    h = fold(h, subgroupInclusiveAdd(h));
  }
  data[slot] = fold(h, subgroupXor(h));
}
