/* Operations that allocate, free and pass on blocks. */
#include "model.h"

#define MAILBOX_SIZE 16

/* An arena's lock takes 1024 uses in a row to become one thread's own. */
#define SHORTEST_RUN 1100
#define RUN_BLOCKS 8

static struct {
    pthread_mutex_t lock;
    size_t count;
    struct letter {
        struct block block;
        CUevent ready;
    } letters[MAILBOX_SIZE + MOST_WORKERS];
} mailbox = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void allocate(struct worker *worker, struct block block)
{
    if (worker->block_count >= phase.most_blocks)
        free_in_order(worker);
    block.size = any_size(worker);
    block.home = any_lane(worker);
    if (!block_request(worker, &block))
        return;
    if (block.plain)
        block.home = lane_that_reaches(worker, &block);
    block_claim(worker, &block);
    worker->blocks[worker->block_count++] = block;
}

void allocate_plain(struct worker *worker)
{
    allocate(worker, (struct block){.plain = true});
}

void allocate_async(struct worker *worker)
{
    allocate(worker, (struct block){0});
}

void allocate_from_pool(struct worker *worker)
{
    allocate(worker, (struct block){.from_own_pool = true});
}

void use_block(struct worker *worker)
{
    struct block *block = any_block(worker);
    if (!block)
        return;
    block_move_for_work(worker, block, lane_that_reaches(worker, block));
    block_touch(worker, block);
}

/* Often uses the block a last time, so that there is work for its next owner to collide with. */
static const struct block *give_up(struct worker *worker, struct block *block)
{
    worker->last_freed = block_remove(worker, block);
    if (pick(worker, 4) < phase.last_use_in_4)
        block_touch(worker, &worker->last_freed);
    block_disclaim(&worker->last_freed);
    return &worker->last_freed;
}

/* cuMemFree waits for a plain block's own context and its peers, and for nothing else. */
static void free_on_host(struct worker *worker, const struct block *block)
{
    bool is_peer = block->home->device != block->device && lane_reaches(block->home, block);
    if (!one_in(worker, 8))
        holds_release();
    if (!block->plain || (block->home->context != block->context && !is_peer))
        MUST(cuStreamSynchronize(stream_of(worker, block->home)));
    MUST(cuMemFree(block->address));
}

static void free_as_allocated(struct worker *worker, const struct block *block)
{
    if (block->plain)
        free_on_host(worker, block);
    else
        block_return(worker, block);
}

void free_in_order(struct worker *worker)
{
    struct block *block = any_block(worker);
    if (block)
        free_as_allocated(worker, give_up(worker, block));
}

void free_elsewhere(struct worker *worker)
{
    struct block *block = any_block(worker);
    if (!block)
        return;
    block_move_for_work(worker, block, any_lane(worker));
    block_return(worker, give_up(worker, block));
}

void free_from_host(struct worker *worker)
{
    struct block *block = any_block(worker);
    if (block)
        free_on_host(worker, give_up(worker, block));
}

static void post(struct worker *worker, struct block block)
{
    struct letter letter = {block, event_after(worker, block.home)};
    pthread_mutex_lock(&mailbox.lock);
    mailbox.letters[mailbox.count++] = letter;
    bool full = mailbox.count >= MAILBOX_SIZE;
    pthread_mutex_unlock(&mailbox.lock);
    if (full)
        take_over(worker);
}

/* A worker keeps the blocks of its own pool, so that it knows what the pool's counter should be. */
void hand_over(struct worker *worker)
{
    struct block *block = any_block(worker);
    if (block && !block->from_own_pool)
        post(worker, block_remove(worker, block));
}

static bool receive(struct worker *worker)
{
    pthread_mutex_lock(&mailbox.lock);
    struct letter letter = mailbox.count ? mailbox.letters[--mailbox.count] : (struct letter){0};
    pthread_mutex_unlock(&mailbox.lock);
    if (!letter.ready)
        return false;

    letter.block.home = lane_that_reaches(worker, &letter.block);
    MUST(cuStreamWaitEvent(stream_of(worker, letter.block.home), letter.ready, 0));
    MUST(cuEventDestroy(letter.ready));
    if (worker->block_count >= phase.most_blocks)
        free_in_order(worker);
    worker->blocks[worker->block_count++] = letter.block;
    return true;
}

void take_over(struct worker *worker)
{
    if (receive(worker) && one_in(worker, 2))
        free_as_allocated(worker, give_up(worker, &worker->blocks[worker->block_count - 1]));
}

void mailbox_empty(struct worker *worker)
{
    while (receive(worker))
        continue;
}

static void expect_apart(const struct block *blocks, const struct block *block)
{
    for (const struct block *other = blocks; other < blocks + RUN_BLOCKS; other++)
        if (other != block && other->size && other->address < block->address + block->size &&
            block->address < other->address + other->size)
            fail("%#llx overlaps %#llx in one run", block->address, other->address);
}

static void run_step(struct worker *worker, struct block *blocks, struct block *block,
                     const struct lane *lane, bool claim)
{
    count_operation(worker);
    if (block->size) {
        if (block->owner)
            block_disclaim(block);
        block_return(worker, block);
        *block = (struct block){0};
        return;
    }
    *block = (struct block){.size = 1 + any_size(worker) % (256 * KIB), .home = lane};
    if (!block_request(worker, block)) {
        block->size = 0;
        return;
    }
    expect_apart(blocks, block);
    if (claim)
        block_claim(worker, block);
}

/* Hits on one stream, for long enough that other threads find its lock biased. Half the runs claim
 * few blocks, since a claim takes locks that would keep the threads out of each other's way. */
void long_run(struct worker *worker)
{
    struct block blocks[RUN_BLOCKS] = {0};
    const struct lane *lane = any_lane(worker);
    uint64_t claim_one_in = one_in(worker, 2) ? 1 : 64;
    uint64_t steps = SHORTEST_RUN + pick(worker, SHORTEST_RUN);

    for (uint64_t step = 0; step < steps; step++) {
        struct block *block = &blocks[pick(worker, RUN_BLOCKS)];
        if (block->owner && one_in(worker, 256 / claim_one_in)) {
            post(worker, *block);
            *block = (struct block){0};
        }
        run_step(worker, blocks, block, lane, one_in(worker, claim_one_in));
    }
    for (struct block *block = blocks; block < blocks + RUN_BLOCKS; block++)
        if (block->size)
            run_step(worker, blocks, block, lane, false);
}

CUmemoryPool pool_create(void)
{
    CUmemoryPool pool;
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    MUST(cuMemPoolCreate(&pool, &properties));
    return pool;
}

/* Its blocks live on. */
void replace_pool(struct worker *worker)
{
    MUST(cuMemPoolDestroy(worker->pool));
    for (size_t i = 0; i < worker->block_count; i++)
        if (worker->blocks[i].from_own_pool) {
            worker->blocks[i].from_own_pool = false;
            worker->blocks[i].orphan = true;
        }
    worker->pool = pool_create();

    cuuint64_t threshold = one_in(worker, 2) ? UINT64_MAX : 0;
    MUST(cuMemPoolSetAttribute(worker->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
}

void switch_pool(struct worker *worker)
{
    CUmemoryPool pool = phase.pools[pick(worker, COUNT_OF(phase.pools))];
    MUST(cuDeviceSetMemPool(0, pool));
}
