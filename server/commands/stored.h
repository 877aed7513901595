/* What the commands that read stored results share. They work beside a running server. */
#pragma once

#include "server/commands/commands.h"
#include "server/commands/settings.h"
#include "server/datasets/progress.h"
#include "server/store/store.h"

typedef struct {
    const Arguments *arguments;
    Store *store;
    Filter filter;
    Progress progress; /* A bar on standard error, when that is a terminal. */
    bool is_table;     /* Otherwise the output is JSON, as the command's route gives it. */
    void *context;
} Stored;

/* --format, without the feedback that only the commands which judge can print. */
extern const Option stored_format_options[];

typedef bool StoredAction(Stored *stored, Error *error);

/* Reads --db, --where and --format, runs the action, and gives the exit status. */
int stored_run(const Arguments *arguments, StoredAction *action, void *context, Error *error);

/* Erases the progress bar, before anything is printed. */
void stored_end_progress(const Stored *stored);

void stored_print_json(const json_t *value);
