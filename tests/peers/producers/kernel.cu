// One kernel in CUDA and in HIP, with no SDK. The host computes the rows of `alone`; `producers.py` knows the others.
typedef unsigned int u32;
typedef unsigned long long u64;
enum { ITEMS = 128, BLOCK = 64 };

#if defined(__CUDA__) || defined(__HIP__)
#define ON_GPU
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))
#else
#define __device__
#define __constant__
#endif

struct Settings {
    char step;
    double scale;
    short offsets[3];
};

__constant__ u32 primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ float weights[4] = {0.5f, -1.25f, 3.0f};
__device__ const float *chosen[2] = {&weights[2], &weights[1]};

template <typename T, int N> struct Vector {
    T lanes[N];
    __device__ T &operator[](u32 index) { return lanes[index % N]; }
    template <typename F> __device__ T fold(T total, F step) const {
        for (T lane : lanes) total = step(total, lane);
        return total;
    }
};

template <typename T, int N> __device__ __attribute__((noinline)) Vector<T, N> sorted(Vector<T, N> vector) {
    for (int end = 1; end < N; end++)
        for (int at = end; at > 0 && vector[at] < vector[at - 1]; at--) {
            T lower = vector[at];
            vector[at] = vector[at - 1], vector[at - 1] = lower;
        }
    return vector;
}

struct Fields {
    u32 low : 5;
    int middle : 11;
    u64 high : 40;
};

struct Guard {
    u32 &count;
    __device__ ~Guard() { count = count * 3 + 1; }
};

typedef float float4 __attribute__((ext_vector_type(4)));

extern "C" __device__ void alone(const u32 *in, u32 *out, const Settings *settings, u32 id) {
    u32 a = in[id], b = in[ITEMS + id], row = 0;
    auto put = [&](u32 word) { out[row++ * ITEMS + id] = word; };
    auto put_float = [&](float value) {
        u32 bits;
        __builtin_memcpy(&bits, &value, 4);
        put(bits);
    };
    Vector<short, 5> shorts = {};
    for (u32 index = 0; index < 4; index++) shorts[index + b] = (short)(a >> 5 * index);
    put(sorted(shorts).fold(1, [](short total, short lane) { return (short)(total * 31 + lane); }));
    Vector<double, 3> doubles = {{a * settings->scale, (int)b / 7.0, -1.5}};
    put_float((float)sorted(doubles)[b]);
    put(primes[a & 7] * settings->step + settings->offsets[b % 3]);
    put_float(*chosen[a & 1] * weights[b & 3]);

    u64 wide = (u64)a << 32 | b;
    unsigned __int128 product = (unsigned __int128)wide * (wide ^ 0x9e3779b97f4a7c15);
    put((u32)(product >> (b & 127)));
    put((u32)((long long)wide / ((int)b >> 8 | 1)) ^ (u32)(wide % 1000003));
    put(__builtin_popcountll(wide) + 64 * __builtin_clz(a | 1) + 4096 * __builtin_ctzll(wide | 1ull << 63));
    put(__builtin_bswap32(a) ^ __builtin_bitreverse32(b));
    int sum;
    put(__builtin_sadd_overflow(a, b, &sum) ? 7 : sum);

    Fields fields = {a & 31, (int)b >> 21, wide >> 24};
    fields.middle /= 3, fields.high += a;
    put(fields.low + fields.middle + (u32)(fields.high >> 13));
    u32 count = a & 15;
    for (u32 turn = 0; turn < 9; turn++) {
        Guard guard{count};
        switch ((b >> 3 * turn) & 7) {
        case 0: continue;
        case 1: count += 100;
        case 2: case 5: count ^= turn; break;
        case 7: turn += 2; break;
        default: count += "producers"[turn];
        }
    }
    put(count);
    float4 vector = {(float)(a & 255), (float)(int)b, 0.25f, -2.0f};
    vector = vector.wzyx * vector + 1.5f;
    put_float(vector[a & 3] / __builtin_fabsf(vector.x - 0.75f));
}

#ifdef ON_GPU
#ifdef __HIP__
#define BOUNDS __attribute__((amdgpu_flat_work_group_size(1, BLOCK)))
__device__ u32 thread() { return __builtin_amdgcn_workitem_id_x(); }
__device__ u32 group() { return __builtin_amdgcn_workgroup_id_x(); }
__device__ u32 exchange(u32 value, u32 mask) { return __builtin_amdgcn_ds_bpermute((thread() ^ mask) * 4, value); }
__device__ u32 ballot(bool holds) { return __builtin_amdgcn_uicmp(holds, 0, 33) >> (thread() & 32); }
__device__ void synchronize() {
    __atomic_thread_fence(__ATOMIC_RELEASE);
    __builtin_amdgcn_s_barrier();
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
}
#else
#define BOUNDS __attribute__((launch_bounds(BLOCK, 2)))
__device__ u32 thread() { return __nvvm_read_ptx_sreg_tid_x(); }
__device__ u32 group() { return __nvvm_read_ptx_sreg_ctaid_x(); }
__device__ u32 exchange(u32 value, u32 mask) { return __nvvm_shfl_sync_bfly_i32(~0u, value, mask, 31); }
__device__ u32 ballot(bool holds) { return __nvvm_vote_ballot_sync(~0u, holds); }
__device__ void synchronize() { __syncthreads(); }
#endif

extern __shared__ u32 dynamic[];

template <typename T> __device__ T block_sum(T value) {
    __shared__ T partial[BLOCK];
    partial[thread()] = value;
    for (u32 distance = BLOCK / 2; synchronize(), distance > 0; distance /= 2)
        if (thread() < distance) partial[thread()] += partial[thread() + distance];
    return partial[0];
}

extern "C" __attribute__((global)) void BOUNDS k(const u32 *__restrict__ in, u32 *out, u32 *shared, Settings settings) {
    u32 id = group() * BLOCK + thread(), a = in[id];
    alone(in, out, &settings, id);

    dynamic[thread()] = a;
    shared[id] = (u32)(block_sum<u64>(a) >> 6);
    shared[ITEMS + id] = dynamic[BLOCK - 1 - thread()];
    u32 sum = a;
    for (u32 mask = 16; mask > 0; mask /= 2) sum += exchange(sum, mask);
    shared[2 * ITEMS + id] = sum;
    shared[3 * ITEMS + id] = ballot(a & 1);

    u32 *bins = shared + 4 * ITEMS, seen = __atomic_load_n(bins + 8, __ATOMIC_RELAXED);
    __atomic_fetch_add(bins + (a & 7), 1, __ATOMIC_RELAXED);
    while (seen < a && !__atomic_compare_exchange_n(bins + 8, &seen, a, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
}
#endif
