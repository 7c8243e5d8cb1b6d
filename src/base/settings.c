/* The table of settings, and how each type of value is read and written. */
#include "base/settings.h"

#include "base/clock.h"
#include "base/pattern.h"
#include "base/quantity.h"

#include <string.h>

#define LONGEST_WORD 63

struct settings settings = {.log = LOG_LEVEL_WARN, .rank = NO_RANK};

struct setting_type {
    /* `value` has no blanks around it, and is not NUL-terminated. */
    bool (*parse)(const struct setting_type *type, const char *value, size_t length, void *field);
    void (*print)(const struct setting_type *type, struct text *out, const void *field);
    const char *(*doubt)(const char *value, size_t length, const void *field); /* optional */
    const char *allowed;
    const char *choices[5]; /* in the order of the field's enum */
    bool has_off;           /* "off" and its synonyms are the first choice, or DURATION_OFF */
    bool has_on;            /* "on" and its synonyms are the second choice */
    uint64_t least_ns;
};

struct word {
    char letters[LONGEST_WORD + 1];
};

/* Too long a value becomes the empty word, which nothing accepts. */
static struct word word_of(const char *value, size_t length)
{
    struct word word = {{0}};
    if (length <= LONGEST_WORD)
        memcpy(word.letters, value, length);
    return word;
}

static int find_word(const char *const *list, const struct word *word)
{
    for (int i = 0; list[i]; i++)
        if (ascii_equal_ignoring_case(list[i], word->letters))
            return i;
    return -1;
}

static bool means_off(const struct word *word)
{
    return find_word((const char *[]){"off", "0", "false", "no", NULL}, word) >= 0;
}

static bool means_on(const struct word *word)
{
    return find_word((const char *[]){"on", "1", "true", "yes", NULL}, word) >= 0;
}

static bool parse_switch(const struct setting_type *type, const char *value, size_t length,
                         void *field)
{
    (void)type;
    struct word word = word_of(value, length);
    if (!means_on(&word) && !means_off(&word))
        return false;
    *(bool *)field = means_on(&word);
    return true;
}

static void print_switch(const struct setting_type *type, struct text *out, const void *field)
{
    (void)type;
    text_add(out, *(const bool *)field ? "on" : "off");
}

static bool parse_choice(const struct setting_type *type, const char *value, size_t length,
                         void *field)
{
    struct word word = word_of(value, length);
    int choice = find_word(type->choices, &word);
    if (type->has_off && means_off(&word))
        choice = 0;
    if (type->has_on && means_on(&word))
        choice = 1;
    if (choice < 0)
        return false;
    *(unsigned *)field = (unsigned)choice;
    return true;
}

static void print_choice(const struct setting_type *type, struct text *out, const void *field)
{
    text_add(out, type->choices[*(const unsigned *)field]);
}

static bool parse_limit(const struct setting_type *type, const char *value, size_t length,
                        void *field)
{
    (void)type;
    struct word word = word_of(value, length);
    uint64_t amount;
    bool is_share = quantity_parse(word.letters, share_units, &amount);
    if (is_share ? amount > PARTS_PER_WHOLE : !quantity_parse(word.letters, size_units, &amount))
        return false;
    *(struct memory_limit *)field = (struct memory_limit){amount, is_share && amount > 0};
    return true;
}

static void print_limit(const struct setting_type *type, struct text *out, const void *field)
{
    (void)type;
    const struct memory_limit *limit = field;
    quantity_print(out, limit->amount, limit->is_share ? share_units : size_units);
}

static const char *doubt_limit(const char *value, size_t length, const void *field)
{
    const struct memory_limit *limit = field;
    bool has_unit = value[length - 1] < '0' || value[length - 1] > '9';
    if (has_unit || limit->amount >= MIB || strspn(value, "0.") >= length)
        return NULL;
    return "has no unit, so it counts bytes and the pool keeps next to nothing; add M, G or %";
}

static bool parse_duration(const struct setting_type *type, const char *value, size_t length,
                           void *field)
{
    struct word word = word_of(value, length);
    uint64_t ns = DURATION_OFF;
    bool valid = quantity_parse(word.letters, duration_units, &ns) && ns >= type->least_ns;
    if (!valid && !(type->has_off && means_off(&word)))
        return false;
    *(uint64_t *)field = valid ? ns : DURATION_OFF;
    return true;
}

static void print_duration(const struct setting_type *type, struct text *out, const void *field)
{
    (void)type;
    uint64_t ns = *(const uint64_t *)field;
    if (ns == DURATION_OFF)
        text_add(out, "off");
    else
        quantity_print(out, ns, duration_units);
}

static bool parse_path(const struct setting_type *type, const char *value, size_t length,
                       void *field)
{
    (void)type;
    char path[PATH_MAX];
    struct text copy = text_in(path, sizeof path);
    text_add_bytes(&copy, value, length);
    if (copy.error || !pattern_is_valid(path))
        return false;
    memcpy(field, path, length + 1);
    return true;
}

static void print_path(const struct setting_type *type, struct text *out, const void *field)
{
    (void)type;
    text_add(out, field);
}

static const char *doubt_path(const char *value, size_t length, const void *field)
{
    (void)field;
    struct word word = word_of(value, length);
    if (!means_on(&word) && !means_off(&word))
        return NULL;
    return "is no switch, so that is the file's name; leave it unset for no file";
}

