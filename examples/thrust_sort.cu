// Sorts about a million keys, 300 times, with a slightly different size each step. Thrust gets
// each vector and each algorithm's scratch space from cudaMalloc, and returns it with cudaFree.
#include "example.h"

#include <thrust/device_vector.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/sort.h>

constexpr unsigned STEPS = 300;
constexpr unsigned KEYS = 1000000;

// Visits each of 0 .. count-1 once, out of order, because the factor is a prime above count.
struct shuffled {
    unsigned count;
    __host__ __device__ unsigned operator()(unsigned i) const
    {
        return i * 2654435761ULL % count;
    }
};

// Returns how many keys did not end up in their place.
static unsigned sort_once(unsigned count)
{
    thrust::counting_iterator<unsigned> in_order(0);
    auto input = thrust::make_transform_iterator(in_order, shuffled{count});
    thrust::device_vector<unsigned> keys(input, input + count);
    thrust::sort(keys.begin(), keys.end());
    return thrust::inner_product(keys.begin(), keys.end(), in_order, 0u, thrust::plus<unsigned>(),
                                 thrust::not_equal_to<unsigned>());
}

int main()
try {
    unsigned long sorted = 0;
    unsigned long wrong = sort_once(KEYS); // starts CUDA and loads the kernels

    double start = now_ms();
    for (unsigned step = 0; step < STEPS; step++) {
        unsigned count = KEYS + step * 7919 % 20000;
        wrong += sort_once(count);
        sorted += count;
    }
    print_loop_time(now_ms() - start);

    printf("sorted %lu keys in %u steps: %lu wrong\n", sorted, STEPS, wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
