// Kernels that write a pattern into a block, and count the words that no longer match it.
// A block's pattern depends on its tag, so two owners of one range spoil each other's.
#ifndef PATTERN_CUH
#define PATTERN_CUH

#include "../../examples/example.h"

constexpr int PATTERN_GRID = 32;
constexpr int PATTERN_BLOCK = 256;

struct Block {
    unsigned *words;
    size_t count;
    unsigned tag;
};

static __device__ unsigned long long device_ns()
{
    unsigned long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

static __global__ void write_pattern(Block block)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < block.count;
         i += gridDim.x * blockDim.x)
        block.words[i] = block.tag * 2654435761u + i;
}

// The delay gives a wrongful new owner of the block the time to write first.
static __global__ void check_pattern(Block block, unsigned delay_ns, unsigned long long *wrong)
{
    for (auto start = device_ns(); device_ns() - start < delay_ns;)
        ;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < block.count;
         i += gridDim.x * blockDim.x)
        if (block.words[i] != unsigned(block.tag * 2654435761u + i))
            atomicAdd(wrong, 1ULL);
}

class Checker
{
  public:
    // Also loads both kernels, and proves that a spoilt block is noticed.
    Checker()
    {
        Block block = {nullptr, 100, 1};
        CHECK(cudaMalloc(&counter, sizeof *counter));
        CHECK(cudaMemset(counter, 0, sizeof *counter));
        CHECK(cudaMalloc(&block.words, block.count * sizeof *block.words));
        write(block, 0);
        block.tag++;
        check(block, 0);
        if (wrong_words() != block.count) {
            fprintf(stderr, "the checker missed a spoilt block\n");
            exit(EXIT_FAILURE);
        }
        CHECK(cudaMemset(counter, 0, sizeof *counter));
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaFree(block.words));
    }

    void write(const Block &block, cudaStream_t stream) const
    {
        write_pattern<<<PATTERN_GRID, PATTERN_BLOCK, 0, stream>>>(block);
        CHECK(cudaGetLastError());
    }

    void check(const Block &block, cudaStream_t stream, unsigned delay_ns = 0) const
    {
        check_pattern<<<PATTERN_GRID, PATTERN_BLOCK, 0, stream>>>(block, delay_ns, counter);
        CHECK(cudaGetLastError());
    }

    unsigned long long wrong_words() const
    {
        unsigned long long wrong;
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaMemcpy(&wrong, counter, sizeof wrong, cudaMemcpyDeviceToHost));
        return wrong;
    }

  private:
    unsigned long long *counter;
};

#endif
