#include "hook/sanitizer.h"

#include <link.h>
#include <string.h>

#include "base/log.h"
#include "base/settings.h"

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
