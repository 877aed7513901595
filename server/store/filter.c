#include "server/store/filter.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "server/list.h"
#include "server/store/facts.h"
#include "server/timestamp.h"

enum {
    MOST_TERMS = 256,
    FEW_ROWS = 4096,
    SHA256_DIGITS = 64
};

/* The table whose columns a condition reads. */
typedef enum {
    SCOPE_CANDIDATE,
    SCOPE_FEW,   /* Also `candidates`, through an index that leaves few rows. */
    SCOPE_ROUND, /* These two are also `candidates`, through an index that may leave few. */
    SCOPE_SCORE,
    SCOPE_ORIGIN,
    SCOPE_OUTCOME,
    SCOPE_HASH,
    SCOPE_NONE, /* It only qualifies another name. */
} Scope;

typedef enum {
    VALUE_NAME, /* Empty stands for NULL. */
    VALUE_CHOICE,
    VALUE_TRUTH,
    VALUE_INTEGER,
    VALUE_NUMBER,
    VALUE_TIME,
    VALUE_SHA256,
} ValueType;

typedef struct {
    const char *name;
    Scope scope;
    ValueType type;
    const char *condition; /* With one parameter. */
    const char *choices;
} FilterName;

struct FilterTerm {
    const FilterName *name;
    SqlValue value;
};

/* Times never fall as numbers rise, so a span of time is a span of numbers. */
#define FIRST_NUMBER_SINCE                                                                                   \
    "coalesce((SELECT number FROM candidates WHERE created_at >= ? ORDER BY created_at LIMIT 1), 1 << 62)"

static const FilterName names[] = {
    {"status", SCOPE_OUTCOME, VALUE_CHOICE, "status = ?", "queued, done, error, cancelled"},
    {"tier", SCOPE_OUTCOME, VALUE_CHOICE, "tier = ?", "gold, repair, reject, unverified"},
    {"correct", SCOPE_OUTCOME, VALUE_TRUTH, "correct IS ?", "true, false, null"},
    {"unverified_reason", SCOPE_OUTCOME, VALUE_NAME, "unverified_reason IS ?", NULL},
    {"task", SCOPE_OUTCOME, VALUE_NAME, "task IS ?", NULL},
    {"stage", SCOPE_OUTCOME, VALUE_CHOICE,
     "CASE ? WHEN 'syntax' THEN syntax WHEN 'api' THEN api WHEN 'benchmark' THEN benchmark ELSE "
     "compile_execute END",
     "syntax, api, compile_execute, benchmark"},
    {"stage_status", SCOPE_NONE, VALUE_CHOICE, NULL, "passed, failed, unverified, skipped"},
    {"finding", SCOPE_OUTCOME, VALUE_NAME, "instr(findings, ' ' || ? || ' ')", NULL},
    {"device", SCOPE_OUTCOME, VALUE_NAME, "device IS ?", NULL},
    {"engine", SCOPE_OUTCOME, VALUE_NAME, "engine IS ?", NULL},
    {"target", SCOPE_OUTCOME, VALUE_NAME, "target IS ?", NULL},
    {"lane", SCOPE_OUTCOME, VALUE_NAME, "lane IS ?", NULL},
    {"model", SCOPE_ORIGIN, VALUE_NAME, "model IS ?", NULL},
    {"author", SCOPE_ORIGIN, VALUE_NAME, "author IS ?", NULL},
    {"run", SCOPE_ORIGIN, VALUE_NAME, "run IS ?", NULL},
    {"batch", SCOPE_ORIGIN, VALUE_NAME, "batch IS ?", NULL},
    {"round", SCOPE_ROUND, VALUE_INTEGER, "round = ?", NULL},
    {"repaired", SCOPE_CANDIDATE, VALUE_TRUTH,
     "(round > 0 AND outcome IN (SELECT outcome FROM outcomes WHERE correct)) = ?", "true, false"},
    {"min_score", SCOPE_SCORE, VALUE_NUMBER, "score >= ?", NULL},
    {"max_score", SCOPE_SCORE, VALUE_NUMBER, "score <= ?", NULL},
    {"since", SCOPE_CANDIDATE, VALUE_TIME, "number >= " FIRST_NUMBER_SINCE, NULL},
    {"until", SCOPE_CANDIDATE, VALUE_TIME, "number < " FIRST_NUMBER_SINCE, NULL},
    {"id", SCOPE_FEW, VALUE_NAME, "number = (SELECT number FROM records WHERE id = ?)", NULL},
    {"record_id", SCOPE_FEW, VALUE_NAME, "number IN (SELECT number FROM records WHERE record_id = ?)", NULL},
    {"repair_of", SCOPE_FEW, VALUE_NAME, "parent = (SELECT number FROM records WHERE id = ?)", NULL},
    {"sha256", SCOPE_HASH, VALUE_SHA256, "prefix = ?", NULL},
};

