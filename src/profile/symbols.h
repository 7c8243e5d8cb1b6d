/* The symbols of kernels, for a driver before CUDA 12.3, which cannot be asked for them. */
#ifndef GPUSHIM_PROFILE_SYMBOLS_H
#define GPUSHIM_PROFILE_SYMBOLS_H

#include <cuda.h>

/* The program has looked this function up. The handle may be that of an unloaded one. */
void symbols_note(CUfunction function, const char *symbol);

/* Valid while the function is loaded; NULL if it was never noted. */
const char *symbols_find(CUfunction function);

#endif
