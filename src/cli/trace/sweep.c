#include "cli/trace/sweep.h"

#include "base/io.h"
#include "base/quantity.h"
#include "cli/output/terminal.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUNGS_AT_ONCE 4
#define LOWEST_RUNG MIB
#define MOST_WORKERS 8

struct sweep *sweep_create(const struct trace *trace, uint64_t keep)
{
    struct sweep *sweep =
        mmap(NULL, sizeof *sweep, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (sweep == MAP_FAILED)
        memory_exhausted();
    sweep->trace = trace;
    sweep->keep = keep;
    sweep_add(sweep, (struct memory_limit){PARTS_PER_WHOLE, true});
    return sweep;
}

void sweep_free(struct sweep *sweep)
{
    munmap(sweep, sizeof *sweep);
}

void sweep_add(struct sweep *sweep, struct memory_limit limit)
{
    for (size_t i = 0; i < sweep->count; i++)
        if (sweep->replays[i].limit.amount == limit.amount &&
            sweep->replays[i].limit.is_share == limit.is_share)
            return;
    if (sweep->count < COUNT_OF(sweep->replays))
        sweep->replays[sweep->count++].limit = limit;
}

static size_t worker_count(void)
{
    cpu_set_t cpus;
    int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    return count < MOST_WORKERS ? (size_t)count : MOST_WORKERS;
}

static bool start_next(struct sweep *sweep)
{
    struct replay *replay = &sweep->replays[sweep->started++];
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(replay_run(replay, sweep->trace) ? EXIT_SUCCESS : EXIT_TROUBLE);
    }
    return child > 0 || complain("cannot start a process to replay in: %s", strerror(errno));
}

static void show_progress(const struct sweep *sweep, size_t first)
{
    uint64_t done = 0;
    for (size_t i = first; i < sweep->count; i++)
        done += sweep->replays[i].events_done;
    char *words = string_format("replaying limits %zu to %zu", first + 1, sweep->count);
    progress_pace(done, (sweep->count - first) * sweep->trace->events, words);
    free(words);
}

/* Returns how many workers have ended, and clears *is_well if one of them did so badly. */
static size_t reap(size_t running, bool *is_well)
{
    int status;
    pid_t child = waitpid(-1, &status, WNOHANG);
    if (child <= 0)
        return child < 0 && errno == ECHILD ? running : 0;
    if (WIFSIGNALED(status) && *is_well)
        complain("a replay was ended by signal %d (%s)", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    *is_well = *is_well && status == 0;
    return 1;
}

uint64_t sweep_limit_bytes(const struct replay *replay)
{
    struct memory_limit limit = replay->limit;
    if (!limit.is_share)
        return limit.amount;
    return (uint64_t)((unsigned __int128)replay->card_bytes * limit.amount / PARTS_PER_WHOLE);
}

static int by_limit(const void *a, const void *b)
{
    uint64_t left = sweep_limit_bytes(a), right = sweep_limit_bytes(b);
    return (left > right) - (left < right);
}

bool sweep_run(struct sweep *sweep)
{
    size_t first = sweep->started, running = 0, most = worker_count();
    bool is_well = true;
    signal(SIGCHLD, SIG_DFL);
    while (running > 0 || (is_well && sweep->started < sweep->count)) {
        if (is_well && running < most && sweep->started < sweep->count) {
            is_well = start_next(sweep);
            running += is_well;
            continue;
        }
        size_t ended = reap(running, &is_well);
        running -= ended;
        if (!ended) {
            show_progress(sweep, first);
            io_sleep_ms(5);
        }
    }
    progress_end();
    qsort(sweep->replays, sweep->count, sizeof *sweep->replays, by_limit);
    return is_well;
}

uint64_t sweep_most_hits(const struct sweep *sweep)
{
    uint64_t most = 0;
    for (size_t i = 0; i < sweep->count; i++)
        if (sweep->replays[i].figures.hits > most)
            most = sweep->replays[i].figures.hits;
    return most;
}

const struct replay *sweep_choice(const struct sweep *sweep)
{
    unsigned __int128 enough = (unsigned __int128)sweep_most_hits(sweep) * sweep->keep;
    const struct replay *replay = sweep->replays;
    while ((unsigned __int128)replay->figures.hits * PARTS_PER_WHOLE < enough)
        replay++;
    return replay;
}

static void add_bytes(struct sweep *sweep, uint64_t bytes)
{
    sweep_add(sweep, (struct memory_limit){bytes, false});
}

/* No limit above the most that the pool ever held can matter. */
static uint64_t top_rung(const struct sweep *sweep)
{
    uint64_t rung = LOWEST_RUNG;
    while (rung < sweep->replays[sweep->count - 1].figures.peak_reserved_bytes && rung < 1ULL << 62)
        rung *= 2;
    return rung;
}

/* Halves the limit until hits are lost, and then tries the quarters of the last step. */
bool sweep_search(struct sweep *sweep)
{
    if (!sweep_run(sweep))
        return false;
    uint64_t top = top_rung(sweep), rung = top > LOWEST_RUNG ? top / 2 : 0, lowest;
    do {
        lowest = top;
        for (int i = 0; i < RUNGS_AT_ONCE && lowest > 0; i++) {
            add_bytes(sweep, lowest = rung);
            rung = rung > LOWEST_RUNG ? rung / 2 : 0;
        }
        if (!sweep_run(sweep))
            return false;
    } while (lowest > 0 && sweep_limit_bytes(sweep_choice(sweep)) <= lowest);

    uint64_t chosen = sweep_limit_bytes(sweep_choice(sweep)), below = LOWEST_RUNG;
    if (chosen > top) {
        add_bytes(sweep, top);
        chosen = top;
    }
    while (below * 2 < chosen)
        below *= 2;
    for (uint64_t bytes = below + below / 4; below >= 4 * MIB && bytes < chosen; bytes += below / 4)
        add_bytes(sweep, bytes);
    return sweep_run(sweep);
}
