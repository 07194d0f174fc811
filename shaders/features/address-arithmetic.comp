#version 460
// glslang -V --target-env vulkan1.2 address-arithmetic.comp -o address-arithmetic.spv
// Computes addresses as 64-bit numbers and as pairs of words, and reads and writes through views that overlap.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 2) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Word { uint value; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Quads { uvec4 at[]; };
layout(push_constant) uniform Push {
  uint64_t start;
  uvec2 middle;  // 16 bytes after the start
  Words results;
} push;

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

Word after(uvec2 address, uint bytes) {
  uint carry;
  address.x = uaddCarry(address.x, bytes, carry);
  address.y += carry;
  return Word(address);
}

// The two may be the same word.
uint exchange(Word a, Word b, uint h) {
  uint before = b.value;
  a.value = fold(a.value, h);
  uint between = b.value;
  b.value = between + 3u;
  return fold(before, between) ^ a.value;
}

void main() {
  uint lane = gl_LocalInvocationIndex;
  uint own = 48u * lane;
  Quads quads = Quads(push.start + uint64_t(own));
  uint h = lane;
  for (uint i = 0u; i < 6u; i++) {
    Word a = Word(push.start + uint64_t(own + 16u + 4u * i));
    Word b = after(push.middle, own + 4u * (i % 2u == 0u ? i : h % 8u));
    h = exchange(a, b, h);
    if (h % 3u == 0u) continue;
    uvec4 quad = quads.at[1u + i / 4u];
    quads.at[0] += quad.wzyx;
    h = fold(h, quad[i % 4u] + uint(uint64_t(b) - push.start));
  }
  push.results.at[lane] = h;
}
