/* The occasions for a sweep of idle memory, and how long each may wait for the device. */
#ifndef GPUSHIM_POOL_IDLE_TRIM_H
#define GPUSHIM_POOL_IDLE_TRIM_H

#include "pool/async/source.h"
#include "pool/common/thread.h"

/* All of these are for use outside the gate. */

void trim_source(const struct source *source);

/* Unless the source's release threshold says that the driver would keep the memory too. */
void trim_source_as_driver_would(const struct source *source);

void trim_blocks(void);

/* Segments outlive a context, but can only be freed through one. */
void trim_before_teardown(void);

/* For a call that has been short of memory since that time, which bounds the wait. */
void trim_wait_for_device(struct thread *self, uint64_t since_ns);

#endif
