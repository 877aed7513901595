/* The nursery's process: one thread, which forks, kills and reaps. */
#include "sandbox/nursery.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/order.h"

/* A child is reaped only after it was told to end, so its process id is never another's when it is killed. */
typedef struct {
    uint64_t worker;
    pid_t process;
    bool killed;
} Child;

typedef struct {
    Child *items;
    size_t count;
} Children;

static bool receive_order(Order *order, int *descriptor) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec bytes = {order, sizeof *order};
    struct msghdr datagram = {
        .msg_iov = &bytes, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(recvmsg(INHERITED_SOCKET, &datagram, 0)) != sizeof *order)
        return false;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&datagram);
    *descriptor = -1;
    if (rights && rights->cmsg_type == SCM_RIGHTS)
        memcpy(descriptor, CMSG_DATA(rights), sizeof(int));
    return true;
}

static _Noreturn void become_worker(const NurseryRoles *roles, int role, int socket, pid_t nursery) {
    bool is_tied = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == nursery;
    /* The worker's socket replaces the nursery's, on which it could otherwise take orders. */
    if (is_tied && setpgid(0, 0) == 0 && dup2(socket, INHERITED_SOCKET) >= 0) {
        close(socket);
        roles->work(roles->context, role, INHERITED_SOCKET);
    }
    _exit(0);
}

/* When the fork fails, the server finds the worker's socket closed. */
static void start_child(Children *children, const NurseryRoles *roles, const Order *order, int socket) {
    if (roles->prepare)
        roles->prepare(roles->context, order->role);
    pid_t nursery = getpid();
    pid_t process = fork();
    if (process == 0)
        become_worker(roles, order->role, socket, nursery);
    close(socket);
    if (process < 0)
        return;
    children->items = memory_resize(children->items, children->count + 1, sizeof(Child));
    children->items[children->count++] = (Child){.worker = order->worker, .process = process};
}

static void kill_child(Child *child) {
    kill(child->process, SIGKILL);
    kill(-child->process, SIGKILL);
    child->killed = true;
}

static void end_child(Children *children, const NurseryRoles *roles, uint64_t worker) {
    for (size_t i = children->count; i-- > 0;) {
        Child *child = &children->items[i];
        if (child->worker == worker)
            kill_child(child);
        if (!child->killed || waitpid(child->process, NULL, WNOHANG) == 0)
            continue;
        if (roles->clear_up)
            roles->clear_up(roles->context, child->process);
        *child = children->items[--children->count];
    }
}

void nursery_serve(const NurseryRoles *roles) {
    Children children = {0};
    Order order;
    int socket;
    while (receive_order(&order, &socket)) {
        if (order.verb == ORDER_END)
            end_child(&children, roles, order.worker);
        else if (socket >= 0)
            start_child(&children, roles, &order, socket);
    }
    for (size_t i = 0; i < children.count; i++)
        kill_child(&children.items[i]);
    free(children.items);
}
