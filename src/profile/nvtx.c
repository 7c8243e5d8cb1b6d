/* NVTX's push and pop calls. The handle of a domain or a registered string is its kept text. */
#include "profile/nvtx.h"

#include "profile/ranges.h"
#include "stats/roster.h"

#include <errno.h>
#include <stdlib.h>
#include <wchar.h>

#define UNNAMED "(unnamed)"
#define LONGEST_CHARACTER 4

static char *put_utf8(char *at, uint32_t c)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    if (c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff))
        c = 0xfffd;
    int trailing = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    *at++ = (char)(leads[trailing] | c >> 6 * trailing);
    while (trailing-- > 0)
        *at++ = (char)(0x80 | (c >> 6 * trailing & 0x3f));
    return at;
}

/* Not wcstombs(), which follows the program's locale. The caller frees the result, or gets NULL. */
static char *narrow(const wchar_t *wide)
{
    char *string = wide ? calloc(wcslen(wide) + 1, LONGEST_CHARACTER) : NULL;
    for (char *at = string; at && *wide; wide++)
        at = put_utf8(at, (uint32_t)*wide);
    return string;
}

static int domain_push_ascii(const char *domain, const char *name)
{
    int saved_errno = errno;
    int depth = range_push(domain, name && *name ? name : UNNAMED);
    errno = saved_errno;
    return depth;
}

static int domain_push_wide(const char *domain, const wchar_t *wide)
{
    char *name = narrow(wide);
    int depth = domain_push_ascii(domain, name);
    free(name);
    return depth;
}

static int domain_push(const char *domain, const struct tool_event *event)
{
    int type = event && event->size >= sizeof *event ? event->message_type : 0;
    if (type == TOOL_MESSAGE_WIDE)
        return domain_push_wide(domain, event->message);
    bool has_text = type == TOOL_MESSAGE_ASCII || type == TOOL_MESSAGE_REGISTERED;
    return domain_push_ascii(domain, has_text ? event->message : NULL);
}

static int domain_pop(const char *domain)
{
    int saved_errno = errno;
    int depth = range_pop(domain);
    errno = saved_errno;
    return depth;
}

static int push_event(const struct tool_event *event)
{
    return domain_push(NULL, event);
}

static int push_ascii(const char *name)
{
    return domain_push_ascii(NULL, name);
}

static int push_wide(const wchar_t *name)
{
    return domain_push_wide(NULL, name);
}

static int pop(void)
{
    return domain_pop(NULL);
}

static const char *keep_ascii(const char *string)
{
    return roster_keep(string ? string : UNNAMED);
}

static const char *keep_wide(const wchar_t *wide)
{
    char *string = narrow(wide);
    const char *kept = keep_ascii(string);
    free(string);
    return kept;
}

static const char *register_ascii(const char *domain, const char *string)
{
    (void)domain;
    return keep_ascii(string);
}

static const char *register_wide(const char *domain, const wchar_t *string)
{
    (void)domain;
    return keep_wide(string);
}

bool nvtx_attach(tool_table_getter *get_table)
{
    static const struct {
        int module;
        unsigned slot;
        tool_function function;
    } functions[] = {
        {TOOL_CORE_MODULE, TOOL_PUSH_EVENT, (tool_function)push_event},
        {TOOL_CORE_MODULE, TOOL_PUSH_ASCII, (tool_function)push_ascii},
        {TOOL_CORE_MODULE, TOOL_PUSH_WIDE, (tool_function)push_wide},
        {TOOL_CORE_MODULE, TOOL_POP, (tool_function)pop},
        {TOOL_DOMAIN_MODULE, TOOL_DOMAIN_PUSH, (tool_function)domain_push},
        {TOOL_DOMAIN_MODULE, TOOL_DOMAIN_POP, (tool_function)domain_pop},
        {TOOL_DOMAIN_MODULE, TOOL_REGISTER_ASCII, (tool_function)register_ascii},
        {TOOL_DOMAIN_MODULE, TOOL_REGISTER_WIDE, (tool_function)register_wide},
        {TOOL_DOMAIN_MODULE, TOOL_CREATE_ASCII, (tool_function)keep_ascii},
        {TOOL_DOMAIN_MODULE, TOOL_CREATE_WIDE, (tool_function)keep_wide},
    };
    const struct tool_callbacks *callbacks = get_table(TOOL_CALLBACKS_TABLE);
    if (!callbacks || callbacks->size < sizeof *callbacks)
        return false;
    roster_open();
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        tool_function **slots;
        unsigned count;
        if (callbacks->module_slots(functions[i].module, &slots, &count) &&
            functions[i].slot < count && slots[functions[i].slot])
            *slots[functions[i].slot] = functions[i].function;
    }
    return true;
}
