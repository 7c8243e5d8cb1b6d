/* The names of kernels. */
#ifndef GPUSHIM_LAUNCH_NAME_H
#define GPUSHIM_LAUNCH_NAME_H

#include "launch/driver.h"

/* The driver's own, mangled string, valid while the kernel is loaded; null if it will not tell.
 * The function may be a CUkernel. */
const char *launch_kernel_name(CUfunction function);

/* A string to free; null if the name is not mangled, or there is no C++ library to ask.
 * Takes the dynamic loader's lock. */
char *launch_demangle(const char *name);

/* For a message: the demangled name, shortened if need be, or "a graph" for a null function. */
struct launch_label {
    char text[400];
};
struct launch_label launch_label(CUfunction function, const char *name);

#endif
