/* A record's `tune`: the configurations that it spans, and the sizes to try each at. */
#pragma once

#include "validator/task/task.h"

enum {
    SPACE_MOST_SIZES = 64,
    SPACE_MOST_POINTS = 100000
};

/* Borrows from `tune`. */
typedef struct {
    const Task *task;
    json_t *parameters, *restrictions;
    Sizes pinned[SPACE_MOST_SIZES]; /* One that pins nothing, when no sizes are given. */
    size_t size_count;
    uint64_t combination_count; /* Before the restrictions. */
} Space;

bool space_read(Space *space, const json_t *tune, const Task *task, Error *error);

/* A configuration at a size. */
typedef struct {
    uint64_t combination;
    size_t size;
} Point;

typedef struct {
    int64_t budget; /* How many configurations to draw at random; 0 takes them all, in order. */
    uint64_t seed;
} Sampling;

/* The points that meet the restrictions. With one seed, a larger budget extends a smaller one's points. */
bool space_points(const Space *space, Sampling sampling, Arena *arena, Point **points, size_t *count,
                  Error *error);

/* A point's `defines`, and its `sizes` or NULL. */
json_t *space_configuration(const Space *space, Point point);
json_t *space_sizes(const Space *space, Point point);

/* The record for a point. The values also replace those of the response's own #define lines, and their names
 * in a `launch`. */
json_t *space_record(const Space *space, Point point, const json_t *record);
