/* Holds the library's declarations of CUPTI and NVTX against NVIDIA's headers, as it compiles. */
#include "profile/cupti.h"
#include "profile/nvtx.h"

#include <stdio.h>

#if __has_include(<cupti.h>) && __has_include(<crt/host_defines.h>) && \
    __has_include(<nvtx3/nvToolsExt.h>)
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>
#include <nvtx3/nvToolsExt.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)
#define SAME_FIELD(ours, field, theirs, their_field)                   \
    SAME(offsetof(struct ours, field), offsetof(theirs, their_field)); \
    SAME(sizeof((struct ours *)0)->field, sizeof((theirs *)0)->their_field)
#define SAME_WORK(ours, theirs)             \
    SAME_FIELD(ours, kind, theirs, kind);   \
    SAME_FIELD(ours, start, theirs, start); \
    SAME_FIELD(ours, end, theirs, end);     \
    SAME_FIELD(ours, device, theirs, deviceId)
#define SAME_KERNEL(theirs)           \
    SAME_WORK(kernel_record, theirs); \
    SAME_FIELD(kernel_record, name, theirs, name)
#define SAME_MEMORY(theirs, field, their_field)      \
    SAME_WORK(memory_record, theirs);                \
    SAME_FIELD(memory_record, bytes, theirs, bytes); \
    SAME_FIELD(memory_record, field, theirs, their_field)

SAME_KERNEL(CUpti_ActivityKernel8);
SAME_MEMORY(CUpti_ActivityMemcpy5, route, copyKind);
SAME_MEMORY(CUpti_ActivityMemcpyPtoP4, route, copyKind);
SAME_MEMORY(CUpti_ActivityMemset4, value, value);
#if CUDA_VERSION >= 12000
SAME_KERNEL(CUpti_ActivityKernel9);
#endif
#if CUDA_VERSION >= 13000
SAME_KERNEL(CUpti_ActivityKernel10);
SAME_MEMORY(CUpti_ActivityMemcpy6, route, copyKind);
#endif

SAME(COLLECT_OK, CUPTI_SUCCESS);
SAME(COLLECT_NO_MORE, CUPTI_ERROR_MAX_LIMIT_REACHED);
SAME(COLLECT_NOT_STARTED, CUPTI_ERROR_NOT_INITIALIZED);
SAME(COLLECT_TAKEN, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME(COLLECT_FLUSH_ALL, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME(RECORD_COPY, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME(RECORD_MEMSET, CUPTI_ACTIVITY_KIND_MEMSET);
SAME(RECORD_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME(RECORD_PEER_COPY, CUPTI_ACTIVITY_KIND_MEMCPY2);

#define SAME_ROUTE(route) SAME(COPY_##route, CUPTI_ACTIVITY_MEMCPY_KIND_##route)
SAME_ROUTE(HTOD);
SAME_ROUTE(DTOH);
SAME_ROUTE(HTOA);
SAME_ROUTE(ATOH);
SAME_ROUTE(ATOA);
SAME_ROUTE(ATOD);
SAME_ROUTE(DTOA);
SAME_ROUTE(DTOD);
SAME_ROUTE(HTOH);
SAME_ROUTE(PTOP);

#define IS_DECLARED(field, symbol, parameters) SAME(sizeof(&(symbol)), sizeof(void *));
CUPTI_FUNCTIONS(IS_DECLARED)

SAME(TOOL_CALLBACKS_TABLE, NVTX_ETID_CALLBACKS);
SAME(TOOL_CORE_MODULE, NVTX_CB_MODULE_CORE);
SAME(TOOL_PUSH_EVENT, NVTX_CBID_CORE_RangePushEx);
SAME(TOOL_PUSH_ASCII, NVTX_CBID_CORE_RangePushA);
SAME(TOOL_PUSH_WIDE, NVTX_CBID_CORE_RangePushW);
SAME(TOOL_POP, NVTX_CBID_CORE_RangePop);
SAME(TOOL_DOMAIN_MODULE, NVTX_CB_MODULE_CORE2);
SAME(TOOL_DOMAIN_PUSH, NVTX_CBID_CORE2_DomainRangePushEx);
SAME(TOOL_DOMAIN_POP, NVTX_CBID_CORE2_DomainRangePop);
SAME(TOOL_REGISTER_ASCII, NVTX_CBID_CORE2_DomainRegisterStringA);
SAME(TOOL_REGISTER_WIDE, NVTX_CBID_CORE2_DomainRegisterStringW);
SAME(TOOL_CREATE_ASCII, NVTX_CBID_CORE2_DomainCreateA);
SAME(TOOL_CREATE_WIDE, NVTX_CBID_CORE2_DomainCreateW);
SAME(TOOL_MESSAGE_ASCII, NVTX_MESSAGE_TYPE_ASCII);
SAME(TOOL_MESSAGE_WIDE, NVTX_MESSAGE_TYPE_UNICODE);
SAME(TOOL_MESSAGE_REGISTERED, NVTX_MESSAGE_TYPE_REGISTERED);
SAME_FIELD(tool_event, size, nvtxEventAttributes_t, size);
SAME_FIELD(tool_event, message_type, nvtxEventAttributes_t, messageType);
SAME_FIELD(tool_event, message, nvtxEventAttributes_t, message);
SAME_FIELD(tool_callbacks, module_slots, NvtxExportTableCallbacks, GetModuleFunctionTable);

int main(void)
{
    printf("the declarations agree with version %d of CUPTI's interface\n", CUPTI_API_VERSION);
    return 0;
}

#else

int main(void)
{
    puts("there are no headers of CUPTI and NVTX");
    return 77;
}

#endif
