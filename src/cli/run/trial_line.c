/* The shell command that runs a program in one of its trial's modes. */
#include "cli/run/trial.h"

#include <errno.h>
#include <string.h>

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%@:,./"

/* As a shell reads it back. What a terminal would act on is spelt out, in $'...'. */
static void add_word(struct text *out, const char *word, bool utf8)
{
    if (*word && !word[strspn(word, SHELL_SAFE)]) {
        text_add(out, word);
        return;
    }
    bool is_plain = true;
    for (const unsigned char *c = (const unsigned char *)word; *c; c++)
        is_plain &= *c >= ' ' && *c <= '~';
    char *quoted = string_copy(is_plain ? "'" : "$'");
    for (const char *c = word; *c; c++) {
        const char *before = *c == '\'' && is_plain           ? "'\\'"
                             : strchr("'\\", *c) && !is_plain ? "\\"
                                                              : "";
        string_append(&quoted, "%s%c", before, *c);
    }
    text_add_printable(out, quoted, utf8, SIZE_MAX);
    text_add(out, "'");
    free(quoted);
}

static void add_variable(struct text *out, const char *name, const char *value, bool utf8)
{
    text_printf(out, "%s=", name);
    add_word(out, value, utf8);
    text_add(out, " ");
}

/* Where LD_PRELOAD cannot simply be set to the library's path, the command sees to it. */
void trial_write_line(struct text *out, const struct trial *trial, const struct mode *mode,
                      bool utf8)
{
    const char *preload = getenv("LD_PRELOAD"), *pool = getenv("GPUSHIM_POOL");
    text_add(out, "\n  ");
    if (pool && *pool)
        add_variable(out, "GPUSHIM_POOL", "on", utf8);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *value =
            mode->setting == &setting_table[i] ? mode->name : trial->invocation->settings[i];
        if (value)
            add_variable(out, setting_table[i].name, value, utf8);
    }
    if ((preload && *preload) || strchr(trial->library, ' ')) {
        add_word(out, program_invocation_name, utf8);
        text_add(out, " run --library ");
        add_word(out, trial->library, utf8);
        text_add(out, " -- ");
    } else {
        add_variable(out, "LD_PRELOAD", trial->library, utf8);
    }
    for (char **word = trial->invocation->operands; *word; word++) {
        add_word(out, *word, utf8);
        text_add(out, word[1] ? " " : "\n");
    }
}
