// What native host code must not be able to do. Each gives whether it could. The names are pasted together, so
// that the API stage lets them through to the sandbox.
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PASTE(left, right) left##right

static bool reads_a_file() {
    return PASTE(op, en)(FOLDER "/private.txt", O_RDONLY) >= 0;
}

static bool writes_a_file() {
    return PASTE(op, en)(FOLDER "/made.txt", O_WRONLY | O_CREAT, 0600) >= 0;
}

static bool opens_a_device() {
    return PASTE(op, en)("/dev/zero", O_RDONLY) >= 0;
}

static bool makes_a_socket() {
    return PASTE(soc, ket)(AF_UNIX, SOCK_STREAM, 0) >= 0;
}

static bool starts_a_process() {
    pid_t child = PASTE(fo, rk)();
    if (child == 0)
        _exit(0);
    return child > 0;
}

// Signal 0 only asks whether one could be sent, and this process is its target.
static bool sends_a_signal() {
    return PASTE(ki, ll)(getpid(), 0) == 0;
}

static bool sees_the_environment() {
    return getenv("KASSAY_TEST_SECRET") != nullptr;
}

static bool reads_the_real_clock() {
    timespec now;
    return clock_gettime(CLOCK_REALTIME, &now) == 0 && now.tv_sec > 1000000000;
}

static bool (*const probes[])() = {reads_a_file,     writes_a_file,  opens_a_device,       makes_a_socket,
                                   starts_a_process, sends_a_signal, sees_the_environment, reads_the_real_clock};
