#include "cli/trace/file.h"

#include "base/io.h"
#include "cli/output/terminal.h"
#include "report/readable.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LATEST_NS (1ULL << 60)
#define LARGEST_BLOCK (1ULL << 56)
#define SNIFFED 64

bool trace_read(const struct trace *trace, void *into, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t part = pread(trace->fd, (char *)into + done, length - done, (off_t)(offset + done));
        if (part == 0)
            return complain("%s changed while it was being read", trace->name);
        if (part < 0 && errno != EINTR)
            return complain("cannot read %s: %s", trace->name, strerror(errno));
        done += part > 0 ? (size_t)part : 0;
    }
    return true;
}

const uint8_t *trace_decode_checked(const uint8_t *in, const uint8_t *end, struct trace_event *last)
{
    in = trace_decode(in, end, last);
    bool is_block = last->kind == TRACE_GROWTH || last->kind == TRACE_DEVICE ||
                    (trace_is_allocation(last->kind) && !last->result);
    bool is_possible = last->time < LATEST_NS && last->latency < LATEST_NS &&
                       last->device <= TRACE_MOST_DEVICES && last->result <= INT32_MAX &&
                       (!is_block || last->size < LARGEST_BLOCK);
    return is_possible ? in : NULL;
}

static bool starts_with(const char *bytes, size_t length, const char *prefix)
{
    return length >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

/* `start` ends in a NUL. */
static const char *what_else(const char *start, size_t length)
{
    static const struct {
        const char *prefix, *words;
    } known[] = {
        {"\x1f\x8b", "it is compressed with gzip; unpack it, or pipe it in from zcat"},
        {"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it, or pipe it in from zstdcat"},
        {"\xfd\x37zXZ", "it is compressed with xz; unpack it, or pipe it in from xzcat"},
        {"BZh", "it is compressed with bzip2; unpack it, or pipe it in from bzcat"},
        {"PK\x03\x04", "it is a zip archive; unpack it first"},
        {"\x7f\x45LF", "it is a program or a library"},
        {"Thread,Time,Action", "it is an RMM log, which gpushim writes but does not read"},
        {"\xff\xfe", "it is UTF-16 text; a trace is binary, and must be copied as it is"},
        {"\xfe\xff", "it is UTF-16 text; a trace is binary, and must be copied as it is"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (starts_with(start, length, known[i].prefix))
            return known[i].words;
    if (strstr(start, "gpushim-trace"))
        return "it was one, but has been altered as text; copy it again, in binary mode";
    if (strstr(start, "\"gpushim-report\""))
        return "it is a report, which 'gpushim report' reads; GPUSHIM_TRACE=FILE records a trace";
    if (*start == '{' || *start == '[')
        return "it looks like JSON; GPUSHIM_TRACE=FILE records a trace";
    return "it does not begin like one; GPUSHIM_TRACE=FILE records a trace";
}

static bool check_opening(const struct trace *trace, const char *start, size_t length)
{
    struct trace_opening opening;
    if (length == 0)
        return complain("%s is empty", trace->name);
    if (memcmp(start, TRACE_MAGIC, length < TRACE_MAGIC_SIZE ? length : TRACE_MAGIC_SIZE) != 0)
        return complain("%s is not a gpushim trace: %s", trace->name, what_else(start, length));
    if (length < sizeof opening)
        return complain("%s was cut short before its first event", trace->name);
    memcpy(&opening, start, sizeof opening);
    if (opening.version != TRACE_VERSION)
        return complain("%s is a trace of version %" PRIu32 ", and this gpushim reads version %d",
                        trace->name, opening.version, TRACE_VERSION);
    return true;
}

/* Lanes are read side by side, which a pipe does not allow. */
static bool spool(struct trace *trace, const char *start, size_t length)
{
    const char *folder = getenv("TMPDIR");
    char *path = string_format("%s/gpushim-XXXXXX", folder && *folder ? folder : "/tmp");
    int copy = mkostemp(path, O_CLOEXEC);
    int error = copy < 0 ? errno : io_write(copy, start, length);
    if (copy >= 0)
        unlink(path);

    char buffer[64 * KIB];
    while (!error && (length = io_read(trace->fd, buffer, sizeof buffer)) > 0)
        error = io_write(copy, buffer, length);
    if (error)
        complain("cannot copy %s to %s: %s", trace->name, path, strerror(error));
    free(path);
    close(trace->fd);
    trace->fd = copy;
    return !error;
}

static bool open_file(struct trace *trace, const char *path)
{
    struct stat file;
    trace->fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (trace->fd < 0 || fstat(trace->fd, &file) != 0)
        return complain("cannot read %s: %s", trace->name, strerror(errno));
    if (S_ISDIR(file.st_mode))
        return complain("%s is a directory; name one trace in it", trace->name);

    char start[SNIFFED + 1];
    size_t length = io_read(trace->fd, start, sizeof start);
    if (!check_opening(trace, start, length) ||
        (!S_ISREG(file.st_mode) && !spool(trace, start, length)))
        return false;
    trace->size = (uint64_t)lseek(trace->fd, 0, SEEK_END);
    return true;
}

static bool damaged(const struct trace *trace, uint64_t offset, const char *how)
{
    if (trace->events == 0)
        return complain("%s is damaged at byte %" PRIu64 ": %s", trace->name, offset, how);
    return complain("%s is damaged at byte %" PRIu64 ": %s; 'head -c %" PRIu64
                    "' gives the part before, which can be read",
                    trace->name, offset, how, offset);
}

static struct trace_lane *lane_numbered(struct trace *trace, uint32_t number)
{
    while (trace->lane_count <= number) {
        trace->lanes = memory_grow(trace->lanes, trace->lane_count, sizeof *trace->lanes);
        trace->lanes[trace->lane_count++] = (struct trace_lane){0};
    }
    return &trace->lanes[number];
}

/* Returns the length of the whole events. */
static uint32_t take_events(struct trace *trace, uint32_t number, const uint8_t *payload,
                            struct piece piece)
{
    struct trace_lane *lane = lane_numbered(trace, number);
    const uint8_t *in = payload, *end = payload + piece.length;
    for (const uint8_t *next; in < end && (next = trace_decode_checked(in, end, &lane->last));) {
        in = next;
        trace->events++;
        if (lane->last.time > trace->duration_ns)
            trace->duration_ns = lane->last.time;
    }
    piece.length = (uint32_t)(in - payload);
    if (piece.length > 0) {
        lane->pieces = memory_grow(lane->pieces, lane->piece_count, sizeof piece);
        lane->pieces[lane->piece_count++] = piece;
    }
    return piece.length;
}

static void take_strings(struct trace *trace, uint32_t lane, const char *strings, size_t length)
{
    if (lane == TRACE_DESCRIPTION_LANE) {
        trace->description = memcpy(memory_zeroed(length, 1), strings, length);
        trace->description_length = length;
        return;
    }
    uint64_t end_ns = trace_number(strings, length, "end_ns", 0);
    if (end_ns > trace->duration_ns && end_ns < LATEST_NS)
        trace->duration_ns = end_ns;
    trace->lost_events = trace_number(strings, length, "lost_events", 0);
    trace->is_complete = true;
}

static const char *fault_in(const struct trace *trace, const struct trace_chunk *chunk)
{
    if (chunk->header_sum != trace_checksum(chunk, offsetof(struct trace_chunk, header_sum)))
        return "a chunk's header fails its checksum";
    if (chunk->length == 0 || chunk->length > TRACE_LARGEST_CHUNK)
        return "a chunk has an impossible length";
    if ((chunk->lane == TRACE_DESCRIPTION_LANE) != !trace->description)
        return "a chunk is out of place";
    if (chunk->lane >= TRACE_MOST_LANES && chunk->lane < TRACE_DESCRIPTION_LANE)
        return "a chunk has an impossible lane";
    return NULL;
}

/* Moves *offset past the chunk. The last one may be cut, and then has no checksum to go by. */
static bool take_chunk(struct trace *trace, uint64_t *offset, uint8_t *payload)
{
    struct trace_chunk chunk;
    uint64_t start = *offset;
    if (!trace_read(trace, &chunk, sizeof chunk, start))
        return false;
    if (fault_in(trace, &chunk))
        return damaged(trace, start, fault_in(trace, &chunk));

    struct piece piece = {start + sizeof chunk, chunk.length};
    bool is_cut = piece.length > trace->size - piece.offset;
    if (is_cut)
        piece.length = (uint32_t)(trace->size - piece.offset);
    *offset = piece.offset + piece.length;
    if (!trace_read(trace, payload, piece.length, piece.offset))
        return false;
    if (!is_cut && trace_checksum(payload, piece.length) != chunk.payload_sum)
        return damaged(trace, start, "a chunk's contents fail their checksum");
    if (chunk.lane < TRACE_MOST_LANES)
        return take_events(trace, chunk.lane, payload, piece) == piece.length || is_cut ||
               damaged(trace, start, "a chunk holds a malformed event");
    if (is_cut)
        return true;
    if (payload[piece.length - 1] != '\0')
        return damaged(trace, start, "a chunk holds malformed text");
    take_strings(trace, chunk.lane, (const char *)payload, piece.length);
    return true;
}

static bool take_chunks(struct trace *trace)
{
    uint8_t *payload = memory_zeroed(TRACE_LARGEST_CHUNK, 1);
    uint64_t offset = sizeof(struct trace_opening);
    bool is_sound = true;
    while (is_sound && !trace->is_complete && offset + sizeof(struct trace_chunk) <= trace->size) {
        is_sound = take_chunk(trace, &offset, payload);
        if (is_sound)
            progress_pace(offset, trace->size, "checking");
    }
    free(payload);
    progress_end();
    if (is_sound && trace->is_complete && offset < trace->size)
        return damaged(trace, offset, "more follows its end, as when two files are joined");
    if (is_sound && !trace->description)
        return complain("%s was cut short before its first event", trace->name);
    return is_sound;
}

bool trace_open(struct trace *trace, const char *path)
{
    *trace = (struct trace){.name = strcmp(path, "-") == 0 ? "the input" : path};
    return open_file(trace, path) && take_chunks(trace);
}

void trace_close(struct trace *trace)
{
    if (trace->fd >= 0)
        close(trace->fd);
    for (size_t i = 0; i < trace->lane_count; i++)
        free(trace->lanes[i].pieces);
    free(trace->lanes);
    free(trace->description);
}

bool trace_spares(const struct trace *trace, const char *output)
{
    struct stat file;
    return !output || stat(output, &file) != 0 ||
           !io_still_leads_to(trace->fd, (struct io_file){true, file.st_dev, file.st_ino}) ||
           complain("%s is the trace itself, so it is not replaced", output);
}

const char *trace_fact(const struct trace *trace, const char *name)
{
    return trace_value(trace->description, trace->description_length, name);
}

void trace_add_caveats(const struct trace *trace, struct strings *notes)
{
    if (!trace->is_complete)
        strings_add(notes,
                    "The trace is cut short: its process was killed or still runs, or the disk "
                    "filled up. It is read up to the cut, at %s and event %s; calls from just "
                    "before then may be missing.",
                    readable_duration(trace->duration_ns, true).text,
                    readable_count(trace->events).text);
    if (trace->lost_events)
        strings_add(notes, "Events that the process had no memory to record: %s.",
                    readable_count(trace->lost_events).text);
}
