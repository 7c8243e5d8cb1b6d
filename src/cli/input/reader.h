/* Reads report files. A record that comes from here is sealed and consistent: its buckets add up
 * and lie within their extremes. Only the fields that docs/formats.md calls required must exist. */
#ifndef GPUSHIM_CLI_READER_H
#define GPUSHIM_CLI_READER_H

#include "cli/input/document.h"
#include "cli/input/record.h"

#define READER_MOST_ROWS 50000
#define READER_MOST_CALLS_IN_RANGE 500

/* These fill an empty record, and leave it empty when they return false. */
bool reader_parse(char *bytes, size_t length, struct record *record, struct problem *problem);
bool reader_load(const char *path, struct record *record, struct problem *problem);

#endif
