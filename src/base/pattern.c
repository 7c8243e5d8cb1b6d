#include "base/pattern.h"

#include <string.h>

bool pattern_is_valid(const char *pattern)
{
    for (const char *mark = strchr(pattern, '%'); mark; mark = strchr(mark + 2, '%'))
        if (!mark[1] || !strchr("phre%", mark[1]))
            return false;
    return true;
}

static void add_name(struct text *out, const char *name)
{
    if (!*name)
        text_add(out, "unknown");
    for (const char *c = name; *c; c++) {
        bool unsafe = *c == '/' || (unsigned char)*c < ' ' || (*c == '.' && c == name);
        text_add_bytes(out, unsafe ? "_" : c, 1);
    }
}

static void add_value(struct text *out, char letter, const struct pattern_values *values)
{
    switch (letter) {
    case 'p':
        text_printf(out, "%d", values->pid);
        break;
    case 'r':
        text_printf(out, "%d", values->rank < 0 ? 0 : values->rank);
        break;
    case 'h':
        add_name(out, values->host);
        break;
    case 'e':
        add_name(out, values->program);
        break;
    default:
        text_add(out, "%");
    }
}

bool pattern_expand(struct text *out, const char *pattern, const struct pattern_values *values)
{
    if (!pattern_is_valid(pattern))
        return false;
    for (; *pattern; pattern++) {
        if (*pattern == '%')
            add_value(out, *++pattern, values);
        else
            text_add_bytes(out, pattern, 1);
    }
    return !out->error;
}
