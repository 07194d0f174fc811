#version 460
// glslang -V --target-env vulkan1.2 blocks-widths.comp -o blocks-widths.spv
// Takes words of workgroup memory apart as halves and bytes, and counts in it with atomics.
#extension GL_EXT_shared_memory_block : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
layout(local_size_x = 4) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(std140, set = 0, binding = 1) uniform Params { uint one; uint limit; } u;

shared Words { uint total; uint words[4]; };
shared Halves { uint16_t totalHalves[2]; uint16_t halves[8]; };
shared Bytes { layout(offset = 4) uint8_t bytes[16]; };

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

void main() {
  uint lane = gl_LocalInvocationIndex;
  if (lane == 0u) total = u.limit;
  words[lane] = fold(data[lane], lane);
  uint h = 0u;
  for (uint i = 0u; i < 4u; i += u.one) {
    uint byte = uint(bytes[4u * lane + i]);
    if (byte < 64u) continue;
    halves[2u * lane + i / 2u] += uint16_t(byte);
    h = fold(h, words[lane]);
  }
  barrier();
  atomicAdd(total, uint(bytes[15u - lane]) << 12);
  barrier();
  data[lane] = fold(h, uint(totalHalves[lane % 2u]) + words[(lane + 1u) % 4u]);
}
