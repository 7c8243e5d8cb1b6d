#include "trace/format.h"

#include <string.h>

#include "base/quantity.h"

#define ADLER_MODULUS 65521
#define ADLER_RUN 5552 /* the most bytes whose sums cannot overflow 32 bits */

#define BIT_OF(name) BIT_##name,
enum {
    TRACE_FIELDS(BIT_OF) FIELD_COUNT
};

ALWAYS_INLINE uint8_t *put_number(uint8_t *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out++ = (uint8_t)number;
    return out;
}

uint8_t *trace_encode(uint8_t *restrict out, struct trace_event *restrict last,
                      const struct trace_event *restrict event)
{
    uint64_t mask = 0;
    uint64_t unusual = 0;

#define ADD_DIFFERENCE(name) unusual |= event->name ^ last->name;
    TRACE_STEADY_FIELDS(ADD_DIFFERENCE)
#define NOTE_CHANGE(name) mask |= (uint64_t)(event->name != last->name) << BIT_##name;
    TRACE_LIVELY_FIELDS(NOTE_CHANGE)
    if (UNLIKELY(unusual)) {
        TRACE_STEADY_FIELDS(NOTE_CHANGE)
    }
    out = put_number(out, event->kind);
    out = put_number(out, event->time - last->time);
    out = put_number(out, mask);
    last->time = event->time;

#define PUT_CHANGE(name)                                 \
    if (mask & 1U << BIT_##name) {                       \
        out = put_number(out, event->name ^ last->name); \
        last->name = event->name;                        \
    }
    TRACE_LIVELY_FIELDS(PUT_CHANGE)
    if (UNLIKELY(unusual)) {
        TRACE_STEADY_FIELDS(PUT_CHANGE)
    }
    return out;
}

/* On failure *in becomes null, and stays so. */
ALWAYS_INLINE uint64_t get_number(const uint8_t **in, const uint8_t *end)
{
    uint64_t number = 0;

    for (unsigned shift = 0; *in && *in < end && shift < 64; shift += 7) {
        uint8_t byte = *(*in)++;

        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    *in = NULL;
    return 0;
}

const uint8_t *trace_decode(const uint8_t *in, const uint8_t *end, struct trace_event *last)
{
    last->kind = get_number(&in, end);
    if (__builtin_add_overflow(last->time, get_number(&in, end), &last->time))
        return NULL;

    uint64_t mask = get_number(&in, end);
#define GET_CHANGE(name)         \
    if (mask & 1U << BIT_##name) \
        last->name ^= get_number(&in, end);
    TRACE_FIELDS(GET_CHANGE)

    /* Fields of a later release. */
    for (mask >>= FIELD_COUNT; mask; mask &= mask - 1)
        get_number(&in, end);
    return in;
}

uint32_t trace_checksum(const void *bytes, size_t length)
{
    const uint8_t *byte = bytes;
    uint32_t low = 1;
    uint32_t high = 0;

    while (length > 0) {
        size_t run = length < ADLER_RUN ? length : ADLER_RUN;

        for (length -= run; run >= 4; run -= 4, byte += 4) {
            high += 4 * low + 4U * byte[0] + 3U * byte[1] + 2U * byte[2] + byte[3];
            low += (uint32_t)byte[0] + byte[1] + byte[2] + byte[3];
        }
        for (; run > 0; run--) {
            low += *byte++;
            high += low;
        }
        low %= ADLER_MODULUS;
        high %= ADLER_MODULUS;
    }
    return high << 16 | low;
}

struct trace_chunk trace_chunk_for(uint32_t lane, const void *payload, size_t length)
{
    struct trace_chunk chunk = {lane, (uint32_t)length, trace_checksum(payload, length), 0};
    uint8_t header[offsetof(struct trace_chunk, header_sum)];

    memcpy(header, &chunk, sizeof header);
    chunk.header_sum = trace_checksum(header, sizeof header);
    return chunk;
}

const char *trace_value(const char *strings, size_t length, const char *name)
{
    size_t name_length = strlen(name);

    for (size_t at = 0; at < length; at += strlen(&strings[at]) + 1)
        if (strncmp(&strings[at], name, name_length) == 0 && strings[at + name_length] == '=')
            return &strings[at + name_length + 1];
    return "";
}

uint64_t trace_number(const char *strings, size_t length, const char *name, uint64_t missing)
{
    const char *digits = trace_value(strings, length, name);
    uint64_t number;

    return quantity_read_digits(&digits, &number) && !*digits ? number : missing;
}
