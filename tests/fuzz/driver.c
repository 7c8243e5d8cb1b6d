/* Stands in for libFuzzer: feeds a target seeded mixtures of its own words and random bytes. */
#include "../unit/seeded.h"
#include "base/text.h"
#include "fuzz.h"

#define ROUNDS 20000

static void add_piece(struct text *input, size_t words, uint64_t *seed)
{
    if (seeded_next(seed) % 8 == 0) {
        text_add_bytes(input, &(char){(char)seeded_next(seed)}, 1);
        return;
    }
    size_t times = seeded_next(seed) % 64 == 0 ? seeded_magnitude(seed, 13) : 1;
    text_repeat(input, fuzz_words[seeded_next(seed) % words], times);
}

int main(void)
{
    size_t words = 1;
    while (fuzz_words[words])
        words++;
    /* Thousands of warnings are expected; a failed property goes to stdout. */
    PROPERTY(freopen("/dev/null", "w", stderr));
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t seed = round;
        char buffer[8192];
        struct text input = text_in(buffer, sizeof buffer);
        for (uint64_t pieces = 1 + seeded_next(&seed) % 6; pieces > 0; pieces--)
            add_piece(&input, words, &seed);
        LLVMFuzzerTestOneInput((const uint8_t *)input.data, input.length);
    }
    return 0;
}
