/* `kassay backup`: a consistent copy of a database, even one that a server is writing to. */
#include <stdlib.h>

#include "server/commands/commands.h"
#include "server/commands/settings.h"
#include "server/store/store.h"

static int run(const Arguments *arguments, Error *error) {
    Store *store = store_open(argument_string(arguments, "db"), STORE_READ, error);
    bool succeeded = store && store_backup(store, argument_string(arguments, "out"), error);
    store_close(store);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const Option options[] = {
    {"out", OPTION_STRING, "FILE", .help = "The copy, which must not exist yet", .is_required = true},
    {0},
};

const Command backup_command = {
    .name = "backup",
    .summary = "Copy a database, even while it is being served",
    .examples = "kassay backup --db results.db --out results-copy.db\n",
    .options = {options, database_settings},
    .run = run,
};
