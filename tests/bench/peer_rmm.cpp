// RMM's pool, with all the memory that any scenario needs taken up front.
#include "allocator.h"

#ifdef HAVE_RMM

#include <rmm/mr/cuda_memory_resource.hpp>
#include <rmm/mr/pool_memory_resource.hpp>
#include <rmm/version_config.hpp>

namespace
{

struct RmmPool : Allocator {
    static constexpr size_t ALIGNMENT = 256;
    rmm::mr::pool_memory_resource pool{rmm::mr::cuda_memory_resource{}, 1024 * MIB};

    void *allocate(size_t bytes, cudaStream_t stream) override
    {
        try {
            return pool.allocate(cuda::stream_ref{stream}, bytes, ALIGNMENT);
        } catch (const std::bad_alloc &) {
            return fail();
        }
    }

    void free(void *block, size_t bytes, cudaStream_t stream) override
    {
        pool.deallocate(cuda::stream_ref{stream}, block, bytes, ALIGNMENT);
    }
};

} // namespace

std::unique_ptr<Allocator> make_rmm_pool()
{
    return std::make_unique<RmmPool>();
}

std::string rmm_version()
{
    return std::to_string(RMM_VERSION_MAJOR) + "." + std::to_string(RMM_VERSION_MINOR);
}

#else

std::unique_ptr<Allocator> make_rmm_pool()
{
    return nullptr;
}

std::string rmm_version()
{
    return "";
}

#endif
