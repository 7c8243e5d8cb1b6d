/* Every call of the simulated driver, grouped by the oldest posed version that has it.
 *
 *   CALL(name without "cu", ABI suffix, version of that ABI, need, (parameters), body)
 *
 * PTSZ and PTDS rows also have a per-thread twin with that suffix. ABIs go from old to new.
 * The body sees the parameters; those that the simulation has no use for are ignored. */
#ifndef GPUSHIM_TESTS_SIM_CALLS_H
#define GPUSHIM_TESTS_SIM_CALLS_H

/* clang-format off */
#define COPY uint64_t to, uint64_t from, size_t size
#define PEER_COPY uint64_t to, CUcontext to_owner, uint64_t from, CUcontext from_owner, size_t size
#define FILL(type) CUdeviceptr p, type value, size_t count
#define OPTIONS unsigned count, void *options, void **values
#define SHAPE(name) unsigned name##_x, unsigned name##_y, unsigned name##_z
#define VOLUME(name) ((uint64_t)name##_x * name##_y * name##_z)
#define LAUNCH CUfunction f, SHAPE(grid), SHAPE(block), unsigned shared, CUstream s, void **arguments

#define CALLS_OF_11_8 \
    CALL(Init, , 2000, NOTHING, (unsigned flags), driver_init(flags)) \
    CALL(DriverGetVersion, , 2020, NOTHING, (int *out), ANSWER(out, SIM_VERSION)) \
    CALL(GetErrorName, , 6000, NOTHING, (CUresult error, const char **out), \
         error_name(error, out)) \
    CALL(GetErrorString, , 6000, NOTHING, (CUresult error, const char **out), \
         error_name(error, out)) \
    CALL(GetProcAddress, , 11030, NOTHING, \
         (const char *name, void **out, int version, uint64_t flags), \
         look_up_v1(name, out, version, flags)) \
    CALL(DeviceGet, , 2000, INIT, (CUdevice *out, int ordinal), device_get(out, ordinal)) \
    CALL(DeviceGetCount, , 2000, INIT, (int *out), ANSWER(out, SIM_DEVICES)) \
    CALL(DeviceGetName, , 2000, INIT, (char *out, int length, CUdevice d), \
         device_name(out, length, d)) \
    CALL(DeviceGetAttribute, , 2000, INIT, (int *out, CUdevice_attribute which, CUdevice d), \
         device_attribute(out, which, d)) \
    CALL(DeviceTotalMem, _v2, 3020, LOCK, (size_t *out, CUdevice d), device_total(out, d)) \
    CALL(DeviceCanAccessPeer, , 4000, INIT, (int *out, CUdevice d, CUdevice peer), \
         ANSWER(out, d != peer)) \
    CALL(DevicePrimaryCtxRetain, , 7000, LOCK, (CUcontext *out, CUdevice d), \
         primary_retain(out, d)) \
    CALL(DevicePrimaryCtxRelease, , 7000, LOCK, (CUdevice d), primary_release(d)) \
    CALL(DevicePrimaryCtxRelease, _v2, 11000, LOCK, (CUdevice d), primary_release(d)) \
    CALL(DevicePrimaryCtxReset, , 7000, LOCK, (CUdevice d), primary_reset(d)) \
    CALL(DevicePrimaryCtxReset, _v2, 11000, LOCK, (CUdevice d), primary_reset(d)) \
    CALL(DevicePrimaryCtxGetState, , 7000, LOCK, (CUdevice d, unsigned *flags, int *active), \
         primary_state(d, flags, active)) \
    CALL(CtxCreate, _v2, 3020, LOCK, (CUcontext *out, unsigned flags, CUdevice d), \
         context_create(out, flags, d)) \
    CALL(CtxCreate, _v3, 11040, LOCK, \
         (CUcontext *out, void *affinity, int count, unsigned flags, CUdevice d), \
         context_create(out, flags, d)) \
    CALL(CtxDestroy, , 2000, LOCK, (CUcontext c), context_destroy(c)) \
    CALL(CtxDestroy, _v2, 4000, LOCK, (CUcontext c), context_destroy(c)) \
    CALL(CtxDetach, , 2000, LOCK, (CUcontext c), context_destroy(c)) \
    CALL(CtxGetCurrent, , 4000, INIT, (CUcontext *out), ANSWER(out, context_current())) \
    CALL(CtxSetCurrent, , 4000, INIT, (CUcontext c), context_set(c)) \
    CALL(CtxPushCurrent, _v2, 4000, INIT, (CUcontext c), context_push(c)) \
    CALL(CtxPopCurrent, _v2, 4000, INIT, (CUcontext *out), context_pop(out)) \
    CALL(CtxGetDevice, , 2000, LOCK, (CUdevice *out), context_device(out, context_current())) \
    CALL(CtxGetFlags, , 7000, LOCK, (unsigned *out), context_flags(out, context_current())) \
    CALL(CtxSetLimit, , 3010, MEMORY, (CUlimit limit, size_t value), CUDA_SUCCESS) \
    CALL(CtxSynchronize, , 2000, LOCK, (void), context_synchronize(context_current())) \
    CALL(CtxEnablePeerAccess, , 4000, CONTEXT, (CUcontext peer, unsigned flags), \
         context_set_peer(peer, true)) \
    CALL(CtxDisablePeerAccess, , 4000, CONTEXT, (CUcontext peer), context_set_peer(peer, false)) \
    CALL(StreamCreate, , 2000, LOCK, (CUstream *out, unsigned flags), \
         stream_create(out, flags, context_current())) \
    CALL(StreamCreateWithPriority, , 5050, LOCK, (CUstream *out, unsigned flags, int priority), \
         stream_create(out, flags, context_current())) \
    CALL(StreamDestroy, , 2000, LOCK, (CUstream s), stream_destroy(s)) \
    CALL(StreamDestroy, _v2, 4000, LOCK, (CUstream s), stream_destroy(s)) \
    PTSZ(StreamQuery, , 2000, LOCK, (CUstream s), stream_finish(s, false)) \
    PTSZ(StreamSynchronize, , 2000, LOCK, (CUstream s), stream_finish(s, true)) \
    PTSZ(StreamWaitEvent, , 3020, LOCK, (CUstream s, CUevent e, unsigned flags), \
         event_order_stream(s, e)) \
    PTSZ(StreamGetFlags, , 5050, LOCK, (CUstream s, unsigned *out), stream_flags(s, out)) \
    PTSZ(StreamGetCtx, , 9020, LOCK, (CUstream s, CUcontext *out), stream_context(s, out, NULL)) \
    PTSZ(StreamIsCapturing, , 10000, LOCK, (CUstream s, CUstreamCaptureStatus *out), \
         capture_status(s, out)) \
    PTSZ(StreamBeginCapture, , 10000, LOCK, (CUstream s), \
         capture_begin(s, CU_STREAM_CAPTURE_MODE_GLOBAL, NULL)) \
    PTSZ(StreamBeginCapture, _v2, 10010, LOCK, (CUstream s, CUstreamCaptureMode mode), \
         capture_begin(s, mode, NULL)) \
    PTSZ(StreamEndCapture, , 10000, LOCK, (CUstream s, CUgraph *out), capture_end(s, out)) \
    CALL(ThreadExchangeStreamCaptureMode, , 10010, INIT, (CUstreamCaptureMode *mode), \
         capture_exchange_mode(mode)) \
    CALL(EventCreate, , 2000, CONTEXT, (CUevent *out, unsigned flags), event_create(out)) \
    CALL(EventDestroy, _v2, 4000, LOCK, (CUevent e), event_destroy(e)) \
    PTSZ(EventRecord, , 2000, LOCK, (CUevent e, CUstream s), event_record(e, s)) \
    PTSZ(EventRecordWithFlags, , 11010, LOCK, (CUevent e, CUstream s, unsigned flags), \
         event_record(e, s)) \
    CALL(EventQuery, , 2000, LOCK, (CUevent e), event_finish(e, false)) \
    CALL(EventSynchronize, , 2000, LOCK, (CUevent e), event_finish(e, true)) \
    CALL(MemGetInfo, _v2, 3020, CONTEXT, (size_t *available, size_t *total), \
         device_memory_info(available, total)) \
    CALL(MemAlloc, , 2000, CONTEXT, (unsigned *out, unsigned size), CUDA_ERROR_INVALID_CONTEXT) \
    CALL(MemAlloc, _v2, 3020, CONTEXT, (CUdeviceptr *out, size_t size), \
         memory_allocate(out, size)) \
    CALL(MemAllocPitch, _v2, 3020, CONTEXT, \
         (CUdeviceptr *out, size_t *pitch, size_t width, size_t height, unsigned element), \
         memory_allocate_pitch(out, pitch, width, height)) \
    CALL(MemAllocManaged, , 6000, CONTEXT, (CUdeviceptr *out, size_t size, unsigned flags), \
         memory_allocate_managed(out, size)) \
    CALL(MemFree, _v2, 3020, LOCK, (CUdeviceptr p), memory_free(p)) \
    PTSZ(MemAllocAsync, , 11020, LOCK, (CUdeviceptr *out, size_t size, CUstream s), \
         memory_allocate_async(out, size, NULL, s)) \
    PTSZ(MemAllocFromPoolAsync, , 11020, LOCK, \
         (CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream s), \
         memory_allocate_async(pool ? out : NULL, size, pool, s)) \
    PTSZ(MemFreeAsync, , 11020, LOCK, (CUdeviceptr p, CUstream s), memory_free_async(p, s)) \
    CALL(MemAllocHost, _v2, 3020, CONTEXT, (void **out, size_t size), \
         memory_allocate_pinned(out, size)) \
    CALL(MemHostAlloc, , 2020, CONTEXT, (void **out, size_t size, unsigned flags), \
         memory_allocate_pinned(out, size)) \
    CALL(MemFreeHost, , 2000, LOCK, (void *p), memory_free_kind((uintptr_t)p, BLOCK_PINNED)) \
    CALL(MemHostRegister, _v2, 6050, CONTEXT, (void *p, size_t size, unsigned flags), \
         memory_register(p, size)) \
    CALL(MemHostUnregister, , 4000, LOCK, (void *p), \
         memory_free_kind((uintptr_t)p, BLOCK_REGISTERED)) \
    CALL(MemHostGetDevicePointer, _v2, 3020, CONTEXT, (CUdeviceptr *out, void *p, unsigned flags), \
         pointer_attribute(out, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, (uintptr_t)p)) \
    CALL(MemCreate, , 10020, LOCK, \
         (uint64_t *out, size_t size, const CUmemAllocationProp *where, uint64_t flags), \
         physical_create(out, size, where->location.id)) \
    CALL(MemRelease, , 10020, LOCK, (uint64_t handle), physical_release(handle)) \
    CALL(ArrayCreate, _v2, 3020, CONTEXT, (uint64_t *out, const CUDA_ARRAY_DESCRIPTOR *a), \
         physical_create(out, a->Width * MAX(a->Height, 1) * a->NumChannels * 4, \
          context_current()->device)) \
    CALL(ArrayDestroy, , 2000, CONTEXT, (uint64_t handle), physical_release(handle)) \
    CALL(DeviceGetMemPool, , 11020, LOCK, (CUmemoryPool *out, CUdevice d), \
         pool_get(out, d, false)) \
    CALL(DeviceGetDefaultMemPool, , 11020, LOCK, (CUmemoryPool *out, CUdevice d), \
         pool_get(out, d, true)) \
    CALL(DeviceSetMemPool, , 11020, LOCK, (CUdevice d, CUmemoryPool pool), \
         pool_set_current(d, pool)) \
    CALL(MemPoolCreate, , 11020, LOCK, (CUmemoryPool *out, const CUmemPoolProps *how), \
         pool_create(out, how)) \
    CALL(MemPoolDestroy, , 11020, LOCK, (CUmemoryPool pool), pool_destroy(pool)) \
    CALL(MemPoolTrimTo, , 11020, LOCK, (CUmemoryPool pool, size_t keep), pool_trim(pool, keep)) \
    CALL(MemPoolGetAttribute, , 11020, LOCK, \
         (CUmemoryPool pool, CUmemPool_attribute which, void *out), \
         pool_get_attribute(pool, which, out)) \
    CALL(MemPoolSetAttribute, , 11020, LOCK, \
         (CUmemoryPool pool, CUmemPool_attribute which, void *value), \
         pool_set_attribute(pool, which, value)) \
    CALL(MemPoolSetAccess, , 11020, LOCK, \
         (CUmemoryPool pool, const CUmemAccessDesc *list, size_t count), \
         pool_set_access(pool, list, count)) \
    CALL(MemGetAddressRange, _v2, 3020, CONTEXT, (CUdeviceptr *base, size_t *size, CUdeviceptr p), \
         pointer_range(base, size, p)) \
    CALL(PointerGetAttribute, , 4000, LOCK, (void *out, CUpointer_attribute which, CUdeviceptr p), \
         pointer_attribute(out, which, p)) \
    CALL(PointerGetAttributes, , 7000, LOCK, \
         (unsigned count, CUpointer_attribute *which, void **out, CUdeviceptr p), \
         pointer_attributes(count, which, out, p)) \
    CALL(PointerSetAttribute, , 6000, LOCK, \
         (const void *value, CUpointer_attribute which, CUdeviceptr p), \
         pointer_set_attribute(value, which, p)) \
    CALL(MemGetHandleForAddressRange, , 11070, CONTEXT, \
         (int *out, CUdeviceptr p, size_t size, int type, uint64_t flags), \
         pointer_export_range(out, p, size)) \
    CALL(IpcGetMemHandle, , 4010, CONTEXT, (CUipcMemHandle *out, CUdeviceptr p), \
         ipc_export(out, p)) \
    CALL(IpcOpenMemHandle, _v2, 11000, CONTEXT, \
         (CUdeviceptr *out, CUipcMemHandle handle, unsigned flags), ipc_open(out, handle)) \
    CALL(IpcCloseMemHandle, , 4010, CONTEXT, (CUdeviceptr p), memory_free_kind(p, BLOCK_IMPORTED)) \
    PTDS(Memcpy, , 4000, LOCK, (COPY), copy_now(to, from, size)) \
    PTDS(MemcpyHtoD, _v2, 3020, LOCK, (COPY), copy_now(to, from, size)) \
    PTDS(MemcpyDtoH, _v2, 3020, LOCK, (COPY), copy_now(to, from, size)) \
    PTDS(MemcpyDtoD, _v2, 3020, LOCK, (COPY), copy_now(to, from, size)) \
    PTDS(MemcpyPeer, , 4000, LOCK, (PEER_COPY), copy_now(to, from, size)) \
    PTDS(Memcpy2D, _v2, 3020, LOCK, (const CUDA_MEMCPY2D *rows), copy_rows(rows, NULL, true)) \
    PTSZ(MemcpyAsync, , 4000, LOCK, (COPY, CUstream s), copy_async(to, from, size, s)) \
    PTSZ(MemcpyHtoDAsync, _v2, 3020, LOCK, (COPY, CUstream s), copy_async(to, from, size, s)) \
    PTSZ(MemcpyDtoHAsync, _v2, 3020, LOCK, (COPY, CUstream s), copy_async(to, from, size, s)) \
    PTSZ(MemcpyDtoDAsync, _v2, 3020, LOCK, (COPY, CUstream s), copy_async(to, from, size, s)) \
    PTSZ(MemcpyPeerAsync, , 4000, LOCK, (PEER_COPY, CUstream s), copy_async(to, from, size, s)) \
    PTSZ(Memcpy2DAsync, _v2, 3020, LOCK, (const CUDA_MEMCPY2D *rows, CUstream s), \
         copy_rows(rows, s, false)) \
    PTDS(MemsetD8, _v2, 3020, LOCK, (FILL(uint8_t)), fill(p, value, 1, count, NULL)) \
    PTDS(MemsetD16, _v2, 3020, LOCK, (FILL(uint16_t)), fill(p, value, 2, count, NULL)) \
    PTDS(MemsetD32, _v2, 3020, LOCK, (FILL(uint32_t)), fill(p, value, 4, count, NULL)) \
    PTSZ(MemsetD8Async, , 3020, LOCK, (FILL(uint8_t), CUstream s), fill(p, value, 1, count, s)) \
    PTSZ(MemsetD16Async, , 3020, LOCK, (FILL(uint16_t), CUstream s), fill(p, value, 2, count, s)) \
    PTSZ(MemsetD32Async, , 3020, LOCK, (FILL(uint32_t), CUstream s), fill(p, value, 4, count, s)) \
    CALL(ModuleLoadData, , 2000, MEMORY, (CUmodule *out, const void *image), \
         module_load(out, image)) \
    CALL(ModuleLoadDataEx, , 2010, MEMORY, (CUmodule *out, const void *image, OPTIONS), \
         module_load(out, image)) \
    CALL(ModuleUnload, , 2000, CONTEXT, (CUmodule module), module_unload(module)) \
    CALL(ModuleGetFunction, , 2000, CONTEXT, (CUfunction *out, CUmodule module, const char *name), \
         module_function(out, module, name, false)) \
    PTSZ(LaunchKernel, , 4000, LOCK, (LAUNCH, void **extra), \
         launch(f, VOLUME(grid), VOLUME(block), s, arguments)) \
    PTSZ(LaunchCooperativeKernel, , 9000, LOCK, (LAUNCH), \
         launch(f, VOLUME(grid), VOLUME(block), s, arguments)) \
    PTSZ(LaunchKernelEx, , 11060, LOCK, \
         (const CUlaunchConfig *config, CUfunction f, void **arguments, void **extra), \
         launch_configured(config, f, arguments)) \
    CALL(GraphCreate, , 10000, LOCK, (CUgraph *out, unsigned flags), graph_create(out)) \
    CALL(GraphDestroy, , 10000, LOCK, (CUgraph graph), graph_destroy(graph)) \
    CALL(GraphInstantiateWithFlags, , 11040, MEMORY, \
         (CUgraphExec *out, CUgraph graph, uint64_t flags), graph_instantiate(out, graph)) \
    CALL(GraphExecDestroy, , 10000, LOCK, (CUgraphExec graph), graph_destroy((CUgraph)graph)) \
    PTSZ(GraphUpload, , 11010, MEMORY, (CUgraphExec graph, CUstream s), stream_use(&s)) \
    PTSZ(GraphLaunch, , 10000, LOCK, (CUgraphExec graph, CUstream s), graph_launch(graph, s))

