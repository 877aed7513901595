#include "server/commands/daemon.h"

#include <sys/resource.h>

#include "server/log.h"

enum {
    WANTED_DESCRIPTORS = 16384
};

sigset_t daemon_prepare(const Arguments *arguments) {
    log_set_level(argument_string(arguments, "log-level"));
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0 && descriptors.rlim_cur < WANTED_DESCRIPTORS) {
        descriptors.rlim_cur =
            descriptors.rlim_max < WANTED_DESCRIPTORS ? descriptors.rlim_max : WANTED_DESCRIPTORS;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* A limit on file size is then one more kind of full disk. */
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGTERM);
    sigaddset(&stopping, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stopping, NULL);
    return stopping;
}

const Option daemon_settings[] = {
    {"drain", OPTION_INTEGER, "SECONDS", "30", "How long work may go on after SIGTERM", .is_setting = true},
    {"log-level", OPTION_CHOICE, "debug|info|warning|error", "info", "debug logs each request",
     .is_setting = true},
    {0},
};
