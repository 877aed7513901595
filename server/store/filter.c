#include "server/store/filter.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "server/list.h"
#include "server/store/facts.h"
#include "server/timestamp.h"

enum {
    MOST_TERMS = 256,
    MOST_VALUES_OF_TERM = 4,
    FEW_ROWS = 4096,
    SHA256_DIGITS = 64
};

/* The table whose columns a condition reads. */
typedef enum {
    SCOPE_CANDIDATE,
    SCOPE_FEW,   /* Also `candidates`, through an index that leaves few rows. */
    SCOPE_ROUND, /* These three are also `candidates`, through an index that may leave few. */
    SCOPE_PROBLEM,
    SCOPE_SCORE,
    SCOPE_ORIGIN,
    SCOPE_OUTCOME,
    SCOPE_HASH,
    SCOPE_META,
    SCOPE_NONE, /* It only qualifies another name. */
} Scope;

typedef enum {
    VALUE_NAME,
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
    const char *condition; /* With one parameter. After IS, an empty value stands for NULL. */
    const char *choices;
} FilterName;

struct FilterTerm {
    const FilterName *name;
    SqlValue value;
    const char *field; /* Of `meta`, by its whole path; or NULL. */
};

/* Times never fall as numbers rise, so a span of time is a span of numbers. */
#define FIRST_NUMBER_SINCE                                                                                   \
    "coalesce((SELECT number FROM candidates WHERE created_at >= ? ORDER BY created_at LIMIT 1), 1 << 62)"

