// A histogram through shared memory. The last workgroup to finish adds up what the others wrote.
#version 450
#extension GL_EXT_null_initializer : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 16, local_size_y = 6) in;
layout(binding = 0) readonly buffer Values { int values[]; };
layout(binding = 1) coherent buffer Results {
    uint bins[8]; int least; int greatest; uint ors; uint xors; uint swapped; uint done; uint total; float halves;
    uint partial[4];
};
shared uint counts[8] = {};
shared uint sum = {};

void main() {
    uint own = gl_LocalInvocationIndex;
    int value = values[96 * gl_WorkGroupID.x + own];
    atomicAdd(counts[value & 7], 1);
    atomicAdd(sum, value);
    atomicMin(least, value);
    atomicMax(greatest, value, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    atomicOr(ors, value & 0xf0f);
    atomicXor(xors, value);
    atomicAdd(halves, 0.5);
    for (uint seen = 0, old; (old = atomicCompSwap(swapped, seen, seen + 3)) != seen;) seen = old;
    memoryBarrierShared();
    barrier();
    if (own < 8) atomicAdd(bins[own], counts[own]);
    if (own != 0) return;
    partial[gl_WorkGroupID.x] = sum;
    memoryBarrierBuffer();
    if (atomicAdd(done, 1) + 1 < gl_NumWorkGroups.x) return;
    memoryBarrierBuffer();
    for (uint i = 0; i < gl_NumWorkGroups.x; i++) total += partial[i];
}
