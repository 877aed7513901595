/* `kassay doctor`: what this machine has and lacks, with a remedy for each lack. */
#include <stdio.h>
#include <stdlib.h>

#include "server/commands/commands.h"
#include "server/commands/settings.h"
#include "validator/diagnosis.h"

static const struct {
    const char *mark, *conclusion;
} wording[] = {
    [CONDITION_GOOD] = {"ok", "kassay is ready."},
    [CONDITION_LIMITED] = {"limited", "kassay works here, within the limits above."},
    [CONDITION_BROKEN] = {"BROKEN", "kassay cannot work here until the above is mended."},
};

static int run(const Arguments *arguments, Error *error) {
    (void)error;
    ValidatorOptions options = settings_validator_options(arguments);
    options.jobs = 1;
    Diagnosis diagnosis = diagnosis_make(arguments->arena, &options);

    for (size_t i = 0; i < diagnosis.count; i++) {
        const Checkup *checkup = &diagnosis.checkups[i];
        printf("%-8s %-9s %s\n", wording[checkup->condition].mark, checkup->part, checkup->detail);
        if (checkup->remedy)
            printf("%-8s %-9s %s\n", "", "remedy:", checkup->remedy);
    }
    Condition worst = diagnosis_worst(&diagnosis);
    printf("\n%s\n", wording[worst].conclusion);
    return worst == CONDITION_BROKEN ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command doctor_command = {
    .name = "doctor",
    .summary = "Check the toolkit, driver, cards and sandbox, and say how to mend them",
    .examples = "kassay doctor\n"
                "kassay doctor --engine gpu    # Fails without a usable card.\n"
                "sudo -u kassay kassay doctor --config /etc/kassay/kassay.conf\n",
    .options = {validator_settings},
    .run = run,
};
