// Memory bugs for compute-sanitizer to find, each a write of one word.
//
//     planted plain|async none|overrun|neighbour|after-free
#include "../../examples/example.h"

#include <string>
#include <unistd.h>

constexpr size_t WHOLE = 1024;  // blocks of this size lie end to end
constexpr size_t RAGGED = 1000; // and these leave a gap

static bool in_order;
static cudaStream_t stream;

__global__ void planted_write(char *where)
{
    *reinterpret_cast<int *>(where) = 1;
}

static char *take(size_t size)
{
    char *block;
    CHECK(in_order ? cudaMallocAsync(&block, size, stream) : cudaMalloc(&block, size));
    return block;
}

static void give(char *block)
{
    CHECK(in_order ? cudaFreeAsync(block, stream) : cudaFree(block));
}

static cudaError_t write_to(char *where)
{
    planted_write<<<1, 1, 0, stream>>>(where);
    return cudaStreamSynchronize(stream);
}

int main(int argc, char **argv)
{
    std::string family = argc == 3 ? argv[1] : "", bug = argc == 3 ? argv[2] : "";
    bool known = bug == "none" || bug == "overrun" || bug == "neighbour" || bug == "after-free";
    if (!known || (family != "plain" && family != "async")) {
        fputs("usage: planted plain|async none|overrun|neighbour|after-free\n", stderr);
        return 2;
    }
    in_order = family == "async";
    stream = create_stream();
    printf("pid %d\n", getpid());

    // A pool would serve the first block from this one, which is large enough to hide an overrun.
    give(take(WHOLE));
    size_t size = bug == "overrun" ? RAGGED : WHOLE;
    char *first = take(size), *second = take(size);
    CHECK(write_to(first));
    CHECK(write_to(second + size - sizeof(int)));

    char *target = first;
    if (bug == "after-free") {
        give(first);
        CHECK(cudaStreamSynchronize(stream));
    } else if (bug != "none") {
        target = first + size;
    }
    printf("target %p\n", static_cast<void *>(target));
    fflush(stdout);
    printf("result %s\n", cudaGetErrorName(write_to(target)));
    if (bug == "none") {
        give(first);
        give(second);
        CHECK(cudaStreamSynchronize(stream));
    }
    return EXIT_SUCCESS;
}
