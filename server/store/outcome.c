#include "server/store/outcome.h"

#include "server/list.h"

const char *const standing_names[STANDING_COUNT] = {"gold",   "repair", "reject",   "unverified",
                                                    "queued", "error",  "cancelled"};
const char *const stage_status_names[STAGE_STATUS_COUNT] = {"passed", "failed", "unverified", "skipped"};

static int index_of(Text name, const char *const *names, int count, int fallback) {
    for (int i = 0; i < count; i++)
        if (text_is(name, names[i]))
            return i;
    return fallback;
}

static size_t code_index(Codes *codes, Text name, bool is_reason) {
    for (size_t i = 0; i < codes->count; i++)
        if (codes->items[i].is_reason == is_reason && text_is(name, codes->items[i].name))
            return i;
    *ARENA_PUSH(codes->arena, codes->items, codes->count) =
        (Code){arena_string(codes->arena, name), is_reason};
    return codes->count - 1;
}

static void add_codes(Outcome *outcome, Codes *codes, Text list, bool is_reason) {
    for (Text name; list_next(&list, ' ', &name);)
        if (name.size > 0)
            *ARENA_PUSH(codes->arena, outcome->codes, outcome->code_count) =
                code_index(codes, name, is_reason);
}

Outcome *outcome_read(Connection *connection, int64_t key, Codes *codes) {
    Outcome *outcome = ARENA_NEW(codes->arena, Outcome);
    sqlite3_stmt *row =
        sql_rows(connection,
                 "SELECT coalesce(tier, status), correct, unverified_reason, findings, syntax, api, "
                 "compile_execute, benchmark, provisional_correct FROM outcomes WHERE outcome = ?",
                 sql_integer(key));
    outcome->standing = STANDING_ERROR;
    if (!sql_next(connection, row))
        return outcome;
    outcome->standing =
        (Standing)index_of(sql_column_text(row, 0), standing_names, STANDING_COUNT, STANDING_ERROR);
    outcome->is_correct = sqlite3_column_int(row, 1);
    outcome->is_provisional = sqlite3_column_type(row, 8) != SQLITE_NULL;
    outcome->is_provisionally_correct = sqlite3_column_int(row, 8);
    add_codes(outcome, codes, sql_column_text(row, 2), true);
    add_codes(outcome, codes, sql_column_text(row, 3), false);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        outcome->stages[stage] =
            index_of(sql_column_text(row, 4 + (int)stage), stage_status_names, STAGE_STATUS_COUNT, -1);
    return outcome;
}
