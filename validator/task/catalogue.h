/* The tasks by name: those of kernels/tasks, and the user's. Any thread may use a catalogue, and its tasks
 * last as long as it does. */
#pragma once

#include "validator/task/task.h"

typedef struct Catalogue Catalogue;

/* `directory` holds a folder for each of the user's tasks, and may be NULL. */
Catalogue *catalogue_new(const char *directory, Error *error);
void catalogue_free(Catalogue *catalogue);

/* By its name or one of its aliases, in any case; NULL when there is none. */
const Task *catalogue_find(Catalogue *catalogue, const char *name);

bool catalogue_is_built_in(Catalogue *catalogue, const char *name);

/* In order of name. */
size_t catalogue_count(Catalogue *catalogue);
const Task *catalogue_at(Catalogue *catalogue, size_t index);

/* Adds a user's task, or replaces an earlier one of theirs. A built-in name is refused. */
const Task *catalogue_add(Catalogue *catalogue, const json_t *definition, Error *error);

/* Whether catalogue_add would take it. */
bool catalogue_admits(Catalogue *catalogue, const json_t *definition, Error *error);