static const FilterName names[] = {
    {"status", SCOPE_OUTCOME, VALUE_CHOICE, "status = ?", "queued, done, error, cancelled"},
    {"tier", SCOPE_OUTCOME, VALUE_CHOICE, "tier = ?", "gold, repair, reject, unverified"},
    {"correct", SCOPE_OUTCOME, VALUE_TRUTH, "correct IS ?", "true, false, null"},
    {"provisional_correct", SCOPE_OUTCOME, VALUE_TRUTH, "provisional_correct IS ?", "true, false, null"},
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
    {"problem", SCOPE_PROBLEM, VALUE_NAME, "problem IN (SELECT problem FROM problems WHERE name IS ?)", NULL},
    {"step", SCOPE_CANDIDATE, VALUE_INTEGER, "step IS ?", NULL},
    {"min_step", SCOPE_CANDIDATE, VALUE_INTEGER, "step >= ?", NULL},
    {"max_step", SCOPE_CANDIDATE, VALUE_INTEGER, "step <= ?", NULL},
    {"replaced_share", SCOPE_CANDIDATE, VALUE_NUMBER, "replaced_share IS ?", NULL},
    {"min_replaced_share", SCOPE_CANDIDATE, VALUE_NUMBER, "replaced_share >= ?", NULL},
    {"max_replaced_share", SCOPE_CANDIDATE, VALUE_NUMBER, "replaced_share <= ?", NULL},
    {"meta.NAME", SCOPE_META, VALUE_NAME, NULL, NULL},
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

bool filter_is_meta_path(Text name) {
    return text_is(name, "meta") || (text_starts_with(name, "meta.") && !text_is(name, "meta."));
}

static const FilterName *find_name(const char *name) {
    if (filter_is_meta_path(text_of(name)))
        name = "meta.NAME";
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
    if (*text == '\0' && text_ends_with(text_of(name->condition), " IS ?")) {
        *value = sql_string(NULL);
        return true;
    }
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
    if (term.name->scope == SCOPE_META)
        term.field = arena_string(filter->arena, text_of(name));
    *ARENA_PUSH(filter->arena, filter->terms, filter->term_count) = term;
    return true;
}

/* A statement that is being put together. */
typedef struct {
    const Filter *filter;
    FilterUse use;
    Buffer sql;
    SqlValue values[MOST_VALUES_OF_TERM * MOST_TERMS + 1];
    size_t value_count;
} Statement;

static bool has_scope(const Filter *filter, Scope scope) {
    for (size_t i = 0; i < filter->term_count; i++)
        if (filter->terms[i].name->scope == scope)
            return true;
    return false;
}

static void add_value(Statement *statement, SqlValue value) {
    statement->values[statement->value_count++] = value;
}

/* A query's value has no type, so it matches a text, a number or a truth value that is written so. */
static void append_meta_term(Statement *statement, const struct FilterTerm *term) {
    Text text = term->value.text;
    buffer_append_string(&statement->sql, text.size ? "" : "NOT ");
    /* A set of numbers is made once, which pays only when every candidate is tested. */
    buffer_append_string(
        &statement->sql,
        statement->use == FILTER_ALL || text.size == 0
            ? "+number IN (SELECT number FROM candidate_fields WHERE "
            : "EXISTS (SELECT 1 FROM candidate_fields WHERE number = candidates.number AND ");
    buffer_format(&statement->sql, "field IN (SELECT field FROM meta_fields WHERE name = ?%s))",
                  text.size ? " AND value IN (?, ?, ?)" : "");
    add_value(statement, sql_string(term->field));
    if (text.size == 0)
        return;
    json_auto_t *number = json_parse(text, &(Error){0});
    add_value(statement, term->value);
    add_value(statement, sql_blob(text));
    add_value(statement, json_is_integer(number)
                             ? sql_integer(json_integer_value(number))
                             : sql_real(json_is_real(number) ? json_real_value(number) : NAN));
}

static void append_term(Statement *statement, const struct FilterTerm *term) {
    if (term->field) {
        append_meta_term(statement, term);
        return;
    }
    buffer_append_string(&statement->sql, term->name->condition);
    add_value(statement, term->value);
    if (strcmp(term->name->name, "stage") == 0) {
        const struct FilterTerm *status = last_term(statement->filter, "stage_status");
        buffer_append_string(&statement->sql, " = ?");
        add_value(statement, status ? status->value : sql_string("failed"));
    }
}

static bool have_one_name(const struct FilterTerm *left, const struct FilterTerm *right) {
    return left->name == right->name && text_equals(text_of(left->field), text_of(right->field));
}

static bool is_first_of_name(const Filter *filter, const struct FilterTerm *term) {
    for (const struct FilterTerm *earlier = filter->terms; earlier < term; earlier++)
        if (have_one_name(earlier, term))
            return false;
    return true;
}

static void append_conditions(Statement *statement, Scope scope) {
    const Filter *filter = statement->filter;
    for (size_t first = 0; first < filter->term_count; first++) {
        if (filter->terms[first].name->scope != scope || !is_first_of_name(filter, &filter->terms[first]))
            continue;
        for (size_t i = first; i < filter->term_count; i++) {
            if (have_one_name(&filter->terms[first], &filter->terms[i])) {
                buffer_append_string(&statement->sql, i == first ? " AND (" : " OR ");
                append_term(statement, &filter->terms[i]);
            }
        }
        buffer_append_char(&statement->sql, ')');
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
    [SCOPE_PROBLEM] = "candidates INDEXED BY candidates_by_problem",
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
    static const Scope direct[] = {SCOPE_HASH,    SCOPE_FEW,   SCOPE_ROUND,
                                   SCOPE_PROBLEM, SCOPE_SCORE, SCOPE_CANDIDATE};
    Scope driver = choose_driver(connection, filter, use);
    Statement statement = {.filter = filter, .use = use};
    buffer_format(&statement.sql, "%s FROM %s WHERE 1", head, sources[driver]);
    for (size_t i = 0; i < COUNT_OF(direct); i++)
        append_conditions(&statement, direct[i]);
    append_membership(&statement, SCOPE_ORIGIN, "origin", driver);
    append_membership(&statement, SCOPE_OUTCOME, "outcome", driver);
    append_conditions(&statement, SCOPE_META);
    buffer_format(&statement.sql, " %s", tail);
    return prepare(connection, &statement);
}
