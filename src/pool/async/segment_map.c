#include "pool/async/segment_map.h"

/* The map is a sorted array. Readers try again if `version` was odd or has moved. */
struct entry {
    _Atomic CUdeviceptr base, end;
    _Atomic(struct arena *) arena;
};

struct map {
    struct map *outgrown; /* kept, since a reader may still be in it */
    size_t capacity;
    _Atomic size_t count;
    struct entry entries[];
};

POOL_STATE static struct lock map_lock;
POOL_STATE static _Atomic uint64_t version;
POOL_STATE static _Atomic(struct map *) current;

/* The first entry that ends above the address. */
static size_t position(const struct map *map, CUdeviceptr address)
{
    size_t low = 0;
    size_t high = atomic_load(&map->count);

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (atomic_load(&map->entries[middle].end) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct arena *look_up(const struct map *map, CUdeviceptr address)
{
    size_t index = position(map, address);

    if (index >= atomic_load(&map->count) || atomic_load(&map->entries[index].base) > address)
        return NULL;
    return atomic_load(&map->entries[index].arena);
}

struct arena *segment_map_find(CUdeviceptr address)
{
    for (unsigned round = 0;; lock_pause(&round)) {
        uint64_t before = atomic_load(&version);
        const struct map *map = atomic_load(&current);
        struct arena *arena = map ? look_up(map, address) : NULL;

        if (before % 2 == 0 && atomic_load(&version) == before)
            return arena;
    }
}

static struct map *change_begin(void)
{
    lock_acquire(&map_lock);
    atomic_fetch_add(&version, 1);
    return atomic_load(&current);
}

static void change_end(void)
{
    atomic_fetch_add(&version, 1);
    lock_release(&map_lock);
}

static void entry_set(struct entry *entry, CUdeviceptr base, CUdeviceptr end, struct arena *arena)
{
    atomic_store_explicit(&entry->base, base, memory_order_release);
    atomic_store_explicit(&entry->end, end, memory_order_release);
    atomic_store_explicit(&entry->arena, arena, memory_order_release);
}

static void entry_copy(struct entry *to, const struct entry *from)
{
    entry_set(to, PEEK(from->base), PEEK(from->end), PEEK(from->arena));
}

static struct map *with_room(struct map *map)
{
    if (map && map->count < map->capacity)
        return map;

    size_t count = map ? map->count : 0;
    size_t capacity = larger(2 * count, 64);
    struct map *grown = calloc(1, sizeof *grown + capacity * sizeof(struct entry));
    if (!grown)
        return NULL;
    grown->outgrown = map;
    grown->capacity = capacity;
    grown->count = count;
    for (size_t i = 0; i < count; i++)
        entry_copy(&grown->entries[i], &map->entries[i]);
    atomic_store(&current, grown);
    return grown;
}

bool segment_map_add(const struct segment *segment, struct arena *arena)
{
    struct map *map = with_room(change_begin());

    if (map) {
        size_t index = position(map, segment->base);

        for (size_t i = map->count++; i > index; i--)
            entry_copy(&map->entries[i], &map->entries[i - 1]);
        entry_set(&map->entries[index], segment->base, segment->base + segment->size, arena);
    }
    change_end();
    return map != NULL;
}

void segment_map_move(const struct segment *segment, struct arena *arena)
{
    struct map *map = change_begin();

    atomic_store(&map->entries[position(map, segment->base)].arena, arena);
    change_end();
}

void segment_map_remove(const struct segment *segment)
{
    struct map *map = change_begin();

    for (size_t i = position(map, segment->base) + 1; i < map->count; i++)
        entry_copy(&map->entries[i - 1], &map->entries[i]);
    map->count--;
    change_end();
}
