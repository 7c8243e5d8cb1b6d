/* Where a result goes: stdout, or a file that is replaced only once the result is whole. */
#ifndef GPUSHIM_CLI_SINK_H
#define GPUSHIM_CLI_SINK_H

#include "base/text.h"
#include "cli/output/guard.h"
#include "report/screen.h"

struct sink {
    struct text text;
    struct screen screen;
    int fd;
    const char *name; /* for messages */
    char *path;       /* with links followed; NULL, like `draft`, for a stream */
    char *draft;
    char buffer[16384];
};

/* NULL and "-" are stdout, which cannot fail to open. Both complain before they return false. */
bool sink_open(struct sink *sink, const char *path);
bool sink_close(struct sink *sink);

/* For a result that may be a report. sink_open() replaces no report or trace. */
bool sink_open_for(struct sink *sink, const char *path, enum content content);

#endif
