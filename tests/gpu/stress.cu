// Threads allocate, fill, pass on, verify and free blocks at random, with the device running
// behind the host. Each block is verified in full just before its free.
#include "pattern.cuh"

#include <atomic>
#include <cmath>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

constexpr unsigned WAVES = 2; // the second wave's threads inherit what the first left behind
constexpr unsigned THREADS = 8;
constexpr unsigned STEPS = 600;
constexpr unsigned MOST_LIVE = 24;
constexpr double LARGEST_WORDS = 2 << 20;

struct Owned {
    Block block;
    bool stream_ordered;
    cudaEvent_t written; // only while it travels between threads
};

static std::atomic<unsigned> next_tag, verified;
static std::mutex mailbox_lock;
static std::vector<Owned> mailbox;

class Worker
{
  public:
    // Workers take turns at a non-blocking stream, a blocking one and the per-thread stream.
    Worker(const Checker &checker, unsigned number) : checker(checker), random(number)
    {
        if (number % 3 == 0)
            stream = create_stream();
        else if (number % 3 == 1)
            CHECK(cudaStreamCreate(&stream));
    }

    ~Worker()
    {
        while (!live.empty())
            retire(take_live(), stream);
        // The driver can hang if a thread ends with a free pending on its per-thread stream.
        CHECK(cudaStreamSynchronize(stream));
        if (stream != cudaStreamPerThread)
            CHECK(cudaStreamDestroy(stream));
    }

    void step()
    {
        if (one_in(10))
            return use_short_lived_stream();
        live.push_back(create(stream));
        if (one_in(4))
            send(take_live());
        if (one_in(3))
            receive();
        while (live.size() > MOST_LIVE)
            retire(take_live(), stream);
        if (one_in(50))
            CHECK(cudaStreamSynchronize(stream));
    }

    bool receive()
    {
        std::unique_lock<std::mutex> lock(mailbox_lock);
        if (mailbox.empty())
            return false;
        Owned owned = mailbox.back();
        mailbox.pop_back();
        lock.unlock();
        CHECK(cudaStreamWaitEvent(stream, owned.written));
        CHECK(cudaEventDestroy(owned.written));
        live.push_back(owned);
        return true;
    }

  private:
    const Checker &checker;
    std::mt19937 random;
    cudaStream_t stream = cudaStreamPerThread;
    std::vector<Owned> live;

    bool one_in(unsigned n)
    {
        return random() % n == 0;
    }

    Owned take_live()
    {
        std::swap(live[random() % live.size()], live.back());
        Owned owned = live.back();
        live.pop_back();
        return owned;
    }

    Owned create(cudaStream_t on)
    {
        size_t count = std::pow(LARGEST_WORDS, std::uniform_real_distribution<>()(random));
        Owned owned = {{nullptr, count, next_tag++}, !one_in(5), nullptr};
        size_t bytes = count * sizeof(unsigned);
        if (owned.stream_ordered)
            CHECK(cudaMallocAsync(&owned.block.words, bytes, on));
        else
            CHECK(cudaMalloc(&owned.block.words, bytes));
        checker.write(owned.block, on);
        return owned;
    }

    // Frees while the check is still pending, now and then by the other family's call.
    void retire(const Owned &owned, cudaStream_t on)
    {
        checker.check(owned.block, on, one_in(4) ? 100000 : 0);
        verified++;
        bool other_family = one_in(16);
        if (owned.stream_ordered != other_family)
            return CHECK(cudaFreeAsync(owned.block.words, on));
        if (owned.stream_ordered) // cudaFree waits only for a block from cudaMalloc
            CHECK(cudaStreamSynchronize(on));
        CHECK(cudaFree(owned.block.words));
    }

    void send(Owned owned)
    {
        CHECK(cudaEventCreateWithFlags(&owned.written, cudaEventDisableTiming));
        CHECK(cudaEventRecord(owned.written, stream));
        std::lock_guard<std::mutex> lock(mailbox_lock);
        mailbox.push_back(owned);
    }

    void use_short_lived_stream()
    {
        cudaStream_t brief = create_stream();
        retire(create(brief), brief);
        CHECK(cudaStreamDestroy(brief));
    }
};

static void work(const Checker &checker, unsigned number)
{
    Worker worker(checker, number);
    for (unsigned step = 0; step < STEPS; step++)
        worker.step();
    while (worker.receive())
        ;
}

int main()
{
    Checker checker;
    for (unsigned wave = 0; wave < WAVES; wave++) {
        std::vector<std::thread> threads;
        for (unsigned i = 0; i < THREADS; i++)
            threads.emplace_back(work, std::cref(checker), wave * THREADS + i);
        for (std::thread &thread : threads)
            thread.join();
    }
    unsigned long long wrong = checker.wrong_words();
    printf("%u of %u blocks verified, %llu words wrong\n", verified.load(), next_tag.load(), wrong);
    return wrong == 0 && verified == next_tag ? EXIT_SUCCESS : EXIT_FAILURE;
}
