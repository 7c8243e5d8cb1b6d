/* Messages on the stderr that the process started with.
 *
 * Once the program has closed descriptor 2 or put another file there, nothing is written. The
 * library keeps no copy of it: that would hold a pipe open after the program had let it go.
 *
 * A message is one line and one write, prefixed with "gpushim: " and escaped for terminals as a
 * whole, so arguments may be any text. Formats take integers and strings only. All of this keeps
 * errno and may be called from a signal handler.
 */
#ifndef GPUSHIM_BASE_LOG_H
#define GPUSHIM_BASE_LOG_H

#include "base/compiler.h"

#include <stddef.h>

/* Notes which file stderr is. For the library's constructor. */
void log_init(void);

void log_warn(const char *format, ...) PRINTF_LIKE(1, 2);
void log_info(const char *format, ...) PRINTF_LIKE(1, 2);
void log_debug(const char *format, ...) PRINTF_LIKE(1, 2);

/* Writes bytes as they are, at any log level. Returns 0 or an errno. */
int log_write(const char *bytes, size_t length);

#endif
