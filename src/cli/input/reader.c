#include "cli/input/reader.h"

#include "cli/input/triples.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

/* Reads an object's members. After the first mistake, the rest read as absent. */
struct fields {
    json_t *object;
    const char *place;
    struct problem *problem;
};

static bool is_sound(struct fields fields)
{
    return !fields.problem->text[0];
}

static json_t *member(struct fields fields, const char *key)
{
    json_t *value = is_sound(fields) ? json_object_get(fields.object, key) : NULL;
    return json_is_null(value) ? NULL : value;
}

static void expected(struct fields fields, const char *key, const char *what)
{
    if (is_sound(fields))
        refuse(fields.problem, "damaged report: \"%s\" in %.100s must be %s", key, fields.place,
               what);
}

/* Tools that keep every number as a double write some of them as 1.7e+18 or 3.0. */
static bool to_number(const json_t *value, uint64_t *number)
{
    if (json_is_integer(value)) {
        *number = (uint64_t)json_integer_value(value);
        return *number <= INT64_MAX;
    }
    double real = json_real_value(value);
    if (!json_is_real(value) || real < 0 || real >= 0x1p63 || real != floor(real))
        return false;
    *number = (uint64_t)real;
    return true;
}

static uint64_t required_number(struct fields fields, const char *key)
{
    uint64_t number;
    if (to_number(member(fields, key), &number))
        return number;
    expected(fields, key, "a whole number of 0 or more");
    return 0;
}

static uint64_t number(struct fields fields, const char *key)
{
    return member(fields, key) ? required_number(fields, key) : 0;
}

static int small_number(struct fields fields, const char *key)
{
    uint64_t value = number(fields, key);
    if (value <= INT_MAX)
        return (int)value;
    expected(fields, key, "below 2^31");
    return 0;
}

static json_t *typed(struct fields fields, const char *key, json_type type, const char *what)
{
    json_t *value = member(fields, key);
    if (!value || json_typeof(value) == type)
        return value;
    expected(fields, key, what);
    return NULL;
}

static const char *string(struct fields fields, const char *key)
{
    const char *value = json_string_value(typed(fields, key, JSON_STRING, "a string"));
    return value ? value : "";
}

static struct fields inner(struct fields fields, const char *key)
{
    return (struct fields){typed(fields, key, JSON_OBJECT, "an object"), key, fields.problem};
}

static bool read_format(struct fields top)
{
    const char *format = json_string_value(member(top, "format"));
    if (!format)
        return refuse(top.problem, "not a gpushim report: it is JSON with no \"format\"");
    if (strcmp(format, REPORT_FORMAT) != 0)
        return refuse(top.problem, "not a gpushim report: its format is \"%.60s\"", format);
    uint64_t version = required_number(top, "version");
    if (version > REPORT_VERSION)
        return refuse(top.problem,
                      "format version %" PRIu64 " is newer than this gpushim, which reads %d",
                      version, REPORT_VERSION);
    if (version == 0)
        expected(top, "version", "1 or more");
    return is_sound(top);
}

static void read_process(struct fields fields, struct record *record)
{
    struct report_process process = {.rank = -1};
    process.pid = small_number(fields, "pid");
    if (member(fields, "rank") && json_number_value(member(fields, "rank")) >= 0)
        process.rank = small_number(fields, "rank");
    process.host = string(fields, "host");
    process.job = string(fields, "job");
    process.command = string(fields, "command");
    process.start_ticks = number(fields, "start_ticks");
    process.started_unix_ns = number(fields, "started_unix_ns");
    process.wall_ns = number(fields, "wall_ns");
    process.reset_ns = number(fields, "reset_ns");
    record_set_process(record, &process);
}

