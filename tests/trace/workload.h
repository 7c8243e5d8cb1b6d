/* Programs to trace. They use the driver API, and most run on a GPU as on the simulated one. */
#ifndef GPUSHIM_TESTS_TRACE_WORKLOAD_H
#define GPUSHIM_TESTS_TRACE_WORKLOAD_H

#include "../sim/sim.h"
#include "base/compiler.h"

#define OK(call) must_succeed((call), #call)
void must_succeed(int result, const char *call);

extern CUcontext primary;

CUstream new_stream(void);
void sleep_ms(long milliseconds);

/* Allocates and frees a small block this many times. */
void pairs(long count);

/* patterns.c: ways to use memory. */
void run_plain(long steps);
void run_mix(long steps);
void run_cross(long steps);
void run_paced(long steps);
void run_lagging(long steps);
void run_pauses(long rounds);
void run_handover(long steps);
void run_cost(long steps);

/* tour.c */
void run_tour(long rounds);

/* endings.c: things that a program does to its process. Each makes `count` pairs first. */
void run_killed(long count);
void run_exit(long count);
void run_fork(long count);
void run_descriptors(long count);
void run_full(long count);

#endif
