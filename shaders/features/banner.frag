#version 460
// glslang -V --target-env vulkan1.1 banner.frag -o banner.frag.spv
// Stripes what banner.vert draws. It declares a buffer that only the vertex shader uses.
layout(location = 0) in vec4 tint;
layout(location = 1) flat in uint label;
layout(location = 2, component = 0) noperspective in vec2 place;
layout(location = 2, component = 2) noperspective in float glow;
layout(std140, set = 0, binding = 0) uniform Params { uvec4 seeds; } u;
layout(location = 0) out vec4 colour;

float stripe(uint column) {
  float level = 0.0;
  for (uint bit = 0u; bit < 3u; bit++) {
    if ((label >> (column + bit) % 32u & 1u) != 0u) level += 0.125;
  }
  return level;
}

void main() {
  uvec2 pixel = uvec2(gl_FragCoord.xy);
  colour = tint * 0.5 + vec4(place * 0.125 + 0.125, glow * 0.25, 0.0);
  if (pixel.y % 2u == label % 2u) colour.a = stripe(pixel.x);
}
