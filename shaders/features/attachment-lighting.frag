#version 460
// glslang -V --target-env vulkan1.1 attachment-lighting.frag -o attachment-lighting.spv
// Lights a pixel from what an earlier pass left in two input attachments.
layout(input_attachment_index = 0, set = 0, binding = 0) uniform subpassInput albedo;
layout(input_attachment_index = 1, set = 0, binding = 1) uniform subpassInput normal;
layout(location = 0) out vec4 colour;

float facing(vec3 direction) {
  float amount = dot(subpassLoad(normal).xyz, direction);
  if (amount < 0.25) return 0.25;
  return min(amount, 1.0);
}

void main() {
  vec4 base = subpassLoad(albedo);
  vec3 lit = vec3(0.0);
  for (int i = 0; i < 3; i++) {
    if ((int(gl_FragCoord.x) + i) % 4 == 0) continue;
    vec3 direction = vec3(0.25);
    direction[i] = 0.5;
    lit += base.rgb * facing(direction) * 0.25;
  }
  colour = vec4(lit, base.a > 0.5 ? base.a : subpassLoad(normal).w);
}
