/* The names of the files that the library writes. Functions return 0 or an errno. */
#ifndef GPUSHIM_STATS_PATH_H
#define GPUSHIM_STATS_PATH_H

#include "base/text.h"

#define PATH_MOST_VARIANTS 1000

const char *path_base_name(const char *path);

/* Makes the path absolute, fills in the pattern, and adds `in_directory` to a directory. */
int path_expand(struct text *path, const char *pattern, const char *in_directory);

/* Variant 0 is NAME.EXT itself; then come NAME.PID.EXT, NAME.PID-2.EXT and so on. */
int path_variant(struct text *variant, const char *path, int number);

/* /dev/stdout and its like mean the descriptor: opened afresh, a regular file behind one would
 * get a second offset, and the program's own output would overwrite ours. Else -1. */
int path_descriptor(const char *path);

/* Whether it is a descriptor, a pipe or a device: something to write to, and not to replace. */
bool path_is_stream(const char *path);

/* Keeps two siblings from both replacing an earlier run's file. It is worth only a short wait. */
void path_lock_briefly(int fd);

#endif
