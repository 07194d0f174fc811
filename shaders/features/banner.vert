#version 460
// glslang -V --target-env vulkan1.1 banner.vert -o banner.vert.spv
// Spreads its vertices over the target, and hands banner.frag flat, smooth and packed values.
layout(location = 0) in vec4 paint;
layout(std140, set = 0, binding = 0) uniform Params { uvec4 seeds; } u;
layout(location = 0) out vec4 tint;
layout(location = 1) flat out uint label;
layout(location = 2, component = 0) noperspective out vec2 place;
layout(location = 2, component = 2) noperspective out float glow;
invariant gl_Position;

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

vec2 corner(uint vertex) {
  if (vertex % 3u == 0u) return vec2(-1.0, -1.0) + float(vertex / 3u % 2u) * 2.0;
  return vertex % 3u == 1u ? vec2(1.0, -0.75) : vec2(-0.75, 1.0);
}

void main() {
  uint vertex = uint(gl_VertexIndex);
  uint h = uint(gl_InstanceIndex);
  for (uint i = 0u; i <= vertex % 3u + 1u; i++) h = fold(h, u.seeds[i]);
  label = h;
  place = corner(vertex);
  glow = float(h % 8u) * 0.125;
  tint = clamp(paint * 0.25, 0.0, 1.0);
  gl_Position = vec4(place, 0.5, 1.0);
}
