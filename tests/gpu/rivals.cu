// The algorithms of the examples, step for step, for NVIDIA's compiler. Each has the same promises as ours.

extern "C" __global__ void saxpy(float a, const float *__restrict__ x, float *__restrict__ y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = fmaf(a, x[i], y[i]);
}

extern "C" __global__ void __launch_bounds__(256)
reduce(const float *__restrict__ values, float *__restrict__ sums, unsigned n) {
    __shared__ float partial[256];
    unsigned local = threadIdx.x, i = blockIdx.x * 256 + local;
    float sum = i < n ? values[i] : 0.0f;
    partial[local] = sum;
    for (unsigned stride = 128; stride >= 32; stride /= 2) {
        __syncthreads();
        if (local < stride) partial[local] = sum += partial[local + stride];
    }
    if (local >= 32) return;
    for (unsigned distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
    if (local == 0) sums[blockIdx.x] = sum;
}

extern "C" __global__ void __launch_bounds__(128) bitonic_sort(int *keys) {
    __shared__ int run[256];
    unsigned local = threadIdx.x;
    int *pair = keys + 2 * (size_t)(blockIdx.x * 128 + local);
    run[2 * local] = pair[0];
    run[2 * local + 1] = pair[1];
    __syncthreads();
    for (unsigned length = 2; length <= 256; length *= 2) {
        for (unsigned distance = length / 2; distance > 0; distance /= 2) {
            unsigned low = 2 * local - (local & (distance - 1)), high = low + distance;
            int least = min(run[low], run[high]), most = max(run[low], run[high]);
            bool ascends = (low & length) == 0;
            run[low] = ascends ? least : most;
            run[high] = ascends ? most : least;
            __syncthreads();
        }
    }
    pair[0] = run[2 * local];
    pair[1] = run[2 * local + 1];
}

extern "C" __global__ void convolve_3x3(const float *__restrict__ image, const float *__restrict__ filters,
                                        float *__restrict__ result, unsigned width, unsigned height) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, channel = blockIdx.z;
    if (x >= width || y >= height) return;
    float sum = 0.0f;
#pragma unroll
    for (unsigned j = 0; j < 3; j++) {
#pragma unroll
        for (unsigned i = 0; i < 3; i++) {
            unsigned u = x - 1 + i, v = y - 1 + j;
            float pixel = u < width && v < height ? image[(channel * height + v) * width + u] : 0.0f;
            sum = fmaf(pixel, filters[(channel * 3 + j) * 3 + i], sum);
        }
    }
    result[(channel * height + y) * width + x] = sum;
}

extern "C" __global__ void __launch_bounds__(256)
transpose(const float *__restrict__ from, float *__restrict__ to, unsigned rows, unsigned columns) {
    __shared__ float tile[32][33];
    unsigned x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
    for (unsigned i = 0; i < 32; i += 8) {
        unsigned row = top + y + i, column = left + x;
        if (row < rows && column < columns) tile[y + i][x] = from[row * columns + column];
    }
    __syncthreads();
    for (unsigned j = 0; j < 32; j += 8) {
        unsigned row = left + y + j, column = top + x;
        if (row < columns && column < rows) to[row * rows + column] = tile[x][y + j];
    }
}

extern "C" __global__ void __launch_bounds__(256)
matrix_product(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c, unsigned m, unsigned n,
               unsigned k) {
    __shared__ __align__(16) float a_tile[16][16], b_tile[16][16];
    unsigned x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float sum = 0.0f;
    for (unsigned start = 0; start < k; start += 16) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
        b_tile[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0.0f;
        __syncthreads();
        for (unsigned i = 0; i < 16; i++) sum = fmaf(a_tile[y][i], b_tile[i][x], sum);
        __syncthreads();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}
