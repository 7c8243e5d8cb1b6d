/* Builds one short line of output, several times faster than printf. The caller minds its room. */
#ifndef GPUSHIM_CLI_TRACE_LINE_H
#define GPUSHIM_CLI_TRACE_LINE_H

#include "base/text.h"

#include <string.h>

#define LINE_SIZE 1024

ALWAYS_INLINE char *put(char *at, const char *string)
{
    return mempcpy(at, string, strlen(string));
}

ALWAYS_INLINE char *put_digits(char *at, uint64_t number, unsigned base, size_t fewest)
{
    size_t count = 1;
    for (uint64_t rest = number; rest >= base || count < fewest; rest /= base)
        count++;
    for (size_t i = count; i-- > 0; number /= base)
        at[i] = "0123456789abcdef"[number % base];
    return at + count;
}

ALWAYS_INLINE char *put_decimal(char *at, uint64_t number)
{
    return put_digits(at, number, 10, 1);
}

ALWAYS_INLINE char *put_hex(char *at, uint64_t number)
{
    return put_digits(put(at, "0x"), number, 16, 1);
}

static inline void line_end(struct text *out, const char *line, const char *at)
{
    text_add_bytes(out, line, (size_t)(at - line));
}

#endif
