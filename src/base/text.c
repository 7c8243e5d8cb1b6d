#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define LONGEST_TYPED 48

struct text text_in(char *buffer, size_t size)
{
    buffer[0] = '\0';
    return (struct text){.data = buffer, .size = size};
}

static size_t room(const struct text *text)
{
    return text->size - 1 - text->length;
}

int text_flush(struct text *text)
{
    if (!text->drain)
        return text->error;
    if (!text->error && text->length > 0)
        text->error = text->drain(text->context, text->data, text->length);
    text->length = 0;
    text->data[0] = '\0';
    return text->error;
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    while (length > 0 && !text->error) {
        size_t part = length < room(text) ? length : room(text);
        memcpy(text->data + text->length, bytes, part);
        text->length += part;
        text->data[text->length] = '\0';
        bytes += part;
        length -= part;
        if (length > 0 && text->drain)
            text_flush(text);
        else if (length > 0)
            text->error = ENAMETOOLONG;
    }
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_repeat(struct text *text, const char *string, size_t times)
{
    while (times-- > 0)
        text_add(text, string);
}

static bool print_if_room(struct text *text, const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misses va_copy in a second file */
    int length = vsnprintf(text->data + text->length, room(text) + 1, format, copy);
    va_end(copy);
    if (length < 0 || (size_t)length > room(text))
        return false;
    text->length += (size_t)length;
    return true;
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    if (text->error || print_if_room(text, format, arguments))
        return;
    if (text->drain && (text_flush(text) || print_if_room(text, format, arguments)))
        return;
    text->length = strnlen(text->data, text->size - 1);
    text->error = ENAMETOOLONG;
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

size_t utf8_decode(const char *string, uint32_t *code_point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return length;
}

/* Control characters, and those that break a line or change its direction. */
static bool steers_terminal(uint32_t c)
{
    return c < 0x20 || (c >= 0x7f && c <= 0x9f) || c == 0x61c || c == 0x200e || c == 0x200f ||
           (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

struct glyph {
    size_t bytes;
    size_t columns; /* an upper bound: any script past Hangul's start may be double width */
    bool escaped;
};

static struct glyph next_glyph(const char *string, bool utf8)
{
    uint32_t c;
    size_t bytes = utf8_decode(string, &c);
    if (bytes == 0 || steers_terminal(c) || (bytes > 1 && !utf8))
        return (struct glyph){.bytes = 1, .columns = strlen("\\xNN"), .escaped = true};
    return (struct glyph){.bytes = bytes, .columns = c < 0x1100 ? 1 : 2};
}

size_t text_columns(const char *string, bool utf8)
{
    size_t columns = 0;
    while (*string) {
        struct glyph glyph = next_glyph(string, utf8);
        columns += glyph.columns;
        string += glyph.bytes;
    }
    return columns;
}

size_t text_add_printable(struct text *text, const char *string, bool utf8, size_t columns)
{
    const char *ending = text_columns(string, utf8) > columns ? "..." : "";
    size_t used = strlen(ending);
    while (*string) {
        struct glyph glyph = next_glyph(string, utf8);
        if (used + glyph.columns > columns)
            break;
        used += glyph.columns;
        if (glyph.escaped)
            text_printf(text, "\\x%02x", (unsigned char)*string);
        else
            text_add_bytes(text, string, glyph.bytes);
        string += glyph.bytes;
    }
    text_add(text, ending);
    return used;
}

bool ascii_equal_ignoring_case(const char *a, const char *b)
{
    for (; ascii_upper(*a) == ascii_upper(*b); a++, b++)
        if (!*a)
            return true;
    return false;
}

static size_t least_of(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's, ignoring case. SIZE_MAX if `typed` is longer than any name would be. */
static size_t edit_distance(const char *typed, const char *name)
{
    size_t length = strlen(typed), row[LONGEST_TYPED + 1];
    if (length > LONGEST_TYPED)
        return SIZE_MAX;
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replace = diagonal + (ascii_upper(typed[i - 1]) != ascii_upper(*name));
            diagonal = row[i];
            row[i] = least_of(replace, least_of(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

struct guess guess_begin(const char *typed)
{
    return (struct guess){typed, 2 + strlen(typed) / 4};
}

bool guess_improves(struct guess *guess, const char *name)
{
    size_t distance = edit_distance(guess->typed, name);
    if (distance >= guess->distance)
        return false;
    guess->distance = distance;
    return true;
}
