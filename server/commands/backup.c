/* `kassay backup`: a consistent copy of a database, even one that a server is writing to. */
#include <stdlib.h>

#include "base/output.h"
#include "server/commands/commands.h"
#include "server/commands/settings.h"
#include "server/store/store.h"

static int run(const Arguments *arguments, Error *error) {
    const char *database = argument_string(arguments, "db"), *out = argument_string(arguments, "out");
    Store *store = output_spares(out, database, error) ? store_open(database, STORE_BACK_UP, error) : NULL;
    bool succeeded = store && store_backup(store, out, error);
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
