/* What the commands that run until they are stopped have in common. */
#pragma once

#include <signal.h>

#include "server/commands/arguments.h"

/* --drain and --log-level. */
extern const Option daemon_settings[];

/* Sets up the log and the limits. Blocks the signals that stop the process, in this thread and in all that it
 * starts, and gives them. */
sigset_t daemon_prepare(const Arguments *arguments);
