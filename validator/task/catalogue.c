#include "validator/task/catalogue.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "validator/task/folder.h"

/* A replaced task stays in memory for those who still use it, so additions need a limit. */
enum {
    MOST_ADDITIONS = 10000
};

typedef struct {
    const Task *task;
    bool is_built_in;
} Entry;

struct Catalogue {
    pthread_mutex_t lock;
    Arena arena;
    json_t *definitions; /* All that the tasks borrow from. */
    Entry *entries;      /* In order of name. */
    size_t count;
};

static bool has_alias(const Task *task, const char *name) {
    for (size_t i = 0; i < task->aliases.count; i++)
        if (strcasecmp(task->aliases.items[i], name) == 0)
            return true;
    return false;
}

/* A name goes before any alias, and a built-in task's alias before a user's. */
static Entry *find_entry(Catalogue *catalogue, const char *name) {
    Entry *aliased = NULL;
    for (size_t i = 0; i < catalogue->count; i++) {
        Entry *entry = &catalogue->entries[i];
        if (strcmp(entry->task->name, name) == 0)
            return entry;
        if ((!aliased || !aliased->is_built_in) && has_alias(entry->task, name))
            aliased = entry;
    }
    return aliased;
}

static void insert(Catalogue *catalogue, Entry entry) {
    size_t place = 0;
    while (place < catalogue->count && strcmp(catalogue->entries[place].task->name, entry.task->name) < 0)
        place++;
    if (place == catalogue->count || strcmp(catalogue->entries[place].task->name, entry.task->name) != 0) {
        (void)ARENA_PUSH(&catalogue->arena, catalogue->entries, catalogue->count);
        Entry *moved = &catalogue->entries[place];
        memmove(moved + 1, moved, (catalogue->count - 1 - place) * sizeof *moved);
    }
    catalogue->entries[place] = entry;
}

static const Task *adopt(Catalogue *catalogue, json_t *definition, bool is_built_in, Error *error) {
    const Task *task = task_parse(&catalogue->arena, definition, error);
    if (task) {
        json_array_append(catalogue->definitions, definition);
        insert(catalogue, (Entry){task, is_built_in});
    }
    return task;
}

/* Parses in a scratch arena, so that a refused task leaves nothing behind. */
static bool admits(Catalogue *catalogue, const json_t *definition, Error *error) {
    SCOPED_ARENA(scratch);
    const Task *task = task_parse(&scratch, definition, error);
    if (!task)
        return false;
    if (!json_object_get(definition, "name"))
        return error_set(error, "a task needs a \"name\"");
    const Entry *taken = find_entry(catalogue, task->name);
    if (taken && taken->is_built_in)
        return error_set(error, "\"%s\" is the name of a built-in task", task->name);
    return json_array_size(catalogue->definitions) < MOST_ADDITIONS ||
           error_set(error, "the catalogue is full after %d additions", MOST_ADDITIONS);
}

bool catalogue_admits(Catalogue *catalogue, const json_t *definition, Error *error) {
    pthread_mutex_lock(&catalogue->lock);
    bool admitted = admits(catalogue, definition, error);
    pthread_mutex_unlock(&catalogue->lock);
    return admitted;
}

const Task *catalogue_add(Catalogue *catalogue, const json_t *definition, Error *error) {
    json_auto_t *copy = json_deep_copy(definition);
    pthread_mutex_lock(&catalogue->lock);
    const Task *task = admits(catalogue, copy, error) ? adopt(catalogue, copy, false, error) : NULL;
    pthread_mutex_unlock(&catalogue->lock);
    return task;
}

static bool load(Catalogue *catalogue, const char *directory, Error *error) {
    json_auto_t *built_in = task_folders_built_in();
    for (size_t i = 0; i < json_array_size(built_in); i++)
        if (!adopt(catalogue, json_array_get(built_in, i), true, error))
            return false;
    json_auto_t *own = directory ? task_folders_read(directory, error) : json_array();
    for (size_t i = 0; i < json_array_size(own); i++)
        if (!catalogue_add(catalogue, json_array_get(own, i), error))
            return error_prefix(error, "%s", directory);
    return own != NULL;
}

Catalogue *catalogue_new(const char *directory, Error *error) {
    Catalogue *catalogue = memory_new(1, sizeof *catalogue);
    pthread_mutex_init(&catalogue->lock, NULL);
    catalogue->definitions = json_array();
    if (load(catalogue, directory, error))
        return catalogue;
    catalogue_free(catalogue);
    return NULL;
}

void catalogue_free(Catalogue *catalogue) {
    if (!catalogue)
        return;
    pthread_mutex_destroy(&catalogue->lock);
    json_decref(catalogue->definitions);
    arena_free(&catalogue->arena);
    free(catalogue);
}

/* NULL also when several names differ only in case. */
static const Task *find_in_any_case(const Catalogue *catalogue, const char *name) {
    const Task *found = NULL;
    for (size_t i = 0; i < catalogue->count; i++) {
        if (strcasecmp(catalogue->entries[i].task->name, name) != 0)
            continue;
        if (found)
            return NULL;
        found = catalogue->entries[i].task;
    }
    return found;
}

const Task *catalogue_find(Catalogue *catalogue, const char *name) {
    pthread_mutex_lock(&catalogue->lock);
    const Entry *entry = find_entry(catalogue, name);
    const Task *task = entry ? entry->task : find_in_any_case(catalogue, name);
    pthread_mutex_unlock(&catalogue->lock);
    return task;
}

bool catalogue_is_built_in(Catalogue *catalogue, const char *name) {
    pthread_mutex_lock(&catalogue->lock);
    const Entry *entry = find_entry(catalogue, name);
    bool is_built_in = entry && entry->is_built_in;
    pthread_mutex_unlock(&catalogue->lock);
    return is_built_in;
}

size_t catalogue_count(Catalogue *catalogue) {
    pthread_mutex_lock(&catalogue->lock);
    size_t count = catalogue->count;
    pthread_mutex_unlock(&catalogue->lock);
    return count;
}

const Task *catalogue_at(Catalogue *catalogue, size_t index) {
    pthread_mutex_lock(&catalogue->lock);
    const Task *task = catalogue->entries[index].task;
    pthread_mutex_unlock(&catalogue->lock);
    return task;
}
