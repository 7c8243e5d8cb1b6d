/* Checks that say what they saw, and go on. */
#include "harness.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define MOST_FAILURES_SHOWN 20

static atomic_uint failures;
static _Thread_local char round_name[80];

void doing(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(round_name, sizeof round_name, format, arguments);
    va_end(arguments);
}

bool check_within(uint64_t value, uint64_t low, uint64_t high, const char *text, const char *file,
                  int line)
{
    char wanted[64];
    if (value >= low && value <= high)
        return true;
    if (failures++ >= MOST_FAILURES_SHOWN)
        return false;
    if (low == high)
        snprintf(wanted, sizeof wanted, "%" PRIu64, low);
    else if (high == MANY)
        snprintf(wanted, sizeof wanted, "%" PRIu64 " or more", low);
    else
        snprintf(wanted, sizeof wanted, "%" PRIu64 " to %" PRIu64, low, high);
    printf("%s:%d: %s%s%s is %" PRIu64 ", not %s\n", basename(file), line, round_name,
           *round_name ? ": " : "", text, value, wanted);
    return false;
}

bool check_equal(uint64_t value, uint64_t wanted, const char *text, const char *file, int line)
{
    return check_within(value, wanted, wanted, text, file, line);
}

bool any_check_failed(void)
{
    return failures;
}
