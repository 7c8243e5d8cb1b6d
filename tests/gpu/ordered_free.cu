// Three steps of cudaMalloc, kernels, cudaFree, each on its own stream. In the middle of each, the
// device is held until the host has finished all three, or until its patience runs out.
//
//     ordered_free PATIENCE_MS
//
// A cudaFree that waits uses up the patience. One that is ordered on the device lets the host
// through, and must still keep the next step from writing into the block too early.
#include "pattern.cuh"

constexpr unsigned STEPS = 3;
constexpr size_t WORDS = 4 << 20;

struct Gate {
    int open;
    int timed_out;
};

__global__ void hold(volatile Gate *gate, unsigned long long patience_ns)
{
    for (auto start = device_ns(); !gate->open;)
        if (device_ns() - start > patience_ns) {
            gate->timed_out = 1;
            return;
        }
}

int main(int argc, char **argv)
{
    if (argc != 2 || atoi(argv[1]) <= 0) {
        fprintf(stderr, "usage: %s PATIENCE_MS\n", argv[0]);
        return 2;
    }
    unsigned long long patience_ns = atoi(argv[1]) * 1000000ULL;
    Checker checker;
    cudaStream_t streams[STEPS];
    for (cudaStream_t &stream : streams)
        stream = create_stream();

    volatile Gate *gate;
    CHECK(cudaMallocHost((void **)&gate, sizeof *gate));
    gate->open = 1;
    gate->timed_out = 0;
    hold<<<1, 1>>>(gate, patience_ns); // loading a kernel can wait for the device, so do it now
    CHECK(cudaDeviceSynchronize());
    gate->open = 0;

    Block blocks[STEPS];
    bool one_block = true;
    double start = now_ms();
    for (unsigned step = 0; step < STEPS; step++) {
        Block &block = blocks[step] = {nullptr, WORDS, step};
        CHECK(cudaMalloc(&block.words, WORDS * sizeof(unsigned)));
        checker.write(block, streams[step]);
        hold<<<1, 1, 0, streams[step]>>>(gate, patience_ns);
        checker.check(block, streams[step]);
        CHECK(cudaFree(block.words));
        one_block &= block.words == blocks[0].words;
    }
    print_loop_time(now_ms() - start);
    gate->open = 1;

    unsigned long long wrong = checker.wrong_words();
    fprintf(stderr, "one block: %s\n", one_block ? "yes" : "no");
    printf("host waited: %s\n", gate->timed_out ? "yes" : "no");
    printf("%llu words wrong\n", wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
