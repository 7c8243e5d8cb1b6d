/* Checks the invariants of every arena, and that the pool's accounts add up. One thread only. */
#ifndef GPUSHIM_TESTS_POOL_CHECK_H
#define GPUSHIM_TESTS_POOL_CHECK_H

void pool_check(void);

#endif
