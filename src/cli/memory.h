/* Allocation, hash tables and strings. The command ends with a message when memory runs out. */
#ifndef GPUSHIM_CLI_MEMORY_H
#define GPUSHIM_CLI_MEMORY_H

#include "base/compiler.h"

#include <stdarg.h>
#include <stdlib.h>

_Noreturn void memory_exhausted(void);

#define uthash_fatal(message) memory_exhausted()
#include <uthash.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `item` */
#define FOR_EACH(type, item, table) for (type *item = (table); item; item = item->hh.next)

/* Empties a hash table, and passes each of its items to `release`. */
#define RELEASE_EACH(table, release)                                    \
    do {                                                                \
        __typeof__(table) first = (table);                              \
        HASH_CLEAR(hh, table);                                          \
        for (__typeof__(table) item = first, next; item; item = next) { \
            next = item->hh.next;                                       \
            (release)(item);                                            \
        }                                                               \
    } while (0)

void *memory_zeroed(size_t count, size_t size);
void *memory_resize(void *block, size_t count, size_t size);

/* Makes room for one more in an array that holds `count`, and has only ever grown this way. */
void *memory_grow(void *array, size_t count, size_t size);

char *string_copy(const char *string);
char *string_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *string_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* In a variadic function: sets `string` to a new one, made from `format` and what follows it. */
#define FORMAT_ARGUMENTS(string, format)              \
    do {                                              \
        va_list arguments;                            \
        va_start(arguments, format);                  \
        (string) = string_vformat(format, arguments); \
        va_end(arguments);                            \
    } while (0)

/* Adds to a string from these functions, or to NULL. */
void string_append(char **string, const char *format, ...) PRINTF_LIKE(2, 3);

/* A copy in which U+FFFD stands for each byte that is not valid UTF-8. */
char *string_as_utf8(const char *string);

/* A list that owns its strings. All zeros is the empty one. */
struct strings {
    char **items;
    size_t count;
};

void strings_add(struct strings *list, const char *format, ...) PRINTF_LIKE(2, 3);
void strings_free(struct strings *list);

#endif
