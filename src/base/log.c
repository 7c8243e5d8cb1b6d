#include "base/log.h"

#include "base/io.h"
#include "base/settings.h"
#include "base/text.h"

#include <errno.h>
#include <unistd.h>

#define MESSAGE_SIZE 640
#define LINE_SIZE 768

static struct io_file first_stderr;
static bool stderr_is_noted;

void log_init(void)
{
    int saved_errno = errno;
    first_stderr = io_file_of(STDERR_FILENO);
    stderr_is_noted = true;
    errno = saved_errno;
}

/* Another library's constructor may call CUDA before ours has run. */
static bool stderr_is_unchanged(void)
{
    return !stderr_is_noted || io_still_leads_to(STDERR_FILENO, first_stderr);
}

int log_write(const char *bytes, size_t length)
{
    struct visit visit = visit_begin();
    int error = stderr_is_unchanged() ? io_write(STDERR_FILENO, bytes, length) : EBADF;
    visit_end(visit);
    return error;
}

PRINTF_LIKE(2, 0) static void log_at(enum log_level level, const char *format, va_list arguments)
{
    if (level > settings.log)
        return;
    int saved_errno = errno;
    char message_buffer[MESSAGE_SIZE], line_buffer[LINE_SIZE];
    struct text message = text_in(message_buffer, sizeof message_buffer);
    text_vprintf(&message, format, arguments);

    struct text line = text_in(line_buffer, sizeof line_buffer);
    text_add(&line, level == LOG_LEVEL_WARN ? "gpushim: warning: " : "gpushim: ");
    text_add_printable(&line, message.data, settings.utf8, MESSAGE_SIZE - 2);
    line.data[line.length] = '\n';
    log_write(line.data, line.length + 1);
    errno = saved_errno;
}

#define DEFINE_LOGGER(name, level)        \
    void name(const char *format, ...)    \
    {                                     \
        va_list arguments;                \
        va_start(arguments, format);      \
        log_at(level, format, arguments); \
        va_end(arguments);                \
    }

DEFINE_LOGGER(log_warn, LOG_LEVEL_WARN)
DEFINE_LOGGER(log_info, LOG_LEVEL_INFO)
DEFINE_LOGGER(log_debug, LOG_LEVEL_DEBUG)
