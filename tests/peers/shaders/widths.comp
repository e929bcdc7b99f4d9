// Numbers of 8, 16 and 64 bits, in buffers and in push constants.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_atomic_int64 : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Bytes { i8vec4 bytes[]; };
layout(binding = 1) buffer Halves { f16vec2 halves[]; };
layout(binding = 2) buffer Longs { uint64_t sum; int64_t longs[]; };
layout(binding = 3) buffer Doubles { dvec2 doubles[]; };
layout(push_constant) uniform Constants { uint8_t shift; int16_t factor; double scale; int8_t added[3]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    i8vec4 own = bytes[i];
    bytes[i] = own.wzyx + added[i % 3];
    halves[i] = halves[i].yx * float16_t(0.5) + float16_t(own.x);
    longs[i] = (int64_t(int16_t(own.y) * factor) << shift) + pack32(own);
    atomicAdd(sum, uint64_t(i) << 33);
    doubles[i] = dvec2(sqrt(doubles[i].x), scale / doubles[i].y);
}
