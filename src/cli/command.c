#include "cli/command.h"

#include "cli/output/terminal.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define HELP_INDENT 28

static const struct flag help_flag = {"help", 'h', NULL, "Show this help."};
static const struct flag version_flag = {"version", 0, NULL, NULL};

struct flag_name {
    char text[48];
};

/* GPUSHIM_POOL_LIMIT becomes pool-limit. */
static struct flag_name name_of(const struct setting *setting)
{
    struct flag_name name = {""};
    const char *from = strchr(setting->name, '_') + 1;
    for (size_t i = 0; from[i] && i + 1 < sizeof name.text; i++)
        name.text[i] = (char)(from[i] == '_' ? '-' : tolower(from[i]));
    return name;
}

static struct flag flag_of(const struct setting *setting, const struct flag_name *name)
{
    bool is_output = strcmp(name->text, "output") == 0;
    return (struct flag){name->text, is_output ? 'o' : '\0', "VALUE", setting->meaning};
}

bool command_offers(const struct command *command, const struct setting *setting)
{
    for (const char *const *own = command->own_settings; own && *own; own++)
        if (strcmp(*own, setting->name) == 0)
            return false;
    return command->runs_program;
}

bool command_misused(const struct command *command, const char *format, ...)
{
    char *words;
    FORMAT_ARGUMENTS(words, format);
    complain("%s; see 'gpushim %s --help'", words, command->name);
    free(words);
    return false;
}

static bool is_among(const char *word, const char *choices)
{
    size_t length = strlen(word);
    for (const char *at = choices; at; at = strchr(at, '|'), at += at != NULL)
        if (strcspn(at, "|") == length && strncmp(at, word, length) == 0)
            return true;
    return false;
}

/* Flags are not to be shortened, so that adding one never breaks a script. */
static bool matches(const struct flag *flag, const char *word)
{
    if (word[1] != '-')
        return word[1] == flag->letter && (flag->value_name || !word[2]);
    size_t length = strcspn(word + 2, "=");
    return strlen(flag->name) == length && strncmp(flag->name, word + 2, length) == 0;
}

/* `*cursor` is at the flag, and moves on if the value is the next word. NULL after a complaint. */
static const char *take_value(const struct command *command, const struct flag *flag,
                              char ***cursor)
{
    const char *word = **cursor, *equals = strchr(word, '=');
    const char *value = word[1] == '-' ? (equals ? equals + 1 : NULL) : (word[2] ? word + 2 : NULL);
    if (!flag->value_name && !value)
        return "";
    if (!value && (*cursor)[1] && strcmp((*cursor)[1], "--") != 0)
        value = *++*cursor;
    if (!flag->value_name || !value)
        command_misused(command, "--%s %s value", flag->name, value ? "takes no" : "needs a");
    else if (strchr(flag->value_name, '|') && !is_among(value, flag->value_name))
        command_misused(command, "--%s takes %s, not '%s'", flag->name, flag->value_name, value);
    else
        return value;
    return NULL;
}

static bool take_setting(struct invocation *into, size_t index, const struct flag *flag,
                         char ***cursor)
{
    const struct setting *setting = &setting_table[index];
    const char *value = take_value(into->command, flag, cursor);
    if (!value)
        return false;
    static struct settings scratch;
    if (setting_parse(setting, value, &scratch)) {
        into->settings[index] = value;
        return true;
    }
    char buffer[256];
    struct text allowed = text_in(buffer, sizeof buffer);
    setting_print_allowed(&allowed, setting);
    return complain("--%s=%.60s is not valid: expected %s", flag->name, value, allowed.data);
}

static void consider(struct guess *guess, const char *name, struct flag_name *nearest)
{
    if (!guess_improves(guess, name))
        return;
    struct text text = text_in(nearest->text, sizeof nearest->text);
    text_add(&text, name);
}

/* Empty if no flag is a slip of the fingers away from the word. */
static struct flag_name nearest_flag(const struct command *command, const char *word)
{
    word += strspn(word, "-");
    char *typed = string_format("%.*s", (int)strcspn(word, "="), word);
    struct guess guess = guess_begin(typed);
    struct flag_name nearest = {""};
    consider(&guess, help_flag.name, &nearest);
    for (const struct flag *flag = command->flags; flag->name; flag++)
        if (flag->help)
            consider(&guess, flag->name, &nearest);
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (command_offers(command, &setting_table[i]))
            consider(&guess, name_of(&setting_table[i]).text, &nearest);
    free(typed);
    return nearest;
}

static bool complain_of_flag(const struct command *command, const char *word)
{
    struct flag_name nearest = nearest_flag(command, word);
    if (*nearest.text)
        return complain("%s has no flag %s; did you mean --%s?", command->name, word, nearest.text);
    return command_misused(command, "%s has no flag %s", command->name, word);
}

