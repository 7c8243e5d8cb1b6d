/* Expectations about a case's report and stderr: written down by the case, checked after it. */
#include "harness.h"
#include "runner.h"

#include <stdio.h>

enum subject {
    CALLS,
    FIGURE,
    MESSAGES,
};

struct expectation {
    enum subject subject;
    char key[64];
    uint64_t low, high;
};

const char *scratch_path(const char *name)
{
    static _Thread_local char path[1100];
    const char *folder = getenv(SCRATCH_VARIABLE);
    snprintf(path, sizeof path, "%s/%s", folder ? folder : ".", name);
    return path;
}

static void expect(enum subject subject, const char *key, uint64_t low, uint64_t high)
{
    struct expectation expectation = {.subject = subject, .low = low, .high = high};
    snprintf(expectation.key, sizeof expectation.key, "%s", key);
    FILE *file = fopen(scratch_path(EXPECTATIONS_FILE), "a");
    CHECK(file);
    if (!file)
        return;
    EXPECT(fwrite(&expectation, sizeof expectation, 1, file), 1);
    fclose(file);
}

void expect_calls(const char *row, uint64_t count)
{
    expect(CALLS, row, count, count);
}

void expect_figure(const char *key, uint64_t low, uint64_t high)
{
    expect(FIGURE, key, low, high);
}

void expect_messages(const char *text, uint64_t low, uint64_t high)
{
    expect(MESSAGES, text, low, high);
}

/* A file that is missing reads as empty. */
static size_t read_file(const char *name, void *buffer, size_t capacity)
{
    FILE *file = fopen(scratch_path(name), "r");
    if (!file)
        return 0;
    size_t size = fread(buffer, 1, capacity, file);
    fclose(file);
    return size;
}

/* The number under the first such key from here on. */
static uint64_t number_at(const char *json, const char *key)
{
    char pattern[80];
    snprintf(pattern, sizeof pattern, "\"%s\":", key);
    const char *found = json ? strstr(json, pattern) : NULL;
    if (found)
        return strtoull(found + strlen(pattern), NULL, 10);
    check_equal(false, true, key, REPORT_FILE, 0);
    return 0;
}

static uint64_t calls_in(const char *report, const char *row)
{
    char pattern[80];
    snprintf(pattern, sizeof pattern, "\"name\": \"%s\"", row);
    const char *found = strstr(report, pattern);
    return found ? number_at(found, "count") : 0;
}

/* Counts the lines that contain the text, and blanks them out. */
static uint64_t claim_lines(char *lines, const char *text)
{
    uint64_t count = 0;
    for (char *found; (found = strstr(lines, text)); count++) {
        while (found > lines && found[-1] != '\n')
            found--;
        memset(found, '\n', strcspn(found, "\n"));
    }
    return count;
}

static void check_expectation(const struct expectation *e, const char *report, char *messages)
{
    uint64_t value;
    if (e->subject == MESSAGES)
        value = claim_lines(messages, e->key);
    else if (!report)
        return;
    else if (e->subject == CALLS)
        value = calls_in(report, e->key);
    else
        value = number_at(strstr(report, "\"pool\": {"), e->key);
    check_within(value, e->low, e->high, e->key, e->subject == MESSAGES ? STDERR_FILE : REPORT_FILE,
                 0);
}

bool outcome_is_right(bool has_report)
{
    static char report[MIB], messages[64 * KIB];
    static struct expectation expectations[64];
    size_t count =
        read_file(EXPECTATIONS_FILE, expectations, sizeof expectations) / sizeof *expectations;
    read_file(REPORT_FILE, report, sizeof report - 1);
    read_file(STDERR_FILE, messages, sizeof messages - 1);

    if (has_report)
        CHECK(strstr(report, "\"complete\": true"));
    for (size_t i = 0; i < count; i++)
        check_expectation(&expectations[i], has_report ? report : NULL, messages);
    bool quiet = true;
    for (char *line = strtok(messages, "\n"); line; line = strtok(NULL, "\n")) {
        if (strstr(line, "qemu: uncaught target signal") == line)
            continue; /* how the case ended is judged apart */
        printf("stderr: %s\n", line);
        quiet = false;
    }
    return quiet && !any_check_failed();
}
