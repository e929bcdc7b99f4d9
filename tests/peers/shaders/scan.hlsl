// A prefix sum in HLSL, with structured and raw buffers and a matrix among the constants.
struct Item { float weight; uint count; };
[[vk::binding(0)]] StructuredBuffer<Item> items;
[[vk::binding(1)]] RWStructuredBuffer<float> sums;
[[vk::binding(2)]] RWByteAddressBuffer counters;
[[vk::binding(3)]] cbuffer Constants { float2x2 turn; float bias; };
groupshared float cells[64];

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint own : SV_GroupIndex) {
    uint length, stride, old;
    items.GetDimensions(length, stride);
    cells[own] = id.x < length ? items[min(id.x, length - 1)].weight : 0;
    if (id.x < length) counters.InterlockedAdd(4, items[id.x].count, old);
    [unroll] for (uint step = 1; step < 64; step *= 2) {
        GroupMemoryBarrierWithGroupSync();
        float earlier = own >= step ? cells[(own - step) & 63] : 0;
        GroupMemoryBarrierWithGroupSync();
        cells[own] += earlier;
    }
    sums[id.x] = mul(turn, float2(cells[own], saturate(bias))).x;
}
