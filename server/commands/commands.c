#include "server/commands/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HELP_COLUMN = 28
};

static const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "server/commands/command_list.h" // NOLINT(readability-duplicate-include)
#undef COMMAND
    NULL,
};

static void print_overview(FILE *out) {
    fputs("kassay tells which LLM-written CUDA kernels are good.\n\n"
          "Usage: kassay COMMAND [OPTION...]\n\nCommands:\n",
          out);
    for (const Command *const *command = commands; *command; command++)
        fprintf(out, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n"
          "  kassay check responses.jsonl\n"
          "  kassay serve --db results.db --listen 127.0.0.1:8080\n\n"
          "`kassay COMMAND --help` describes a command, and `kassay --version` prints the version.\n",
          out);
}

static void print_option(const Option *option) {
    int width = printf("  --%s %s", option->name, option->value ? option->value : "");
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s", HELP_COLUMN - width, "", option->help);
    if (option->is_required)
        fputs(" (required)", stdout);
    if (option->fallback)
        printf(" (default: %s)", option->fallback);
    putchar('\n');
}

static size_t print_options(const Command *command, bool settings, const char *heading) {
    size_t printed = 0;
    for (size_t list = 0; list < COMMAND_MOST_OPTION_LISTS && command->options[list]; list++) {
        for (const Option *option = command->options[list]; option->name; option++) {
            if (option->is_setting != settings)
                continue;
            if (printed++ == 0)
                printf("\n%s:\n", heading);
            print_option(option);
        }
    }
    return printed;
}

static void print_help(const Command *command) {
    printf("Usage: kassay %s [OPTION...]%s%s\n\n%s.\n", command->name, command->operands ? " " : "",
           command->operands ? command->operands : "", command->summary);
    print_options(command, false, "Options");
    if (print_options(command, true, "Settings (flags, or KASSAY_NAME in the environment, or a config file)"))
        print_option(&(Option){.name = "config", .value = "FILE", .help = "Lines of `name = value`"});
    Text examples = text_of(command->examples);
    if (examples.size > 0)
        puts("\nExamples:");
    for (Text line; text_next_line(&examples, &line);)
        printf("  %.*s\n", TEXT_ARGS(text_trim(line)));
}

static bool is_help_flag(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int run_command(const Command *command, char **words) {
    for (char **word = words; *word && strcmp(*word, "--") != 0; word++) {
        if (is_help_flag(*word)) {
            print_help(command);
            return EXIT_SUCCESS;
        }
    }
    SCOPED_ARENA(arena);
    Arguments arguments = {.arena = &arena};
    Error error = {0};
    if (!arguments_parse(&arguments, command, commands, words, &error)) {
        fprintf(stderr, "kassay %s: %s\nSee `kassay %s --help`.\n", command->name, error.message,
                command->name);
        return EXIT_USAGE;
    }
    int status = command->run(&arguments, &error);
    if (status != EXIT_SUCCESS && error.message[0])
        fprintf(stderr, "kassay %s: %s\n", command->name, error.message);
    return status;
}

int commands_run(int argc, char **argv) {
    setvbuf(stderr, NULL, _IOLBF, 0); /* Or a line that is written by characters costs a call for each. */
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    bool wants_help = is_help_flag(argv[1]) || strcmp(argv[1], "help") == 0;
    if (wants_help && argc == 2) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("kassay " KASSAY_VERSION);
        return EXIT_SUCCESS;
    }
    const char *name = argv[wants_help ? 2 : 1];
    for (const Command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) != 0)
            continue;
        if (!wants_help)
            return run_command(*command, argv + 2);
        print_help(*command);
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "kassay: unknown command \"%s\"\nSee `kassay --help`.\n", name);
    return EXIT_USAGE;
}
