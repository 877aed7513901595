/* `kassay token`: makes a bearer token. The file keeps only its hash, so it is printed once. */
#include <stdio.h>
#include <stdlib.h>

#include "server/commands/commands.h"
#include "server/http/tokens.h"

static int run(const Arguments *arguments, Error *error) {
    if (arguments->operand_count != 1) {
        error_format(error, "give one NAME, to tell the token from others in the file");
        return EXIT_USAGE;
    }
    const char *token = tokens_add(arguments->arena, argument_string(arguments, "tokens"),
                                   argument_string(arguments, "scope"), arguments->operands[0], error);
    if (token)
        puts(token);
    return token ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const Option options[] = {
    {"scope", OPTION_CHOICE, "read|submit|admin", "submit", .help = "Each includes those before it"},
    {"tokens", OPTION_STRING, "FILE", NULL, "The server's token file; delete a line to revoke a token",
     .is_setting = true, .is_required = true},
    {0},
};

const Command token_command = {
    .name = "token",
    .summary = "Make a bearer token for the server, and print it",
    .operands = "NAME",
    .examples = "kassay token --tokens tokens.txt --scope submit trainer\n",
    .options = {options},
    .run = run,
};
