/* A command's options, declared as data and read in one place. A flag wins over the environment
 * (KASSAY_NAME), which wins over the config file, which wins over the default. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

typedef enum {
    OPTION_STRING,
    OPTION_SWITCH,  /* Takes no value as a flag; "true" or "false" elsewhere. */
    OPTION_INTEGER, /* Never negative. */
    OPTION_NUMBER,
    OPTION_CHOICE, /* One of the words in `value`, which "|" separates. */
} OptionType;

/* A list of options ends with a zeroed one. */
typedef struct {
    const char *name; /* Without the dashes. */
    OptionType type;
    const char *value;    /* What --help shows after the name: "PATH". */
    const char *fallback; /* Or NULL. */
    const char *help;
    bool is_setting; /* The environment and the config file may give it too. */
    bool is_required;
} Option;

enum {
    COMMAND_MOST_OPTION_LISTS = 6
};

typedef struct {
    const char *name, *value;
} GivenOption;

typedef struct {
    Arena *arena; /* Lasts as long as the command runs. */
    GivenOption *given;
    size_t given_count;
    const char **operands;
    size_t operand_count;
} Arguments;

typedef struct {
    const char *name;
    const char *summary;
    const char *operands; /* For the usage line: "[FILE...]". NULL when it takes none. */
    const char *examples; /* Whole lines. */
    const Option *options[COMMAND_MOST_OPTION_LISTS];
    /* Gives the exit status. A message left in `error` is printed. */
    int (*run)(const Arguments *arguments, Error *error);
} Command;

enum {
    EXIT_USAGE = 2
};

/* `words` follow the command's name. `commands` ends in NULL, and tells a config file's misspelt setting from
 * one that is meant for another command. */
bool arguments_parse(Arguments *arguments, const Command *command, const Command *const *commands,
                     char *const *words, Error *error);

/* The last value given, or the default. Without either: NULL, false or 0. Values were checked on parsing. */
const char *argument_string(const Arguments *arguments, const char *name);
bool argument_switch(const Arguments *arguments, const char *name);
int64_t argument_integer(const Arguments *arguments, const char *name);
double argument_number(const Arguments *arguments, const char *name);

/* Each value of a repeated option in turn, and NULL after the last. */
const char *argument_at(const Arguments *arguments, const char *name, size_t index);
