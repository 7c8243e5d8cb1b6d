#include "cli/output/terminal.h"

#include "base/clock.h"
#include "base/settings.h"
#include "cli/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MESSAGE_COLUMNS 2000
#define BAR_COLUMNS 30
#define PROGRESS_PERIOD_NS (100 * NS_PER_MS)

static bool bar_is_shown;

/* Sentences are made before their screen is known, so their times are in µs. */
static void respell_times(char *sentence, bool utf8)
{
    for (char *unit = sentence; !utf8 && (unit = strstr(unit, " µs")); unit++) {
        if (unit > sentence && isdigit((unsigned char)unit[-1])) {
            const char *rest = unit + strlen(" µ");
            unit[1] = 'u';
            memmove(unit + 2, rest, strlen(rest) + 1);
        }
    }
}

bool complain(const char *format, ...)
{
    char *message, buffer[4 * MESSAGE_COLUMNS + 1];
    FORMAT_ARGUMENTS(message, format);
    struct text line = text_in(buffer, sizeof buffer);
    bool utf8 = settings_locale_is_utf8(environ);
    respell_times(message, utf8);
    text_add_printable(&line, message, utf8, MESSAGE_COLUMNS);
    free(message);
    progress_end();
    fprintf(stderr, "gpushim: %s\n", line.data);
    return false;
}

bool refuse(struct problem *problem, const char *format, ...)
{
    char *words;
    FORMAT_ARGUMENTS(words, format);
    snprintf(problem->text, sizeof problem->text, "%s", words);
    free(words);
    return false;
}

bool terminal_is_smart(int fd)
{
    const char *name = getenv("TERM");
    return isatty(fd) && name && strcmp(name, "dumb") != 0;
}

struct screen terminal_screen(int fd)
{
    const char *no_color = getenv("NO_COLOR");
    return (struct screen){
        .columns = screen_columns(fd, settings_columns(environ)),
        .utf8 = settings_locale_is_utf8(environ),
        .color = terminal_is_smart(fd) && !(no_color && *no_color),
    };
}

void terminal_tone(struct text *out, struct screen screen, enum tone tone)
{
    static const char *const codes[] = {"0", "0;1", "0;2", "0;32", "0;31"};
    if (screen.color)
        text_printf(out, "\033[%sm", codes[tone]);
}

void terminal_prose(struct text *out, struct screen screen, const char *label, size_t indent,
                    const char *prose)
{
    char *words = string_copy(prose), *rest;
    respell_times(words, screen.utf8);
    size_t column = text_add_printable(out, label, screen.utf8, screen.columns);
    bool is_first = true;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        bool fits = is_first ? column <= indent
                             : column + 1 + text_columns(word, screen.utf8) <= screen.columns;
        if (!fits) {
            text_add(out, "\n");
            column = 0;
        }
        size_t gap = is_first || !fits ? indent - column : 1;
        text_repeat(out, " ", gap);
        column += gap + text_add_printable(out, word, screen.utf8, SIZE_MAX);
        is_first = false;
    }
    text_add(out, "\n");
    free(words);
}

void progress_show(size_t done, size_t total, const char *words)
{
    if (!terminal_is_smart(STDERR_FILENO))
        return;
    struct screen screen = terminal_screen(STDERR_FILENO);
    char buffer[8 * WIDE_COLUMNS];
    struct text line = text_in(buffer, sizeof buffer);
    if (total > 0) {
        size_t filled = done * BAR_COLUMNS / total;
        text_repeat(&line, screen.utf8 ? "█" : "#", filled);
        text_repeat(&line, screen.utf8 ? "░" : ".", BAR_COLUMNS - filled);
        text_printf(&line, " %zu/%zu ", done, total);
    } else {
        text_printf(&line, "%zu ", done);
    }
    text_add_printable(&line, words, screen.utf8, NARROW_COLUMNS - BAR_COLUMNS - 12);
    fprintf(stderr, "\r%s\033[K", line.data);
    bar_is_shown = true;
}

void progress_pace(uint64_t done, uint64_t total, const char *words)
{
    static uint64_t next_ns;
    uint64_t now = clock_now_ns();
    if (now < next_ns || total == 0)
        return;
    if (next_ns)
        progress_show((size_t)((unsigned __int128)(done < total ? done : total) * 100 / total), 100,
                      words);
    next_ns = now + PROGRESS_PERIOD_NS;
}

void progress_end(void)
{
    if (bar_is_shown)
        fputs("\r\033[K", stderr);
    bar_is_shown = false;
}
