/* Call sites, as the page wants them. */
#ifndef GPUSHIM_CLI_SITES_JSON_H
#define GPUSHIM_CLI_SITES_JSON_H

#include "report/sites.h"

#include <jansson.h>

/* The caller releases the result. */
json_t *sites_to_json(const struct report_sites *sites);

#endif