#define TYPE(name, ...) \
    (&(const struct setting_type){.parse = parse_##name, .print = print_##name, __VA_ARGS__})
#define SWITCH TYPE(switch, .allowed = "on or off")
#define PATH                        \
    TYPE(path, .doubt = doubt_path, \
         .allowed =                 \
             "a path under 4096 bytes, with %p (pid), %h (host), %r (rank), %e (program) or %%")
#define FIELD(name) offsetof(struct settings, name)

const struct setting setting_table[] = {
    {"GPUSHIM_POOL", "on", "Serve allocations from the pool. With off, calls are only measured.",
     SWITCH, FIELD(pool)},
    {"GPUSHIM_FREE", "wait",
     "How cudaFree keeps a block from early reuse: the host waits for the device, as it does "
     "without the shim, or the wait is ordered on the device and the host goes on.",
     TYPE(choice, .choices = {"wait", "ordered"}), FIELD(free_mode)},
    {"GPUSHIM_POOL_LIMIT", "10%",
     "The most idle memory kept on each device. More gives more hits, and leaves less for other "
     "processes.",
     TYPE(limit, .doubt = doubt_limit,
          .allowed = "a size such as 512M or 1.5GiB, or a share of the device up to 100%"),
     FIELD(pool_limit)},
    {"GPUSHIM_POOL_DECAY", "5s",
     "Idle memory that goes unused for this long returns to the driver. With off, it is kept.",
     TYPE(duration, .allowed = "a time such as 500ms or 5s, or off", .has_off = true),
     FIELD(pool_decay_ns)},
    {"GPUSHIM_FILL", "none",
     "Fill every allocation, for programs that read memory they never wrote: zero hides the "
     "fault, and poison brings it out.",
     TYPE(choice, .choices = {"none", "zero", "poison"}, .has_off = true), FIELD(fill)},
    {"GPUSHIM_SERIALIZE", "off",
     "With submit (or on), only one thread at a time is inside a launch call. With device, only "
     "one kernel at a time runs on a GPU. With sync, each launch is waited for, and a fault names "
     "its kernel.",
     TYPE(choice, .choices = {"off", "submit", "device", "sync"}, .has_off = true, .has_on = true),
     FIELD(serialize)},
    {"GPUSHIM_SERIALIZE_TIMEOUT", "10s",
     "The longest wait for the launch lock, after which a launch warns and goes ahead. With device "
     "and sync, a kernel that takes longer is named.",
     TYPE(duration, .allowed = "a time of 1ms or more, such as 10s", .least_ns = NS_PER_MS),
     FIELD(serialize_timeout_ns)},
    {"GPUSHIM_STATS", "on", "Time each call. With off, only the pool's figures are reported.",
     SWITCH, FIELD(stats)},
    {"GPUSHIM_KERNELS", "off",
     "Add rows for each kernel, copy direction and NVTX range, with time on the GPU from CUPTI.",
     SWITCH, FIELD(kernels)},
    {"GPUSHIM_SUMMARY", "on",
     "Print the table and histograms on stderr at exit. Ranks above 0 default to off.", SWITCH,
     FIELD(summary)},
    {"GPUSHIM_OUTPUT", "",
     "Write the JSON report to this file, or one file per process into this directory.", PATH,
     FIELD(output)},
    {"GPUSHIM_INTERVAL", "1s", "How often the report file is refreshed while the program runs.",
     TYPE(duration, .allowed = "a time of 1ms or more, such as 1s, or off", .has_off = true,
          .least_ns = NS_PER_MS),
     FIELD(interval_ns)},
    {"GPUSHIM_TRACE", "",
     "Record every allocation and free in this file, or in one file per process in this directory.",
     PATH, FIELD(trace)},
    {"GPUSHIM_STACKS", "off",
     "Attribute allocations to their call sites, which gpushim report resolves to source lines.",
     SWITCH, FIELD(stacks)},
    {"GPUSHIM_LOG", "warn", "Which messages go to stderr. The summary does not depend on it.",
     TYPE(choice, .choices = {"off", "warn", "info", "debug"}, .has_off = true), FIELD(log)},
};

const struct setting *setting_named(const char *name)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (strcmp(setting_table[i].name, name) == 0)
            return &setting_table[i];
    return NULL;
}

size_t setting_trim(const char **value)
{
    static const char blanks[] = " \t\r\n";
    *value += strspn(*value, blanks);
    size_t length = strlen(*value);
    while (length > 0 && strchr(blanks, (*value)[length - 1]))
        length--;
    return length;
}

bool setting_parse(const struct setting *setting, const char *value, struct settings *into)
{
    size_t length = setting_trim(&value);
    if (length == 0) {
        value = setting->fallback;
        length = strlen(value);
    }
    return setting->type->parse(setting->type, value, length, (char *)into + setting->offset);
}

const char *setting_doubt(const struct setting *setting, const char *value,
                          const struct settings *from)
{
    size_t length = setting_trim(&value);
    if (length == 0 || !setting->type->doubt)
        return NULL;
    return setting->type->doubt(value, length, (const char *)from + setting->offset);
}

void setting_print(struct text *out, const struct setting *setting, const struct settings *from)
{
    setting->type->print(setting->type, out, (const char *)from + setting->offset);
}

const char *const *setting_choices(const struct setting *setting)
{
    return setting->type->choices;
}

void setting_print_allowed(struct text *out, const struct setting *setting)
{
    if (setting->type->allowed)
        text_add(out, setting->type->allowed);
    for (const char *const *choice = setting->type->choices; *choice; choice++)
        text_printf(out, "%s%s", *choice, !choice[1] ? "" : choice[2] ? ", " : " or ");
}

uint64_t settings_pool_limit(uint64_t device_total_bytes)
{
    struct memory_limit limit = settings.pool_limit;
    if (!limit.is_share)
        return limit.amount;
    return (uint64_t)((unsigned __int128)device_total_bytes * limit.amount / PARTS_PER_WHOLE);
}
