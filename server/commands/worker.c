/* `kassay worker`: validates records for a fleet's server, until SIGTERM or SIGINT. */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "server/commands/commands.h"
#include "server/commands/daemon.h"
#include "server/commands/settings.h"
#include "server/fleet/member.h"
#include "server/log.h"

static const char *name_of(const Arguments *arguments) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    const char *name = argument_string(arguments, "name");
    return name && name[0] ? name : arena_format(arguments->arena, "%s:%d", host, (int)getpid());
}

static bool work_until_stopped(Member *member, const sigset_t *stopping, double drain_seconds, Error *error) {
    bool is_welcome = member_beat(member, error);
    while (is_welcome &&
           sigtimedwait(stopping, NULL, &(struct timespec){.tv_nsec = MEMBER_BEAT_MS * 1000000L}) < 0)
        is_welcome = member_beat(member, error);
    /* A second signal now ends the process at once, which loses nothing. */
    pthread_sigmask(SIG_UNBLOCK, stopping, NULL);
    log_message(LOG_LEVEL_INFO, "draining", is_welcome ? "asked to stop" : error->message);
    if (!member_drain(member, clock_ms() + drain_seconds * 1000))
        _exit(is_welcome ? EXIT_SUCCESS : EXIT_FAILURE);
    return is_welcome;
}

static int run(const Arguments *arguments, Error *error) {
    ValidatorOptions validator_options = settings_validator_options(arguments);
    validator_options.starts_python = true;
    MemberOptions options = {
        .broker = settings_broker_options(arguments),
        .name = name_of(arguments),
        .targets = argument_string(arguments, "takes"),
        .jobs = validator_options.jobs,
    };
    if (options.broker.urls == NULL) {
        error_format(error, "--queue is needed");
        return EXIT_USAGE;
    }
    sigset_t stopping = daemon_prepare(arguments);
    Validator *validator = validator_new(&validator_options, error);
    Member *member = validator ? member_start(&options, validator, error) : NULL;
    if (member) {
        printf("working as %s\n", options.name);
        fflush(stdout);
    }
    bool has_worked =
        member && work_until_stopped(member, &stopping, (double)argument_integer(arguments, "drain"), error);
    member_free(member);
    validator_free(validator);
    return has_worked ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const Option settings[] = {
    {"name", OPTION_STRING, "NAME", NULL, "Its own name in the fleet (default: HOST:PID)",
     .is_setting = true},
    {"takes", OPTION_STRING, "ARCH,...", NULL,
     "The targets to take, or all (default: --target and its card's)", .is_setting = true},
    {0},
};

const Command worker_command = {
    .name = "worker",
    .summary = "Validate records for a server that has a --queue",
    .examples = "kassay worker --queue nats://broker:4222\n"
                "kassay worker --queue tls://broker:4222 --queue-ca ca.pem --takes sm_120a,sm_90a\n",
    .options = {broker_settings, settings, daemon_settings, validator_settings},
    .run = run,
};
