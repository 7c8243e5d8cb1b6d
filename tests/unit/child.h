/* Runs code in a process of its own, inside an empty directory, and shows what it left there.
 * The test's own process never initializes the library, so each child starts as a program would. */
#ifndef GPUSHIM_TESTS_CHILD_H
#define GPUSHIM_TESTS_CHILD_H

#include "base/figures.h"
#include "unit.h"

#include <stdbool.h>
#include <sys/types.h>

#define ENVIRONMENT(...) ((char *[]){__VA_ARGS__, NULL})
#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

/* An assertion for children, where cmocka's would go on to run the remaining tests. */
#define REQUIRE(condition) child_require(condition, #condition, __LINE__)
void child_require(bool holds, const char *condition, int line);

int scratch_enter(void **state);
int scratch_leave(void **state);

pid_t child_start(void (*body)(void), char **environment);
int child_wait(pid_t child); /* the exit status, or 128 and the signal */

/* Both of those, expecting status 0. */
pid_t child_run(void (*body)(void), char **environment);

/* In a child: what the library does at the first CUDA call, then this many launches. */
void child_use_cuda(int launches);
void child_finish(void);
extern const struct pool_figures no_figures;

/* The text stays valid until the next call. A missing file reads as empty. */
const char *children_stderr(void);
const char *file_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

void write_file(const char *path, const char *text);
size_t count_files(const char *directory); /* hidden ones too */

#endif
