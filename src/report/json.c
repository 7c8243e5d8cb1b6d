/* The report file, as docs/formats.md describes it. */
#include "report/bound.h"
#include "report/report.h"

#include <inttypes.h>

#define REPLACEMENT_CHARACTER 0xfffd

/* The file is pure ASCII, so it is as harmless on a terminal as it is in a parser. */
static void add_code_point(struct text *out, uint32_t c)
{
    if (c == '"' || c == '\\')
        text_printf(out, "\\%c", (int)c);
    else if (c >= ' ' && c <= '~')
        text_add_bytes(out, &(char){(char)c}, 1);
    else if (c <= 0xffff)
        text_printf(out, "\\u%04x", c);
    else
        text_printf(out, "\\u%04x\\u%04x", 0xd800 + ((c - 0x10000) >> 10), 0xdc00 + (c & 0x3ff));
}

static void add_string(struct text *out, const char *string)
{
    text_add(out, "\"");
    while (*string) {
        uint32_t c;
        size_t length = utf8_decode(string, &c);
        add_code_point(out, length ? c : REPLACEMENT_CHARACTER);
        string += length ? length : 1;
    }
    text_add(out, "\"");
}

/* These write a member of a nested object, and the comma after it. */
static void add_number_member(struct text *out, int indent, const char *key, uint64_t value)
{
    text_printf(out, "%*s\"%s\": %" PRIu64 ",\n", indent, "", key, value);
}

static void add_string_member(struct text *out, int indent, const char *key, const char *value)
{
    text_printf(out, "%*s\"%s\": ", indent, "", key);
    add_string(out, value);
    text_add(out, ",\n");
}

/* The command comes last, so that who wrote a report can be read from its first kilobyte. */
static void add_process(struct text *out, const struct report_process *process)
{
    text_add(out, "  \"process\": {\n");
    add_number_member(out, 4, "pid", (uint64_t)process->pid);
    add_string_member(out, 4, "host", process->host);
    if (process->rank < 0)
        text_add(out, "    \"rank\": null,\n");
    else
        add_number_member(out, 4, "rank", (uint64_t)process->rank);
    add_string_member(out, 4, "job", process->job);
    add_number_member(out, 4, "start_ticks", process->start_ticks);
    add_number_member(out, 4, "started_unix_ns", process->started_unix_ns);
    add_number_member(out, 4, "wall_ns", process->wall_ns);
    if (process->reset_ns > 0)
        add_number_member(out, 4, "reset_ns", process->reset_ns);
    text_add(out, "    \"command\": ");
    add_string(out, process->command);
    text_add(out, "\n  },\n");
}

static void add_gpu(struct text *out, const struct report *report)
{
    text_printf(out, "  \"gpu\": {\"driver_version\": %d, \"cards\": [", report->driver_version);
    for (size_t i = 0; i < report->card_count; i++) {
        text_add(out, i ? ", " : "");
        add_string(out, report->cards[i]);
    }
    text_add(out, "]},\n");
}

static void add_settings(struct text *out, const struct report *report)
{
    text_add(out, "  \"settings\": {");
    for (size_t i = 0; i < report->setting_count; i++) {
        text_add(out, i ? ",\n    " : "\n    ");
        add_string(out, report->settings[i].name);
        text_add(out, ": ");
        add_string(out, report->settings[i].value);
    }
    text_add(out, "\n  },\n");
}

static void add_counts(struct text *out, const char *const *keys, const uint64_t *counts,
                       size_t length)
{
    for (size_t i = 0; i < length; i++)
        text_printf(out, "%s\n      \"%s\": %" PRIu64, i ? "," : "{", keys[i], counts[i]);
    text_add(out, "\n    }");
}

#define KEY_OF(id, key, words) key,
#define ADD_FIGURE(name, words) add_number_member(out, 4, #name, pool->name);

static void add_pool(struct text *out, const struct pool_figures *pool)
{
    static const char *const reuse_keys[] = {REUSE_KINDS(KEY_OF)};
    static const char *const forward_keys[] = {FORWARD_REASONS(KEY_OF)};
    text_add(out, "  \"pool\": {\n");
    POOL_SCALARS(ADD_FIGURE)
    text_add(out, "    \"reuse\": ");
    add_counts(out, reuse_keys, pool->reuse, REUSE_KIND_COUNT);
    text_add(out, ",\n    \"forwarded\": ");
    add_counts(out, forward_keys, pool->forwarded, FORWARD_REASON_COUNT);
    text_add(out, "\n  },\n");
}

