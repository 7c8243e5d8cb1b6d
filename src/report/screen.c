#include "report/screen.h"

#include <sys/ioctl.h>

size_t screen_columns(int fd, uint64_t asked)
{
    struct winsize size;
    if (!asked && ioctl(fd, TIOCGWINSZ, &size) == 0)
        asked = size.ws_col;
    return asked && asked < WIDE_COLUMNS ? NARROW_COLUMNS : WIDE_COLUMNS;
}
