#include "profile/symbols.h"

#include "base/hash.h"
#include "base/lock.h"

#include <stdlib.h>
#include <string.h>

struct known {
    void *function;
    UT_hash_handle hh;
    char symbol[];
};

static struct known *known_functions;
static struct lock lock;

static void add(void *function, const char *symbol)
{
    size_t size = strlen(symbol) + 1;
    struct known *known = malloc(sizeof *known + size);
    if (!known)
        return;
    known->function = function;
    memcpy(known->symbol, symbol, size);
    HASH_ADD_PTR(known_functions, function, known);
    if (!known->hh.tbl)
        free(known);
}

void symbols_note(CUfunction function, const char *symbol)
{
    struct known *known;
    lock_acquire(&lock);
    HASH_FIND_PTR(known_functions, &function, known);
    if (known && strcmp(known->symbol, symbol) != 0) {
        HASH_DEL(known_functions, known);
        free(known);
        known = NULL;
    }
    if (!known)
        add(function, symbol);
    lock_release(&lock);
}

const char *symbols_find(CUfunction function)
{
    struct known *known;
    lock_acquire(&lock);
    HASH_FIND_PTR(known_functions, &function, known);
    lock_release(&lock);
    return known ? known->symbol : NULL;
}
