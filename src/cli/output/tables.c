#include "cli/output/tables.h"

#include "cli/memory.h"

#include <string.h>

const struct table_words table_words[TABLE_COUNT] = {
    [TABLE_CALLS] = {"calls", "call", "call"},
    [TABLE_KERNELS] = {"kernels", "kernel", "kernel, on the GPU"},
    [TABLE_LAUNCHES] = {"launches", "kernel", "launch, by kernel"},
    [TABLE_COPIES] = {"copies", "copy", "copy, on the GPU"},
    [TABLE_RANGES] = {"ranges", "range", "range"},
    [TABLE_RANGE_CALLS] = {"range_calls", "call in a range", "call in a range"},
};

static const enum section sections[TABLE_COUNT] = {
    [TABLE_KERNELS] = SECTION_KERNELS,    [TABLE_LAUNCHES] = SECTION_KERNELS,
    [TABLE_COPIES] = SECTION_COPIES,      [TABLE_RANGES] = SECTION_RANGES,
    [TABLE_RANGE_CALLS] = SECTION_RANGES,
};

static struct table_row row_of(const char *name, const char *kind, const struct histogram *times)
{
    return (struct table_row){name, kind, times->count, times->total_ns, .histogram = times};
}

static void visit_inner_calls(const struct activity_row *range, table_visitor *visit, void *context)
{
    for (const struct inner_call *call = range->calls; call; call = call->next) {
        char *name = string_format("%s > %s", range->name, call->name);
        struct table_row row = {name, "", call->count, .total_ns = call->total_ns};
        if (row.count > 0)
            visit(&row, context);
        free(name);
    }
}

void table_visit(const struct report *report, enum table_kind table, table_visitor *visit,
                 void *context)
{
    for (size_t i = 0; table == TABLE_CALLS && i < report->call_count; i++) {
        const struct report_call *call = &report->calls[i];
        struct table_row row = row_of(call->name, call->kind, call->histogram);
        visit(&row, context);
    }
    const struct report_section *section = &report->activity.sections[sections[table]];
    for (size_t i = 0; table != TABLE_CALLS && i < section->count; i++) {
        const struct activity_row *from = section->rows[i].row;
        if (table == TABLE_RANGE_CALLS) {
            visit_inner_calls(from, visit, context);
            continue;
        }
        const struct sparse *sparse = table == TABLE_LAUNCHES ? &from->launch : &from->time;
        struct table_row row =
            row_of(from->name, "", sparse_expand(sparse, report->activity.scratch));
        row.bytes = from->bytes;
        row.sparse = sparse;
        if (row.count > 0)
            visit(&row, context);
    }
}

static void cross_off(const struct table_row *row, void *context)
{
    const char **wanted = context;
    if (*wanted && strcmp(*wanted, row->name) == 0)
        *wanted = NULL;
}

bool table_has(const struct report *report, enum table_kind table, const char *name)
{
    table_visit(report, table, cross_off, &name);
    return !name;
}

bool table_was_recorded(const struct report *report, enum table_kind table)
{
    enum coverage coverage = report->activity.gpu.coverage;
    if (table == TABLE_KERNELS || table == TABLE_COPIES)
        return coverage_is_whole(coverage);
    if (table != TABLE_CALLS && coverage == COVERAGE_OFF)
        return false;
    return table == TABLE_RANGES || !report_is_off(report, "GPUSHIM_STATS");
}
