#version 460
// glslang -V --target-env vulkan1.1 reconverge-calls.comp -o reconverge-calls.spv
// Takes ballots around early returns, nested ifs and a switch. It needs full subgroups of 8.
#extension GL_EXT_maximal_reconvergence : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 16) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(std140, set = 0, binding = 1) uniform Params { uint one; uint limit; } u;

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

uint search(uint value) {
  for (uint i = 0u; i < 3u; i++) {
    if ((value >> 2u * i & 3u) == 0u) return subgroupBallot(true).x + i;
    value += subgroupBallotBitCount(subgroupBallot(value > u.limit));
  }
  return subgroupAdd(value);
}

uint grade(uint value) {
  if (value < u.limit) {
    if (value % 2u == u.one) return subgroupMax(value);
    value = subgroupExclusiveAdd(value);
  }
  return fold(value, subgroupBallot(true).x);
}

void main() [[maximally_reconverges]] {
  uint slot = gl_SubgroupID * 8u + gl_SubgroupInvocationID;
  uint value = data[slot];
  uint h = search(value);
  h = fold(h, subgroupBallot(true).x);
  if (value % 3u != 0u) {
    h = fold(h, grade(value));
    h = fold(h, subgroupOr(1u << slot));
  } else {
    h += subgroupAdd(slot);
  }
  // Each case has one value, so who runs it together is settled.
  switch (value % 3u) {
    case 0u: h = fold(h, subgroupMin(value)); break;
    case 1u:
      if (value > u.limit) break;
      h = fold(h, subgroupBallot(true).x);
      break;
    case 2u: h += subgroupElect() ? 5u : 9u; break;
  }
  data[slot] = h;
  if (value % 4u == 0u) return;
  data[slot] = fold(h, subgroupAdd(h));
}
