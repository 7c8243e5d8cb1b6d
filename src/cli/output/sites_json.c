#include "cli/output/sites_json.h"

#include "cli/output/emit.h"

static json_t *frame_to_json(const struct site_frame *frame, bool briefly)
{
    char buffer[8192];
    struct text words = text_in(buffer, sizeof buffer);
    site_frame_describe(&words, frame, briefly);
    return emit_string(words.data);
}

#define SET_FIGURE(name) json_object_set_new(object, #name, json_integer((json_int_t)site->name));

json_t *sites_to_json(const struct report_sites *sites)
{
    json_t *list = json_array();
    for (size_t s = 0; s < sites->count; s++) {
        const struct site *site = &sites->sites[s];
        json_t *frames = json_array();
        for (size_t i = 0; i < site->frame_count; i++)
            json_array_append_new(frames, frame_to_json(&site->frames[i], false));
        json_t *lead = site->frame_count ? frame_to_json(&site->frames[site_lead(site)], true)
                                         : emit_string("no stack");
        json_t *object = json_pack("{s:o, s:o, s:o}", "call", emit_string(site->call), "lead", lead,
                                   "frames", frames);
        SITE_FIGURES(SET_FIGURE)
        json_array_append_new(list, object);
    }
    return list;
}
