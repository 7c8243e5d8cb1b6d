/* Blocks: their addresses, their contents, and the index of those that are live.
 * Device addresses are mere numbers; a block gets host memory when it is first touched. */
#include "driver.h"

#include <search.h>
#include <sys/mman.h>
#include <unistd.h>

/* A stretch of addresses that neither Linux nor the sanitizers give to the heap or to mmap. */
#define FIRST_ADDRESS 0x200000000000ULL
#define LAST_ADDRESS 0x400000000000ULL
#define ALIGNMENT 512
#define SMALLEST_MAPPING (64 * KIB)

struct address_stack {
    uint64_t *addresses;
    size_t count, capacity;
};

static void *live_blocks;
static uint64_t fresh_address = FIRST_ADDRESS;
static struct address_stack spare_addresses[2][64]; /* by alignment and by power of two */

static bool is_page_aligned(enum block_kind kind, size_t size)
{
    return kind == BLOCK_PLAIN && size > MIB;
}

size_t block_footprint(enum block_kind kind, size_t size)
{
    if (size > LAST_ADDRESS)
        return LAST_ADDRESS;
    return roundup(size, is_page_aligned(kind, size) ? LARGE_PAGE : ALIGNMENT);
}

static unsigned power_of(const struct block *block)
{
    return 64 - (unsigned)__builtin_clzll(MAX(block->range.size, ALIGNMENT) - 1);
}

static struct address_stack *spares_for(const struct block *block)
{
    return &spare_addresses[is_page_aligned(block->kind, block->range.size)][power_of(block)];
}

static uint64_t take_address(const struct block *block)
{
    struct address_stack *spares = spares_for(block);
    if (spares->count)
        return spares->addresses[--spares->count];
    if (is_page_aligned(block->kind, block->range.size))
        fresh_address = roundup(fresh_address, LARGE_PAGE);
    uint64_t address = fresh_address;
    fresh_address += 1ULL << power_of(block);
    if (fresh_address > LAST_ADDRESS)
        die("no device addresses are left");
    return address;
}

void block_release_address(const struct block *block)
{
    struct address_stack *spares = spares_for(block);
    if (spares->count == spares->capacity) {
        spares->capacity = 2 * spares->capacity + 16;
        spares->addresses = resized(spares->addresses, spares->capacity * sizeof(uint64_t));
    }
    spares->addresses[spares->count++] = block->range.start;
}

unsigned char *block_contents(struct block *block)
{
    if (block->contents)
        return block->contents;
    if (block->range.size < SMALLEST_MAPPING)
        return block->contents = zeroed(block->range.size);
    block->contents = mmap(NULL, block->range.size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block->contents == MAP_FAILED)
        die("the host cannot map %zu bytes", (size_t)block->range.size);
    return block->contents;
}

static void free_contents(struct block *block)
{
    if (!block->contents || block->kind == BLOCK_REGISTERED)
        return;
    if (block->range.size >= SMALLEST_MAPPING || block->shared_file ||
        block->kind == BLOCK_IMPORTED)
        munmap(block->contents, block->range.size);
    else
        free(block->contents);
    if (block->shared_file)
        close(block->shared_file);
}

/* Moves the contents into a file that other processes can map. */
CUresult block_share(struct block *block)
{
    if (block->shared_file)
        return CUDA_SUCCESS;
    int file = memfd_create("simulated device memory", MFD_CLOEXEC);
    void *shared = MAP_FAILED;
    if (file > 0 && ftruncate(file, (off_t)block->range.size) == 0)
        shared = mmap(NULL, block->range.size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared == MAP_FAILED) {
        if (file >= 0)
            close(file);
        return CUDA_ERROR_OPERATING_SYSTEM;
    }
    if (block->contents)
        memcpy(shared, block->contents, block->range.size);
    free_contents(block);
    block->contents = shared;
    block->shared_file = file;
    return CUDA_SUCCESS;
}

/* The block is not live yet, and nothing refers to it. */
struct block *block_create(enum block_kind kind, size_t size, CUdevice device, void *contents)
{
    struct block *block = zeroed(sizeof *block);
    *block = (struct block){
        .range.size = size, .kind = kind, .device = device, .id = next_id(), .contents = contents};
    if (kind != BLOCK_POOLED && kind != BLOCK_GRAPH && kind != BLOCK_STAGING)
        block->context = context_current()->root;
    block->range.start =
        kind >= BLOCK_MANAGED ? (uintptr_t)block_contents(block) : take_address(block);
    return block;
}

void block_publish(struct block *block)
{
    if (block->live)
        return;
    if (!tsearch(block, &live_blocks, range_compare))
        die("the host has no memory for a block");
    if (block->context)
        DL_APPEND(block->context->blocks, block);
    block->live = true;
    block->references++;
    usage.blocks += block->kind < BLOCK_PINNED;
}

void block_retire(struct block *block)
{
    tdelete(block, &live_blocks, range_compare);
    if (block->context)
        DL_DELETE(block->context->blocks, block);
    history_clear(block);
    block->live = false;
    usage.blocks -= block->kind < BLOCK_PINNED;
    block_drop(block);
}

/* A graph's block keeps its address and its memory from one launch to the next. */
void block_drop(struct block *block)
{
    if (--block->references)
        return;
    if (block->kind == BLOCK_GRAPH) {
        block_release_address(block);
        device_give(block->device, block_footprint(block->kind, block->range.size));
    }
    free_contents(block);
    free(block);
}

struct block *block_at(uint64_t address)
{
    struct block **found = tfind(&(struct range){address, 1}, &live_blocks, range_compare);
    return found ? *found : NULL;
}

struct block *block_starting_at(uint64_t address)
{
    struct block *block = block_at(address);
    return block && block->range.start == address ? block : NULL;
}

/* False unless the range is inside one live block. */
bool span_find(struct span *span, uint64_t address, size_t size, uint64_t owner)
{
    struct block *block = block_at(address);
    *span = (struct span){block, {address, size}, owner};
    return block && size <= block->range.start + block->range.size - address;
}

bool is_device_address(uint64_t address)
{
    return address >= FIRST_ADDRESS && address < LAST_ADDRESS;
}

void *span_bytes(const struct span *span)
{
    if (!span->block)
        return (void *)span->range.start;
    return block_contents(span->block) + (span->range.start - span->block->range.start);
}
