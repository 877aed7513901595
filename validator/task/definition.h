/* The steps of task_parse, in their order. Each fills some members of the task from those before it. */
#pragma once

#include "validator/task/task.h"

typedef struct {
    Arena *arena;
    const json_t *object;
    const json_t *family; /* Gives the members that the object lacks; may be NULL. */
    Task *task;
    Error *error;
} Definition;

/* How one pattern fills one input. A bound is its expression over the sizes, if it has one. */
struct PatternValues {
    Distribution distribution;
    const char *low_expression, *high_expression;
};

const json_t *definition_member(const Definition *definition, const char *key);
bool definition_read_list(const Definition *definition, const char *key, StringList *list);
bool is_identifier(Text name);

/* Of 12 or 12.0, and 0 for anything that is no size. */
int64_t whole_number(const json_t *value);

/* An object's keys, which the lists borrow. */
StringList keys_of(Arena *arena, const json_t *object);
StringList sorted_keys(Arena *arena, const json_t *object);
bool has_sorted_keys(const json_t *object);

bool definition_read_arguments(const Definition *definition);
bool definition_read_sizes(const Definition *definition);
bool definition_read_patterns(const Definition *definition);
bool definition_read_cases(const Definition *definition);
bool definition_read_sources(const Definition *definition);
