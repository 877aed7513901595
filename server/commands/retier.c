/* `kassay retier`: applies a policy to stored results. It needs no toolkit and no GPU. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/commands/commands.h"
#include "server/commands/settings.h"
#include "server/store/jobs.h"

static int run(const Arguments *arguments, Error *error) {
    Filter filter;
    if (!settings_filter(arguments, &filter, error))
        return EXIT_USAGE;
    Policy *policy = policy_new(argument_string(arguments, "policy"), error);
    Store *store = policy ? store_open(argument_string(arguments, "db"), STORE_WRITE, error) : NULL;
    int64_t examined, changed;
    bool succeeded = store && store_retier(store, &filter, policy, &examined, &changed, error);
    if (succeeded)
        printf("%" PRId64 " of %" PRId64 " results changed tier\n", changed, examined);
    store_close(store);
    policy_free(policy);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const Option settings[] = {
    {"policy", OPTION_STRING, "FILE", NULL, "JSON that overrides the default policy", .is_setting = true},
    {0},
};

const Command retier_command = {
    .name = "retier",
    .summary = "Apply a tier policy to stored results, without running them again",
    .examples = "kassay retier --db results.db --policy strict.json\n"
                "kassay retier --db results.db --where run=sweep-7\n",
    .options = {filter_options, database_settings, settings},
    .run = run,
};
