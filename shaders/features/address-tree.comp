#version 460
// glslang -V --target-env vulkan1.2 address-tree.comp -o address-tree.spv
// Links the nodes of a pool into a search tree, and walks it in order with a stack of pointers.
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 1) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Node {
  Node child[2];
  uint key;
  uint children;
};
layout(std430, set = 0, binding = 0) buffer Data { uint data[]; };
layout(std140, set = 0, binding = 1) uniform Params { Node pool; uint count; uint one; } u;

struct Frame { Node node; uint depth; };

uint fold(uint h, uint v) { return (h ^ h >> 15) * 0x2c1b3c6du + v * 0x297a2d39u + 7u; }

bool has(Node node, uint side) { return (node.children >> side & 1u) != 0u; }

void insert(Node root, Node fresh) {
  Node at = root;
  for (;;) {
    uint side = fresh.key < at.key ? 0u : u.one;
    if (!has(at, side)) {
      at.child[side] = fresh;
      at.children |= 1u << side;
      return;
    }
    at = at.child[side];
  }
}

void main() {
  for (uint i = 0u; i < u.count; i++) {
    Node fresh = u.pool + i;
    fresh.key = data[i];
    fresh.children = 0u;
    if (i != 0u) insert(u.pool, fresh);
  }

  Frame stack[8];
  uint top = 0u, written = 0u, h = 1u;
  Frame now = Frame(u.pool, 0u);
  bool descends = true;
  while (descends || top != 0u) {
    if (descends) {
      stack[top++] = now;
      descends = has(now.node, 0u);
      if (descends) now = Frame(now.node.child[0], now.depth + 1u);
      continue;
    }
    now = stack[--top];
    h = fold(h, now.node.key + now.depth);
    data[written++] = h;
    descends = has(now.node, 1u);
    if (descends) now = Frame(now.node.child[1], now.depth + 1u);
  }
}
