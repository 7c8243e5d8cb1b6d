#include "../../examples/columns.cuh"
#include "scenario.h"

#include <cmath>
#include <random>
#include <thread>
#include <vector>

namespace
{

struct Work : Task {
    Allocator &memory;
    unsigned worker;
    cudaStream_t stream;

    Work(Allocator &memory, unsigned worker)
        : memory(memory), worker(worker), stream(worker_stream(worker))
    {
    }

    unsigned pairs(unsigned count, cudaStream_t on)
    {
        for (unsigned i = 0; i < count; i++)
            memory.free(memory.allocate(4 * KIB, on), 4 * KIB, on);
        return count;
    }
};

// Keeps some blocks live. Each step frees a random one, and allocates one of a log-uniform size.
// The choices are drawn beforehand, from a fixed seed.
struct Churn : Work {
    struct Block {
        void *address;
        size_t bytes;
    };
    struct Choice {
        unsigned victim, bytes;
    };
    std::vector<Block> live;
    std::vector<Choice> choices;
    size_t next = 0;

    Churn(Allocator &memory, unsigned worker, unsigned count, size_t least, size_t most)
        : Work(memory, worker), choices(least == most ? 1 : 1 << 14)
    {
        std::mt19937 random(worker);
        auto size = [&] {
            return unsigned(least * std::pow(double(most) / least, random() / 4294967296.0));
        };
        for (Choice &choice : choices)
            choice = {unsigned(random() % count), size()};
        while (live.size() < count) {
            size_t bytes = size();
            live.push_back({memory.allocate(bytes, stream), bytes});
        }
    }

    ~Churn() override
    {
        for (Block &block : live)
            memory.free(block.address, block.bytes, stream);
    }

    unsigned step() override
    {
        Choice choice = choices[next++ & (choices.size() - 1)];
        Block &block = live[choice.victim];
        memory.free(block.address, block.bytes, stream);
        block = {memory.allocate(choice.bytes, stream), choice.bytes};
        return 1;
    }
};

// A buffer grows by 4 MiB at a time to 256 MiB. The old one is live until the new one is there.
struct Growth : Work {
    using Work::Work;

    unsigned step() override
    {
        constexpr unsigned sizes = 64;
        constexpr size_t increment = 4 * MIB;
        void *buffer = memory.allocate(increment, stream);
        for (unsigned i = 1; i < sizes; i++) {
            void *larger = memory.allocate((i + 1) * increment, stream);
            memory.free(buffer, i * increment, stream);
            buffer = larger;
        }
        memory.free(buffer, sizes * increment, stream);
        return sizes;
    }
};

// A batch of blocks is made on one stream, handed over with an event, and freed on another.
struct CrossStream : Work {
    cudaStream_t consumer = worker_stream(worker + 1);
    cudaEvent_t event;

    CrossStream(Allocator &memory, unsigned worker) : Work(memory, worker)
    {
        CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    }

    ~CrossStream() override
    {
        CHECK(cudaEventDestroy(event));
    }

    void order(cudaStream_t first, cudaStream_t second)
    {
        CHECK(cudaEventRecord(event, first));
        CHECK(cudaStreamWaitEvent(second, event));
    }

    unsigned step() override
    {
        constexpr unsigned batch = 16;
        constexpr size_t bytes = 64 * KIB;
        void *blocks[batch];
        for (void *&block : blocks)
            block = memory.allocate(bytes, stream);
        order(stream, consumer);
        if (!memory.frees_on_any_stream())
            order(consumer, stream);
        for (void *block : blocks)
            memory.free(block, bytes, consumer);
        return batch;
    }
};

struct ShortStreams : Work {
    using Work::Work;

    unsigned step() override
    {
        cudaStream_t brief = create_stream();
        unsigned done = pairs(4, brief);
        CHECK(cudaStreamDestroy(brief));
        return done;
    }
};

struct ShortThreads : Work {
    using Work::Work;

    unsigned step() override
    {
        unsigned done;
        std::thread([&] { done = pairs(4, stream); }).join();
        return done;
    }
};

int *column_inputs[MOST_THREADS];

struct Columns : Work {
    using Work::Work;

    unsigned step() override
    {
        run_query(memory, column_inputs[worker], stream);
        return 1;
    }
};

__global__ void nothing()
{
}

struct Launches : Work {
    using Work::Work;

    unsigned step() override
    {
        nothing<<<1, 1, 0, stream>>>();
        return 1;
    }
};

template <typename Kind, typename... Arguments>
Scenario scenario(const char *name, unsigned threads, Arguments... arguments)
{
    return {name, threads, [=](Allocator &memory, unsigned worker) {
                return new Kind(memory, worker, arguments...);
            }};
}

const Scenario scenarios[] = {
    scenario<Churn>("pair", 1, 1, 4 * KIB, 4 * KIB),
    scenario<Churn>("pair-16m", 1, 1, 16 * MIB, 16 * MIB),
    scenario<Churn>("small", 1, 64, 16, MIB),
    scenario<Churn>("large", 1, 16, MIB, 16 * MIB),
    scenario<Churn>("frequent", 1, 1, 256, 256 * KIB),
    scenario<Churn>("threads-4", 4, 1, 4 * KIB, 4 * KIB),
    scenario<Churn>("threads-16", 16, 1, 4 * KIB, 4 * KIB),
    scenario<Churn>("mix", 1, 256, 256, 16 * MIB),
    scenario<Growth>("growth", 1),
    scenario<CrossStream>("cross-stream", 1),
    scenario<ShortStreams>("short-streams", 1),
    scenario<ShortThreads>("short-threads", 1),
    scenario<Columns>("columns", COLUMN_THREADS),
    scenario<Columns>("modes-4", 4),
    scenario<Columns>("modes-16", 16),
    scenario<Launches>("launch", 1),
};

} // namespace

const Scenario *find_scenario(const std::string &name)
{
    for (const Scenario &one : scenarios)
        if (name == one.name)
            return &one;
    return nullptr;
}

void prepare_scenarios()
{
    for (int *&input : column_inputs) {
        CHECK(cudaMalloc(&input, COLUMN_ROWS * sizeof(int)));
        CHECK(cudaMemset(input, 1, COLUMN_ROWS * sizeof(int)));
    }
    CHECK(cudaDeviceSynchronize());
    auto memory = make_allocator("none");
    Columns(*memory, 0).step();
    for (unsigned worker = 0; worker < MOST_THREADS; worker++)
        Launches(*memory, worker).step();
    CHECK(cudaDeviceSynchronize());
}
