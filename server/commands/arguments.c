#include "server/commands/arguments.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "server/list.h"

enum {
    MOST_CONFIG_BYTES = 1 << 20
};

static const Option config_option = {.name = "config", .value = "FILE", .is_setting = true};

static const Option *find_option(const Command *command, Text name) {
    for (size_t list = 0; list < COMMAND_MOST_OPTION_LISTS && command->options[list]; list++)
        for (const Option *option = command->options[list]; option->name; option++)
            if (text_is(name, option->name))
                return option;
    return text_is(name, config_option.name) ? &config_option : NULL;
}

static bool check_value(const Option *option, const char *value, Error *error) {
    char *end = NULL;
    errno = 0;
    switch (option->type) {
    case OPTION_STRING:
        break;
    case OPTION_SWITCH:
        if (!list_has("true|false|1|0", '|', value))
            return error_set(error, "\"%s\" is neither true nor false", value);
        break;
    case OPTION_INTEGER:
        if (strtoll(value, &end, 10) < 0 || errno || end == value || *end)
            return error_set(error, "\"%s\" is not a whole number of 0 or more", value);
        break;
    case OPTION_NUMBER:
        if (!isfinite(strtod(value, &end)) || end == value || *end)
            return error_set(error, "\"%s\" is not a number", value);
        break;
    case OPTION_CHOICE:
        if (!list_has(option->value, '|', value))
            return error_set(error, "\"%s\" is not one of %s", value, option->value);
        break;
    }
    return true;
}

static bool give(Arguments *arguments, const Option *option, const char *value, Error *error) {
    if (!check_value(option, value, error))
        return false;
    *ARENA_PUSH(arguments->arena, arguments->given, arguments->given_count) =
        (GivenOption){option->name, value};
    return true;
}

/* Reads the flag at `*word`, and moves on to its value if that is a word of its own. */
static bool read_flag(Arguments *arguments, const Command *command, char *const **word, Error *error) {
    Text flag = text_of(**word);
    size_t equals = text_find(flag, 0, "=");
    const Option *option =
        text_starts_with(flag, "--") ? find_option(command, text_slice(flag, 2, equals)) : NULL;
    if (option == NULL)
        return error_set(error, "unknown option %.*s", (int)equals, flag.data);
    const char *value = "true";
    if (equals < flag.size)
        value = flag.data + equals + 1;
    else if (option->type != OPTION_SWITCH && (value = *++*word) == NULL)
        return error_set(error, "--%s needs a value: %s", option->name, option->value);
    return give(arguments, option, value, error) || error_prefix(error, "--%s", option->name);
}