static const FilterName *find_name(const char *name) {
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(names[i].name, name) == 0)
            return &names[i];
    return NULL;
}

bool filter_has_name(const char *name) {
    return find_name(name) != NULL;
}

static bool read_value(const FilterName *name, const char *text, SqlValue *value, Error *error) {
    if (name->choices && !list_has(name->choices, ',', text))
        return error_set(error, "is not one of %s", name->choices);
    char *end = NULL;
    errno = 0;
    switch (name->type) {
    case VALUE_TRUTH:
        *value = strcmp(text, "null") == 0 ? sql_string(NULL) : sql_integer(strcmp(text, "true") == 0);
        return true;
    case VALUE_INTEGER:
        *value = sql_integer(strtoll(text, &end, 10));
        return (*text && !*end && !errno) || error_set(error, "is not a whole number");
    case VALUE_NUMBER:
        *value = sql_real(strtod(text, &end));
        return (*text && !*end && isfinite(value->real)) || error_set(error, "is not a number");
    case VALUE_TIME:
        *value = sql_integer(0);
        return timestamp_parse(text, &value->integer) ||
               error_set(error, "is not a date or a time such as 2026-01-31 or 2026-01-31T14:00:00Z");
    case VALUE_SHA256:
        *value = sql_integer(facts_hash_prefix(text));
        return (strlen(text) == SHA256_DIGITS && strspn(text, "0123456789abcdefABCDEF") == SHA256_DIGITS) ||
               error_set(error, "is not %d hexadecimal digits", SHA256_DIGITS);
    default:
        *value = sql_text(text_of(text));
        return true;
    }
}

static const struct FilterTerm *last_term(const Filter *filter, const char *name) {
    for (size_t i = filter->term_count; i-- > 0;)
        if (strcmp(filter->terms[i].name->name, name) == 0)
            return &filter->terms[i];
    return NULL;
}

bool filter_add(Filter *filter, const char *name, const char *value, Error *error) {
    struct FilterTerm term = {.name = find_name(name)};
    if (term.name == NULL) {
        SCOPED_BUFFER(known);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            buffer_format(&known, "%s%s", i ? ", " : "", names[i].name);
        return error_set(error, "no filter is named \"%.60s\"; there are %s", name, known.data);
    }
    if (filter->term_count == MOST_TERMS)
        return error_set(error, "more filters than the limit of %d", MOST_TERMS);
    if ((term.name->scope == SCOPE_HASH || term.name->scope == SCOPE_SCORE) && last_term(filter, name))
        return error_set(error, "%s may be given only once", name);
    Error cause;
    if (!read_value(term.name, arena_string(filter->arena, text_of(value)), &term.value, &cause))
        return error_set(error, "%s: \"%.80s\" %s", name, value, cause.message);
    *ARENA_PUSH(filter->arena, filter->terms, filter->term_count) = term;
    return true;
}

/* A statement that is being put together. */
typedef struct {
    const Filter *filter;
    Buffer sql;
    SqlValue values[2 * MOST_TERMS + 1];
    size_t value_count;
} Statement;

static bool has_scope(const Filter *filter, Scope scope) {
    for (size_t i = 0; i < filter->term_count; i++)
        if (filter->terms[i].name->scope == scope)
            return true;
    return false;
}

static void append_term(Statement *statement, const struct FilterTerm *term) {
    buffer_append_string(&statement->sql, term->name->condition);
    statement->values[statement->value_count++] = term->value;
    if (strcmp(term->name->name, "stage") == 0) {
        const struct FilterTerm *status = last_term(statement->filter, "stage_status");
        buffer_append_string(&statement->sql, " = ?");
        statement->values[statement->value_count++] = status ? status->value : sql_string("failed");
    }
}

