#include "cli/output/guard.h"

#include "base/io.h"
#include "cli/input/document.h"
#include "report/report.h"
#include "trace/format.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FORMAT_KEY "\"format\""
#define REPORT_VALUE "\"" REPORT_FORMAT "\""

/* Not by parsing, which a cut file would fail. Inside a JSON string, quotes would be escaped. */
static bool names_report_format(const char *text)
{
    for (const char *at = text; (at = strstr(at, FORMAT_KEY));) {
        at += strlen(FORMAT_KEY);
        at += strspn(at, ": \t\r\n");
        if (strncmp(at, REPORT_VALUE, strlen(REPORT_VALUE)) == 0)
            return true;
    }
    return false;
}

enum content guard_content_of(const char *path)
{
    struct stat file;
    if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return CONTENT_OTHER;
    char start[TRACE_MAGIC_SIZE + 1];
    if (document_is_trace(start, io_read_file(path, start, sizeof start)))
        return CONTENT_TRACE;
    size_t length;
    struct problem problem;
    char *text = document_read(path, &length, &problem);
    bool is_report = text && document_opens_object(text) && names_report_format(text);
    free(text);
    return is_report ? CONTENT_REPORT : CONTENT_OTHER;
}

bool guard_allows(const char *path, enum content written)
{
    if (!path || strcmp(path, "/dev/stdout") == 0)
        return true;
    enum content held = guard_content_of(path);
    return held == CONTENT_OTHER || held == written ||
           complain("%s is a gpushim %s, and this output is not, so it is not replaced; choose "
                    "another name, or remove it first",
                    path, held == CONTENT_REPORT ? "report" : "trace");
}
