// Measures allocators on request. It prints a JSON line about the machine, and then one in answer
// to each line of stdin. One process serves many measurements, since starting CUDA takes longer
// than any of them, and so that the repeats of several processes can be interleaved.
//
//     time SCENARIO ALLOCATOR MS           warm up, then run for MS milliseconds
//     detail SCENARIO ALLOCATOR MS UNITS   time each call from a cold start, up to either limit
//     release                              destroy the allocators, and give their memory back
#include "meter.h"
#include "scenario.h"

#include <future>
#include <iostream>
#include <map>
#include <queue>
#include <sstream>
#include <thread>

namespace
{

// Threads that last as long as their streams do, as in a real program.
class Worker
{
  public:
    Worker()
    {
        std::thread([this] { serve(); }).detach();
    }

    std::future<void> start(std::function<void()> function)
    {
        std::lock_guard<std::mutex> guard(lock);
        jobs.emplace(std::move(function));
        posted.notify_one();
        return jobs.back().get_future();
    }

  private:
    std::mutex lock;
    std::condition_variable posted;
    std::queue<std::packaged_task<void()>> jobs;

    void serve()
    {
        CHECK(cudaSetDevice(0));
        for (;;) {
            std::unique_lock<std::mutex> guard(lock);
            posted.wait(guard, [this] { return !jobs.empty(); });
            auto job = std::move(jobs.front());
            jobs.pop();
            guard.unlock();
            job();
        }
    }
};

// One run of a scenario. The main thread sleeps and moves the phase on, so that the workers'
// loops read a flag and never a clock.
class Run
{
  public:
    double thread_ms = 0; // summed over the threads
    unsigned long units = 0;

    Run(const Scenario &scenario, const std::vector<Allocator *> &memory, double warm_ms, double ms,
        unsigned long most_units)
        : phase(warm_ms > 0 ? WARMING : TIMING)
    {
        static Worker *workers = new Worker[MOST_THREADS];
        std::vector<std::future<void>> done;
        for (unsigned i = 0; i < scenario.threads; i++)
            done.push_back(workers[i].start([&, i] {
                std::unique_ptr<Task> task(scenario.make_task(*memory[i], i));
                work(*task, most_units / scenario.threads);
            }));
        while (ready < scenario.threads)
            std::this_thread::sleep_for(Milliseconds(0.1));
        std::this_thread::sleep_for(Milliseconds(warm_ms));
        phase = TIMING;
        auto deadline = std::chrono::steady_clock::now() + Milliseconds(ms);
        for (auto &one : done)
            one.wait_until(deadline);
        phase = STOPPING;
        for (auto &one : done)
            one.get();
    }

  private:
    using Milliseconds = std::chrono::duration<double, std::milli>;
    enum Phase {
        WARMING,
        TIMING,
        STOPPING
    };
    alignas(64) std::atomic<Phase> phase;
    alignas(64) std::atomic<unsigned> ready{0};
    std::mutex totals_lock;

    void work(Task &task, unsigned long most_units)
    {
        ready++;
        while (phase.load(std::memory_order_relaxed) == WARMING)
            task.step();
        unsigned long count = 0;
        double start = now_ms();
        do
            count += task.step();
        while (phase.load(std::memory_order_relaxed) == TIMING && count < most_units);
        double elapsed = now_ms() - start;

        std::lock_guard<std::mutex> guard(totals_lock);
        thread_ms += elapsed;
        units += count;
    }
};

// Allocators stay warm from one request to the next, until they are released.
std::map<std::string, std::unique_ptr<Allocator>> allocators;

Allocator &get_allocator(const std::string &name)
{
    auto &allocator = allocators[name];
    if (!allocator)
        allocator = make_allocator(name);
    if (!allocator)
        throw std::runtime_error("this build has no such allocator");
    allocator->prepare();
    allocator->failures = 0;
    return *allocator;
}

void time_scenario(const Scenario &scenario, const std::string &name, double ms)
{
    Allocator &allocator = get_allocator(name);
    Run run(scenario, std::vector<Allocator *>(scenario.threads, &allocator), ms / 4, ms, -1UL);
    CHECK(cudaDeviceSynchronize());
    printf(R"({"ns": %.2f, "units": %lu, "threads": %u, "failures": %lu})",
           run.thread_ms * 1e6 / run.units, run.units, scenario.threads, allocator.failures.load());
}

void detail_scenario(const Scenario &scenario, const std::string &name, double ms,
                     unsigned long most_units)
{
    Footprint footprint;
    Allocator &allocator = get_allocator(name);
    std::vector<std::unique_ptr<Meter>> meters;
    std::vector<Allocator *> memory;
    while (meters.size() < scenario.threads) {
        meters.push_back(std::make_unique<Meter>(allocator, footprint, scenario.threads == 1));
        memory.push_back(meters.back().get());
    }
    Run run(scenario, memory, 0, ms, most_units);
    footprint.sample_device();
    CHECK(cudaDeviceSynchronize());

    printf(R"({"units": %lu, "failures": %lu, )", run.units, allocator.failures.load());
    footprint.print();
    printf(", ");
    print_latencies(meters);
    printf("}");
}

// A request for the whole card fails, and on its way makes a preloaded pool give up what is idle.
void release()
{
    allocators.clear();
    size_t available, total;
    void *block;
    cudaMemPool_t pool;
    CHECK(cudaMemGetInfo(&available, &total));
    if (cudaMalloc(&block, total) == cudaSuccess)
        CHECK(cudaFree(block));
    cudaGetLastError();
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMemPoolTrimTo(pool, 0));
}

void answer(const std::string &request)
{
    std::istringstream words(request);
    std::string verb, scenario_name, allocator;
    double ms = 0;
    unsigned long units = 0;
    words >> verb >> scenario_name >> allocator >> ms >> units;
    const Scenario *scenario = find_scenario(scenario_name);
    if (verb == "time" && scenario && ms > 0)
        return time_scenario(*scenario, allocator, ms);
    if (verb == "detail" && scenario && ms > 0 && units > 0)
        return detail_scenario(*scenario, allocator, ms, units);
    if (verb != "release")
        throw std::runtime_error("unknown request");
    release();
    printf("{}");
}

void describe_machine()
{
    cudaDeviceProp device;
    int driver, runtime;
    CHECK(cudaGetDeviceProperties(&device, 0));
    CHECK(cudaDriverGetVersion(&driver));
    CHECK(cudaRuntimeGetVersion(&runtime));
    printf(R"({"gpu": "%s", "driver_api": %d, "runtime": %d, "rmm": "%s"})", device.name, driver,
           runtime, rmm_version().c_str());
}

void end_answer()
{
    printf("\n");
    fflush(stdout);
}

} // namespace

int main()
{
    prepare_scenarios();
    release();
    describe_machine();
    end_answer();
    for (std::string request; std::getline(std::cin, request); end_answer()) {
        try {
            answer(request);
        } catch (const std::runtime_error &error) {
            printf(R"({"error": "%s"})", error.what());
        }
    }
    allocators.clear();
}
