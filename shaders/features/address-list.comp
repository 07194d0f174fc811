#version 460
// glslang -V --target-env vulkan1.2 address-list.comp -o address-list.spv
// Each invocation walks a linked list from a pointer in the push constants, and counts its visits in the nodes.
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 4) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Node {
  Node next;
  uint value;
  uint more;
  uint visits;
  uint peak;
};
layout(push_constant) uniform Push { Node head; uint limit; } push;
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

uint visit(Node node, uint h) {
  atomicAdd(node.visits, h & 255u);
  if (node.value > push.limit) return fold(h, node.value);
  atomicMax(node.peak, h >> 4);
  return h + node.value;
}

Node skip(Node node, uint count) {
  for (uint i = 0u; i < count; i++) {
    if (node.more == 0u) break;
    node = node.next;
  }
  return node;
}

void main() {
  uint lane = gl_LocalInvocationIndex;
  uint h = data[lane];
  Node node = push.head;
  Node largest = node;
  while (true) {
    h = visit(node, h);
    if (node.value > largest.value) largest = node;
    if (node.more == 0u) break;
    node = skip(node, 1u + (h + lane) % 2u);
  }
  data[lane] = fold(h, largest.value);
}
