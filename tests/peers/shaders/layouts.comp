// Reads members of every explicit layout from bytes that count upward, and copies a struct between layouts.
#version 460
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 2) in;

struct Inner { vec3 v; float f; float list[2]; mat2x3 m; };
layout(std140, set = 1, binding = 0) uniform Padded {
    float first;                        // 0
    Inner inner;                        // 16: v 16, f 28, list 32 and 48, m 64 and 80
    layout(row_major) mat2x3 rows[2];   // 96 and 144, with rows 16 apart
} padded;
layout(scalar, set = 0, binding = 7) readonly buffer Tight { float first; vec3 points[3]; layout(row_major) mat3x2 m; } tight;
layout(std430, set = 0, binding = 2) buffer Results { float r[]; };
layout(std430, set = 1, binding = 4) buffer Copy { Inner inner; layout(row_major) mat2x3 rows; } copy;

void main() {
    uint i = gl_LocalInvocationID.x, n = 12 * i;
    Inner whole = padded.inner;
    r[n++] = whole.v.z;
    r[n++] = whole.f;
    r[n++] = padded.inner.list[i];
    r[n++] = whole.m[i][2];
    r[n++] = padded.inner.m[1][i];
    r[n++] = padded.rows[i][1][2];
    vec3 column = padded.rows[1][i];
    r[n++] = column.x;
    r[n++] = column.z;
    r[n++] = tight.points[i + 1].y;
    r[n++] = tight.points[i][i];
    mat3x2 m = tight.m;
    r[n++] = m[2][i];
    r[n++] = tight.m[i + 1].y;
    if (i == 0) {
        copy.inner = whole;
        copy.rows = padded.rows[0];
    }
}
