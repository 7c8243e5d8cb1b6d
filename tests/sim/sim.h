/* Controls of the simulated driver: a libcuda.so.1 for machines with no GPU.
 *
 * Choose it with LD_LIBRARY_PATH, under the build folder:
 *   tests/sim/.libs         poses as CUDA 13.0
 *   tests/sim/11.8/.libs    as 11.8: later calls are neither exported nor offered
 *   tests/sim/12.0/.libs    as 12.0
 *   tests/sim/future/.libs  as 14.0, where cuMemAlloc has an ABI that nobody knows yet
 * There are two devices of SIM_MEMORY bytes each. calls.h lists the calls and kernel.c the kernels.
 *
 * Work runs during the call that submits it, unless it comes after a hold or a waiting kernel. Then
 * it runs during the first driver call or control after that has ended. There is no device thread.
 *
 * Finishing early does not make work ordered. Order comes only from what CUDA promises: a stream,
 * the legacy stream, events, context barriers, and the host having seen a wait or a query succeed.
 * All host threads count as one observer.
 *
 * The process aborts with a message that starts "simulated driver:" when
 *   - two owners touch one byte with no order between them. access() names its owner; all reads by
 *     copies and kernels are one owner; each write, async allocation and async free is its own;
 *   - access() or a graph touches memory that is not allocated, or that its device cannot reach;
 *   - a destroyed stream or event is used.
 *
 * As on a GPU: device addresses cannot be read by the host; addresses and handles are reused at
 * once; a launch blocks while cuMemFree waits, or behind SIM_QUEUE_DEPTH unfinished items; and in
 * the child of a fork after cuInit, calls return CUDA_ERROR_NOT_INITIALIZED.
 * Unlike on a GPU, a launch that is blocked by a full queue holds up no other thread. */
#ifndef GPUSHIM_TESTS_SIM_H
#define GPUSHIM_TESTS_SIM_H

#include <cuda.h>
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#define SIM_DEVICES 2
#define SIM_MEMORY (8ULL << 30)
#define SIM_QUEUE_DEPTH 1024

/* What the driver has handed out and not got back. Default streams and pools are not counted. */
struct sim_usage {
    size_t blocks; /* device allocations of every kind */
    size_t streams;
    size_t events;
    size_t pools;
    size_t contexts;
    size_t taken_bytes[SIM_DEVICES]; /* not free to other processes; includes idle pool memory */
};

struct sim_hold;

/* Runs at the start of a driver call, on its thread, with no lock held: it may block. A result
 * other than CUDA_SUCCESS is returned in place of the call. */
typedef CUresult sim_observer(const char *name);

/* A call's name has no suffix ("cuMemAlloc") and covers all its ABIs and per-thread twins. An exact
 * symbol ("cuMemAllocAsync_ptsz") covers that one. NULL covers every call. Controls are not calls,
 * any thread may use them, and a stream of 0 is the legacy stream. */
struct sim_controls {
    /* Later work on the stream stays unfinished until the release, which also frees the hold. */
    struct sim_hold *(*hold)(CUstream stream);
    void (*release)(struct sim_hold *hold);

    /* Submits, or captures, work that touches a range for an owner from 1 to 2^62. Use a new owner
     * for each allocation. Contents are unchanged. Returns what a launch would. */
    CUresult (*access)(CUstream stream, CUdeviceptr address, size_t size, uint64_t owner);

    /* The nth matching call from now (1 is the next) does nothing and returns the error. This
     * replaces an earlier request; an nth of 0 only cancels. */
    void (*fail)(const char *name, uint64_t nth, CUresult error);
    /* The name of the call that the last request made fail, or NULL while none has. */
    const char *(*failed)(void);
    void (*observe)(sim_observer *observer);
    uint64_t (*count)(const char *name);

    /* Gives the current context a sticky error, as a kernel fault does. No reset clears it. */
    void (*fault)(CUresult error);
    void (*set_memory)(int device, size_t total_bytes);
    struct sim_usage (*usage)(void);
};

/* NULL on a real driver, and when no driver is loaded. */
static inline const struct sim_controls *sim_find(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return NULL;
    const struct sim_controls *controls = dlsym(driver, "sim_controls");
    dlclose(driver);
    return controls;
}

#endif
