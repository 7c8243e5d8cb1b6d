#include "cli/input/triples.h"

#include "base/quantity.h"
#include "cli/memory.h"

#include <stdio.h>
#include <string.h>

#define KEY "\"buckets\""

static struct {
    struct triple *all;
    size_t count;
} lifted;

struct cursor {
    const char *at;
    size_t lines;
};

static void skip_blanks(struct cursor *cursor)
{
    for (char c; (c = *cursor->at) == ' ' || c == '\n' || c == '\r' || c == '\t'; cursor->at++)
        cursor->lines += c == '\n';
}

static bool take(struct cursor *cursor, char mark)
{
    skip_blanks(cursor);
    bool found = *cursor->at == mark;
    cursor->at += found;
    return found;
}

static bool take_number(struct cursor *cursor, uint64_t *number)
{
    skip_blanks(cursor);
    const char *first = cursor->at;
    return quantity_read_digits(&cursor->at, number) && *number <= INT64_MAX &&
           (*first != '0' || cursor->at == first + 1);
}

static bool take_triple(struct cursor *cursor)
{
    struct triple triple;
    for (size_t i = 0; i < COUNT_OF(triple.numbers); i++)
        if (!take(cursor, i ? ',' : '[') || !take_number(cursor, &triple.numbers[i]))
            return false;
    lifted.all = memory_grow(lifted.all, lifted.count, sizeof triple);
    lifted.all[lifted.count++] = triple;
    return take(cursor, ']');
}

static bool take_list(struct cursor *cursor)
{
    if (!take(cursor, ':') || !take(cursor, '['))
        return false;
    while (take_triple(cursor))
        if (!take(cursor, ','))
            return take(cursor, ']');
    return false;
}

void triples_lift(char *text)
{
    const char *from = text;
    char *to = text, ticket[64];
    lifted.count = 0;
    for (const char *key; (key = strstr(from, KEY));) {
        size_t kept = (size_t)(key - from) + strlen(KEY), first = lifted.count;
        to = (char *)memmove(to, from, kept) + kept;
        from += kept;
        struct cursor cursor = {from, 0};
        if (!take_list(&cursor))
            continue;
        size_t length = (size_t)snprintf(ticket, sizeof ticket, ":\"\\u0000%zu %zu\"", first,
                                         lifted.count - first);
        if (length + cursor.lines > (size_t)(cursor.at - from))
            continue;
        to = (char *)memset(mempcpy(to, ticket, length), '\n', cursor.lines) + cursor.lines;
        from = cursor.at;
    }
    memmove(to, from, strlen(from) + 1);
}

const struct triple *triples_redeem(const json_t *value, size_t *count)
{
    const char *ticket = json_string_value(value);
    if (!ticket || ticket[0] != '\0' || json_string_length(value) == 0)
        return NULL;
    char *rest;
    size_t first = strtoul(ticket + 1, &rest, 10);
    *count = strtoul(rest, NULL, 10);
    return &lifted.all[first];
}
