/* Talking to the user: messages, prose, colour and progress. Any argument may be any text.
 * In messages and prose, "5 µs" becomes "5 us" for a screen without UTF-8. */
#ifndef GPUSHIM_CLI_TERMINAL_H
#define GPUSHIM_CLI_TERMINAL_H

#include "base/text.h"
#include "report/screen.h"

#define EXIT_FINDING 1 /* the command did its job, and the answer is bad news */
#define EXIT_TROUBLE 2 /* bad usage, or unreadable input */

/* One line on stderr. Returns false, for `return complain(...)`. */
bool complain(const char *format, ...) PRINTF_LIKE(1, 2);

/* Why something was refused, in words that can follow its name, for the caller to tell. */
struct problem {
    char text[400];
};

/* Returns false, for `return refuse(...)`. */
bool refuse(struct problem *problem, const char *format, ...) PRINTF_LIKE(2, 3);

struct screen terminal_screen(int fd);
bool terminal_is_smart(int fd); /* whether it takes escape sequences */

enum tone {
    TONE_PLAIN,
    TONE_STRONG,
    TONE_FAINT,
    TONE_GOOD,
    TONE_BAD,
};

/* Holds until the next call. */
void terminal_tone(struct text *out, struct screen screen, enum tone tone);

/* Adds a paragraph that wraps at `indent`, with `label` to the left of its first line. */
void terminal_prose(struct text *out, struct screen screen, const char *label, size_t indent,
                    const char *prose);

/* A bar on stderr, if that is a terminal; `total` is 0 when unknown. A message erases it. */
void progress_show(size_t done, size_t total, const char *words);
void progress_end(void);

/* The same in per cent, drawn a few times a second at most, and not at all for short work. */
void progress_pace(uint64_t done, uint64_t total, const char *words);

#endif
