// Lanes with equal keys leave the loop together, and must not meet those of other keys before the break.
#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 96) in;
layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) buffer Results { uvec3 r[]; };

uint peers() { return subgroupBallotBitCount(subgroupBallot(true)); }

void main() {
    uint i = gl_LocalInvocationIndex, key = keys[i];
    // With no other exit, spirv-opt would move the block that breaks out of the loop.
    for (uint tries = 0; tries < gl_SubgroupSize; tries++) {
        if (key == subgroupBroadcastFirst(key)) {
            r[i].x = subgroupAdd(i);
            break;
        }
    }
    for (uint round = 0; round < gl_SubgroupSize; round++) {
        if (round == key) {
            for (uint again = 0; again <= key; again++) r[i].y += peers();
            break;
        }
    }
    r[i].z = peers();
}
