// The detail pass: an allocator that times each call to another, and follows the memory in use.
// Throughput is never taken through a meter.
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include "allocator.h"

#include <vector>

struct Sample {
    size_t bytes;
    float ns;
};

// Memory of the whole card, as NVML gives it: the shim has no say in that figure.
class Footprint
{
  public:
    Footprint();
    void sample_device();
    void allocated(size_t bytes, bool may_have_mapped);
    void freed(size_t bytes);
    void print() const;

  private:
    long long device_at_start;
    std::atomic<long long> live{0}, peak_live{0}, peak_device{0};
};

// One for each thread.
struct Meter : Allocator {
    Allocator &inner;
    Footprint &footprint;
    bool only_thread;
    std::vector<Sample> allocations, frees;

    Meter(Allocator &inner, Footprint &footprint, bool only_thread);
    void *allocate(size_t bytes, cudaStream_t stream) override;
    void free(void *block, size_t bytes, cudaStream_t stream) override;
    bool frees_on_any_stream() const override;
};

// Prints JSON members: percentiles of all the calls, and of those in each range of sizes.
void print_latencies(const std::vector<std::unique_ptr<Meter>> &meters);

#endif
