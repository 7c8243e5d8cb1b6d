#include "cli/memory.h"

#include "base/text.h"
#include "cli/output/terminal.h"

#include <stdio.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

void memory_exhausted(void)
{
    fputs("gpushim: out of memory\n", stderr);
    exit(EXIT_TROUBLE);
}

static void *checked(void *block)
{
    if (!block)
        memory_exhausted();
    return block;
}

void *memory_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size));
}

void *memory_grow(void *array, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? memory_resize(array, 2 * count, size) : array;
}

char *string_copy(const char *string)
{
    return checked(strdup(string));
}

char *string_vformat(const char *format, va_list arguments)
{
    char *string;
    if (vasprintf(&string, format, arguments) < 0)
        memory_exhausted();
    return string;
}

char *string_format(const char *format, ...)
{
    char *string;
    FORMAT_ARGUMENTS(string, format);
    return string;
}

void string_append(char **string, const char *format, ...)
{
    char *tail;
    FORMAT_ARGUMENTS(tail, format);
    char *whole = string_format("%s%s", *string ? *string : "", tail);
    free(tail);
    free(*string);
    *string = whole;
}

char *string_as_utf8(const char *string)
{
    char *copy = memory_zeroed(strlen(string) + 1, strlen(REPLACEMENT)), *end = copy;
    while (*string) {
        uint32_t code_point;
        size_t length = utf8_decode(string, &code_point);
        end = length ? mempcpy(end, string, length) : stpcpy(end, REPLACEMENT);
        string += length ? length : 1;
    }
    return copy;
}

void strings_add(struct strings *list, const char *format, ...)
{
    list->items = memory_grow(list->items, list->count, sizeof(char *));
    FORMAT_ARGUMENTS(list->items[list->count++], format);
}

void strings_free(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strings){0};
}
