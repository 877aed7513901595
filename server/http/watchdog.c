#include "server/http/watchdog.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/memory.h"

typedef struct Watched {
    LIST_ENTRY(Watched) siblings;
    int socket;
    _Atomic double awaiting_since_ms;
} Watched;

struct Watchdog {
    pthread_mutex_t lock;
    LIST_HEAD(, Watched) connections;
};

Watchdog *watchdog_new(void) {
    Watchdog *watchdog = memory_new(1, sizeof *watchdog);
    pthread_mutex_init(&watchdog->lock, NULL);
    return watchdog;
}

void watchdog_free(Watchdog *watchdog) {
    free(watchdog);
}

void watchdog_notify(void *context, struct MHD_Connection *connection, void **state,
                     enum MHD_ConnectionNotificationCode change) {
    Watchdog *watchdog = context;
    Watched *watched = *state;
    pthread_mutex_lock(&watchdog->lock);
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = watched = memory_new(1, sizeof *watched);
        watched->socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        watched->awaiting_since_ms = clock_ms();
        LIST_INSERT_HEAD(&watchdog->connections, watched, siblings);
    } else if (watched) {
        LIST_REMOVE(watched, siblings);
        free(watched);
        *state = NULL;
    }
    pthread_mutex_unlock(&watchdog->lock);
}

void watchdog_set_awaiting(struct MHD_Connection *connection, bool is_awaiting) {
    Watched *watched =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (watched)
        watched->awaiting_since_ms = is_awaiting ? clock_ms() : INFINITY;
}

void watchdog_drop_older(Watchdog *watchdog, double age_ms) {
    Watched *watched;
    pthread_mutex_lock(&watchdog->lock);
    LIST_FOREACH(watched, &watchdog->connections, siblings) {
        if (clock_ms() - watched->awaiting_since_ms > age_ms)
            shutdown(watched->socket, SHUT_RDWR);
    }
    pthread_mutex_unlock(&watchdog->lock);
}
