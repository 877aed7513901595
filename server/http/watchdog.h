/* Drops connections that never finish a request's headers. libmicrohttpd's own timeout sees only silence, so
 * a byte now and then would hold a thread for hours. */
#pragma once

#include <microhttpd.h>
#include <stdbool.h>

typedef struct Watchdog Watchdog;

Watchdog *watchdog_new(void);
void watchdog_free(Watchdog *watchdog);

/* For MHD_OPTION_NOTIFY_CONNECTION, with the watchdog as its context. */
void watchdog_notify(void *context, struct MHD_Connection *connection, void **state,
                     enum MHD_ConnectionNotificationCode change);

/* A connection awaits headers from its start, and again after each reply. */
void watchdog_set_awaiting(struct MHD_Connection *connection, bool is_awaiting);

void watchdog_drop_older(Watchdog *watchdog, double age_ms);
