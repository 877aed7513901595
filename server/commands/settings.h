/* The options that several commands share, and what is made from them. */
#pragma once

#include "server/commands/arguments.h"
#include "server/fleet/broker.h"
#include "server/records/shape.h"
#include "server/store/filter.h"
#include "validator/validator.h"

/* --engine, --target, --tasks, --policy, --cuda, --python and --jobs. */
extern const Option validator_settings[];

/* `jobs` is never 0 here: it defaults to the number of cores that the process may use. */
ValidatorOptions settings_validator_options(const Arguments *arguments);

/* --queue, and the credentials for it. Without a queue, `urls` is NULL. */
extern const Option broker_settings[];
BrokerOptions settings_broker_options(const Arguments *arguments);

/* --db, for a command that cannot do without. */
extern const Option database_settings[];

/* --format, for printer.h. */
extern const Option printer_options[];

/* --map, --task-map, and the defaults --task, --model, --author and --run. The caller frees the shaping, even
 * on failure. */
extern const Option record_options[];
bool settings_shaping(const Arguments *arguments, Shaping *shaping, Error *error);

/* --where NAME=VALUE, any number of times. */
extern const Option filter_options[];
bool settings_filter(const Arguments *arguments, Filter *filter, Error *error);
