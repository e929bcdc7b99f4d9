// Buffer device addresses: links a list through them, and walks it.
#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 4) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430, buffer_reference_align = 16) buffer Node { Node next; uint value; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Start { Node nodes; uint skipped; Words results; };

void main() {
    uint i = gl_LocalInvocationIndex, sum = 0;
    Node own = nodes + i;
    own.next = i < 3 ? nodes[i + 1] : Node(uint64_t(0));
    memoryBarrierBuffer();
    barrier();
    for (Node node = Node(uvec2(own)); uint64_t(node) != 0; node = node.next) sum += node.value;
    Words(uint64_t(results) + 4 * skipped).at[int(i) - 1] = sum;
    barrier();
    own.next = Node(uint64_t(own - nodes));
}
