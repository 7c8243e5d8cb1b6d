#include "report/bound.h"

#include "base/clock.h"

#include <string.h>

/* A launch that takes longer is waiting for room in a full queue, or loading code. */
#define LONGEST_LAUNCH_NS (20 * NS_PER_US)

#define BOUND_WORDS(id, key, words) {key, words},
static const struct {
    const char *key;
    const char *words;
} bounds[] = {BOUNDS(BOUND_WORDS)};

const char *bound_key(enum bound bound)
{
    return bounds[bound].key;
}

const char *bound_words(enum bound bound)
{
    return bounds[bound].words;
}

static uint64_t capped(unsigned __int128 value)
{
    return value < UINT64_MAX ? (uint64_t)value : UINT64_MAX;
}

static uint64_t less(uint64_t whole, uint64_t part)
{
    return whole > part ? whole - part : 0;
}

struct totals {
    uint64_t count;
    uint64_t ns;
};

/* Of the calls that have this kind, or this name. */
static struct totals calls_of(const struct report *report, const char *word)
{
    unsigned __int128 count = 0, ns = 0;
    for (size_t i = 0; i < report->call_count; i++) {
        const struct report_call *call = &report->calls[i];
        if (strcmp(call->kind, word) == 0 || strcmp(call->name, word) == 0) {
            count += call->histogram->count;
            ns += call->histogram->total_ns;
        }
    }
    return (struct totals){capped(count), capped(ns)};
}

struct time_spent bound_time_spent(const struct report *report)
{
    return (struct time_spent){
        .startup_ns = calls_of(report, "startup").ns,
        .launch_ns = calls_of(report, "launch").ns,
        .allocation_ns = capped((unsigned __int128)calls_of(report, "allocate").ns +
                                calls_of(report, "free").ns),
        .kernel_ns = activity_total_ns(&report->activity.sections[SECTION_KERNELS]),
        .copy_ns = activity_total_ns(&report->activity.sections[SECTION_COPIES]),
    };
}

static uint64_t processes_of(const struct report *report)
{
    return report->merged.processes ? report->merged.processes : 1;
}

uint64_t bound_available_ns(const struct report *report)
{
    unsigned __int128 wall_ns =
        report->merged.processes ? report->merged.total_wall_ns : report->process.wall_ns;
    return capped(wall_ns * report->activity.gpu.devices / processes_of(report));
}

bool bound_is_busy_known(const struct report *report)
{
    const struct gpu_time *gpu = &report->activity.gpu;
    return coverage_is_whole(gpu->coverage) && gpu->devices > 0 && gpu->span_ns > 0;
}

static uint64_t launch_cost(const struct report *report)
{
    struct totals launches = calls_of(report, "launch");
    uint64_t most_ns = capped((unsigned __int128)launches.count * LONGEST_LAUNCH_NS);
    return launches.ns < most_ns ? launches.ns : most_ns;
}

/* Unless the pool has taken a cudaFree's wait out of it, that may hold all of the GPU's work. */
static uint64_t allocation_cost(const struct report *report, uint64_t allocation_ns)
{
    uint64_t free_ns = calls_of(report, "cudaFree").ns, busy_ns = report->activity.gpu.busy_ns;
    if (calls_of(report, "cudaFree device wait").count > 0)
        return allocation_ns;
    return less(allocation_ns, free_ns < busy_ns ? free_ns : busy_ns);
}

/* docs/kernels.md gives these rules in words. */
enum bound bound_of(const struct report *report)
{
    if (!bound_is_busy_known(report))
        return BOUND_UNKNOWN;
    const struct gpu_time *gpu = &report->activity.gpu;
    struct time_spent spent = bound_time_spent(report);
    enum bound by_gpu = spent.copy_ns > spent.kernel_ns ? BOUND_COPIES : BOUND_KERNELS;
    uint64_t idle_ns = less(gpu->span_ns, gpu->busy_ns);
    if (idle_ns <= gpu->span_ns / 5)
        return by_gpu;
    if (report->call_count == 0 || report->process.reset_ns > 0)
        return BOUND_UNKNOWN;

    uint64_t launching = launch_cost(report);
    uint64_t allocating = allocation_cost(report, spent.allocation_ns);
    uint64_t to_explain = capped((unsigned __int128)idle_ns * processes_of(report) / gpu->devices);
    if (launching >= allocating && launching >= to_explain / 3)
        return BOUND_LAUNCHES;
    if (allocating >= to_explain / 3)
        return BOUND_ALLOCATION;
    return gpu->busy_ns >= idle_ns ? by_gpu : BOUND_HOST;
}
