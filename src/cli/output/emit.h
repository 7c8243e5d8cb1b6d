/* Writes a JSON value as a file of its own, or as the data of a page that needs no network. */
#ifndef GPUSHIM_CLI_EMIT_H
#define GPUSHIM_CLI_EMIT_H

#include "base/text.h"
#include "cli/memory.h"

#include <jansson.h>

json_t *emit_string(const char *any_bytes);
json_t *emit_strings(const struct strings *strings);
json_t *emit_number(double value); /* null unless finite */

/* These release `value`. */
void emit_json(struct text *out, json_t *value);

/* `script` builds the page from the value, with the help of page/common.js. */
void emit_page(struct text *out, json_t *value, const char *script);

/* The files of src/cli/page, which the build turns into strings. */
extern const char page_frame_html[], page_style_css[], page_common_js[], page_comparison_js[],
    page_trace_js[];

#endif
