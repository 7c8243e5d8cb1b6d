/*
 * One kernel at a time on each GPU: a launch's stream first waits for the event recorded after the
 * launch before it. The events of unfinished launches are kept, to tell which kernel is stuck.
 *
 * The launch lock keeps launches and teardown apart. The chains' own lock adds the watcher, and is
 * not held in any call that a full queue could block.
 */
#ifndef GPUSHIM_LAUNCH_CHAIN_H
#define GPUSHIM_LAUNCH_CHAIN_H

#include "launch/launch.h"

/* With the launch lock, before the launch and after it has succeeded. */
CUresult chain_join(struct launch *launch);
CUresult chain_extend(const struct launch *launch);

void chain_watch(uint64_t now_ns);

/* Keeps the watcher out, while the events of an ending context are dropped. */
void chain_lock(void);
void chain_forget(CUcontext context);
void chain_unlock(void);

void chain_after_fork(void);

#endif
