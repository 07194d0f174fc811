#version 460
// glslang -V --target-env vulkan1.3 specialised-rounds.comp -o specialised-rounds.spv
// What is dead with the defaults is live with the given values, and its workgroup size is given by ids.
layout(local_size_x_id = 7, local_size_y = 2) in;
layout(constant_id = 0) const uint rounds = 0u;
layout(constant_id = 1) const bool scrambles = false;
layout(constant_id = 2) const uint shift = 0u;
const uvec2 keys = uvec2(rounds + 11u, 1u << shift);
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

uint scramble(uint value) {
  if (!scrambles) return value;
  return fold(value, keys.x) >> shift;
}

void main() {
  uint lane = gl_LocalInvocationIndex;
  uint h = data[lane];
  for (uint i = 0u; i < rounds; i++) {
    h = scramble(h + keys[i % 2u]);
    if (h % 7u == shift) break;
  }
  data[lane] = h + gl_WorkGroupSize.x;
}
