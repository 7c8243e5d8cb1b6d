// The allocators that come with CUDA.
#include "../../examples/columns.cuh"
#include "allocator.h"

#include <cub/util_allocator.cuh>
#include <vector>

namespace
{

constexpr unsigned long long KEEP_ALL = ULLONG_MAX;

struct Malloc : Allocator {
    void *allocate(size_t bytes, cudaStream_t) override
    {
        void *block;
        return cudaMalloc(&block, bytes) == cudaSuccess ? block : fail();
    }

    void free(void *block, size_t, cudaStream_t) override
    {
        CHECK(cudaFree(block));
    }
};

struct Async : Allocator {
    unsigned long long threshold;
    cudaMemPool_t pool;

    explicit Async(unsigned long long threshold) : threshold(threshold)
    {
        CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    }

    void prepare() override
    {
        CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    }

    void *allocate(size_t bytes, cudaStream_t stream) override
    {
        void *block;
        return cudaMallocAsync(&block, bytes, stream) == cudaSuccess ? block : fail();
    }

    void free(void *block, size_t, cudaStream_t stream) override
    {
        CHECK(cudaFreeAsync(block, stream));
    }
};

struct ExplicitPool : Async {
    ExplicitPool() : Async(KEEP_ALL)
    {
        pool = create_device_pool();
    }

    ~ExplicitPool() override
    {
        CHECK(cudaMemPoolDestroy(pool));
    }

    void *allocate(size_t bytes, cudaStream_t stream) override
    {
        void *block;
        return cudaMallocFromPoolAsync(&block, bytes, pool, stream) == cudaSuccess ? block : fail();
    }
};

// Bins are the powers of two from 256 B up, with no largest bin and no cap on what is cached.
struct Cub : Allocator {
    cub::CachingDeviceAllocator cache{2u, 8u};

    void *allocate(size_t bytes, cudaStream_t stream) override
    {
        void *block;
        return cache.DeviceAllocate(0, &block, bytes, stream) == cudaSuccess ? block : fail();
    }

    void free(void *block, size_t, cudaStream_t) override
    {
        CHECK(cache.DeviceFree(0, block));
    }

    bool frees_on_any_stream() const override
    {
        return false;
    }
};

// The column workload's floor: each worker's two columns are there before the loop starts.
struct Preallocated : Allocator {
    char *columns;

    Preallocated()
    {
        CHECK(cudaMalloc(&columns, 2 * MOST_THREADS * ROOM));
    }

    ~Preallocated() override
    {
        CHECK(cudaFree(columns));
    }

    void *allocate(size_t bytes, cudaStream_t stream) override
    {
        unsigned worker = 0;
        while (worker_stream(worker) != stream)
            worker++;
        return columns + (2 * worker + (bytes == COLUMN_ROWS * sizeof(double))) * ROOM;
    }

    void free(void *, size_t, cudaStream_t) override
    {
    }

    static constexpr size_t ROOM = (COLUMN_ROWS * sizeof(double) / MIB + 2) * MIB;
};

} // namespace

std::unique_ptr<Allocator> make_allocator(const std::string &name)
{
    if (name == "malloc")
        return std::make_unique<Malloc>();
    if (name == "async" || name == "async-keep")
        return std::make_unique<Async>(name == "async" ? 0 : KEEP_ALL);
    if (name == "pool")
        return std::make_unique<ExplicitPool>();
    if (name == "cub")
        return std::make_unique<Cub>();
    if (name == "rmm")
        return make_rmm_pool();
    if (name == "none")
        return std::make_unique<Preallocated>();
    return nullptr;
}

cudaStream_t worker_stream(unsigned worker)
{
    static const std::vector<cudaStream_t> streams = [] {
        std::vector<cudaStream_t> made;
        while (made.size() < MOST_THREADS)
            made.push_back(create_stream());
        return made;
    }();
    return streams.at(worker);
}
