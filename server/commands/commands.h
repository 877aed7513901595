/* The command line. Each command is a `const Command NAME_command` in a file of its own, and has a row in
 * command_list.h. */
#pragma once

#include "server/commands/arguments.h"

#define COMMAND(name) extern const Command name##_command;
#include "server/commands/command_list.h"
#undef COMMAND

/* Runs the command that argv names, and gives the exit status. */
int commands_run(int argc, char **argv);
