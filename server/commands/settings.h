/* The options that several commands share, and what is made from them. */
#pragma once

#include "server/commands/arguments.h"
#include "validator/validator.h"

/* --engine, --target, --tasks, --policy, --cuda and --jobs. */
extern const Option validator_settings[];

/* `jobs` is never 0 here: it defaults to the number of cores that the process may use. */
ValidatorOptions settings_validator_options(const Arguments *arguments);
