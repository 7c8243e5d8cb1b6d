/* Which context and device a call concerns. Each thread remembers the driver's recent answers. */
#ifndef GPUSHIM_TRACE_PLACE_H
#define GPUSHIM_TRACE_PLACE_H

#include <stdint.h>

/* A stream or a context is ending, so its handle may come back as another's. */
void places_expire(void);

/* The device of this thread's last trace_locate(). */
uint64_t place_last_device(void);

void places_after_fork(void);

#endif
