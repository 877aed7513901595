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
bool is_identifier(Text name);

bool definition_read_arguments(const Definition *definition);
bool definition_read_patterns(const Definition *definition);
bool definition_read_cases(const Definition *definition);
bool definition_read_sources(const Definition *definition);
