/*
 * The file that GPUSHIM_TRACE names. It is only ever appended to, by plain writes, so that whatever
 * stops the writing leaves a trace that reads up to there. After the first failure, which is
 * reported, nothing more is written. Callers keep errno, and cannot be cancelled.
 */
#ifndef GPUSHIM_TRACE_FILE_H
#define GPUSHIM_TRACE_FILE_H

#include "trace/format.h"

/* Takes a name that no sibling has. False, after a warning, if there can be no trace. */
bool trace_file_start(uint64_t origin_unix_ns);

/* The header is put in the bytes before the payload. */
void trace_file_write(uint32_t lane, uint8_t *payload, size_t length);

void trace_file_finish(uint64_t end_ns, uint64_t lost_events);

/* The child gets a file of its own, once it has something to write. */
void trace_file_after_fork(void);

#endif
