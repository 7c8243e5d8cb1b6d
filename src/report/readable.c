#include "report/readable.h"

#include "base/clock.h"
#include "base/quantity.h"

#include <inttypes.h>
#include <string.h>

/* Three significant digits, in the first of `units` (smallest first) that needs no more. */
static struct readable scaled(uint64_t value, const struct unit *units)
{
    while (units[1].name && value >= units->worth * 1000 - units->worth / 2)
        units++;
    unsigned __int128 wide = value;
    uint64_t hundredths = (uint64_t)((wide * 100 + units->worth / 2) / units->worth);
    uint64_t tenths = (uint64_t)((wide * 10 + units->worth / 2) / units->worth);
    uint64_t whole = (uint64_t)((wide + units->worth / 2) / units->worth);

    struct readable figure;
    struct text out = text_in(figure.text, sizeof figure.text);
    if (units->worth == 1 || tenths >= 1000)
        text_printf(&out, "%" PRIu64, whole);
    else if (hundredths >= 1000)
        text_printf(&out, "%" PRIu64 ".%" PRIu64, tenths / 10, tenths % 10);
    else
        text_printf(&out, "%" PRIu64 ".%02" PRIu64, hundredths / 100, hundredths % 100);
    text_printf(&out, " %s", units->name);
    return figure;
}

struct readable readable_duration(uint64_t ns, bool utf8)
{
    const struct unit units[] = {{"ns", 1},
                                 {utf8 ? "µs" : "us", NS_PER_US},
                                 {"ms", NS_PER_MS},
                                 {"s", NS_PER_S},
                                 {"min", 60 * NS_PER_S},
                                 {"h", 3600 * NS_PER_S},
                                 {"d", 86400 * NS_PER_S},
                                 {NULL, 0}};
    return scaled(ns, units);
}

struct readable readable_bytes(uint64_t bytes)
{
    static const struct unit units[] = {{"B", 1},     {"KiB", KIB},       {"MiB", MIB},
                                        {"GiB", GIB}, {"TiB", GIB * KIB}, {NULL, 0}};
    return scaled(bytes, units);
}

struct readable readable_count(uint64_t count)
{
    uint64_t group = 1;
    while (count / group >= 1000)
        group *= 1000;
    struct readable figure;
    struct text out = text_in(figure.text, sizeof figure.text);
    text_printf(&out, "%" PRIu64, count / group);
    while ((group /= 1000) > 0)
        text_printf(&out, ",%03" PRIu64, count / group % 1000);
    return figure;
}

struct readable readable_short_count(uint64_t count)
{
    static const struct unit units[] = {{"G", 1000000000}, {"T", 1000000000000}, {NULL, 0}};
    return count < units[0].worth ? readable_count(count) : scaled(count, units);
}

struct readable readable_driver(int version)
{
    struct readable figure;
    struct text out = text_in(figure.text, sizeof figure.text);
    text_printf(&out, "%d.%d", version / 1000, version % 1000 / 10);
    return figure;
}

struct readable readable_share(uint64_t part, uint64_t whole)
{
    if (part == 0)
        return (struct readable){"0%"};
    if (part >= whole)
        return (struct readable){"100%"};
    uint64_t per_mille = (uint64_t)(((unsigned __int128)part * 1000 + whole / 2) / whole);
    if (per_mille == 0)
        return (struct readable){"<0.1%"};
    if (per_mille == 1000)
        return (struct readable){">99.9%"};
    struct readable figure;
    struct text out = text_in(figure.text, sizeof figure.text);
    text_printf(&out, "%" PRIu64 ".%" PRIu64 "%%", per_mille / 10, per_mille % 10);
    return figure;
}

#define IDENTIFIER "ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz0123456789"

static size_t length_if_first(const char *string, const char *start)
{
    return strncmp(string, start, strlen(start)) == 0 ? strlen(start) : 0;
}

struct readable_name readable_kernel(const char *name)
{
    struct readable_name shorter;
    struct text out = text_in(shorter.text, sizeof shorter.text);
    for (name += length_if_first(name, "void "); *name && !out.error;) {
        size_t word = length_if_first(name, "(anonymous namespace)") + strspn(name, IDENTIFIER);
        size_t colons = word > 0 ? length_if_first(name + word, "::") : 0;
        size_t length = word > 0 ? word + colons : 1;
        if (!colons)
            text_add_bytes(&out, name, length);
        name += length;
    }
    return shorter;
}

void readable_add_right(struct text *out, struct readable figure, size_t columns)
{
    size_t used = text_columns(figure.text, true);
    text_repeat(out, " ", used < columns ? columns - used : 1);
    text_add(out, figure.text);
}

void readable_add_left(struct text *out, const char *name, bool utf8, size_t columns)
{
    text_repeat(out, " ", columns - text_add_printable(out, name, utf8, columns));
}

void readable_add_rule(struct text *out, struct screen screen)
{
    text_repeat(out, screen.utf8 ? "─" : "-", screen.columns);
    text_add(out, "\n");
}
