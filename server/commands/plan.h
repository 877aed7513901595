/* `kassay check --plan`: the distinct prompts of the records that name no task, commonest first, each with
 * the task that kassay would guess. The user corrects the output and passes it back as --task-map. */
#pragma once

#include "server/records/reader.h"

/* `tasks_directory` may be NULL. */
bool print_plan(RecordReader *reader, const char *tasks_directory, Error *error);
