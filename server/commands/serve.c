/* `kassay serve`: the HTTP service, until SIGTERM or SIGINT. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "server/commands/commands.h"
#include "server/commands/daemon.h"
#include "server/commands/settings.h"
#include "server/http/http.h"
#include "server/log.h"

enum {
    LEAST_DEADLINE_SECONDS = 2,
    MOST_DEADLINE_SECONDS = 3600
};

static void serve_until_stopped(Http *http, Service *service, const sigset_t *stopping,
                                double drain_seconds) {
    printf("listening on %s\n", http_url(http));
    fflush(stdout);
    QueueLoad load = queue_load(service->queue);
    log_event(LOG_LEVEL_INFO, "listening",
              json_pack("{ss ss sI}", "url", http_url(http), "version", KASSAY_VERSION, "resumed",
                        (json_int_t)load.waiting + load.running + load.finished));
    while (sigtimedwait(stopping, NULL, &(struct timespec){.tv_sec = 1}) < 0)
        http_drop_stalled(http);
    /* A second signal now ends the process at once, which loses nothing. */
    pthread_sigmask(SIG_UNBLOCK, stopping, NULL);
    log_event(LOG_LEVEL_INFO, "draining", NULL);
    bool is_idle = queue_drain(service->queue, clock_ms() + drain_seconds * 1000);
    fleet_stop(service->fleet);
    http_stop(http);
    load = queue_load(service->queue);
    log_event(LOG_LEVEL_INFO, "stopped",
              json_pack("{sI}", "left_for_next_start", (json_int_t)load.waiting + load.running));
    if (!is_idle)
        _exit(EXIT_SUCCESS);
}

static int run(const Arguments *arguments, Error *error) {
    int64_t deadline_seconds = argument_integer(arguments, "queue-deadline");
    if (deadline_seconds < LEAST_DEADLINE_SECONDS || deadline_seconds > MOST_DEADLINE_SECONDS) {
        error_format(error, "--queue-deadline must be from %d to %d", LEAST_DEADLINE_SECONDS,
                     MOST_DEADLINE_SECONDS);
        return EXIT_USAGE;
    }
    sigset_t stopping = daemon_prepare(arguments);
    HttpOptions http_options = {
        .listen = argument_string(arguments, "listen"),
        .tokens_path = argument_string(arguments, "tokens"),
        .allowed_hosts = argument_string(arguments, "allow-host"),
        .certificate_path = argument_string(arguments, "tls-cert"),
        .key_path = argument_string(arguments, "tls-key"),
        .has_tls_proxy = argument_switch(arguments, "tls-proxy"),
        .queue_limit = argument_integer(arguments, "queue-limit"),
        .timeout_seconds = argument_integer(arguments, "timeout"),
    };
    ServiceOptions service_options = {
        .database = argument_string(arguments, "db"),
        .access = STORE_CREATE,
        .resumes = true,
        .validator = settings_validator_options(arguments),
        .fleet = {settings_broker_options(arguments), (int)deadline_seconds},
    };
    service_options.validator.starts_python = true;
    Http *http = http_new(&http_options, error);
    Service *service = http ? service_start(&service_options, error) : NULL;
    bool has_started = service && http_start(http, service, error);
    if (has_started)
        serve_until_stopped(http, service, &stopping, (double)argument_integer(arguments, "drain"));
    http_free(http);
    service_free(service);
    return has_started ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const Option settings[] = {
    {"db", OPTION_STRING, "PATH", "kassay.db", "The SQLite database", .is_setting = true},
    {"listen", OPTION_STRING, "HOST:PORT", "127.0.0.1:8080", "Port 0 takes a free one", .is_setting = true},
    {"tokens", OPTION_STRING, "FILE", NULL, "Ask for the tokens of `kassay token`; needed beyond loopback",
     .is_setting = true},
    {"allow-host", OPTION_STRING, "NAME,...", NULL, "Names that a proxy serves this under",
     .is_setting = true},
    {"tls-cert", OPTION_STRING, "FILE", NULL, "Serve HTTPS with this PEM certificate chain",
     .is_setting = true},
    {"tls-key", OPTION_STRING, "FILE", NULL, "The certificate's PEM key", .is_setting = true},
    {"tls-proxy", OPTION_SWITCH, .help = "A proxy ends TLS, so serve plain HTTP beyond loopback",
     .is_setting = true},
    {"queue-limit", OPTION_INTEGER, "N", "1000000", "Answer 429 while this many records wait",
     .is_setting = true},
    {"timeout", OPTION_INTEGER, "SECONDS", "60", "Drop a client that is silent for this long",
     .is_setting = true},
    {"queue-deadline", OPTION_INTEGER, "SECONDS", "30",
     "Give a worker's records to others after this silence", .is_setting = true},
    {0},
};

const Command serve_command = {
    .name = "serve",
    .summary = "Run the HTTP service and the dashboard",
    .examples =
        "kassay serve --db results.db --listen 127.0.0.1:8080\n"
        "kassay serve --listen 0.0.0.0:8443 --tokens tokens.txt --tls-cert cert.pem --tls-key key.pem\n"
        "kassay serve --queue nats://broker:4222\n",
    .options = {settings, daemon_settings, broker_settings, validator_settings},
    .run = run,
};
