#include "hook/sanitizer.h"

#include <link.h>
#include <string.h>

#include "base/log.h"
#include "base/settings.h"
#include "hook/lookup/loader.h"

static int is_sanitizer(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    return object->dlpi_name && strstr(object->dlpi_name, SANITIZER_LIBRARY) != NULL;
}

/* None of the signs is documented, so any one will do: a false alarm only costs speed. */
static const char *find_sign(void)
{
    return dl_iterate_phdr(is_sanitizer, NULL) ? SANITIZER_LIBRARY : settings.sanitizer_variable;
}

void sanitizer_make_way(void)
{
    const char *sign = settings.pool ? find_sign() : NULL;

    if (!sign)
        return;
    settings.pool = false;
    log_warn("compute-sanitizer is attached (%s is present), so the pool is off: it would hide "
             "overruns and uses after free",
             sign);
}

/*
 * AddressSanitizer's shared runtime ends any process in which it is not the first library. Its
 * reason, that malloc might be taken from it, does not apply. ASAN_OPTIONS still has the last word.
 */
EXPORT const char *__asan_default_options(void);

EARLY const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
