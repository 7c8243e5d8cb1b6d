// The query CAST(COALESCE(x, 0) AS DOUBLE) over one column of integers, as a database runs it:
// a kernel for each operator, and a new column for each result.
#ifndef COLUMNS_CUH
#define COLUMNS_CUH

#include "example.h"

#include <climits>

constexpr int COLUMN_THREADS = 4;
constexpr int COLUMN_ITEMS = 100; // for each thread
constexpr int COLUMN_ROWS = 2684354;
constexpr int COLUMN_NULL = INT_MIN;

static __global__ void coalesce(const int *input, int *output)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < COLUMN_ROWS)
        output[row] = input[row] == COLUMN_NULL ? 0 : input[row];
}

static __global__ void cast_to_double(const int *input, double *output)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < COLUMN_ROWS)
        output[row] = input[row];
}

// One item: two allocations, two kernels, two frees and a wait. If `copy` is not null, it gets
// the result.
template <typename Memory>
void run_query(Memory &memory, const int *input, cudaStream_t stream, double *copy = nullptr)
{
    constexpr int block = 256, grid = (COLUMN_ROWS + block - 1) / block;
    constexpr size_t filled_bytes = COLUMN_ROWS * sizeof(int);
    constexpr size_t result_bytes = COLUMN_ROWS * sizeof(double);

    auto filled = static_cast<int *>(memory.allocate(filled_bytes, stream));
    coalesce<<<grid, block, 0, stream>>>(input, filled);
    auto result = static_cast<double *>(memory.allocate(result_bytes, stream));
    cast_to_double<<<grid, block, 0, stream>>>(filled, result);
    CHECK(cudaGetLastError());
    if (copy)
        CHECK(cudaMemcpyAsync(copy, result, result_bytes, cudaMemcpyDeviceToHost, stream));
    memory.free(filled, filled_bytes, stream);
    memory.free(result, result_bytes, stream);
    CHECK(cudaStreamSynchronize(stream));
}

#endif
