/* Path patterns: %p is the pid, %h the host, %r the rank, %e the program, and %% a percent sign. */
#ifndef GPUSHIM_BASE_PATTERN_H
#define GPUSHIM_BASE_PATTERN_H

#include "base/text.h"

struct pattern_values {
    int pid;
    int rank; /* a negative one, for a process outside any launcher, is written as 0 */
    const char *host;
    const char *program;
};

bool pattern_is_valid(const char *pattern);

/* False if the pattern is not valid or the result does not fit. A value stays within one
 * component of the path, and is never "." or "..". */
bool pattern_expand(struct text *out, const char *pattern, const struct pattern_values *values);

#endif
