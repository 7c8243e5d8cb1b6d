/* Finds libgpushim.so. */
#ifndef GPUSHIM_CLI_LIBRARY_H
#define GPUSHIM_CLI_LIBRARY_H

#include "cli/command.h"

#define LIBRARY_NAME "libgpushim.so"
#define PRELOAD_SEPARATORS " :"

#define LIBRARY_FLAG                                                                             \
    {                                                                                            \
        "library", 0, "FILE", "Preload this file, and not the libgpushim.so beside the command." \
    }

/* The absolute path of --library, or of the library that came with this command: in the build
 * tree, the GPU bundle, or any prefix. The caller frees it. NULL after a complaint. */
char *library_find(const struct invocation *invocation);

#endif
