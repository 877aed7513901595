#include "server/datasets/split.h"

#include <stdlib.h>

#include "base/random.h"

/* A union-find forest over the candidates' numbers. A root has the least hash of its family. */
typedef struct {
    uint32_t *leaders;
    int64_t *hashes;
} Families;

static uint32_t root_of(Families *families, int64_t number) {
    uint32_t member = (uint32_t)number;
    while (families->leaders[member] != member)
        member = families->leaders[member] = families->leaders[families->leaders[member]];
    return member;
}

static void join(Families *families, int64_t left, int64_t right) {
    uint32_t one = root_of(families, left), other = root_of(families, right);
    if (families->hashes[one] <= families->hashes[other])
        families->leaders[other] = one;
    else
        families->leaders[one] = other;
}

/* Each row has a candidate's number and a key, and equal keys come together. */
static void join_equal_keys(Families *families, Connection *scratch, sqlite3_stmt *rows) {
    SCOPED_BUFFER(key);
    for (int64_t previous = 0; sql_next(scratch, rows);) {
        int64_t number = sqlite3_column_int64(rows, 0);
        if (previous && text_equals(buffer_text(&key), sql_column_text(rows, 1)))
            join(families, previous, number);
        previous = number;
        buffer_truncate(&key, 0);
        buffer_append(&key, sql_column_text(rows, 1));
    }
}

static void find_families(Families *families, Connection *scratch, const Split *split) {
    sqlite3_stmt *rows = sql_rows(scratch, "SELECT number, normalised FROM entries");
    while (sql_next(scratch, rows)) {
        uint32_t number = (uint32_t)sqlite3_column_int64(rows, 0);
        families->leaders[number] = number;
        families->hashes[number] = sqlite3_column_int64(rows, 1);
    }
    rows =
        sql_rows(scratch, "SELECT number, parent FROM entries WHERE parent IN (SELECT number FROM entries)");
    while (sql_next(scratch, rows))
        join(families, sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1));
    /* By problem, what has no source is no duplicate: one stock refusal would join all the problems. */
    join_equal_keys(families, scratch,
                    sql_rows(scratch,
                             "SELECT number, normalised FROM entries "
                             "WHERE NOT ? OR normalised != response ORDER BY normalised",
                             sql_integer(split->is_by_problem)));
    if (split->is_by_problem)
        join_equal_keys(families, scratch,
                        sql_rows(scratch,
                                 "SELECT number, coalesce(name, prompt, problem) AS key FROM entries "
                                 "WHERE key IS NOT NULL ORDER BY key"));
}

static bool falls_in_test(const Split *split, int64_t hash) {
    uint64_t seed = (uint64_t)split->seed;
    uint64_t state = random_next(&seed) ^ (uint64_t)hash;
    return (double)(random_next(&state) >> 11) * 0x1p-53 < split->test_share;
}

void split_assign(Roster *roster, const Split *split) {
    Connection *scratch = &roster->scratch;
    size_t count = (size_t)sql_number(scratch, "SELECT max(number) FROM entries") + 1;
    Families families = {memory_new(count, sizeof(uint32_t)), memory_new(count, sizeof(int64_t))};
    find_families(&families, scratch, split);
    for (size_t number = 1; number < count; number++)
        if (falls_in_test(split, families.hashes[root_of(&families, (int64_t)number)]))
            sql_run(scratch, "UPDATE entries SET is_test = 1 WHERE number = ?", sql_integer((int64_t)number));
    free(families.leaders);
    free(families.hashes);
}
