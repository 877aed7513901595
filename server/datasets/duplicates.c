#include "server/datasets/duplicates.h"

#include <stdlib.h>

enum {
    MOST_LISTED = 1000
};

struct Duplicates {
    Store *store;
    Roster roster;
    sqlite3_stmt *members; /* NULL after the last. */
};

Duplicates *duplicates_find(Store *store, const Filter *filter, bool is_normalised, Progress progress,
                            Error *error) {
    Duplicates *duplicates = memory_new(1, sizeof *duplicates);
    duplicates->store = store;
    Roster *roster = &duplicates->roster;
    if (roster_open(roster, store, filter, (RosterNeeds){.needs_sources = true}, progress, error)) {
        roster_rank_duplicates(roster, is_normalised, false);
        duplicates->members = sql_rows_with(&roster->scratch, dataset_sql("duplicate_groups.sql"),
                                            SQL_VALUES(sql_integer(1 + MOST_LISTED)));
        if (roster_check(roster, error))
            return duplicates;
    }
    duplicates_free(duplicates);
    return NULL;
}

void duplicates_free(Duplicates *duplicates) {
    if (duplicates)
        roster_close(&duplicates->roster);
    free(duplicates);
}

json_t *duplicates_next(Duplicates *duplicates, Error *error) {
    json_auto_t *group = NULL;
    while (duplicates->members && sql_next(&duplicates->roster.scratch, duplicates->members)) {
        int64_t place = sqlite3_column_int64(duplicates->members, 1);
        json_int_t size = sqlite3_column_int64(duplicates->members, 2);
        json_auto_t *facts =
            candidate_facts(duplicates->store, sqlite3_column_int64(duplicates->members, 0), error);
        if (facts == NULL)
            return NULL;
        json_t *id = json_object_get(facts, "id");
        if (group == NULL)
            group = json_pack("{sO sO sI sO sO sO s[]}", "problem", json_object_get(facts, "problem"), "task",
                              json_object_get(facts, "task"), "count", size, "best", id, "record_id",
                              json_object_get(facts, "record_id"), "tier", json_object_get(facts, "tier"),
                              "others");
        else
            json_array_append(json_object_get(group, "others"), id);
        if (place == size || place > MOST_LISTED)
            return json_incref(group);
    }
    duplicates->members = NULL;
    return roster_check(&duplicates->roster, error) ? json_null() : NULL;
}
