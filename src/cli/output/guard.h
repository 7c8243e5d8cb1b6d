/* Reports and traces take a run to make, so each is replaced only by another of its kind.
 * They are all that the subcommands read, so this also keeps a result off its own input. */
#ifndef GPUSHIM_CLI_GUARD_H
#define GPUSHIM_CLI_GUARD_H

#include <stdbool.h>

enum content {
    CONTENT_OTHER,
    CONTENT_REPORT,
    CONTENT_TRACE,
};

/* What a regular file holds, even if it is damaged or from a later release. */
enum content guard_content_of(const char *path);

/* Whether this may be written there. NULL and "-" are stdout. Complains before it returns false. */
bool guard_allows(const char *path, enum content written);

#endif
