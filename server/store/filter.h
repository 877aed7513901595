/* Which candidates a list, a report or an export is about. The names are those of GET /v1/candidates.
 * Different names must all hold, and a repeated name selects any of its values. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "server/store/sql.h"

/* Set `arena`, and it selects everything. */
typedef struct {
    Arena *arena;
    struct FilterTerm *terms;
    size_t term_count;
} Filter;

bool filter_has_name(const char *name);

/* Whether the name is that of a record's `meta` or of a field in it, such as "meta.sampling.top_k". */
bool filter_is_meta_path(Text name);

/* Fails for an unknown name and for a value that the name cannot have. The value is copied. */
bool filter_add(Filter *filter, const char *name, const char *value, Error *error);

typedef enum {
    FILTER_FIRST_FEW, /* The statement has ORDER BY number and a LIMIT. */
    FILTER_ALL,       /* It reads every match, in any order. */
} FilterUse;

/* Prepares `head`, then "FROM candidates WHERE ..." for the filter, then `tail`, which may start with AND.
 * The caller ends the statement with sqlite3_finalize. */
sqlite3_stmt *filter_prepare(Connection *connection, const Filter *filter, FilterUse use, const char *head,
                             const char *tail);
