/* A program for the simulated driver, with scenes that test_kernels.py runs and checks by name. */
#ifndef GPUSHIM_TESTS_SUBJECT_H
#define GPUSHIM_TESTS_SUBJECT_H

#include <cuda.h>
#include <stdbool.h>
#include <stddef.h>

#define EXIT_SKIPPED 77

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define OK(call) REQUIRE((call) == 0)

void require(bool holds, const char *text, int line);

void start_cuda(void);
void launch(const char *symbol, int times);
void in_threads(int count, void *(*run)(void *));

struct scene {
    const char *name; /* null at the end of a list */
    void (*play)(void);
};

const struct scene *scene_named(const struct scene *scenes, const char *name);

/* In ranges.c. False if there is no such scene. */
bool play_range_scene(const char *name);

#endif