static void add_buckets(struct text *out, int indent, const struct histogram *histogram)
{
    size_t written = 0;
    text_printf(out, "%*s\"buckets\": [", indent, "");
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        if (histogram->buckets[i] == 0)
            continue;
        uint64_t high = histogram_bucket_high(i);
        if (i == HISTOGRAM_BUCKETS - 1 && histogram->max_ns > high)
            high = histogram->max_ns;
        text_printf(out, "%s%s%*s[%" PRIu64 ", %" PRIu64 ", %" PRIu64 "]", written ? "," : "",
                    written % 4 ? "" : "\n", written % 4 ? 1 : indent + 2, "",
                    histogram_bucket_low(i), high, histogram->buckets[i]);
        written++;
    }
    text_printf(out, "\n%*s]\n", indent, "");
}

/* As a string, because few parsers keep an integer of this size. */
static void add_squares(struct text *out, int indent, unsigned __int128 squares)
{
    char digits[40] = "";
    char *first = &digits[sizeof digits - 1];
    do {
        *--first = (char)('0' + squares % 10);
        squares /= 10;
    } while (squares > 0);
    add_string_member(out, indent, "sum_of_squares", first);
}

/* The last members of an object. */
static void add_histogram(struct text *out, int indent, const struct histogram *histogram)
{
    add_number_member(out, indent, "count", histogram->count);
    add_number_member(out, indent, "total_ns", histogram->total_ns);
    add_number_member(out, indent, "min_ns", histogram->min_ns);
    add_number_member(out, indent, "max_ns", histogram->max_ns);
    add_number_member(out, indent, "mean_ns", histogram_mean(histogram));
    add_number_member(out, indent, "stddev_ns", histogram_deviation(histogram));
    add_number_member(out, indent, "p50_ns", histogram_percentile(histogram, 500));
    add_number_member(out, indent, "p90_ns", histogram_percentile(histogram, 900));
    add_number_member(out, indent, "p99_ns", histogram_percentile(histogram, 990));
    add_squares(out, indent, histogram->squares);
    add_buckets(out, indent, histogram);
}

static void add_call(struct text *out, const struct report_call *call)
{
    text_add(out, "\n    {\n");
    add_string_member(out, 6, "name", call->name);
    add_string_member(out, 6, "kind", call->kind);
    add_histogram(out, 6, call->histogram);
    text_add(out, "    }");
}

/* A row's members bring the comma before them, since any of them may be absent. */
static void add_sparse(struct text *out, const char *key, const struct sparse *sparse,
                       struct histogram *scratch)
{
    if (sparse_expand(sparse, scratch)->count == 0)
        return;
    text_printf(out, ",\n      \"%s\": {\n", key);
    add_histogram(out, 8, scratch);
    text_add(out, "      }");
}

static void add_inner_calls(struct text *out, const struct inner_call *call)
{
    text_add(out, ",\n      \"calls\": [");
    for (const char *comma = ""; call; call = atomic_load(&call->next), comma = ",") {
        text_printf(out, "%s\n        {\"name\": ", comma);
        add_string(out, call->name);
        text_printf(out, ", \"count\": %" PRIu64 ", \"total_ns\": %" PRIu64 "}",
                    atomic_load(&call->count), atomic_load(&call->total_ns));
    }
    text_add(out, "\n      ]");
}

static void add_section(struct text *out, const struct report_activity *activity,
                        enum section section)
{
    text_printf(out, ",\n  \"%s\": [", section_words[section].key);
    for (size_t i = 0; i < activity->sections[section].count; i++) {
        const struct activity_row *row = activity->sections[section].rows[i].row;
        text_printf(out, "%s\n    {\n      \"name\": ", i ? "," : "");
        add_string(out, row->name);
        if (section == SECTION_COPIES)
            text_printf(out, ",\n      \"bytes\": %" PRIu64, atomic_load(&row->bytes));
        add_sparse(out, "launch", &row->launch, activity->scratch);
        add_sparse(out, section_words[section].time_key, &row->time, activity->scratch);
        if (section == SECTION_RANGES)
            add_inner_calls(out, atomic_load(&row->calls));
        text_add(out, "\n    }");
    }
    text_add(out, "\n  ]");
}

