#include "base/quantity.h"

#include "base/clock.h"

#include <inttypes.h>

#define TIB (1ULL << 40)
#define FINEST_FRACTION 1000000000000000000ULL

/* clang-format off */
const struct unit size_units[] = {
    {"TiB", TIB}, {"TB", TIB}, {"T", TIB},
    {"GiB", GIB}, {"GB", GIB}, {"G", GIB},
    {"MiB", MIB}, {"MB", MIB}, {"M", MIB},
    {"KiB", KIB}, {"KB", KIB}, {"K", KIB},
    {"B", 1}, {"", 1},
    {NULL, 0},
};

const struct unit duration_units[] = {
    {"h", 3600 * NS_PER_S},
    {"min", 60 * NS_PER_S}, {"m", 60 * NS_PER_S},
    {"s", NS_PER_S}, {"sec", NS_PER_S}, {"", NS_PER_S},
    {"ms", NS_PER_MS},
    {"us", NS_PER_US}, {"µs", NS_PER_US},
    {"ns", 1},
    {NULL, 0},
};
/* clang-format on */

const struct unit share_units[] = {{"%", PARTS_PER_WHOLE / 100}, {NULL, 0}};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool quantity_read_digits(const char **cursor, uint64_t *value)
{
    const char *start = *cursor;
    for (*value = 0; is_digit(**cursor); ++*cursor)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, **cursor - '0', value))
            return false;
    return *cursor != start;
}

/* The digits after a point, in parts of FINEST_FRACTION. */
static uint64_t read_fraction(const char **cursor)
{
    uint64_t fraction = 0;
    for (uint64_t place = FINEST_FRACTION / 10; is_digit(**cursor); ++*cursor, place /= 10)
        fraction += place * (uint64_t)(**cursor - '0');
    return fraction;
}

bool quantity_parse(const char *string, const struct unit *units, uint64_t *value)
{
    uint64_t whole = 0, fraction = 0;
    if (*string != '.' && !quantity_read_digits(&string, &whole))
        return false;
    if (*string == '.') {
        if (!is_digit(*++string))
            return false;
        fraction = read_fraction(&string);
    }
    while (*string == ' ')
        string++;
    while (units->name && !ascii_equal_ignoring_case(units->name, string))
        units++;
    if (!units->name)
        return false;

    unsigned __int128 worth = units->worth;
    unsigned __int128 total = whole * worth + fraction * worth / FINEST_FRACTION;
    if (total > INT64_MAX)
        return false;
    *value = (uint64_t)total;
    return true;
}

void quantity_print(struct text *out, uint64_t value, const struct unit *units)
{
    if (value == 0) {
        text_add(out, "0");
        return;
    }
    while (value % units->worth != 0 && units[1].name)
        units++;
    text_printf(out, "%" PRIu64 "%s", value / units->worth, value % units->worth ? "." : "");
    for (uint64_t rest = value % units->worth; rest > 0; rest = rest * 10 % units->worth)
        text_printf(out, "%" PRIu64, rest * 10 / units->worth);
    text_add(out, units->name);
}