static void read_gpu(struct fields fields, struct record *record)
{
    json_t *cards = typed(fields, "cards", JSON_ARRAY, "a list"), *card;
    size_t i;
    record->report.driver_version = small_number(fields, "driver_version");
    json_array_foreach(cards, i, card) {
        if (json_is_string(card))
            record_add_card(record, json_string_value(card));
        else
            expected(fields, "cards", "a list of strings");
    }
}

/* A value that is no string is some later release's, and is ignored like any unknown field. */
static void read_settings(struct fields fields, struct record *record)
{
    const char *name;
    json_t *value;
    json_object_foreach(fields.object, name, value)
        if (json_is_string(value))
            record_add_setting(record, name, json_string_value(value));
}

#define READ_SCALAR(name, words) pool->name = number(fields, #name);
#define READ_REUSE(id, key, words) pool->reuse[id] = number(reuse, key);
#define READ_FORWARDED(id, key, words) pool->forwarded[id] = number(forwarded, key);

static void read_pool(struct fields fields, struct pool_figures *pool)
{
    struct fields reuse = inner(fields, "reuse"), forwarded = inner(fields, "forwarded");
    POOL_SCALARS(READ_SCALAR)
    REUSE_KINDS(READ_REUSE)
    FORWARD_REASONS(READ_FORWARDED)
}

/* These two return what the buckets should have been, or NULL if they are that. */
static const char *add_bucket(struct histogram *histogram, struct triple bucket, uint64_t *left)
{
    uint64_t low = bucket.numbers[0], high = bucket.numbers[1], count = bucket.numbers[2];
    size_t index = histogram_bucket(low);
    if (low != histogram_bucket_low(index) || index != histogram_bucket(high))
        return "on the bounds that every report has";
    if (count > 0 && (index < histogram_bucket(histogram->min_ns) ||
                      index > histogram_bucket(histogram->max_ns)))
        return "between min_ns and max_ns";
    if (count > *left)
        return "a list that adds up to count";
    *left -= count;
    histogram->buckets[index] += count;
    return NULL;
}

static const char *read_buckets(const json_t *buckets, struct histogram *histogram)
{
    uint64_t left = histogram->count;
    size_t count = json_array_size(buckets);
    const struct triple *lifted = triples_redeem(buckets, &count);
    for (size_t i = 0; i < count; i++) {
        struct triple bucket = lifted ? lifted[i] : (struct triple){0};
        for (size_t place = 0; !lifted && place < COUNT_OF(bucket.numbers); place++)
            if (!to_number(json_array_get(json_array_get(buckets, i), place),
                           &bucket.numbers[place]))
                return "a list of [low_ns, high_ns, count]";
        const char *wanted = add_bucket(histogram, bucket, &left);
        if (wanted)
            return wanted;
    }
    return left == 0 ? NULL : "a list that adds up to count";
}

static void read_squares(struct fields fields, struct histogram *histogram)
{
    const char *digit = string(fields, "sum_of_squares");
    unsigned __int128 *squares = &histogram->squares;
    bool valid = true;
    for (size_t i = 0; !*digit && i < HISTOGRAM_BUCKETS; i++) {
        unsigned __int128 ns = histogram_bucket_value(histogram, i);
        *squares += ns * ns * histogram->buckets[i];
    }
    for (; *digit && valid; digit++)
        valid = *digit >= '0' && *digit <= '9' && *squares <= (unsigned __int128)-1 / 10 &&
                !__builtin_add_overflow(*squares * 10, (unsigned)(*digit - '0'), squares);
    if (!valid)
        expected(fields, "sum_of_squares", "the digits of a number below 2^128");
}

static void read_histogram(struct fields fields, struct histogram *histogram)
{
    histogram->count = required_number(fields, "count");
    histogram->total_ns = required_number(fields, "total_ns");
    histogram->min_ns = required_number(fields, "min_ns");
    histogram->max_ns = required_number(fields, "max_ns");
    if (histogram->min_ns > histogram->max_ns)
        expected(fields, "min_ns", "at most max_ns");
    const char *wanted = read_buckets(member(fields, "buckets"), histogram);
    if (wanted)
        expected(fields, "buckets", wanted);
    read_squares(fields, histogram);
}