#define ADD_GPU_FIGURE(name) add_number_member(out, 4, #name, gpu->name);

static void add_activity(struct text *out, const struct report *report)
{
    const struct gpu_time *gpu = &report->activity.gpu;
    if (gpu->coverage == COVERAGE_OFF)
        return;
    text_add(out, ",\n  \"gpu_time\": {\n");
    add_string_member(out, 4, "coverage", coverage_key(gpu->coverage));
    GPU_TIME_SCALARS(ADD_GPU_FIGURE)
    text_printf(out, "    \"bound_by\": \"%s\"\n  }", bound_key(bound_of(report)));
    for (int section = 0; section < SECTION_COUNT; section++)
        add_section(out, &report->activity, section);
}

static void add_frame(struct text *out, const struct site_frame *frame)
{
    text_add(out, "{");
    if (frame->module)
        text_printf(out, "\"module\": %zu, ", frame->module->index);
    text_printf(out, "\"offset\": %" PRIu64, frame->offset);
    if (frame->function) {
        text_add(out, ", \"function\": ");
        add_string(out, frame->function);
    }
    if (frame->file) {
        text_add(out, ", \"file\": ");
        add_string(out, frame->file);
        text_printf(out, ", \"line\": %" PRIu64, frame->line);
    }
    text_add(out, "}");
}

#define ADD_SITE_FIGURE(name) add_number_member(out, 8, #name, site->name);

static void add_site(struct text *out, const struct site *site)
{
    text_add(out, "\n      {\n");
    add_string_member(out, 8, "name", site->call);
    SITE_FIGURES(ADD_SITE_FIGURE)
    text_add(out, "        \"frames\": [");
    for (size_t i = 0; i < site->frame_count; i++) {
        text_printf(out, "%s\n          ", i ? "," : "");
        add_frame(out, &site->frames[i]);
    }
    text_add(out, "\n        ]\n      }");
}

static void add_sites(struct text *out, const struct report_sites *sites)
{
    if (!sites->present)
        return;
    text_add(out, ",\n  \"stacks\": {\n");
    add_number_member(out, 4, "untracked_blocks", sites->untracked_blocks);
    text_add(out, "    \"modules\": [");
    for (size_t i = 0; i < sites->module_count; i++) {
        text_printf(out, "%s\n      {\"name\": ", i ? "," : "");
        add_string(out, sites->modules[i]->path);
        text_add(out, ", \"build\": ");
        add_string(out, sites->modules[i]->build);
        text_add(out, "}");
    }
    text_add(out, "\n    ],\n    \"sites\": [");
    for (size_t i = 0; i < sites->count; i++) {
        text_add(out, i ? "," : "");
        add_site(out, &sites->sites[i]);
    }
    text_add(out, "\n    ]\n  }");
}

void report_write_json(struct text *out, const struct report *report)
{
    text_add(out, "{\n");
    add_string_member(out, 2, "format", REPORT_FORMAT);
    add_number_member(out, 2, "version", REPORT_VERSION);
    text_printf(out, "  \"complete\": %s,\n", report->complete ? "true" : "false");
    add_process(out, &report->process);
    if (report->merged.processes > 0)
        text_printf(out,
                    "  \"merged\": {\"processes\": %" PRIu64 ", \"total_wall_ns\": %" PRIu64 "},\n",
                    report->merged.processes, report->merged.total_wall_ns);
    add_gpu(out, report);
    add_settings(out, report);
    add_pool(out, &report->pool);
    text_add(out, "  \"calls\": [");
    for (size_t i = 0; i < report->call_count; i++) {
        text_add(out, i ? "," : "");
        add_call(out, &report->calls[i]);
    }
    text_add(out, "\n  ]");
    add_activity(out, report);
    add_sites(out, &report->sites);
    text_add(out, "\n}\n");
}