static bool take_flag(struct invocation *into, char ***cursor)
{
    const struct command *command = into->command;
    into->wants_help = matches(&help_flag, **cursor);
    into->wants_version = matches(&version_flag, **cursor);
    if (into->wants_help || into->wants_version)
        return true;
    for (const struct flag *flag = command->flags; flag->name; flag++) {
        if (!matches(flag, **cursor))
            continue;
        const char *value = take_value(command, flag, cursor);
        into->given[into->given_count++] = (struct given){flag, value};
        return value;
    }
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        struct flag_name name = name_of(&setting_table[i]);
        struct flag flag = flag_of(&setting_table[i], &name);
        if (!command->runs_program || !matches(&flag, **cursor))
            continue;
        if (command_offers(command, &setting_table[i]))
            return take_setting(into, i, &flag, cursor);
        return command_misused(command, "%s has no flag %s, since it sets %s itself", command->name,
                               **cursor, setting_table[i].name);
    }
    return complain_of_flag(command, **cursor);
}

bool command_parse(const struct command *command, int argc, char **argv, struct invocation *into)
{
    *into = (struct invocation){.command = command, .operands = argv};
    into->given = memory_zeroed((size_t)argc, sizeof *into->given);
    bool takes_flags = true;
    for (char **cursor = argv + 1; *cursor; cursor++) {
        if (!takes_flags || (*cursor)[0] != '-' || !(*cursor)[1]) {
            into->operands[into->operand_count++] = *cursor;
            takes_flags &= !command->runs_program;
        } else if (strcmp(*cursor, "--") == 0) {
            takes_flags = false;
        } else if (!take_flag(into, &cursor)) {
            return false;
        } else if (into->wants_help || into->wants_version) {
            return true;
        }
    }
    into->operands[into->operand_count] = NULL;
    if (into->operand_count < command->fewest_operands)
        return command_misused(command, "%s needs %s", command->name, command->operands);
    if (into->operand_count > command->most_operands)
        return command_misused(command, "%s takes at most %zu argument%s", command->name,
                               command->most_operands, command->most_operands == 1 ? "" : "s");
    return true;
}

const char *invocation_value(const struct invocation *invocation, const char *flag)
{
    for (size_t i = invocation->given_count; i-- > 0;)
        if (strcmp(invocation->given[i].flag->name, flag) == 0)
            return invocation->given[i].value;
    return NULL;
}

const char *invocation_format(const struct invocation *invocation)
{
    const char *format = invocation_value(invocation, "format");
    const char *output = invocation_value(invocation, "output");
    const char *extension = output ? strrchr(output, '.') : NULL;
    const struct flag *flag = invocation->command->flags;
    while (strcmp(flag->name, "format") != 0)
        flag++;
    if (!format && extension && is_among(extension + 1, flag->value_name))
        return extension + 1;
    return format ? format : "text";
}

static void add_flag(struct text *out, struct screen screen, const struct flag *flag,
                     const char *help)
{
    char *label =
        string_format("  %s --%s %s", flag->letter ? (char[]){'-', flag->letter, ',', '\0'} : "   ",
                      flag->name, flag->value_name ? flag->value_name : "");
    size_t length = strlen(label);
    if (flag->value_name && length == HELP_INDENT)
        string_append(&label, " ");
    terminal_prose(out, screen, label, HELP_INDENT, help);
    free(label);
}

static void add_setting(struct text *out, struct screen screen, const struct setting *setting)
{
    char buffer[1024];
    struct text help = text_in(buffer, sizeof buffer);
    text_printf(&help, "%s Takes ", setting->meaning);
    setting_print_allowed(&help, setting);
    text_printf(&help, "%s%s.", *setting->fallback ? "; the default is " : "", setting->fallback);
    struct flag_name name = name_of(setting);
    struct flag flag = flag_of(setting, &name);
    add_flag(out, screen, &flag, help.data);
}

void command_write_help(struct text *out, const struct command *command)
{
    struct screen screen = terminal_screen(STDOUT_FILENO);
    text_printf(out, "usage: gpushim %s [flags] %s%s\n\n", command->name,
                command->runs_program ? "-- " : "", command->operands);
    terminal_prose(out, screen, "", 0, command->summary);
    for (const char *const *paragraph = command->details; *paragraph; paragraph++) {
        text_add(out, "\n");
        terminal_prose(out, screen, "", 0, *paragraph);
    }
    text_add(out, "\nflags:\n");
    for (const struct flag *flag = command->flags; flag->name; flag++)
        if (flag->help)
            add_flag(out, screen, flag, flag->help);
    add_flag(out, screen, &help_flag, help_flag.help);
    if (command->runs_program)
        text_add(out, "\nsettings (--pool-limit sets GPUSHIM_POOL_LIMIT, and so on):\n");
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (command_offers(command, &setting_table[i]))
            add_setting(out, screen, &setting_table[i]);
}

void command_visit_flags(const struct command *command,
                         void (*visit)(const struct flag *flag, const struct setting *setting))
{
    for (const struct flag *flag = command->flags; flag->name; flag++)
        if (flag->help)
            visit(flag, NULL);
    visit(&help_flag, NULL);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        struct flag_name name = name_of(&setting_table[i]);
        struct flag flag = flag_of(&setting_table[i], &name);
        if (command_offers(command, &setting_table[i]))
            visit(&flag, &setting_table[i]);
    }
}