static void read_call(struct fields fields, const char *name, void *context)
{
    struct record_row **rows = context;
    if (rows_find(*rows, name))
        expected(fields, "name", "given only once");
    const char *kind = member(fields, "kind") ? string(fields, "kind") : rows_known_kind(name);
    if (required_number(fields, "count") > 0)
        read_histogram(fields, &rows_get(rows, name, kind ? kind : "")->histogram);
}

typedef void row_reader(struct fields fields, const char *name, void *context);

static void read_rows(struct fields owner, const char *key, size_t most, row_reader *read,
                      void *context)
{
    json_t *list = member(owner, key), *row;
    size_t i;
    if (!json_is_array(list))
        expected(owner, key, "a list");
    if (json_array_size(list) > most)
        refuse(owner.problem, "more than the limit of %zu %s", most, key);
    json_array_foreach(list, i, row) {
        struct fields fields = {row, key, owner.problem};
        const char *name = json_string_value(member(fields, "name"));
        if (name)
            read((struct fields){row, name, owner.problem}, name, context);
        else
            expected(fields, "name", "a string");
    }
}

#define SMALL_ENOUGH "small enough to add up in 63 bits"

static void read_inner_call(struct fields fields, const char *name, void *range)
{
    if (!sections_add_call(range, name, required_number(fields, "count"),
                           required_number(fields, "total_ns")))
        expected(fields, "total_ns", SMALL_ENOUGH);
}

static void read_times(struct fields row, const char *key, struct sparse *times)
{
    struct fields fields = inner(row, key);
    fields.place = row.place;
    if (!fields.object || required_number(fields, "count") == 0)
        return;
    struct histogram histogram = {0};
    read_histogram(fields, &histogram);
    if (is_sound(fields) && !sections_add_times(times, &histogram))
        expected(row, key, SMALL_ENOUGH);
}

struct section_reading {
    struct sections *sections;
    enum section section;
};

/* Names that differ only in bytes that are not UTF-8 come back alike, so a name may repeat. */
static void read_activity_row(struct fields fields, const char *name, void *context)
{
    const struct section_reading *reading = context;
    struct activity_row *row = sections_row(reading->sections, reading->section, name);
    read_times(fields, section_words[reading->section].time_key, &row->time);
    if (reading->section == SECTION_KERNELS)
        read_times(fields, "launch", &row->launch);
    if (reading->section == SECTION_COPIES &&
        !sections_add_number(&row->bytes, number(fields, "bytes")))
        expected(fields, "bytes", SMALL_ENOUGH);
    if (reading->section == SECTION_RANGES && member(fields, "calls"))
        read_rows(fields, "calls", READER_MOST_CALLS_IN_RANGE, read_inner_call, row);
}

/* A coverage from some later release promises nothing. */
static enum coverage coverage_named(const char *key)
{
    for (enum coverage coverage = COVERAGE_FULL; coverage < COVERAGE_COUNT; coverage++)
        if (strcmp(key, coverage_key(coverage)) == 0)
            return coverage;
    return COVERAGE_MIXED;
}

#define READ_GPU_SCALAR(name) gpu->name = number(fields, #name);

static void read_activity(struct fields top, struct record *record)
{
    struct gpu_time *gpu = &record->report.activity.gpu;
    struct fields fields = inner(top, "gpu_time");
    bool is_on = fields.object != NULL;
    for (int section = 0; section < SECTION_COUNT; section++) {
        if (!member(top, section_words[section].key))
            continue;
        is_on = true;
        read_rows(top, section_words[section].key, READER_MOST_ROWS, read_activity_row,
                  &(struct section_reading){&record->sections, section});
    }
    if (is_on)
        gpu->coverage = coverage_named(string(fields, "coverage"));
    GPU_TIME_SCALARS(READ_GPU_SCALAR)
}

