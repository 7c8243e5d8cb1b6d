/* The message for an allocation that has failed for want of memory, after every retry. */
#ifndef GPUSHIM_HOOK_HANDLERS_SHORTAGE_H
#define GPUSHIM_HOOK_HANDLERS_SHORTAGE_H

#include <stddef.h>

/* When the library starts, and again in a forked child. */
void shortage_init(void);

/* Programs probe with failing requests, so after a message it keeps quiet for longer each time. */
void shortage_report(const char *call, size_t size);

#endif
