// Allocates from known lines, through the statically linked runtime. It is built with line numbers,
// and prints each block's size and line. Last it fails once, and prints the runtime's last errors.
#include "../../examples/example.h"

#define AT_THIS_LINE(size) (printf("site %d %d\n", size, __LINE__), size)

__attribute__((noinline)) void allocate_everything(cudaStream_t stream)
{
    float *kept, *brief;
    CHECK(cudaMalloc(&kept, AT_THIS_LINE(3000)));
    CHECK(cudaMallocAsync(&brief, AT_THIS_LINE(5000), stream));
    CHECK(cudaFreeAsync(brief, stream));
    CHECK(cudaStreamSynchronize(stream));
}

int main()
{
    void *block;
    allocate_everything(create_stream());
    printf("failure %s\n", cudaGetErrorName(cudaMalloc(&block, 1ULL << 40)));
    for (int i = 0; i < 2; i++)
        printf("last error %s\n", cudaGetErrorName(cudaGetLastError()));
    return EXIT_SUCCESS;
}
