#include "cli/output/emit.h"

#include <math.h>
#include <string.h>

#define DUMP_FLAGS (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12))

json_t *emit_string(const char *any_bytes)
{
    char *valid = string_as_utf8(any_bytes);
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

json_t *emit_strings(const struct strings *strings)
{
    json_t *list = json_array();
    for (size_t i = 0; i < strings->count; i++)
        json_array_append_new(list, emit_string(strings->items[i]));
    return list;
}

json_t *emit_number(double value)
{
    if (!isfinite(value))
        return json_null();
    bool is_whole = value == floor(value) && fabs(value) < 0x1p63;
    return is_whole ? json_integer((json_int_t)value) : json_real(value);
}

/* With no "<", nothing in a string can end the element that holds it. */
static int add_escaped(const char *bytes, size_t length, void *out)
{
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '<' || bytes[i] == '\x7f')
            text_printf(out, "\\u%04x", bytes[i]);
        else
            text_add_bytes(out, &bytes[i], 1);
    }
    return 0;
}

static void dump(struct text *out, json_t *value, size_t flags)
{
    if (json_dump_callback(value, add_escaped, out, DUMP_FLAGS | flags) != 0)
        memory_exhausted();
    json_decref(value);
}

void emit_json(struct text *out, json_t *value)
{
    dump(out, value, JSON_INDENT(2));
    text_add(out, "\n");
}

/* Copies the frame up to a slot, and returns what follows the slot. */
static const char *copy_until(struct text *out, const char *frame, const char *slot)
{
    const char *place = strstr(frame, slot);
    text_add_bytes(out, frame, (size_t)(place - frame));
    return place + strlen(slot);
}

void emit_page(struct text *out, json_t *value, const char *script)
{
    const char *rest = copy_until(out, page_frame_html, "{{style}}");
    text_add(out, page_style_css);
    rest = copy_until(out, rest, "{{data}}");
    dump(out, value, JSON_COMPACT);
    rest = copy_until(out, rest, "{{script}}");
    text_add(out, page_common_js);
    text_add(out, script);
    text_add(out, rest);
}
