/* Follows programs through their report files. Of each, the last two snapshots are kept: what
 * lies between them is the program's recent work. */
#ifndef GPUSHIM_CLI_FOLLOW_H
#define GPUSHIM_CLI_FOLLOW_H

#include "cli/input/reader.h"

#include <sys/stat.h>

enum followed_state {
    STATE_RUNNING,
    STATE_SILENT, /* on another host, and its snapshots have stopped */
    STATE_KILLED,
    STATE_FINISHED,
    STATE_UNREADABLE,
};

struct followed {
    char *path;
    enum followed_state state;
    struct problem problem; /* if it is unreadable */
    struct record latest;
    struct record earlier; /* empty until a second snapshot has come */
    struct stat file;
    bool is_present;
    UT_hash_handle hh;
};

/* Reads what is new in a file or folder, which need not exist yet. Running programs come first. */
void follow_refresh(struct followed **programs, const char *place);
void follow_free(struct followed **programs);

/* Calls a second between the last two snapshots, or since the start if there is only one. */
double follow_rate(const struct followed *program, const struct record_row *row);

/* The calls in that same span. Its extremes are those of its buckets. */
void follow_recent(const struct followed *program, const struct record_row *row,
                   struct histogram *recent);
double follow_span_ns(const struct followed *program);

#endif
