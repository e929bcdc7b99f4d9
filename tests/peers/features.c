// Makes LLVM emit the instructions that the cases and the corpus don't. `llvm_features.py` compiles it for the GPU
// and for the host, where one call of `item` stands for each work-item.

typedef unsigned u32;
typedef unsigned long long u64;
typedef _Float16 half;
typedef half half2 __attribute__((ext_vector_type(2)));
typedef short short2 __attribute__((ext_vector_type(2)));
typedef unsigned short ushort2 __attribute__((ext_vector_type(2)));
typedef unsigned char uchar4 __attribute__((ext_vector_type(4)));
typedef u32 u32x16 __attribute__((ext_vector_type(16)));

#define AS(type, value) __builtin_bit_cast(type, value)
#define CALLED static __attribute__((noinline))
#define ITEMS 128

// Floats from 2^-7 to 2^8 and halves from 2^-4 to 2^4, of either sign: no result is NaN or a denormal float.
static float single(u32 bits) { return AS(float, (bits & 0x87ffffff) + 0x3c000000); }
static half2 halves(u32 bits) { return AS(half2, (bits & 0x9fff9fff) + 0x2c002c00); }
static u32 fold(u64 bits) { return bits * 0x9e3779b97f4a7c15 >> 32 ^ bits; }

CALLED u32 recurse(u32 n, u32 seed) { return n < 2 ? seed + n : recurse(n - 1, seed) * 3 ^ recurse(n - 2, seed + 1); }
CALLED u32 twice(u32 a) { return 2 * a; }
CALLED u32 square(u32 a) { return a * a; }
static u32 (*const volatile functions[])(u32) = {twice, square};

CALLED void bump(u32 *anywhere, u32 by) { *anywhere = *anywhere * 5 + by; }

static u32 index_registers(const u32 *in, u32 from, u32 to, u32 value) {
    u32x16 vector;
    __builtin_memcpy(&vector, in, sizeof vector);
    vector[to % 16] = value;
    return vector[from % 16];
}

static void item(u32 id, u32 *out, const u32 *restrict in, u32 *shared) {
    u32 a = in[id], b = in[ITEMS + id], c = in[2 * ITEMS + id], row = 0;
    u64 wide = (u64)a << 32 | b;
    float x = single(a), y = single(b), z = single(c);
    half2 p = halves(a), q = halves(b), r = halves(c);
    short2 s = AS(short2, a), t = AS(short2, b);
#define PUT(value) out[ITEMS * row++ + id] = (value)

    PUT(recurse(a % 5, b));
    PUT(functions[a & 1](b));
    u32 own[2] = {a, b};
    shared[id] = c;
    bump(a & 1 ? &own[b & 1] : &shared[id], 7);
    PUT(own[0] ^ own[1] * 3 ^ shared[id] * 9);
    PUT(index_registers(in + id, a, b, c));
    PUT(index_registers(in, in[20], in[21], in[22]));

    PUT(fold(wide / (c >> a % 32 | 1)));
    PUT(fold((long long)wide % ((long long)c << b % 31 | 2)));
    PUT(__builtin_clzll(wide >> c % 40 | 1) + 64 * __builtin_ctzll(wide | 1ull << 63) + 4096 * __builtin_popcountll(wide));
    PUT(__builtin_bswap32(a) ^ __builtin_bitreverse32(b));
    PUT(__builtin_elementwise_add_sat((int)a, (int)b) ^ __builtin_elementwise_sub_sat(b, c));
    PUT(AS(u32, __builtin_elementwise_sub_sat(s, t) * t + __builtin_elementwise_max(s, t.yx)));
    PUT(AS(u32, AS(ushort2, a) >> (AS(ushort2, b) & 15)));
    PUT(AS(u32, AS(uchar4, a).wzxy * AS(uchar4, b) + AS(uchar4, c)));

    PUT(AS(u32, x / y));
    PUT(AS(u32, x * y + z));
    PUT(AS(u32, __builtin_sqrtf(__builtin_fabsf(x))));
    PUT(AS(u32, (float)p.y * (float)q.x + z));
    PUT(AS(u32, __builtin_fminf(__builtin_fmaxf(x, -2.5f), 3.5f) + __builtin_fminf(__builtin_fmaxf(y * z, 0), 1)));
    PUT(AS(u32, __builtin_roundf(x) + __builtin_rintf(y) * __builtin_ceilf(z)));
    PUT(AS(u32, (float)wide));
    PUT(fold((long long)(x * 1e12f)));
    PUT(fold(AS(u64, (double)x / (double)wide)));
    PUT(fold(AS(u64, __builtin_sqrt(wide) - __builtin_floor((double)x * y))));
    PUT(AS(u32, p * q.yx));
    PUT(AS(u32, __builtin_elementwise_min(p - q, -r)));
    PUT(AS(unsigned short, (half)(p.x / q.y)) | (p.y < r.x) << 16);

    u32 *totals = out + ITEMS * row;
    __atomic_fetch_add(&totals[0], a, __ATOMIC_RELAXED);
    __atomic_fetch_max((int *)&totals[1], (int)b, __ATOMIC_SEQ_CST);
    __atomic_fetch_xor((u64 *)&totals[2], wide, __ATOMIC_RELAXED);
    u32 seen = 0;
    while (!__atomic_compare_exchange_n(&totals[4], &seen, (seen + 1) * (c | 1) - 1, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

#ifdef __AMDGCN__
#define GLOBAL __attribute__((address_space(1)))
static __attribute__((address_space(3), loader_uninitialized)) u32 lds[ITEMS];

__attribute__((amdgpu_kernel)) void k(GLOBAL u32 *out, GLOBAL const u32 *restrict in) {
    item(__builtin_amdgcn_workitem_id_x(), (u32 *)out, (const u32 *)in, (u32 *)lds);
}
#else
void k(u32 *out, const u32 *in) {
    u32 shared[ITEMS];
    for (u32 id = 0; id < ITEMS; id++) {
        item(id, out, in, shared);
    }
}
#endif
