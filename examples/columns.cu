// Four threads, each with a stream, run a column query 100 times.
//
//     columns [malloc|async|pool]
//
// chooses cudaMalloc (the default), cudaMallocAsync, or a pool of the program's own.
#include "columns.cuh"

#include <string>
#include <thread>
#include <vector>

struct Memory {
    bool stream_ordered;
    cudaMemPool_t pool;

    void *allocate(size_t bytes, cudaStream_t stream) const
    {
        void *block;
        if (pool)
            CHECK(cudaMallocFromPoolAsync(&block, bytes, pool, stream));
        else if (stream_ordered)
            CHECK(cudaMallocAsync(&block, bytes, stream));
        else
            CHECK(cudaMalloc(&block, bytes));
        return block;
    }

    void free(void *block, size_t, cudaStream_t stream) const
    {
        CHECK(stream_ordered ? cudaFreeAsync(block, stream) : cudaFree(block));
    }
};

struct Worker {
    cudaStream_t stream;
    int *column;
    std::vector<int> values;
};

static Worker create_worker(int number)
{
    Worker worker;
    worker.values.resize(COLUMN_ROWS);
    for (int row = 0; row < COLUMN_ROWS; row++)
        worker.values[row] = row % 7 == number ? COLUMN_NULL : row + number;
    CHECK(cudaStreamCreate(&worker.stream));
    CHECK(cudaMalloc(&worker.column, COLUMN_ROWS * sizeof(int)));
    CHECK(cudaMemcpyAsync(worker.column, worker.values.data(), COLUMN_ROWS * sizeof(int),
                          cudaMemcpyHostToDevice, worker.stream));
    return worker;
}

// Runs the query on every worker's thread at once. `results` has room for a column from each.
static void run_workers(const Memory &memory, const std::vector<Worker> &workers, int items,
                        double *results = nullptr)
{
    std::vector<std::thread> threads;
    for (size_t i = 0; i < workers.size(); i++)
        threads.emplace_back([&, i] {
            double *copy = results ? results + i * COLUMN_ROWS : nullptr;
            for (int item = 0; item < items; item++)
                run_query(memory, workers[i].column, workers[i].stream, copy);
        });
    for (std::thread &thread : threads)
        thread.join();
}

int main(int argc, char **argv)
{
    std::string mode = argc > 1 ? argv[1] : "malloc";
    if (argc > 2 || (mode != "malloc" && mode != "async" && mode != "pool")) {
        fprintf(stderr, "usage: %s [malloc|async|pool]\n", argv[0]);
        return 2;
    }
    Memory memory = {mode != "malloc", mode == "pool" ? create_device_pool() : nullptr};
    std::vector<Worker> workers;
    for (int i = 0; i < COLUMN_THREADS; i++)
        workers.push_back(create_worker(i));

    run_workers(memory, workers, 1); // loads the kernels
    double start = now_ms();
    run_workers(memory, workers, COLUMN_ITEMS);
    print_loop_time(now_ms() - start);

    // One more item is copied back and checked, outside the timed loop.
    std::vector<double> results(COLUMN_THREADS * COLUMN_ROWS);
    run_workers(memory, workers, 1, results.data());
    const double *result = results.data();
    double total = 0;
    int wrong = 0;
    for (const Worker &worker : workers) {
        for (int value : worker.values) {
            wrong += *result != (value == COLUMN_NULL ? 0 : value);
            total += *result++;
        }
        CHECK(cudaFree(worker.column));
        CHECK(cudaStreamDestroy(worker.stream));
    }
    if (memory.pool)
        CHECK(cudaMemPoolDestroy(memory.pool));

    printf("cast %d columns of %d rows: total %.0f, %d wrong\n", COLUMN_THREADS, COLUMN_ROWS, total,
           wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
