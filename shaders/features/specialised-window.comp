#version 460
// glslang -V --target-env vulkan1.1 specialised-window.comp -o specialised-window.spv
// Its workgroup size, array lengths, loop bounds and branches are all specialised to other values than these.
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint taps = 2u;
layout(constant_id = 2) const bool mirrors = false;
layout(constant_id = 3) const int mode = 0;
layout(constant_id = 4) const float gain = 1.0;
const uint span = 2u * taps + 1u;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };

shared uint staged[gl_WorkGroupSize.x];

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

uint neighbour(uint lane, uint distance) {
  uint index = (lane + distance) % gl_WorkGroupSize.x;
  return staged[mirrors ? gl_WorkGroupSize.x - 1u - index : index];
}

void main() {
  uint lane = gl_LocalInvocationIndex;
  staged[lane] = data[lane];
  barrier();
  uint window[span];
  for (uint i = 0u; i < span; i++) window[i] = neighbour(lane, i);
  uint h = uint(float(lane) * gain);
  for (uint i = 0u; i < span; i++) {
    switch (mode) {
      case 0: h += window[i]; break;
      case -2: h = fold(h, window[span - 1u - i]); break;
      default: h ^= window[i];
    }
  }
  data[lane] = h;
}
