#version 460
// glslang -V --target-env vulkan1.1 replicated-vectors.comp -o replicated-vectors.spv
// Splats constants and computed values into vectors, arrays and matrices, as replicated composites.
#pragma use_replicated_composites
layout(local_size_x = 2) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(std140, set = 0, binding = 1) uniform Params { uint one; uint limit; } u;
layout(constant_id = 0) const uint bias = 5u;

const uvec4 masks[3] = uvec4[3](uvec4(4095u), uvec4(4095u), uvec4(4095u));

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

uvec4 stir(uvec4 state, uint value) {
  if (value > u.limit) return state * uvec4(value) + uvec4(bias);
  return (state.yzwx ^ uvec4(value)) + uvec4(77u);
}

void main() {
  uint lane = gl_LocalInvocationIndex;
  uint first = data[4u * lane];
  uint history[3] = uint[3](first, first, first);
  uvec4 state = uvec4(lane, 1u, 2u, 3u);
  for (uint i = 0u; i < 4u; i += u.one) {
    state = stir(state, data[4u * lane + i]) & masks[i % 3u];
    if (state.x % 2u == 0u) history[i % 2u] += state.z;
  }
  vec2 column = vec2(float(first % 16u));
  vec2 product = mat2(column, column) * vec2(0.5) + vec2(float(state.y));
  for (uint i = 0u; i < 4u; i++) data[4u * lane + i] = fold(state[i], history[i % 3u]) + uint(product[i % 2u]);
}
