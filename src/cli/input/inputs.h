/* The reports that a FILE|DIR argument stands for: the file, or the folder's *.json files.
 * They are visited one at a time and in no set order, so memory does not grow with their number. */
#ifndef GPUSHIM_CLI_INPUTS_H
#define GPUSHIM_CLI_INPUTS_H

#include "cli/input/record.h"

/* A visitor that returns false has complained, and ends the walk. */
typedef bool path_visitor(const char *path, void *context);

/* These return false after a complaint. For this one, an empty folder is no cause. */
bool inputs_walk(const char *argument, path_visitor *visit, void *context);

size_t inputs_count(const char *argument);

/* Reads one file into an empty record. */
bool inputs_load(const char *path, struct record *record);

/* Adds a file's record to a sum. */
bool inputs_add(struct record *sum, const struct record *part, const char *path);

bool inputs_complain_of_none(const char *folder);

/* Adds up every report into an empty record, and seals it. If the file `result` lies in one of the
 * folders, it is the outcome of an earlier sum, and is left out. It may be NULL. */
bool inputs_sum(char *const *arguments, size_t count, const char *result, struct record *sum);

#endif
