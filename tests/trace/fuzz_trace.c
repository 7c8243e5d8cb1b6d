/*
 * Any bytes either are refused, or convert to every format and replay. Few inputs would get past a
 * checksum, so most are wrapped in sound chunks: as they are, or as a script of likely events.
 */
#include "../fuzz/fuzz.h"
#include "cli/trace/convert.h"
#include "cli/trace/replay.h"
#include "pool/device.h"

#include <jansson.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_INPUT 4096
#define SCRIPT_STEP 4
#define LANES 3

const char *const fuzz_words[] = {
    TRACE_MAGIC,
    "\x01\x11\x21\x41",
    "\x02\x12\x4a\x21",
    "\x02\x23\x65\x12",
    "\x06\x11\x01\x01",
    "\x07\x12\x01\x11",
    "\x08\x01\x01\x11",
    "\x11\x01\x7f\x01",
    "\x14\x01\x01\x01",
    "\xff\xff\x7f",
    NULL,
};

static void add_chunk(int fd, uint32_t lane, const void *payload, size_t length)
{
    struct trace_chunk chunk = trace_chunk_for(lane, payload, length);
    PROPERTY(write(fd, &chunk, sizeof chunk) == sizeof chunk);
    PROPERTY(write(fd, payload, length) == (ssize_t)length);
}

static int new_trace(const void *description, size_t length)
{
    int fd = memfd_create("trace", 0);
    struct trace_opening opening = {.version = TRACE_VERSION};
    memcpy(opening.magic, TRACE_MAGIC, sizeof opening.magic);
    PROPERTY(write(fd, &opening, sizeof opening) == sizeof opening);
    if (length)
        add_chunk(fd, TRACE_DESCRIPTION_LANE, description, length);
    return fd;
}

/* Handles come from small sets, so that events meet. */
static void add_script(int fd, const uint8_t *data, size_t size)
{
    struct trace_event last[LANES] = {{0}};
    uint64_t time = 0;
    for (; size >= SCRIPT_STEP; size -= SCRIPT_STEP, data += SCRIPT_STEP) {
        uint8_t bytes[TRACE_LONGEST_EVENT];
        uint32_t lane = (data[0] >> 5) % LANES;
        struct trace_event event = {
            .kind = data[0] & 31,
            .time = time += data[2] == 0xff ? 1ULL << 33 : data[2],
            .address = data[1] & 15,
            .context = data[1] >> 4 & 3,
            .result = data[1] >> 6 == 3 ? CUDA_ERROR_OUT_OF_MEMORY : 0,
            .size = (1ULL << (data[2] >> 2) % 44) + (data[2] & 3) - 1,
            .served = data[2],
            .device = data[3] & 3,
            .pool = data[3] >> 2 & 3,
            .stream = data[3] >> 4 & 7,
            .thread = lane,
            .restraints = data[3] >> 7 ? data[2] : 0,
        };
        add_chunk(fd, lane, bytes, (size_t)(trace_encode(bytes, &last[lane], &event) - bytes));
    }
}

static void convert_all(const struct trace *trace)
{
    static char buffer[4 * MIB];
    bool (*const formats[])(struct conversion *) = {convert_to_perfetto, convert_to_rmm,
                                                    convert_to_html, convert_to_text};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct text out = text_in(buffer, sizeof buffer);
        struct conversion conversion = {trace, &out, .to_ns = UINT64_MAX};
        PROPERTY(formats[i](&conversion) && !out.error);
        json_t *json = i == 0 ? json_loads(buffer, JSON_DECODE_INT_AS_REAL, NULL) : json_null();
        PROPERTY(json);
        json_decref(json);
        strings_free(&conversion.notes);
    }
}

static void replay_once(const struct trace *trace, size_t choice)
{
    struct replay replay = {.limit = {choice % 3 * 8 * MIB, false}};
    settings_load_from((char *[]){NULL});
    PROPERTY(replay_run(&replay, trace));
    PROPERTY(replay.figures.hits <= replay.figures.requests);
    PROPERTY(replay.figures.requests + replay.figures.frees <= 3 * trace->events);

    /* A call that the pool has gained needs an answer in the model. It never fills or surveys. */
    void *calls[sizeof device / sizeof(void *)];
    size_t missing = 0;
    memcpy((void *)calls, &device, sizeof calls);
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        missing += !calls[i];
    PROPERTY(missing == 2 && !device.fill && !device.memory_info);
}

static bool try_trace(int fd, size_t choice)
{
    struct trace trace;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    bool is_sound = trace_open(&trace, path);
    if (is_sound) {
        convert_all(&trace);
        replay_once(&trace, choice);
    }
    trace_close(&trace);
    close(fd);
    return is_sound;
}

/* Each replay abandons the pool of the one before. */
EXPORT const char *__lsan_default_options(void);

const char *__lsan_default_options(void)
{
    return "detect_leaks=0";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char plain[] = "command=fuzz";
    size = size < LARGEST_INPUT ? size : LARGEST_INPUT;
    unsigned way = size ? data[size - 1] % 4 : 0;
    int fd = way == 0   ? new_trace(NULL, 0)
             : way == 1 ? new_trace(data, size - 1)
                        : new_trace(plain, sizeof plain);
    if (way == 0)
        PROPERTY(pwrite(fd, data, size, size % 2 ? 0 : sizeof(struct trace_opening)) >= 0);
    if (way == 2)
        add_chunk(fd, 1, data, size);
    if (way == 3)
        add_script(fd, data, size);
    PROPERTY(try_trace(fd, size) || way != 3);
    return 0;
}
