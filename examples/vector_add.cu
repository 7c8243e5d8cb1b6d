// Adds one vector to another 1,000 times: many launches and few allocations.
#include "example.h"

#include <vector>

constexpr int COUNT = 1 << 16;
constexpr int LAUNCHES = 1000;
constexpr int BLOCK = 256;
constexpr size_t BYTES = COUNT * sizeof(float);

__global__ void vector_add(const float *a, const float *b, float *sum, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        sum[i] = a[i] + b[i];
}

int main()
{
    std::vector<float> input(COUNT), output(COUNT);
    for (int i = 0; i < COUNT; i++)
        input[i] = i % 1000;

    float *addend, *sum;
    CHECK(cudaMalloc(&addend, BYTES));
    CHECK(cudaMalloc(&sum, BYTES));
    CHECK(cudaMemcpy(addend, input.data(), BYTES, cudaMemcpyHostToDevice));
    CHECK(cudaMemset(sum, 0, BYTES));

    double start = now_ms();
    for (int i = 0; i < LAUNCHES; i++)
        vector_add<<<COUNT / BLOCK, BLOCK>>>(addend, sum, sum, COUNT);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    print_loop_time(now_ms() - start);

    CHECK(cudaMemcpy(output.data(), sum, BYTES, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(addend));
    CHECK(cudaFree(sum));

    double total = 0;
    int wrong = 0;
    for (int i = 0; i < COUNT; i++) {
        total += output[i];
        wrong += output[i] != input[i] * LAUNCHES;
    }
    printf("added %d floats %d times: total %.0f, %d wrong\n", COUNT, LAUNCHES, total, wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