struct sites_reading {
    struct sites *sites;
    const struct site_module **modules; /* by their place in the file, where one may repeat */
    size_t module_count;
};

static void read_module(struct fields fields, const char *path, void *context)
{
    struct sites_reading *reading = context;
    reading->modules = memory_grow(reading->modules, reading->module_count, sizeof(void *));
    reading->modules[reading->module_count++] =
        sites_module(reading->sites, path, string(fields, "build"));
}

static struct site_frame read_frame(struct fields fields, const struct sites_reading *reading)
{
    struct site_frame frame = {.offset = required_number(fields, "offset")};
    uint64_t module = number(fields, "module");
    if (member(fields, "module") && module < reading->module_count)
        frame.module = reading->modules[module];
    else if (member(fields, "module"))
        expected(fields, "module", "a place in the list of modules");
    frame.function = member(fields, "function") ? string(fields, "function") : NULL;
    frame.file = member(fields, "file") ? string(fields, "file") : NULL;
    frame.line = number(fields, "line");
    return frame;
}

#define READ_SITE_FIGURE(name) site.name = number(fields, #name);

static void read_site(struct fields fields, const char *call, void *context)
{
    const struct sites_reading *reading = context;
    struct site_frame frames[SITES_MOST_FRAMES];
    json_t *list = typed(fields, "frames", JSON_ARRAY, "a list");
    struct site site = {.call = call, .frames = frames, .frame_count = json_array_size(list)};
    if (site.frame_count > SITES_MOST_FRAMES) {
        refuse(fields.problem, "more than the limit of %d frames in a site", SITES_MOST_FRAMES);
        return;
    }
    for (size_t i = 0; i < site.frame_count; i++)
        frames[i] =
            read_frame((struct fields){json_array_get(list, i), "frames", fields.problem}, reading);
    SITE_FIGURES(READ_SITE_FIGURE)
    if (is_sound(fields) && !sites_add_one(reading->sites, &site))
        expected(fields, "count", SMALL_ENOUGH ", as must the site's other figures");
}

static void read_stacks(struct fields fields, struct sites *sites)
{
    struct sites_reading reading = {.sites = sites};
    if (!fields.object)
        return;
    sites->present = true;
    sites->untracked_blocks = number(fields, "untracked_blocks");
    read_rows(fields, "modules", SITES_MOST, read_module, &reading);
    read_rows(fields, "sites", SITES_MOST + 1, read_site, &reading);
    free(reading.modules);
}

bool reader_parse(char *bytes, size_t length, struct record *record, struct problem *problem)
{
    problem->text[0] = '\0';
    struct fields top = {document_parse(bytes, length, problem), "the report", problem};
    if (!top.object || !read_format(top))
        return false;
    struct report *report = &record->report;
    report->complete = !json_is_false(member(top, "complete"));
    if (member(top, "complete") && !json_is_boolean(member(top, "complete")))
        expected(top, "complete", "true or false");
    report->merged.processes = number(inner(top, "merged"), "processes");
    report->merged.total_wall_ns = number(inner(top, "merged"), "total_wall_ns");
    read_process(inner(top, "process"), record);
    read_gpu(inner(top, "gpu"), record);
    read_settings(inner(top, "settings"), record);
    read_pool(inner(top, "pool"), &report->pool);
    read_rows(top, "calls", READER_MOST_ROWS, read_call, &record->calls);
    read_activity(top, record);
    read_stacks(inner(top, "stacks"), &record->sites);
    if (is_sound(top))
        record_seal(record);
    else
        record_free(record);
    return is_sound(top);
}

bool reader_load(const char *path, struct record *record, struct problem *problem)
{
    size_t length;
    char *bytes = document_read(path, &length, problem);
    bool loaded = bytes && reader_parse(bytes, length, record, problem);
    free(bytes);
    return loaded;
}
