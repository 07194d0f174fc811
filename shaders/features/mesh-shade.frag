#version 460
// glslang -V --target-env vulkan1.2 mesh-shade.frag -o mesh-shade.spv
// Colours what mesh-tiles.mesh draws, from an input of the vertex and one of the primitive.
#extension GL_EXT_mesh_shader : require
layout(location = 0) flat in uint shade;
layout(location = 1) perprimitiveEXT flat in uint side;
layout(location = 0) out uvec4 colour;

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

void main() {
  uvec2 pixel = uvec2(gl_FragCoord.xy);
  uint h = shade;
  for (uint i = 0u; i <= side % 3u; i++) h = fold(h, pixel[i % 2u]);
  colour = uvec4(h, shade, side, 1u);
}
