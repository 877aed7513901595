/* Records as the reader gives them: with their fields under the names of docs/records.md. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/hash.h"

enum {
    RECORD_MOST_BYTES = 8 << 20,
    RECORD_MOST_FIELDS = 4096,
    RECORD_MOST_TURNS = 64,
    RECORD_MOST_NAME_BYTES = 1024 /* Of an id, a model, an author or a run. */
};

/* A field that is true in a record whose `task` was taken from its `problem_name`. */
#define TASK_FROM_PROBLEM_NAME "task_from_problem_name"

typedef struct {
    json_t *fields;
    Sha256 prompt, response; /* Of their UTF-8. `prompt` is empty when there is none. */
    bool mends_previous;     /* It is a later turn of the chat that the record before it came from. */
    int64_t number;          /* Set by the store. */
} Record;

/* One line, row or file. That is one record, or several for a chat, or none and a `problem`. */
typedef struct {
    Arena arena;
    const char *file; /* NULL for a stream. */
    int64_t line;
    Text received;
    bool is_verbatim; /* `received` is the JSON of the one record, as it stands. */
    Record *records;
    size_t record_count;
    Error problem;
} Entry;

/* Drops the records, and makes the message the entry's problem. Gives false. */
bool entry_refuse(Entry *entry, const Error *problem);

/* Leaves the entry zeroed. */
void entry_free(Entry *entry);

/* Whether the record says what it answers: it has a `task`, a `reference`, or PTX as its `input`. */
bool record_has_problem(const json_t *fields);

/* Whether its `input` is PTX, which asks for a decompilation. */
bool record_has_ptx(const json_t *fields);

/* A string or a number as text, so that 7, 7.0 and "7" are one name. NULL for anything else. */
const char *record_name(Arena *arena, const json_t *value);
