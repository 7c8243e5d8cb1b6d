// The one interface through which scenarios reach an allocator. Every peer pays the same virtual
// call. There is no gpushim here: its rows are "malloc" and "async" in a preloaded process.
#ifndef BENCH_ALLOCATOR_H
#define BENCH_ALLOCATOR_H

#include "../../examples/example.h"

#include <atomic>
#include <memory>
#include <string>

constexpr size_t KIB = 1 << 10;
constexpr size_t MIB = 1 << 20;
constexpr unsigned MOST_THREADS = 16;

struct Allocator {
    std::atomic<unsigned long> failures{0};

    virtual ~Allocator() = default;

    // Returns null, and counts a failure, if there is no memory.
    virtual void *allocate(size_t bytes, cudaStream_t stream) = 0;
    virtual void free(void *block, size_t bytes, cudaStream_t stream) = 0;

    // Called before each run, for state that allocators in one process share.
    virtual void prepare()
    {
    }

    // If false, a free is ordered on the stream that allocated, whichever stream it names.
    virtual bool frees_on_any_stream() const
    {
        return true;
    }

  protected:
    void *fail()
    {
        cudaGetLastError();
        failures++;
        return nullptr;
    }
};

// Returns null for a name that this build does not know.
std::unique_ptr<Allocator> make_allocator(const std::string &name);
std::unique_ptr<Allocator> make_rmm_pool();
std::string rmm_version(); // empty in a build without RMM

// The stream that a worker thread keeps for the life of the process.
cudaStream_t worker_stream(unsigned worker);

#endif
