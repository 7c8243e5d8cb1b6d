/* What a fuzz target provides. It aborts when a property fails. */
#ifndef GPUSHIM_TESTS_FUZZ_H
#define GPUSHIM_TESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Pieces from which the seeded driver builds inputs. The last is NULL. */
extern const char *const fuzz_words[];

#define PROPERTY(holds) ((holds) ? (void)0 : fuzz_fail(#holds))

_Noreturn static inline void fuzz_fail(const char *property)
{
    printf("does not hold: %s\n", property);
    fflush(stdout);
    abort();
}

/* A copy that ends at the input's first NUL. The caller frees it. */
static inline char *fuzz_string(const uint8_t *data, size_t size)
{
    char *string = strndup((const char *)data, size);
    PROPERTY(string);
    return string;
}

#endif
