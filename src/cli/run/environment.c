#include "cli/run/environment.h"

#include "cli/run/library.h"

#include <string.h>
#include <unistd.h>

void environment_set(struct strings *environment, const char *name, const char *value)
{
    size_t length = strlen(name), kept = 0;
    for (size_t i = 0; i < environment->count; i++) {
        char *entry = environment->items[i];
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            free(entry);
        else
            environment->items[kept++] = entry;
    }
    environment->count = kept;
    if (value)
        strings_add(environment, "%s=%s", name, value);
}

/* What LD_PRELOAD names besides gpushim, or NULL. Two copies would count each call twice. */
static char *other_preloads(void)
{
    const char *preload = getenv("LD_PRELOAD");
    char *names = string_copy(preload ? preload : ""), *others = NULL, *rest;
    for (char *name = strtok_r(names, PRELOAD_SEPARATORS, &rest); name;
         name = strtok_r(NULL, PRELOAD_SEPARATORS, &rest))
        if (strcmp(basename(name), LIBRARY_NAME) != 0)
            string_append(&others, "%s%s", others ? ":" : "", name);
    free(names);
    return others;
}

struct strings environment_bare(void)
{
    struct strings environment = {0};
    for (char **entry = environ; *entry; entry++)
        strings_add(&environment, "%s", *entry);
    char *others = other_preloads();
    environment_set(&environment, "LD_PRELOAD", others);
    free(others);
    return environment;
}

/* LD_PRELOAD splits at blanks, and LD_LIBRARY_PATH does not. */
static void search_folder_of(struct strings *environment, const char *library)
{
    const char *rest = getenv("LD_LIBRARY_PATH");
    char *folders = string_format("%.*s", (int)(basename(library) - library), library);
    if (rest && *rest)
        string_append(&folders, ":%s", rest);
    environment_set(environment, "LD_LIBRARY_PATH", folders);
    free(folders);
}

static void set_from_flags(struct strings *environment, const struct invocation *invocation)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (invocation->settings[i])
            environment_set(environment, setting_table[i].name, invocation->settings[i]);
}

struct strings environment_preloaded(const char *library, const struct invocation *invocation)
{
    struct strings environment = environment_bare();
    bool has_blank = strchr(library, ' ');
    if (has_blank)
        search_folder_of(&environment, library);
    char *preload = other_preloads();
    string_append(&preload, "%s%s", preload ? ":" : "", has_blank ? basename(library) : library);
    environment_set(&environment, "LD_PRELOAD", preload);
    free(preload);
    set_from_flags(&environment, invocation);
    return environment;
}

void environment_warn_of_mistakes(const struct invocation *invocation)
{
    struct strings environment = environment_bare();
    set_from_flags(&environment, invocation);
    char **entries = memory_zeroed(environment.count + 1, sizeof *entries);
    for (size_t i = 0; i < environment.count; i++)
        entries[i] = environment.items[i];
    settings_load_from(entries);
    free(entries);
    strings_free(&environment);
}

void environment_report_into(struct strings *environment, const char *folder)
{
    char *pattern = NULL;
    for (const char *c = folder; *c; c++)
        string_append(&pattern, "%c%s", *c, *c == '%' ? "%" : "");
    string_append(&pattern, "/");
    environment_set(environment, "GPUSHIM_OUTPUT", pattern);
    environment_set(environment, "GPUSHIM_SUMMARY", "off");
    environment_set(environment, "GPUSHIM_STATS", "on");
    free(pattern);
}