static void append_conditions(Statement *statement, Scope scope) {
    for (const FilterName *name = names; name < names + COUNT_OF(names); name++) {
        size_t count = 0;
        for (size_t i = 0; name->scope == scope && i < statement->filter->term_count; i++) {
            if (statement->filter->terms[i].name == name) {
                buffer_append_string(&statement->sql, count++ ? " OR " : " AND (");
                append_term(statement, &statement->filter->terms[i]);
            }
        }
        buffer_append_string(&statement->sql, count ? ")" : "");
    }
}

/* A "+" before the column keeps SQLite from searching by it. */
static void append_membership(Statement *statement, Scope scope, const char *column, Scope driver) {
    if (!has_scope(statement->filter, scope))
        return;
    buffer_format(&statement->sql, " AND %s%s IN (SELECT %s FROM %ss WHERE 1", scope == driver ? "" : "+",
                  column, column, column);
    append_conditions(statement, scope);
    buffer_append_char(&statement->sql, ')');
}

static const char *const sources[] = {
    [SCOPE_CANDIDATE] = "candidates NOT INDEXED",
    [SCOPE_FEW] = "candidates",
    [SCOPE_ROUND] = "candidates INDEXED BY candidates_by_round",
    [SCOPE_SCORE] = "candidates INDEXED BY candidates_by_score",
    [SCOPE_ORIGIN] = "candidates INDEXED BY candidates_by_origin",
    [SCOPE_OUTCOME] = "candidates INDEXED BY candidates_by_outcome",
    [SCOPE_HASH] = "hashes CROSS JOIN candidates USING (number)",
};

static sqlite3_stmt *prepare(Connection *connection, Statement *statement) {
    sqlite3_stmt *prepared = sql_prepare(connection, statement->sql.data, statement->values);
    buffer_free(&statement->sql);
    return prepared;
}

static bool leaves_few(Connection *connection, const Filter *filter, Scope scope) {
    if (!has_scope(filter, scope))
        return false;
    Statement statement = {.filter = filter};
    buffer_format(&statement.sql, "SELECT 1 FROM %s WHERE 1", sources[scope]);
    append_conditions(&statement, scope);
    buffer_format(&statement.sql, " LIMIT 1 OFFSET %d", FEW_ROWS);
    sqlite3_stmt *rows = prepare(connection, &statement);
    bool has_more = sql_next(connection, rows);
    sqlite3_finalize(rows);
    return !has_more;
}

/* What to search by. SQLite cannot know how many rows an IN selects, so the choice is made here. */
static Scope choose_driver(Connection *connection, const Filter *filter, FilterUse use) {
    if (has_scope(filter, SCOPE_HASH))
        return SCOPE_HASH;
    if (has_scope(filter, SCOPE_FEW))
        return SCOPE_FEW;
    const struct FilterTerm *batch = last_term(filter, "batch");
    if (batch && batch->value.type != SQLITE_NULL)
        return SCOPE_ORIGIN;
    for (Scope scope = SCOPE_ROUND; scope <= SCOPE_SCORE; scope++)
        if (leaves_few(connection, filter, scope))
            return scope;
    if (use == FILTER_ALL)
        return SCOPE_CANDIDATE;
    if (has_scope(filter, SCOPE_OUTCOME) && !last_term(filter, "run") && !last_term(filter, "author"))
        return SCOPE_OUTCOME;
    return has_scope(filter, SCOPE_ORIGIN) ? SCOPE_ORIGIN : SCOPE_CANDIDATE;
}

sqlite3_stmt *filter_prepare(Connection *connection, const Filter *filter, FilterUse use, const char *head,
                             const char *tail) {
    static const Scope direct[] = {SCOPE_HASH, SCOPE_FEW, SCOPE_ROUND, SCOPE_SCORE, SCOPE_CANDIDATE};
    Scope driver = choose_driver(connection, filter, use);
    Statement statement = {.filter = filter};
    buffer_format(&statement.sql, "%s FROM %s WHERE 1", head, sources[driver]);
    for (size_t i = 0; i < COUNT_OF(direct); i++)
        append_conditions(&statement, direct[i]);
    append_membership(&statement, SCOPE_ORIGIN, "origin", driver);
    append_membership(&statement, SCOPE_OUTCOME, "outcome", driver);
    buffer_format(&statement.sql, " %s", tail);
    return prepare(connection, &statement);
}
