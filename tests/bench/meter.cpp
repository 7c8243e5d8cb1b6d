#include "meter.h"

#include <algorithm>
#include <dlfcn.h>

namespace
{

using Clock = std::chrono::steady_clock;

constexpr float QUICKEST_MAPPING_NS = 10000;

float ns_since(Clock::time_point start)
{
    return std::chrono::duration<float, std::nano>(Clock::now() - start).count();
}

float percentile(std::vector<float> &values, double fraction)
{
    auto chosen = values.begin() + size_t(fraction * (values.size() - 1));
    std::nth_element(values.begin(), chosen, values.end());
    return *chosen;
}

// What timing nothing gives. It is taken off every figure.
float clock_cost()
{
    std::vector<float> times(1000);
    for (float &ns : times)
        ns = ns_since(Clock::now());
    return percentile(times, 0.5);
}

// NVML comes with the driver, but its header does not come with every Toolkit.
class Nvml
{
  public:
    Nvml()
    {
        void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
        if (!library)
            return;
        auto start = (int (*)())dlsym(library, "nvmlInit_v2");
        auto find =
            (int (*)(const char *, void **))dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2");
        char bus[32];
        CHECK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
        if (start && find && start() == 0 && find(bus, &device) == 0)
            query = (Query)dlsym(library, "nvmlDeviceGetMemoryInfo");
    }

    // Returns -1 if there is no telling.
    long long used_bytes() const
    {
        Memory memory;
        return query && query(device, &memory) == 0 ? (long long)memory.used : -1;
    }

  private:
    struct Memory {
        unsigned long long total, free, used;
    };
    using Query = int (*)(void *, Memory *);
    Query query = nullptr;
    void *device = nullptr;
};

long long device_bytes()
{
    static const Nvml nvml;
    return nvml.used_bytes();
}

bool raise_to(std::atomic<long long> &peak, long long value)
{
    for (long long seen = peak; seen < value;)
        if (peak.compare_exchange_weak(seen, value))
            return true;
    return false;
}

using Meters = std::vector<std::unique_ptr<Meter>>;

std::vector<float> gather(const Meters &meters, std::vector<Sample> Meter::*calls, size_t above,
                          size_t up_to)
{
    static const float cost = clock_cost();
    std::vector<float> times;
    for (auto &meter : meters)
        for (const Sample &sample : (*meter).*calls)
            if (sample.bytes > above && sample.bytes <= up_to)
                times.push_back(std::max(sample.ns - cost, 0.0f));
    return times;
}

// Returns nothing if no block was in the range.
std::string describe_range(const Meters &meters, size_t above, size_t up_to)
{
    auto allocations = gather(meters, &Meter::allocations, above, up_to);
    auto frees = gather(meters, &Meter::frees, above, up_to);
    if (allocations.empty())
        return "";
    char text[256];
    snprintf(text, sizeof text,
             R"("count": %zu, "allocate_ns": %.0f, "allocate_p99_ns": %.0f, )"
             R"("free_ns": %.0f, "free_p99_ns": %.0f)",
             allocations.size(), percentile(allocations, 0.5), percentile(allocations, 0.99),
             percentile(frees, 0.5), percentile(frees, 0.99));
    return text;
}

} // namespace

Footprint::Footprint() : device_at_start(device_bytes())
{
}

void Footprint::sample_device()
{
    raise_to(peak_device, device_bytes() - device_at_start);
}

// Asking NVML is slow, so it is asked only when the card's use can be near its peak.
void Footprint::allocated(size_t bytes, bool may_have_mapped)
{
    long long now = live += bytes;
    if (raise_to(peak_live, now) || (may_have_mapped && now > peak_live * 0.9))
        sample_device();
}

void Footprint::freed(size_t bytes)
{
    live -= bytes;
}

void Footprint::print() const
{
    printf(R"("peak_live_bytes": %lld, "peak_reserved_bytes": %s)", peak_live.load(),
           device_at_start < 0 ? "null" : std::to_string(peak_device).c_str());
}

Meter::Meter(Allocator &inner, Footprint &footprint, bool only_thread)
    : inner(inner), footprint(footprint), only_thread(only_thread)
{
}

void *Meter::allocate(size_t bytes, cudaStream_t stream)
{
    auto start = Clock::now();
    void *block = inner.allocate(bytes, stream);
    float ns = ns_since(start);
    allocations.push_back({bytes, ns});
    // Among several threads a slow call is a contended one, and a pause would ease the contention.
    footprint.allocated(bytes, only_thread && ns > QUICKEST_MAPPING_NS);
    return block;
}

void Meter::free(void *block, size_t bytes, cudaStream_t stream)
{
    auto start = Clock::now();
    inner.free(block, bytes, stream);
    frees.push_back({bytes, ns_since(start)});
    footprint.freed(bytes);
}

bool Meter::frees_on_any_stream() const
{
    return inner.frees_on_any_stream();
}

void print_latencies(const Meters &meters)
{
    printf(R"(%s, "by_size": [)", describe_range(meters, 0, SIZE_MAX).c_str());
    const char *separator = "";
    for (size_t above = 0, up_to = 4 * KIB; above < 256 * MIB; above = up_to, up_to *= 16) {
        std::string figures = describe_range(meters, above, up_to);
        if (figures.empty())
            continue;
        printf(R"(%s{"up_to_bytes": %zu, %s})", separator, up_to, figures.c_str());
        separator = ", ";
    }
    printf("]");
}
