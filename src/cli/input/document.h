/* JSON text from outside, parsed within fixed limits. One document is open at a time. */
#ifndef GPUSHIM_CLI_DOCUMENT_H
#define GPUSHIM_CLI_DOCUMENT_H

#include "cli/output/terminal.h"

#include <jansson.h>
#include <stdbool.h>

#define DOCUMENT_MOST_BYTES (256 * MIB)
#define DOCUMENT_MOST_DEPTH 64

/* Reads a file, or stdin for "-", and adds a NUL. The caller frees the result; NULL if refused. */
char *document_read(const char *path, size_t *length, struct problem *problem);

/* What a file's first bytes tell. The second takes text that ends in a NUL. */
bool document_is_trace(const char *bytes, size_t length);
bool document_opens_object(const char *text);

/* `bytes` has a NUL at `length`, and may be changed. The object is valid until the next call,
 * is not to be changed or released, and is NULL if refused. Its "buckets" may be tickets: see
 * triples.h. */
json_t *document_parse(char *bytes, size_t length, struct problem *problem);

#endif
