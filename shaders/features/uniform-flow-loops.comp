#version 460
// glslang -V --target-env vulkan1.1 uniform-flow-loops.comp -o uniform-flow-loops.spv
// Each subgroup loops until its own invocations are done, and one leaves early. It needs full subgroups of 8.
#extension GL_EXT_subgroup_uniform_control_flow : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 24) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(std140, set = 0, binding = 1) uniform Params { uint one; uint limit; } u;

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

uint spread(uint value) {
  if (subgroupAll(value < u.limit)) return subgroupMin(value);
  return subgroupMax(value) - value;
}

void main() [[subgroup_uniform_control_flow]] {
  uint slot = gl_SubgroupID * 8u + gl_SubgroupInvocationID;
  uint value = data[slot];
  uint h = spread(value);
  for (uint round = 0u; subgroupAny(value > 20u); round += u.one) {
    if (round == gl_SubgroupID + u.one) {
      value /= 3u;
      continue;
    }
    while (value % 4u != 0u) value--;
    h = fold(h, subgroupAdd(value) + spread(value));
    value /= 4u;
    if (gl_SubgroupID == 2u && round == u.one) {
      data[slot] = fold(h, subgroupOr(value));
      return;
    }
  }
  data[slot] = fold(h, subgroupBallot(value % 2u == 0u).x);
}
