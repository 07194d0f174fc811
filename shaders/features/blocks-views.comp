#version 460
// glslang -V --target-env vulkan1.2 blocks-views.comp -o blocks-views.spv
// Writes workgroup memory as words, and reads it as vectors and as records. The three blocks alias.
#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 4) in;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(std140, set = 0, binding = 1) uniform Params { uint one; uint limit; } u;

struct Record { uint key; uvec2 pair; };
shared Words { uint words[16]; };
shared Quads { uvec4 quads[4]; };
shared Records { layout(offset = 16) Record records[3]; };

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

uint stir(uint lane, uint i, uint h) {
  uint before = quads[lane][i];
  words[4u * lane + i] = fold(before, h);
  uint after = quads[lane][i];
  if (after % 2u == u.one) quads[lane].w += before;
  return fold(after, words[4u * lane + 3u]);
}

void main() {
  uint lane = gl_LocalInvocationIndex;
  for (uint i = 0u; i < 4u; i++) words[4u * lane + i] = data[4u * lane + i];
  uint h = lane;
  for (uint i = 0u; i < 3u; i++) h = stir(lane, i, h);
  barrier();
  Record record = records[lane % 3u];
  h = fold(h, record.key + record.pair.x * record.pair.y);
  barrier();
  if (lane < 3u) records[lane].pair = uvec2(h, record.key);
  barrier();
  for (uint i = 0u; i < 4u; i++) data[4u * lane + i] = fold(h, quads[3u - lane][i]);
}
