/* Tells a sibling's report, which must stay, from an earlier run's, which a rerun replaces. */
#ifndef GPUSHIM_STATS_SIBLING_H
#define GPUSHIM_STATS_SIBLING_H

#include <stdbool.h>
#include <stdint.h>

/* How much of a report file says who wrote it. */
#define REPORT_HEAD_SIZE 512

#define AUTHOR_UNKNOWN UINT64_MAX

/* What a file tells of the process that wrote it. */
struct author {
    uint64_t pid, rank, start_ticks, started_unix_ns, written_unix_ns;
    bool same_host, same_job, finished;
};

bool sibling_wrote(const struct author *author);

/* `head` is the start of a file, as text. What is not a report belongs to no sibling. */
bool sibling_owns(const char *head);

#endif
