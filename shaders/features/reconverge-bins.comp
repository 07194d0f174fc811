#version 460
// glslang -V --target-env vulkan1.1 reconverge-bins.comp -o reconverge-bins.spv
// Serves one key in each turn of a loop, and sums in the block that leaves it. The subgroup size cannot show.
#extension GL_EXT_maximal_reconvergence : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 16) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(std140, set = 0, binding = 1) uniform Params { uint one; uint limit; } u;

shared uint bins[4];

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

void add(uint key, uint value) {
  uint sum;
  bool leads;
  for (;;) {
    if (key == subgroupBroadcastFirst(key)) {
      sum = subgroupAdd(value);
      leads = subgroupElect();
      break;
    }
  }
  if (leads) atomicAdd(bins[key], sum);
}

void main() [[maximally_reconverges]] {
  uint lane = gl_LocalInvocationIndex;
  if (lane < 4u) bins[lane] = 0u;
  barrier();
  uint value = data[lane];
  for (uint i = 0u; i <= value % 3u; i += u.one) {
    if (value > u.limit) add(i, subgroupAll(value > u.limit) ? value : 0u);
    else add((value + i) % 4u, fold(lane, i));
  }
  barrier();
  data[lane] = fold(value, bins[lane % 4u]);
}
