/* cmocka, with the headers it expects before it. */
#ifndef GPUSHIM_TESTS_UNIT_H
#define GPUSHIM_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

#define assert_occurs(times, text, part)                                            \
    do {                                                                            \
        if (occurrences(text, part) != (times))                                     \
            fail_msg("expected \"%s\" %d times in:\n%s", part, (int)(times), text); \
    } while (0)

#endif
