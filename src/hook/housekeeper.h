/*
 * The library's one thread. It releases memory that has gone unused, refreshes the report and
 * writes out the trace. It takes no signal, and neither keeps the process alive nor holds up its
 * exit.
 */
#ifndef GPUSHIM_HOOK_HOUSEKEEPER_H
#define GPUSHIM_HOOK_HOUSEKEEPER_H

/* From the constructor, to learn of a pthread_exit in main. */
void housekeeper_watch_main_thread(void);

void housekeeper_start(void);

void housekeeper_after_fork(void);

#endif
