/* Stands in for an aarch64 program: started as NAME, it runs NAME.aarch64 under qemu, which then
 * may start NAME again. It is linked statically, so that only the guest's loader sees LD_PRELOAD.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char program[4096], preload[4096];
    const char *library = getenv("LD_PRELOAD");
    snprintf(program, sizeof program, "%s.aarch64", argv[0]);
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", library ? library : "");
    unsetenv("LD_PRELOAD");

    char *qemu[] = {"qemu-aarch64", "-L",   "/usr/aarch64-linux-gnu", "-E", preload, "-0",
                    argv[0],        program};
    enum {
        QEMU_WORDS = sizeof qemu / sizeof *qemu
    };
    char *words[QEMU_WORDS + argc];
    memcpy(words, qemu, sizeof qemu);
    memcpy(words + QEMU_WORDS, argv + 1, argc * sizeof *argv);
    execvp(words[0], words);
    perror(words[0]);
    return 127;
}
