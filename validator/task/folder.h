/* A task's folder as one definition: task.json with the reference, baseline.cu and the files of honest/ as
 * members. The name is the folder's, unless task.json has one. The caller owns what these return. */
#pragma once

#include <jansson.h>

#include "base/error.h"

json_t *task_folder_read(const char *path, Error *error);

/* Arrays of definitions: of every folder in `directory` that has a task.json, and of kernels/tasks. */
json_t *task_folders_read(const char *directory, Error *error);
json_t *task_folders_built_in(void);
