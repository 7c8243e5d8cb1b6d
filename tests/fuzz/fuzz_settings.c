/* Tries the input as every setting's value, and as the name of a variable. */
#include "base/settings.h"
#include "fuzz.h"

const char *const fuzz_words[] = {"0",     "1",   "5",    "99999999999", ".", " ",  "\t",  "%",
                                  "%p",    "GiB", "k",    "ms",          "h", "on", "OFF", "zero",
                                  "debug", "-",   "POOL", "_LIMIT",      "=", NULL};

static void print(char *buffer, const struct setting *setting, const struct settings *from)
{
    struct text text = text_in(buffer, PATH_MAX);
    setting_print(&text, setting, from);
    PROPERTY(!text.error);
}

/* A refused value changes nothing, and an accepted one prints as something that means the same. */
static void try_value(const struct setting *setting, const char *value)
{
    static struct settings first, second;
    char before[PATH_MAX], after[PATH_MAX], again[PATH_MAX];
    PROPERTY(setting_parse(setting, "", &first));
    print(before, setting, &first);
    bool accepted = setting_parse(setting, value, &first);
    print(after, setting, &first);
    PROPERTY(accepted || strcmp(before, after) == 0);
    PROPERTY(setting_parse(setting, after, &second));
    print(again, setting, &second);
    PROPERTY(strcmp(after, again) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *input = fuzz_string(data, size), *as_name, *as_value, *as_rank;
    for (size_t i = 0; i < SETTING_COUNT; i++)
        try_value(&setting_table[i], input);

    PROPERTY(asprintf(&as_name, "GPUSHIM_%s", input) > 0);
    PROPERTY(asprintf(&as_value, "%s=%s", setting_table[size % SETTING_COUNT].name, input) > 0);
    PROPERTY(asprintf(&as_rank, "RANK=%s", input) > 0);
    settings_load_from((char *[]){input, as_name, as_value, as_rank, NULL});
    PROPERTY(settings.rank >= NO_RANK);
    PROPERTY(!settings.pool_limit.is_share || settings_pool_limit(GIB) <= GIB);
    free(as_rank);
    free(as_value);
    free(as_name);
    free(input);
    return 0;
}
