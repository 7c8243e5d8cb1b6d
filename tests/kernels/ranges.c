/* The scenes that use NVIDIA's own NVTX headers, and are skipped without them. */
#include "subject.h"

#include <stdio.h>
#include <stdlib.h>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

static void *launch_in_range(void *unused)
{
    nvtxRangePushA("worker");
    launch("noop", 7);
    nvtxRangePop();
    launch("noop", 1);
    nvtxRangePushA("never closed");
    return unused;
}

static void nested(void)
{
    CUdeviceptr block;
    REQUIRE(nvtxRangePushA("warm-up") == 0);
    start_cuda();
    launch("noop", 2);
    REQUIRE(nvtxRangePop() == 0);
    launch("noop", 100);

    nvtxRangePushA("loop");
    for (int i = 0; i < 3; i++) {
        REQUIRE(nvtxRangePushA("step") == 1);
        launch("noop", 5);
        REQUIRE(nvtxRangePop() == 1);
        OK(cuMemAlloc(&block, 100));
    }
    in_threads(2, launch_in_range);
    nvtxRangePop();
    REQUIRE(nvtxRangePop() < 0);
}

static void spellings(void)
{
    nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    start_cuda();
    nvtxRangePushW(L"wide \u00e9\u20ac\U0001f680");
    nvtxRangePop();
    nvtxRangePushEx(&event);
    nvtxRangePop();

    /* Each domain has its own stack, so these two may cross. */
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringW(domain, L"registered");
    nvtxDomainRangePushEx(domain, &event);
    launch("noop", 1);
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = "crossing";
    REQUIRE(nvtxRangePushEx(&event) == 0);
    launch("noop", 2);
    nvtxDomainRangePop(nvtxDomainCreateW(L"library"));
    launch("noop", 4);
    nvtxRangePop();
}

static void many_ranges(void)
{
    start_cuda();
    for (int i = 0; i < 300; i++)
        REQUIRE(nvtxRangePushA("deep") == i);
    for (int i = 300; i-- > 0;)
        REQUIRE(nvtxRangePop() == i);
    for (int i = 0; i < 10019; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        nvtxRangePushA(name);
        launch("noop", 1);
        nvtxRangePop();
    }
}

static void depth(void)
{
    printf("%d\n", nvtxRangePushA("no CUDA"));
    nvtxRangePop();
}

bool play_range_scene(const char *name)
{
    static const struct scene scenes[] = {
        {"nested", nested},
        {"spellings", spellings},
        {"many_ranges", many_ranges},
        {"depth", depth},
        {NULL, NULL},
    };
    const struct scene *scene = scene_named(scenes, name);
    if (scene)
        scene->play();
    return scene != NULL;
}

#else

bool play_range_scene(const char *name)
{
    fprintf(stderr, "%s: there are no NVTX headers\n", name);
    exit(EXIT_SKIPPED);
}

#endif