#define CALLS_OF_12_0 \
    CALL(GetProcAddress, _v2, 12000, NOTHING, \
         (const char *name, void **out, int version, uint64_t flags, \
          CUdriverProcAddressQueryResult *status), look_up(name, out, version, flags, status)) \
    CALL(CtxGetId, , 12000, LOCK, (CUcontext c, unsigned long long *out), \
         context_id(context_or_current(c), out)) \
    PTSZ(StreamGetId, , 12000, LOCK, (CUstream s, unsigned long long *out), stream_id(s, out)) \
    CALL(LibraryLoadData, , 12000, LOCK, \
         (void *out, const void *image, void *options, void **values, unsigned count, void *more, \
          void **more_values, unsigned more_count), module_load(out, image)) \
    CALL(LibraryUnload, , 12000, LOCK, (void *library), module_unload(library)) \
    CALL(LibraryGetKernel, , 12000, LOCK, (void *out, void *library, const char *name), \
         module_function(out, library, name, true))

#define CALLS_OF_13_0 \
    CALL(FuncGetName, , 12030, LOCK, (const char **out, void *f), function_name(out, f, false)) \
    CALL(KernelGetName, , 12030, LOCK, (const char **out, void *kernel), \
         function_name(out, kernel, true)) \
    PTSZ(StreamBeginCaptureToGraph, , 12030, LOCK, \
         (CUstream s, CUgraph graph, void *nodes, void *edges, size_t count, CUstreamCaptureMode \
          mode), capture_begin(s, mode, graph)) \
    PTSZ(StreamBeginRecaptureToGraph, , 13030, LOCK, \
         (CUstream s, CUstreamCaptureMode mode, CUgraph graph, void *callback, void *data), \
         capture_begin(s, mode, graph)) \
    CALL(DeviceGetDevResource, , 12040, INIT, (CUdevice d, int *out, int type), ANSWER(out, type)) \
    CALL(DevResourceGenerateDesc, , 12040, INIT, (void **out, void *resources, unsigned count), \
         ANSWER(out, resources)) \
    CALL(GreenCtxCreate, , 12040, LOCK, \
         (CUcontext *out, void *resources, CUdevice d, unsigned flags), green_create(out, d)) \
    CALL(GreenCtxDestroy, , 12040, LOCK, (CUcontext green), green_destroy(green)) \
    CALL(CtxFromGreenCtx, , 12040, INIT, (CUcontext *out, CUcontext green), ANSWER(out, green)) \
    CALL(GreenCtxStreamCreate, , 12050, LOCK, \
         (CUstream *out, CUcontext green, unsigned flags, int priority), \
         stream_create(out, flags, green)) \
    PTSZ(StreamGetCtx, _v2, 12050, LOCK, (CUstream s, CUcontext *out, CUcontext *green), \
         stream_context(s, out, green)) \
    CALL(CtxCreate, _v4, 12050, LOCK, (CUcontext *out, void *how, unsigned flags, CUdevice d), \
         context_create(out, flags, d)) \
    CALL(CtxRecordEvent, , 12050, LOCK, (CUcontext c, CUevent e), \
         event_record_context(context_or_current(c), e)) \
    CALL(CtxWaitEvent, , 12050, LOCK, (CUcontext c, CUevent e), \
         event_order_context(context_or_current(c), e)) \
    CALL(CtxGetDevice, _v2, 13000, LOCK, (CUdevice *out, CUcontext c), \
         context_device(out, context_or_current(c))) \
    CALL(CtxSynchronize, _v2, 13000, LOCK, (CUcontext c), \
         context_synchronize(context_or_current(c))) \
    CALL(MemSetMemPool, , 13000, LOCK, (CUmemLocation *where, int type, CUmemoryPool pool), \
         pool_set_current(where->id, pool))

#define CALLS_OF_THE_FUTURE \
    CALL(MemAlloc, _v3, 14000, CONTEXT, (size_t size, unsigned flags, CUdeviceptr *out), \
         memory_allocate(out, size))
/* clang-format on */

#endif
