/* What tells one build of a module from another: its GNU build ID, or else its size and date. */
#ifndef GPUSHIM_REPORT_BUILD_ID_H
#define GPUSHIM_REPORT_BUILD_ID_H

#include "base/text.h"

#include <sys/stat.h>

#define BUILD_ID_SIZE 132

static inline void build_id_from_note(struct text *out, const unsigned char *bits, size_t length)
{
    for (size_t i = 0; i < length && i < BUILD_ID_SIZE / 2 - 1; i++)
        text_printf(out, "%02x", bits[i]);
}

static inline void build_id_from_file(struct text *out, const struct stat *file)
{
    text_printf(out, "%lld@%lld.%09ld", (long long)file->st_size, (long long)file->st_mtim.tv_sec,
                file->st_mtim.tv_nsec);
}

#endif
