/* No driver, though its names look like a driver's. */
#include "base/compiler.h"

EXPORT int cuMemAlloc_v2(void)
{
    return 1;
}

EXPORT int cuGetProcAddress(void)
{
    return 2;
}

EXPORT int cudnnCreate(void)
{
    return 3;
}