static bool read_words(Arguments *arguments, const Command *command, char *const *words, Error *error) {
    bool flags_ended = false;
    for (char *const *word = words; *word; word++) {
        if (!flags_ended && strcmp(*word, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && (*word)[0] == '-' && (*word)[1] != '\0') {
            if (!read_flag(arguments, command, &word, error))
                return false;
        } else if (command->operands)
            *ARENA_PUSH(arguments->arena, arguments->operands, arguments->operand_count) = *word;
        else
            return error_set(error, "unexpected argument \"%s\"", *word);
    }
    return true;
}

static bool read_variable(Arguments *arguments, const Option *option, Error *error) {
    if (!option->is_setting || argument_string(arguments, option->name))
        return true;
    char *name = arena_format(arguments->arena, "KASSAY_%s", option->name);
    for (char *letter = name; *letter; letter++)
        *letter = *letter == '-' ? '_' : (char)toupper((unsigned char)*letter);
    const char *value = getenv(name);
    if (value == NULL || *value == '\0')
        return true;
    return give(arguments, option, value, error) || error_prefix(error, "%s", name);
}

static bool apply_default(Arguments *arguments, const Option *option, Error *error) {
    if (argument_string(arguments, option->name))
        return true;
    if (option->is_required)
        return error_set(error, "--%s %s is required", option->name, option->value);
    return option->fallback == NULL || give(arguments, option, option->fallback, error);
}

static bool for_each_option(Arguments *arguments, const Command *command,
                            bool (*visit)(Arguments *, const Option *, Error *), Error *error) {
    for (size_t list = 0; list < COMMAND_MOST_OPTION_LISTS && command->options[list]; list++)
        for (const Option *option = command->options[list]; option->name; option++)
            if (!visit(arguments, option, error))
                return false;
    return true;
}

static bool is_setting_of_any(const Command *const *commands, Text name) {
    for (; *commands; commands++) {
        const Option *option = find_option(*commands, name);
        if (option && option->is_setting)
            return true;
    }
    return false;
}

/* `name = value`, where the value may be in double quotes and the name may have "_" for "-". */
static bool read_config_line(Arguments *config, const Command *command, const Command *const *commands,
                             Text line, Error *error) {
    size_t equals = text_find(line, 0, "=");
    if (equals == line.size)
        return error_set(error, "expected name = value");
    char *name = arena_string(config->arena, text_trim(text_slice(line, 0, equals)));
    for (char *underscore; (underscore = strchr(name, '_'));)
        *underscore = '-';
    Text value = text_trim(text_slice(line, equals + 1, line.size));
    if (value.size >= 2 && text_starts_with(value, "\"") && text_ends_with(value, "\""))
        value = text_slice(value, 1, value.size - 1);
    if (!is_setting_of_any(commands, text_of(name)))
        return error_set(error, "unknown setting \"%s\"", name);
    const Option *option = find_option(command, text_of(name));
    if (option == NULL || !option->is_setting)
        return true;
    return give(config, option, arena_string(config->arena, value), error) || error_prefix(error, "%s", name);
}

static bool read_config(Arguments *arguments, const Command *command, const Command *const *commands,
                        Error *error) {
    const char *path = argument_string(arguments, config_option.name);
    if (path == NULL)
        return true;
    Text rest, line;
    if (!file_read(arguments->arena, path, MOST_CONFIG_BYTES, &rest, error))
        return false;
    rest = text_without_mark(rest);
    Arguments config = {.arena = arguments->arena};
    for (int number = 1; text_next_line(&rest, &line); number++) {
        line = text_trim(line);
        if (line.size > 0 && line.data[0] != '#' &&
            !read_config_line(&config, command, commands, line, error))
            return error_prefix(error, "%s:%d", path, number);
    }
    Arguments stronger = *arguments;
    for (size_t i = 0; i < config.given_count; i++)
        if (argument_string(&stronger, config.given[i].name) == NULL)
            *ARENA_PUSH(arguments->arena, arguments->given, arguments->given_count) = config.given[i];
    return true;
}

bool arguments_parse(Arguments *arguments, const Command *command, const Command *const *commands,
                     char *const *words, Error *error) {
    return read_words(arguments, command, words, error) && read_variable(arguments, &config_option, error) &&
           for_each_option(arguments, command, read_variable, error) &&
           read_config(arguments, command, commands, error) &&
           for_each_option(arguments, command, apply_default, error);
}

const char *argument_string(const Arguments *arguments, const char *name) {
    for (size_t i = arguments->given_count; i-- > 0;)
        if (strcmp(arguments->given[i].name, name) == 0)
            return arguments->given[i].value;
    return NULL;
}

bool argument_switch(const Arguments *arguments, const char *name) {
    const char *value = argument_string(arguments, name);
    return value && list_has("true|1", '|', value);
}

int64_t argument_integer(const Arguments *arguments, const char *name) {
    const char *value = argument_string(arguments, name);
    return value ? strtoll(value, NULL, 10) : 0;
}

double argument_number(const Arguments *arguments, const char *name) {
    const char *value = argument_string(arguments, name);
    return value ? strtod(value, NULL) : 0;
}

const char *argument_at(const Arguments *arguments, const char *name, size_t index) {
    for (size_t i = 0; i < arguments->given_count; i++)
        if (strcmp(arguments->given[i].name, name) == 0 && index-- == 0)
            return arguments->given[i].value;
    return NULL;
}
