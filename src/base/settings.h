/* Every setting.
 *
 * `setting_table` describes the settings, for parsing, reports, help and the manual alike.
 * `settings` holds the values in force; it does not change once settings_load() has returned.
 */
#ifndef GPUSHIM_BASE_SETTINGS_H
#define GPUSHIM_BASE_SETTINGS_H

#include "base/compiler.h"
#include "base/text.h"

#include <linux/limits.h>

#define DURATION_OFF UINT64_MAX
#define NO_RANK (-1)

/* Not a setting: `gpushim run` names an empty file here, to learn whether CUDA was ever called. */
#define WITNESS_VARIABLE "_GPUSHIM_WITNESS"

/* What compute-sanitizer loads into its target. */
#define SANITIZER_LIBRARY "libsanitizer-collection.so"

enum free_mode {
    FREE_WAIT,
    FREE_ORDERED,
};

enum fill_mode {
    FILL_NONE,
    FILL_ZERO,
    FILL_POISON,
};

enum serialize_mode {
    SERIALIZE_OFF,
    SERIALIZE_SUBMIT,
    SERIALIZE_DEVICE,
    SERIALIZE_SYNC,
};

enum log_level {
    LOG_LEVEL_OFF,
    LOG_LEVEL_WARN,
    LOG_LEVEL_INFO,
    LOG_LEVEL_DEBUG,
};

struct memory_limit {
    uint64_t amount; /* bytes, or millionths of the device if `is_share` */
    bool is_share;
};

struct settings {
    bool pool;
    bool stats;
    bool summary;
    bool stacks;
    bool kernels;
    enum free_mode free_mode;
    enum fill_mode fill;
    enum serialize_mode serialize;
    enum log_level log;
    struct memory_limit pool_limit;
    uint64_t pool_decay_ns; /* or DURATION_OFF */
    uint64_t serialize_timeout_ns;
    uint64_t interval_ns; /* or DURATION_OFF */

    int rank;         /* given by the job's launcher, or NO_RANK */
    bool utf8;        /* whether the locale's terminal shows UTF-8 */
    uint64_t columns; /* from COLUMNS, or 0 */

    const char *sanitizer_variable; /* the name of one that compute-sanitizer sets, or null */

    char output[PATH_MAX];  /* a path pattern; empty for no report */
    char trace[PATH_MAX];   /* likewise */
    char witness[PATH_MAX]; /* from WITNESS_VARIABLE */
};

extern HIDDEN struct settings settings;

/* Reads the process's environment into `settings`, and warns of each mistake in it. */
void settings_load(void);

/* The same for any list of NAME=value strings. */
void settings_load_from(char *const *environment);

bool settings_locale_is_utf8(char *const *environment);
uint64_t settings_columns(char *const *environment);

/* Reads one setting, with no warning, for code that may run before settings_load(). */
void settings_peek(const char *name, struct settings *into);

/* The most idle memory to keep on a device of this size. */
uint64_t settings_pool_limit(uint64_t device_total_bytes);

struct setting_type;

struct setting {
    const char *name;
    const char *fallback; /* the default, as a user would write it */
    const char *meaning;
    const struct setting_type *type;
    size_t offset; /* of its field in struct settings */
};

#define SETTING_COUNT 15
extern HIDDEN const struct setting setting_table[SETTING_COUNT];

/* Null if there is none of that name. */
const struct setting *setting_named(const char *name);

/* Moves past leading blanks, and returns the length without trailing ones. */
size_t setting_trim(const char **value);

/* An empty value stands for the default. False, with `into` untouched, if it is not allowed. */
bool setting_parse(const struct setting *setting, const char *value, struct settings *into);

/* For a value that was parsed into `from`: why it is unlikely to be what was meant, or null. */
const char *setting_doubt(const struct setting *setting, const char *value,
                          const struct settings *from);

/* The value in its usual spelling. */
void setting_print(struct text *out, const struct setting *setting, const struct settings *from);

/* The words that a setting takes, up to a NULL; none unless it is a choice among words. */
const char *const *setting_choices(const struct setting *setting);

/* What is allowed, in words that can follow "expected". */
void setting_print_allowed(struct text *out, const struct setting *setting);

#endif
