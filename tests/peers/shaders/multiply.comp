// A tiled matrix product, with its tile and its workgroup's size given by specialisation constants.
#version 450
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const float ALPHA = 1.0;
layout(constant_id = 3) const bool ADDS = false;
layout(constant_id = 4) const int SHIFT = -3;
const uint TILE = gl_WorkGroupSize.x;
const int BIAS = (SHIFT * 2 + 1) / 2 + (ADDS ? 10 : 20);

layout(binding = 0) restrict readonly buffer A { float a[]; };
layout(binding = 1) restrict readonly buffer B { float b[]; };
layout(binding = 2) restrict buffer C { float c[]; };
layout(push_constant) uniform Shape { uint k; uvec2 size; float beta; };
shared float tiles[2][TILE * (TILE + 1)];

void main() {
    uvec2 at = gl_GlobalInvocationID.xy, own = gl_LocalInvocationID.xy;
    float sum = 0;
    for (uint start = 0; start < k; start += TILE) {
        bvec2 inside = lessThan(start + own, uvec2(k));
        tiles[0][own.y * (TILE + 1) + own.x] = inside.x && at.y < size.y ? a[at.y * k + start + own.x] : 0;
        tiles[1][own.y * (TILE + 1) + own.x] = inside.y && at.x < size.x ? b[(start + own.y) * size.x + at.x] : 0;
        barrier();
        for (uint i = 0; i < TILE; i++) sum += tiles[0][own.y * (TILE + 1) + i] * tiles[1][i * (TILE + 1) + own.x];
        barrier();
    }
    if (any(greaterThanEqual(at, size))) return;
    uint cell = at.y * size.x + at.x;
    c[cell] = ALPHA * sum + (ADDS ? beta * c[cell] : 0) + BIAS;
}
