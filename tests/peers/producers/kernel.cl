// An OpenCL kernel with its built-in functions left unlinked. `producers.py` knows what it gives.
enum { ITEMS = 128, BLOCK = 64 };

typedef struct {
    char step;
    double scale;
    short offsets[3];
} Settings;

typedef struct Link {
    struct Link *next;
    uint value;
} Link;

constant uint primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

__attribute__((noinline)) Settings doubled(Settings settings) {
    for (int index = 0; index < 3; index++) settings.offsets[index] *= 2;
    return settings;
}

kernel __attribute__((reqd_work_group_size(BLOCK, 1, 1))) void
k(global const uint *restrict in, global uint *out, local uint *given, Settings settings) {
    local uint own[BLOCK];
    uint id = get_global_id(0), place = get_local_id(0), a = in[id], b = in[ITEMS + id];
    own[place] = a, given[place] = b;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = own[BLOCK - 1 - place] - given[place ^ 1];
    out[ITEMS + id] = primes[a & 7] * settings.step + doubled(settings).offsets[b % 3] + settings.offsets[0];

    Link last = {0, a}, first = {b & 1 ? &last : 0, b};
    uint sum = 0;
    for (Link *link = &first; link; link = link->next) sum += link->value;
    out[2 * ITEMS + id] = sum;
    out[3 * ITEMS + id] = as_uint(add_sat(as_uchar4(a), as_uchar4(b).wzyx));
    out[4 * ITEMS + id] = as_uint(floor(convert_float(a >> 8) * (float)settings.scale));
    atomic_inc(out + 5 * ITEMS + (a & 7));
}
