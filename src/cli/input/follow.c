#include "cli/input/follow.h"

#include "base/clock.h"
#include "base/quantity.h"
#include "cli/input/inputs.h"
#include "stats/process.h"

#include <string.h>
#include <time.h>

#define MISSED_SNAPSHOTS 5
#define CLOCK_SKEW_S 10

static bool is_on_this_host(const struct report_process *process)
{
    if (!this_process.host[0])
        process_identify("");
    return strcmp(process->host, this_process.host) == 0;
}

static enum followed_state state_of(const struct followed *program)
{
    const struct report *report = &program->latest.report;
    if (program->problem.text[0])
        return STATE_UNREADABLE;
    if (report->complete)
        return STATE_FINISHED;
    if (is_on_this_host(&report->process))
        return process_is_running(report->process.pid, report->process.start_ticks) ? STATE_RUNNING
                                                                                    : STATE_KILLED;
    const char *interval = record_setting(&program->latest, "GPUSHIM_INTERVAL");
    uint64_t interval_ns = 0;
    quantity_parse(interval ? interval : "", duration_units, &interval_ns);
    double patience_s = CLOCK_SKEW_S + MISSED_SNAPSHOTS * (double)interval_ns / NS_PER_S;
    return difftime(time(NULL), program->file.st_mtime) > patience_s ? STATE_SILENT : STATE_RUNNING;
}

static bool continues(const struct report_process *next, const struct report_process *last)
{
    return next->pid == last->pid && next->started_unix_ns == last->started_unix_ns &&
           next->wall_ns > last->wall_ns;
}

static void reread(struct followed *program)
{
    record_free(&program->earlier);
    program->earlier = program->latest;
    program->latest = (struct record){0};
    if (!reader_load(program->path, &program->latest, &program->problem) ||
        !continues(&program->latest.report.process, &program->earlier.report.process))
        record_free(&program->earlier);
}

static bool visit(const char *path, void *context)
{
    struct followed **programs = context, *program;
    struct stat file;
    if (stat(path, &file) != 0)
        return true;
    HASH_FIND_STR(*programs, path, program);
    if (!program) {
        program = memory_zeroed(1, sizeof *program);
        program->path = string_copy(path);
        HASH_ADD_STR(*programs, path, program);
    }
    if (file.st_ino != program->file.st_ino || file.st_size != program->file.st_size ||
        file.st_mtim.tv_sec != program->file.st_mtim.tv_sec ||
        file.st_mtim.tv_nsec != program->file.st_mtim.tv_nsec)
        reread(program);
    program->file = file;
    program->is_present = true;
    program->state = state_of(program);
    /* It may have finished since its file was read. */
    if (program->state == STATE_KILLED) {
        reread(program);
        program->state = state_of(program);
    }
    return true;
}

static void drop_absent(struct followed **programs)
{
    struct followed *program = *programs, *next;
    HASH_CLEAR(hh, *programs);
    for (; program; program = next) {
        next = program->hh.next;
        if (program->is_present) {
            program->is_present = false;
            HASH_ADD_STR(*programs, path, program);
            continue;
        }
        record_free(&program->latest);
        record_free(&program->earlier);
        free(program->path);
        free(program);
    }
}

static int by_state_and_rank(const struct followed *a, const struct followed *b)
{
    int a_rank = a->latest.report.process.rank, b_rank = b->latest.report.process.rank;
    if (a->state != b->state)
        return (int)a->state - (int)b->state;
    return a_rank != b_rank ? (a_rank > b_rank) - (a_rank < b_rank) : strcmp(a->path, b->path);
}

void follow_refresh(struct followed **programs, const char *place)
{
    inputs_walk(place, visit, programs);
    drop_absent(programs);
    HASH_SORT(*programs, by_state_and_rank);
}

void follow_free(struct followed **programs)
{
    drop_absent(programs);
}

double follow_span_ns(const struct followed *program)
{
    return (double)(program->latest.report.process.wall_ns -
                    program->earlier.report.process.wall_ns);
}

static uint64_t growth(uint64_t now, uint64_t before)
{
    return now > before ? now - before : 0;
}

static const struct histogram *earlier_of(const struct followed *program, const char *name)
{
    static const struct histogram empty;
    const struct record_row *row = rows_find(program->earlier.calls, name);
    return row ? &row->histogram : &empty;
}

double follow_rate(const struct followed *program, const struct record_row *row)
{
    double calls = (double)growth(row->histogram.count, earlier_of(program, row->name)->count);
    return follow_span_ns(program) > 0 ? calls * NS_PER_S / follow_span_ns(program) : 0;
}

void follow_recent(const struct followed *program, const struct record_row *row,
                   struct histogram *recent)
{
    const struct histogram *now = &row->histogram, *before = earlier_of(program, row->name);
    *recent = (struct histogram){.total_ns = growth(now->total_ns, before->total_ns)};
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        recent->buckets[i] = growth(now->buckets[i], before->buckets[i]);
        if (recent->buckets[i] == 0)
            continue;
        recent->max_ns = histogram_bucket_value(now, i);
        recent->min_ns = recent->count ? recent->min_ns : recent->max_ns;
        recent->count += recent->buckets[i];
    }
}
