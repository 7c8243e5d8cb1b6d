/* Tries the input as a report, and as an edit to a sound one. Whatever is accepted must be safe to
 * show in every format, and must read back as it was written. */
#include "cli/input/reader.h"
#include "cli/output/emit.h"
#include "cli/output/export.h"
#include "cli/output/findings.h"
#include "cli/output/sites_json.h"
#include "fuzz.h"

const char *const fuzz_words[] = {"0",        "7",    "9223372036854775807",
                                  "-",        "e3",   ".5",
                                  "\"",       "\\",   "\\u001b",
                                  "\\ud800",  "\xff", "[",
                                  "]",        "{",    "}",
                                  ",",        "null", "\"x\":1,",
                                  "[9,9,0],", " ",    NULL};

#define TIMES "{\"count\":2,\"total_ns\":10,\"min_ns\":5,\"max_ns\":5,\"buckets\":[[5,5,2]]}"

static const char sound[] =
    "{\"format\":\"gpushim-report\",\"version\":1,\"process\":{\"wall_ns\":900,\"command\":\"app\"}"
    ","
    "\"merged\":{\"processes\":2,\"total_wall_ns\":1000},\"settings\":{\"GPUSHIM_POOL\":\"on\"},"
    "\"pool\":{\"requests\":3,\"hits\":2},\"calls\":[{\"name\":\"cudaMalloc\",\"count\":3,"
    "\"total_ns\":140,\"min_ns\":5,\"max_ns\":130,\"buckets\":[[5,5,2],[130,131,1]]}],"
    "\"gpu_time\":{\"coverage\":\"full\",\"devices\":1,\"busy_ns\":5,\"span_ns\":90},"
    "\"kernels\":[{\"name\":\"void a::k()\",\"launch\":" TIMES ",\"gpu\":" TIMES "}],"
    "\"copies\":[{\"name\":\"memset\",\"bytes\":8,\"gpu\":" TIMES "}],"
    "\"stacks\":{\"untracked_blocks\":1,\"modules\":[{\"name\":\"/a\",\"build\":\"0f\"}],"
    "\"sites\":[{\"name\":\"cudaMalloc\",\"count\":2,\"free_ns\":3,\"unfreed_bytes\":8,"
    "\"frames\":[{\"module\":0,\"offset\":9,\"function\":\"f\",\"file\":\"a.c\",\"line\":3},"
    "{\"offset\":7}]},{\"name\":\"x\",\"bytes_at_peak\":4,\"frames\":[]}]},"
    "\"ranges\":[{\"name\":\"r\",\"time\":" TIMES ","
    "\"calls\":[{\"name\":\"cudaMalloc\",\"count\":2,\"total_ns\":9}]}]}";

static int check_for_escapes(void *context, const char *bytes, size_t length)
{
    (void)context;
    PROPERTY(!memchr(bytes, '\033', length));
    return 0;
}

static void show(const struct record *record)
{
    char buffer[4096];
    struct text out = text_in(buffer, sizeof buffer);
    struct screen screen = {.columns = NARROW_COLUMNS, .utf8 = true};
    out.drain = check_for_escapes;
    report_write_summary(&out, &record->report, NULL, screen);
    for (enum table_kind table = 0; table < TABLE_COUNT; table++) {
        export_csv(&out, &record->report, table, NULL);
        export_hgrm(&out, &record->report, table, NULL);
    }

    struct comparison comparison;
    comparison_init(&comparison, (char *[]){"a", "b"}, 2);
    for (size_t side = 0; side < 2; side++)
        PROPERTY(comparison_add_run(&comparison, side, record, "run"));
    comparison_finish(&comparison);
    findings_of_record(&comparison.findings, record);
    comparison_write_text(&out, &comparison, screen, true);
    emit_json(&out, comparison_to_json(&comparison));
    emit_json(&out, sites_to_json(&record->report.sites));
    comparison_free(&comparison);
    PROPERTY(text_flush(&out) == 0);
}

static void write_and_read(const struct record *record)
{
    static char first[MIB], second[MIB];
    struct text written = text_in(first, sizeof first), again = text_in(second, sizeof second);
    struct record copy = {0};
    struct problem problem;
    report_write_json(&written, &record->report);
    char *bytes = string_copy(first);
    PROPERTY(reader_parse(bytes, written.length, &copy, &problem));
    report_write_json(&again, &copy.report);
    PROPERTY(strcmp(first, second) == 0);
    record_free(&copy);
    free(bytes);
}

static void try_between(size_t head, const uint8_t *data, size_t size, const char *tail)
{
    char *bytes = memory_zeroed(head + size + strlen(tail) + 1, 1);
    char *end = stpcpy(mempcpy(mempcpy(bytes, sound, head), data, size), tail);
    struct record record = {0};
    struct problem problem;
    if (reader_parse(bytes, (size_t)(end - bytes), &record, &problem)) {
        show(&record);
        write_and_read(&record);
    } else {
        PROPERTY(problem.text[0] && !record.calls);
    }
    record_free(&record);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t place = size;
    for (size_t i = 0; i < size && i < 4; i++)
        place = place * 31 + data[i];
    place %= strlen(sound);
    try_between(0, data, size, "");
    try_between(place, data, size, sound + place + size % 2);
    return 0;
}
