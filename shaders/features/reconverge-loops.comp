#version 460
// glslang -V --target-env vulkan1.1 reconverge-loops.comp -o reconverge-loops.spv
// Takes ballots and sums in divergent loops, with breaks and continues. It needs full subgroups of 8.
#extension GL_EXT_maximal_reconvergence : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 16) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(std140, set = 0, binding = 1) uniform Params { uint one; uint limit; } u;

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

uint present() { return subgroupBallot(true).x; }

void main() [[maximally_reconverges]] {
  uint slot = gl_SubgroupID * 8u + gl_SubgroupInvocationID;
  uint value = data[slot];
  uint h = slot;
  for (uint i = 0u; i < 2u + value % 3u; i += subgroupMin(u.one + (value >> i & 1u))) {
    h = fold(h, present());
    if ((value + i) % 4u == 0u) {
      h = fold(h, subgroupAdd(value));
      continue;
    }
    uint left = value % 5u;
    do {
      h += subgroupInclusiveAdd(left);
      if ((h & 7u) == 0u) {
        h = fold(h, present());
        break;
      }
    } while (left-- != 0u);
    if (value > u.limit && i == u.one) {
      h = fold(h, subgroupMax(value) + present());
      break;
    }
    h ^= subgroupXor(h);
  }
  data[slot] = fold(h, present());
}
