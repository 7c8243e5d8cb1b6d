/* Prints docs/settings.md from the table of settings. `make update-docs` saves it. */
#include "base/settings.h"

#include <stdio.h>

static const char opening[] =
    "<!-- Made by `make update-docs` from src/base/settings.c and tests/unit/print_settings.c. "
    "-->\n"
    "# Settings\n\n"
    "Settings are environment variables, read once, at the program's first CUDA call.\n\n"
    "```sh\n"
    "GPUSHIM_POOL_LIMIT=2G GPUSHIM_OUTPUT=run.json LD_PRELOAD=libgpushim.so ./app\n"
    "```\n\n"
    "| Variable | Default | Takes | Meaning |\n"
    "|---|---|---|---|\n";

static const char closing[] =
    "\n## Values\n\n"
    "Case is ignored, except in paths, and so are blanks around a value. An empty value means the\n"
    "default. A bad value or an unknown `GPUSHIM_*` name gets one warning, and the default holds.\n"
    "A setuid program ignores all settings.\n\n"
    "| Type | Spellings |\n"
    "|---|---|\n"
    "| switch | `on`, `1`, `true`, `yes`; `off`, `0`, `false`, `no` |\n"
    "| size | bytes, or `K`, `M`, `G`, `T` with an optional `B` or `iB`; all are powers of 1024 |\n"
    "| time | seconds, or `ns`, `us`, `ms`, `s`, `min`, `h` |\n\n"
    "`GPUSHIM_POOL_DECAY=0` is a time, and does not mean `off`.\n\n"
    "The summary uses UTF-8 if `LC_ALL`, `LC_CTYPE` or `LANG` asks for it, and ASCII otherwise.\n"
    "It is 100 columns wide, or 80 if the terminal or `COLUMNS` is narrower.\n"
    "[File formats](formats.md) says how report files are named and where the rank comes from.\n";

int main(void)
{
    fputs(opening, stdout);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const struct setting *setting = &setting_table[i];
        char buffer[256];
        struct text allowed = text_in(buffer, sizeof buffer);
        setting_print_allowed(&allowed, setting);
        const char *quote = *setting->fallback ? "`" : "";
        printf("| `%s` | %s%s%s | %s | %s |\n", setting->name, quote,
               *quote ? setting->fallback : "unset", quote, allowed.data, setting->meaning);
    }
    fputs(closing, stdout);
    return fflush(stdout) != 0;
}
