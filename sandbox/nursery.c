#include "sandbox/nursery.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/order.h"
#include "sandbox/scratch.h"

/* What it takes to find the libraries, the cards and Python. A worker erases these too, before it reads a
 * candidate. */
static const char *const inherited_variables[] = {
    "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "PATH", "HOME", "PYTHONPATH",
};

enum {
    MOST_SPARES = 8
};

typedef struct {
    int role;
    Worker worker;
} Spare;

struct Nursery {
    Arena arena;
    char **arguments, **environment;
    pthread_mutex_t lock;
    pid_t process;
    int socket;
    Scratch scratch;
    char scratch_variable[sizeof SCRATCH_VARIABLE + PATH_MAX]; /* Part of the environment. */
    uint64_t workers_started;
    Spare spares[MOST_SPARES];
};

static int spawn_program(Nursery *nursery, int socket) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, INHERITED_SOCKET);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDOUT_FILENO);
#ifndef KASSAY_SANITIZE /* Whose reports must be seen. */
    posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDERR_FILENO);
#endif
    posix_spawn_file_actions_addclosefrom_np(&files, INHERITED_SOCKET + 1);

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    int failure = posix_spawn(&nursery->process, "/proc/self/exe", &files, &attributes, nursery->arguments,
                              nursery->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static bool start_process(Nursery *nursery, Error *error) {
    scratch_remove(&nursery->scratch); /* What one that died has left. */
    if (!scratch_make(&nursery->scratch, error))
        return false;
    snprintf(nursery->scratch_variable, sizeof nursery->scratch_variable, SCRATCH_VARIABLE "=%s",
             nursery->scratch.path);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set_errno(error, "cannot make a socket for the workers");
    int failure = spawn_program(nursery, ends[1]);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return error_set(error, "cannot start the workers: %s", strerror(failure));
    }
    nursery->socket = ends[0];
    return true;
}

/* A nursery ends its workers, cleans up and exits when its socket closes. */
static void stop_process(Nursery *nursery) {
    if (nursery->socket < 0)
        return;
    close(nursery->socket);
    nursery->socket = -1;
    waitpid(nursery->process, NULL, 0);
}

static void push_string(Arena *arena, char ***strings, size_t *count, const char *string) {
    *ARENA_PUSH(arena, *strings, *count) = string ? arena_string(arena, text_of(string)) : NULL;
}

Nursery *nursery_new(const char *const *arguments, Error *error) {
    Nursery *nursery = memory_new(1, sizeof *nursery);
    Arena *arena = &nursery->arena;
    pthread_mutex_init(&nursery->lock, NULL);
    nursery->socket = -1;

    size_t count = 0;
    push_string(arena, &nursery->arguments, &count, "kassay");
    do
        push_string(arena, &nursery->arguments, &count, *arguments);
    while (*arguments++);

    count = 0;
    for (size_t i = 0; i < COUNT_OF(inherited_variables); i++) {
        const char *name = inherited_variables[i];
        const char *value = getenv(name);
        if (value)
            push_string(arena, &nursery->environment, &count, arena_format(arena, "%s=%s", name, value));
    }
    *ARENA_PUSH(arena, nursery->environment, count) = nursery->scratch_variable;
    push_string(arena, &nursery->environment, &count, NULL);

    if (start_process(nursery, error))
        return nursery;
    nursery_free(nursery);
    return NULL;
}

void nursery_free(Nursery *nursery) {
    if (nursery == NULL)
        return;
    for (size_t i = 0; i < MOST_SPARES; i++)
        worker_end(&nursery->spares[i].worker);
    stop_process(nursery);
    scratch_remove(&nursery->scratch);
    pthread_mutex_destroy(&nursery->lock);
    arena_free(&nursery->arena);
    free(nursery);
}

static bool send_order(const Nursery *nursery, Order order, int descriptor) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct iovec bytes = {&order, sizeof order};
    struct msghdr datagram = {.msg_iov = &bytes, .msg_iovlen = 1};
    if (descriptor >= 0) {
        datagram.msg_control = control;
        datagram.msg_controllen = sizeof control;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&datagram);
        *rights = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(rights), &descriptor, sizeof(int));
    }
    return sendmsg(nursery->socket, &datagram, MSG_NOSIGNAL) == sizeof order;
}

static bool order_start(Nursery *nursery, Order order, int descriptor, Error *error) {
    if (send_order(nursery, order, descriptor))
        return true;
    stop_process(nursery);
    return start_process(nursery, error) &&
           (send_order(nursery, order, descriptor) || error_set_errno(error, "cannot order a worker"));
}

bool worker_start(Nursery *nursery, int role, Worker *worker, Error *error) {
    *worker = (Worker){0};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set_errno(error, "cannot make a worker's socket");
    pthread_mutex_lock(&nursery->lock);
    Order order = {.verb = ORDER_START, .role = role, .worker = ++nursery->workers_started};
    bool started = order_start(nursery, order, ends[1], error);
    pthread_mutex_unlock(&nursery->lock);
    close(ends[1]);
    if (started)
        *worker = (Worker){.nursery = nursery, .number = order.worker, .socket = ends[0]};
    else
        close(ends[0]);
    return started;
}

/* Puts the worker in the place of the role's spare, and gives that instead: no worker when there was none.
 * Without a free place, the worker stays. */
static void swap_with_spare(Nursery *nursery, int role, Worker *worker) {
    pthread_mutex_lock(&nursery->lock);
    for (Spare *spare = nursery->spares; spare < nursery->spares + MOST_SPARES; spare++) {
        if (spare->worker.nursery != NULL && spare->role != role)
            continue;
        Worker older = spare->worker;
        *spare = (Spare){role, *worker};
        *worker = older;
        break;
    }
    pthread_mutex_unlock(&nursery->lock);
}

bool worker_take_spare(Nursery *nursery, int role, Worker *worker, Error *error) {
    if (!worker_start(nursery, role, worker, error))
        return false;
    swap_with_spare(nursery, role, worker);
    if (!worker_has_ended(worker))
        return true;
    worker_end(worker);
    return worker_start(nursery, role, worker, error);
}

bool worker_has_ended(const Worker *worker) {
    struct pollfd watched = {.fd = worker->socket, .events = POLLIN};
    return worker->nursery == NULL || poll(&watched, 1, 0) > 0;
}

void worker_end(Worker *worker) {
    Nursery *nursery = worker->nursery;
    if (nursery == NULL)
        return;
    close(worker->socket);
    pthread_mutex_lock(&nursery->lock);
    /* If this fails the nursery has died, and its workers with it. */
    send_order(nursery, (Order){.verb = ORDER_END, .worker = worker->number}, -1);
    pthread_mutex_unlock(&nursery->lock);
    *worker = (Worker){0};
}
