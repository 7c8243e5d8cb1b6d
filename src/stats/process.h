/* Who this process is, and which job it belongs to.
 *
 * A job is the tree of processes that inherited one GPUSHIM_OUTPUT, named after its topmost
 * member. A shell at a terminal is never a member: each command typed there is a job of its own.
 */
#ifndef GPUSHIM_STATS_PROCESS_H
#define GPUSHIM_STATS_PROCESS_H

#include "base/compiler.h"

#include <linux/limits.h>
#include <stdbool.h>
#include <stdint.h>

#define HOST_SIZE 65
#define JOB_SIZE 40
#define COMMAND_SIZE 4096

struct process {
    int pid;
    uint64_t start_ticks;      /* the kernel's record of its birth; 0 without /proc */
    _Atomic uint64_t reset_ns; /* how long after the start the histograms were last reset, or 0 */
    uint64_t started_ns;       /* by clock_now_ns() */
    uint64_t started_unix_ns;  /* the same moment */
    uint64_t loaded_unix_ns;   /* when the library was loaded: earlier, in a forked child */
    char host[HOST_SIZE];      /* needs no escaping anywhere */
    char job[JOB_SIZE];
    char directory[PATH_MAX]; /* where it started; empty if that is unknown */
    char command[COMMAND_SIZE];
};

extern HIDDEN struct process this_process;

/* Fills in what cannot be learnt later. Only the first call does anything. */
void process_remember_start(void);

/* Fills in the rest. The job, which takes a walk through /proc, only if there is an `output`. */
void process_identify(const char *output);

/* The job that shares a variable, whose name is given with its "=". */
void process_find_job(char found[JOB_SIZE], const char *name, const char *value);

void process_after_fork(void);

/* 0 without /proc. */
uint64_t process_thread_count(void);

/* Whether the process that had this pid and birth on this host still runs. */
bool process_is_running(int pid, uint64_t start_ticks);

#endif
