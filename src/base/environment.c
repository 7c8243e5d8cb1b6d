/* Fills in `settings` from the environment: GPUSHIM_*, the rank, the sanitizer and the terminal. */
#include "base/log.h"
#include "base/quantity.h"
#include "base/settings.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define PREFIX "GPUSHIM_"
#define PREFIX_LENGTH (sizeof PREFIX - 1)
#define LONGEST_NAME 48
#define LONGEST_QUOTE 60

static const char *lookup(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return "";
}

/* The innermost launcher comes first: torchrun may run under mpirun, and that under Slurm. */
static int find_rank(char *const *environment)
{
    static const char *const names[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *digits = lookup(environment, names[i]);
        uint64_t rank;
        if (quantity_read_digits(&digits, &rank) && !*digits && rank <= INT_MAX)
            return (int)rank;
    }
    return NO_RANK;
}

/* Profilers set the injection paths too, to libraries of their own. */
static const char *find_sanitizer_variable(char *const *environment)
{
    static const char *const own[] = {"NV_SANITIZER_INJECTION_TRANSPORT_TYPE",
                                      "NV_SANITIZER_INJECTION_PORT_RANGE_BEGIN",
                                      "NV_SANITIZER_INJECTION_PORT_BASE"};
    static const char *const shared[] = {"NVTX_INJECTION64_PATH", "CUDA_INJECTION64_PATH"};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (*lookup(environment, own[i]))
            return own[i];
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (strstr(lookup(environment, shared[i]), SANITIZER_LIBRARY))
            return shared[i];
    return NULL;
}

uint64_t settings_columns(char *const *environment)
{
    const char *digits = lookup(environment, "COLUMNS");
    uint64_t columns;
    return quantity_read_digits(&digits, &columns) ? columns : 0;
}

bool settings_locale_is_utf8(char *const *environment)
{
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *locale = lookup(environment, names[i]);
        if (*locale)
            return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
    }
    return false;
}

/* The setting that is a slip of the fingers away, or else one that contains what was typed. */
static const char *nearest_name(const char *typed)
{
    const char *nearest = NULL, *containing = NULL;
    struct guess guess = guess_begin(typed);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *name = setting_table[i].name;
        if (guess_improves(&guess, name + PREFIX_LENGTH))
            nearest = name;
        if (strlen(typed) > 2 && strstr(name + PREFIX_LENGTH, typed))
            containing = name;
    }
    return nearest ? nearest : containing;
}

static void warn_of_name(const char *name)
{
    const char *nearest = nearest_name(name + PREFIX_LENGTH);
    if (nearest) {
        log_warn("%s is not a setting; did you mean %s?", name, nearest);
        return;
    }
    char buffer[256];
    struct text names = text_in(buffer, sizeof buffer);
    for (size_t i = 0; i < SETTING_COUNT; i++)
        text_printf(&names, "%s%s", i ? ", " : "", setting_table[i].name + PREFIX_LENGTH);
    log_warn("%s is not a setting; expected " PREFIX " and one of %s", name, names.data);
}

static void check_name(const char *entry)
{
    char name[LONGEST_NAME + 1], prefix[PREFIX_LENGTH + 1];
    struct text text = text_in(name, sizeof name);
    text_add_bytes(&text, entry, strcspn(entry, "="));
    text = text_in(prefix, sizeof prefix);
    text_add(&text, name);
    if (ascii_equal_ignoring_case(prefix, PREFIX) && !setting_named(name))
        warn_of_name(name);
}

static void warn_of_value(const struct setting *setting, const char *value)
{
    char allowed_buffer[128], used_buffer[32];
    struct text allowed = text_in(allowed_buffer, sizeof allowed_buffer);
    struct text used = text_in(used_buffer, sizeof used_buffer);
    setting_print_allowed(&allowed, setting);
    setting_print(&used, setting, &settings);
    log_warn("%s=%.*s%s is not valid: expected %s; %s%s", setting->name, LONGEST_QUOTE, value,
             strlen(value) > LONGEST_QUOTE ? "..." : "", allowed.data,
             used.length ? "using " : "ignoring it", used.data);
}

static void warn_of_doubt(const struct setting *setting, const char *value)
{
    const char *doubt = setting_doubt(setting, value, &settings);
    if (doubt)
        log_warn("%s=%.*s %s", setting->name, LONGEST_QUOTE, value, doubt);
}

void settings_load_from(char *const *environment)
{
    settings.rank = find_rank(environment);
    settings.sanitizer_variable = find_sanitizer_variable(environment);
    settings.utf8 = settings_locale_is_utf8(environment);
    settings.columns = settings_columns(environment);
    for (size_t i = 0; i < SETTING_COUNT; i++)
        setting_parse(&setting_table[i], "", &settings);
    settings.summary = settings.rank <= 0;
    struct text witness = text_in(settings.witness, sizeof settings.witness);
    text_add(&witness, lookup(environment, WITNESS_VARIABLE));

    /* Warnings wait until every value is read, because GPUSHIM_LOG governs them too. */
    const char *refused[SETTING_COUNT] = {0};
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *value = lookup(environment, setting_table[i].name);
        if (setting_trim(&value) > 0 && !setting_parse(&setting_table[i], value, &settings))
            refused[i] = value;
    }
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (refused[i])
            warn_of_value(&setting_table[i], refused[i]);
        else
            warn_of_doubt(&setting_table[i], lookup(environment, setting_table[i].name));
    }
    for (; *environment; environment++)
        check_name(*environment);
}

/* The caller of a setuid program must not choose a file for it to write. */
static char *const *trusted_environment(void)
{
    static char *const empty[] = {NULL};
    return environ && !getauxval(AT_SECURE) ? environ : empty;
}

void settings_load(void)
{
    int saved_errno = errno;
    settings_load_from(trusted_environment());
    errno = saved_errno;
}

void settings_peek(const char *name, struct settings *into)
{
    int saved_errno = errno;
    const struct setting *setting = setting_named(name);
    if (setting && !setting_parse(setting, lookup(trusted_environment(), name), into))
        setting_parse(setting, "", into);
    errno = saved_errno;
}
