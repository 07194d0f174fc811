#version 460
// glslang -V --target-env vulkan1.1 attachment-labels.frag -o attachment-labels.spv
// Mixes the integers of two input attachments, one of which it passes to a function.
layout(input_attachment_index = 0, set = 0, binding = 0) uniform usubpassInput labels;
layout(input_attachment_index = 1, set = 0, binding = 1) uniform isubpassInput offsets;
layout(location = 0) out uvec4 mixed;

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

uint digest(usubpassInput source, uint h) {
  uvec4 texel = subpassLoad(source);
  for (int i = 0; i < 4; i++) {
    if ((texel[i] & 3u) == 3u) return h + uint(i);
    h = fold(h, texel[i]);
  }
  return h;
}

void main() {
  uvec2 pixel = uvec2(gl_FragCoord.xy);
  uint h = digest(labels, pixel.x + 8u * pixel.y);
  mixed = subpassLoad(labels);
  switch (h % 3u) {
    case 0u: mixed += uvec4(subpassLoad(offsets)); break;
    case 1u: mixed.xy = uvec2(subpassLoad(offsets).wz);
    default: mixed.z ^= h;
  }
  mixed.w = fold(mixed.w, h);
}
