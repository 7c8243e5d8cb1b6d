/* Tries the input as a path pattern, and as the host and program that go into it. */
#include "base/pattern.h"
#include "fuzz.h"

const char *const fuzz_words[] = {"%",  "%%", "%p", "%h",     "%r", "%e",
                                  "%n", "/",  "..", "r.json", NULL};

static size_t count_slashes(const char *string)
{
    size_t count = 0;
    for (; *string; string++)
        count += *string == '/';
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *input = fuzz_string(data, size), buffer[512];
    struct pattern_values values = {.pid = 42, .rank = -1, .host = input, .program = input};
    struct text path = text_in(buffer, sizeof buffer);
    bool expanded = pattern_expand(&path, input, &values);
    PROPERTY(path.length == strlen(buffer));
    PROPERTY(expanded == (pattern_is_valid(input) && !path.error));
    PROPERTY(!expanded || count_slashes(buffer) == count_slashes(input));
    PROPERTY(!expanded || strchr(input, '%') || strcmp(buffer, input) == 0);

    path = text_in(buffer, sizeof buffer);
    pattern_expand(&path, "%e", &values);
    PROPERTY(buffer[0] && buffer[0] != '.' && count_slashes(buffer) == 0);
    free(input);
    return 0;
}
