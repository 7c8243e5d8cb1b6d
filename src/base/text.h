/* Builds text in a buffer that the caller owns, with no allocation and no stdio stream.
 *
 * A text with a drain hands its bytes on whenever the buffer fills; one without is cut there.
 * The first error stays in `error`, so a writer checks once, at the end. `data` always ends in NUL.
 */
#ifndef GPUSHIM_BASE_TEXT_H
#define GPUSHIM_BASE_TEXT_H

#include "base/compiler.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct text {
    char *data;
    size_t size;
    size_t length;
    int (*drain)(void *context, const char *bytes, size_t length); /* returns 0 or an errno */
    void *context;
    int error; /* ENAMETOOLONG once the text was cut, or what the drain returned */
};

struct text text_in(char *buffer, size_t size);
void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_repeat(struct text *text, const char *string, size_t times);

/* For integers and strings only: floating point would follow the program's locale.
 * What one call adds must fit in the buffer. */
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(struct text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Adds a string that came from outside. Whatever a terminal might act on becomes \xNN, as does
 * everything beyond ASCII unless `utf8`. A string wider than `columns` (3 or more) ends in "...".
 * Returns the columns used. */
size_t text_add_printable(struct text *text, const char *string, bool utf8, size_t columns);

/* The columns that the whole of such a string would use. */
size_t text_columns(const char *string, bool utf8);

/* Drains what is left, and returns `error`. */
int text_flush(struct text *text);

/* The length of the valid UTF-8 sequence that starts `string`, or 0 if there is none. */
size_t utf8_decode(const char *string, uint32_t *code_point);

/* Not toupper(), for which "i" has another capital in Turkish locales. */
static inline int ascii_upper(int c)
{
    return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c;
}

bool ascii_equal_ignoring_case(const char *a, const char *b);

/* A search for the name that was meant, among those that are a slip of the fingers away. */
struct guess {
    const char *typed;
    size_t distance; /* that the next name has to beat */
};

struct guess guess_begin(const char *typed);

/* Whether this name is the best so far. Case is ignored. */
bool guess_improves(struct guess *guess, const char *name);

#endif
