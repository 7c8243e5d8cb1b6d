#include "cli/input/inputs.h"

#include "cli/input/reader.h"
#include "cli/output/terminal.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define PROGRESS_STEP 250

static bool is_report_name(const char *name)
{
    const char *extension = strrchr(name, '.');
    return name[0] != '.' && extension && ascii_equal_ignoring_case(extension, ".json");
}

bool inputs_walk(const char *argument, path_visitor *visit, void *context)
{
    struct stat file;
    if (stat(argument, &file) != 0 || !S_ISDIR(file.st_mode))
        return visit(argument, context);
    DIR *folder = opendir(argument);
    if (!folder)
        return complain("%s: %s", argument, strerror(errno));
    const char *slash = argument[strlen(argument) - 1] == '/' ? "" : "/";
    bool going = true;
    for (struct dirent *entry; going && (entry = readdir(folder));) {
        char *path = string_format("%s%s%s", argument, slash, entry->d_name);
        if (is_report_name(entry->d_name) && (stat(path, &file) != 0 || S_ISREG(file.st_mode)))
            going = visit(path, context);
        free(path);
    }
    closedir(folder);
    return going;
}

static bool count_file(const char *path, void *count)
{
    (void)path;
    ++*(size_t *)count;
    return true;
}

size_t inputs_count(const char *argument)
{
    size_t count = 0;
    inputs_walk(argument, count_file, &count);
    return count;
}

bool inputs_load(const char *path, struct record *record)
{
    struct problem problem;
    return reader_load(path, record, &problem) || complain("%s: %s", path, problem.text);
}

bool inputs_add(struct record *sum, const struct record *part, const char *path)
{
    return record_add(sum, part) || complain("%s: its figures are too large to add up", path);
}

bool inputs_complain_of_none(const char *folder)
{
    return complain("%s: the folder holds no reports (*.json)", folder);
}

struct summing {
    struct record *sum;
    const char *argument;
    struct stat result;
};

static bool is_earlier_result(const struct summing *summing, const char *path)
{
    struct stat file;
    return path != summing->argument && stat(path, &file) == 0 &&
           file.st_ino == summing->result.st_ino && file.st_dev == summing->result.st_dev;
}

static bool add_file(const char *path, void *context)
{
    struct summing *summing = context;
    struct record part = {0};
    if (!inputs_load(path, &part))
        return false;
    bool added;
    if (!is_earlier_result(summing, path))
        added = inputs_add(summing->sum, &part, path);
    else
        added = part.report.merged.processes > 0 ||
                complain("%s is one of the reports, so the result cannot go there", path);
    record_free(&part);
    if (summing->sum->parts % PROGRESS_STEP == PROGRESS_STEP - 1)
        progress_show(summing->sum->parts + 1, 0, "reports read");
    return added;
}

bool inputs_sum(char *const *arguments, size_t count, const char *result, struct record *sum)
{
    struct summing summing = {.sum = sum};
    if (!result || stat(result, &summing.result) != 0)
        summing.result = (struct stat){0};
    for (size_t i = 0; i < count; i++) {
        size_t before = sum->parts;
        summing.argument = arguments[i];
        if (!inputs_walk(arguments[i], add_file, &summing))
            return false;
        if (sum->parts == before)
            return inputs_complain_of_none(arguments[i]);
    }
    progress_end();
    record_seal(sum);
    return true;
}
