/* The program around a source's host code. It calls the entry when the launcher says so, and lends the
 * launcher its memory. The host code can change all of this, so the launcher believes none of it. */
#include <exception>
#include <malloc.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "forward.h"

extern "C" void __kassay_entry(const void *arguments);
extern "C" char __data_start, _end;

static sigjmp_buf at_entry, at_failed_copy;
static volatile sig_atomic_t is_copying, is_sending, has_overrun;
static KassayOrder entry_order;
static char piece[KASSAY_PIECE_BYTES];

static void send_all(const void *bytes, size_t size) {
    for (ssize_t sent, done = 0; done < (ssize_t)size; done += sent)
        if ((sent = write(KASSAY_SOCKET, (const char *)bytes + done, size - done)) <= 0)
            _exit(0);
}

static void receive_all(void *bytes, size_t size) {
    for (ssize_t got, done = 0; done < (ssize_t)size; done += got)
        if ((got = read(KASSAY_SOCKET, (char *)bytes + done, size - done)) <= 0)
            _exit(0);
}

static bool try_to_copy(void *to, const void *from, size_t size) {
    if (sigsetjmp(at_failed_copy, false))
        return is_copying = false;
    is_copying = true;
    memcpy(to, from, size);
    is_copying = false;
    return true;
}

static uint64_t obey(const KassayOrder &order) {
    void *address = (void *)order.address;
    switch (order.verb) {
    case KASSAY_READ:
        return try_to_copy(piece, address, order.size);
    case KASSAY_WRITE:
        receive_all(piece, order.size);
        return try_to_copy(address, piece, order.size);
    case KASSAY_ALLOCATE:
        return (uint64_t)aligned_alloc(64, (order.size + 63) / 64 * 64);
    case KASSAY_RELEASE:
        free(address);
        return true;
    case KASSAY_RESERVE:
        address = mmap(nullptr, order.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        return address == MAP_FAILED ? 0 : (uint64_t)address;
    case KASSAY_UNRESERVE:
        return munmap(address, order.size) == 0;
    default:
        return mprotect(address, order.size, order.verb == KASSAY_OPEN ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
    }
}

static void check_time() {
    if (has_overrun && !is_sending) {
        has_overrun = false;
        kassay_forward(KASSAY_OVERRUN);
    }
}

uint64_t kassay_send(const KassayCall &call) {
    is_sending = true;
    send_all(&call, sizeof call);
    KassayOrder order;
    for (receive_all(&order, sizeof order); order.verb > KASSAY_ENTER; receive_all(&order, sizeof order)) {
        uint64_t answer = obey(order);
        send_all(&answer, sizeof answer);
        if (order.verb == KASSAY_READ && answer)
            send_all(piece, order.size);
        /* Pointers that stayed here would keep their blocks from being collected. */
        if (order.verb == KASSAY_READ || order.verb == KASSAY_WRITE)
            memset(piece, 0, order.size);
    }
    is_sending = false;
    if (order.verb == KASSAY_ENTER) {
        entry_order = order;
        siglongjmp(at_entry, true);
    }
    check_time();
    return order.address;
}

/* The launcher returns from a fault only when it has opened the page. */
static void report_signal(int signal, siginfo_t *details, void *) {
    if (signal == SIGVTALRM) {
        has_overrun = true;
        check_time();
    } else if (is_copying) {
        siglongjmp(at_failed_copy, true);
    } else if (signal == SIGSEGV || signal == SIGBUS) {
        kassay_forward("__kassay_fault", details->si_addr, int(details->si_code == SI_KERNEL));
    } else {
        kassay_forward("__kassay_signal", signal);
    }
}

static ssize_t print(void *, const char *text, size_t size) {
    kassay_forward("__kassay_print", text, size);
    return (ssize_t)size;
}

static void report_exception() {
    try {
        if (std::current_exception())
            throw;
    } catch (const std::exception &thrown) {
        kassay_forward("__kassay_throw", thrown.what());
    } catch (...) {
    }
    kassay_forward("__kassay_throw", +"");
}

/* All of the heap is one range, and what is freed is overwritten, so that it can be searched for pointers. */
__attribute__((constructor(101))) static void set_up() {
    static char signal_stack[1 << 16];
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_PERTURB, 0xA5);
    stack_t stack = {signal_stack, 0, sizeof signal_stack};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_sigaction = report_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGVTALRM};
    for (int signal : signals)
        sigaction(signal, &action, nullptr);
    stdout = stderr = fopencookie(nullptr, "w", {nullptr, print, nullptr, nullptr});
    setvbuf(stdout, nullptr, _IONBF, 0);
    std::set_terminate(report_exception);
}

static void allow_seconds(uint64_t seconds) {
    itimerval timer = {{}, {time_t(seconds), 0}};
    setitimer(ITIMER_VIRTUAL, &timer, nullptr);
    has_overrun = false;
}

extern "C" int __wrap_main() {
    if (sigsetjmp(at_entry, false)) {
        allow_seconds(entry_order.size);
        __kassay_entry((const void *)entry_order.address);
        allow_seconds(0);
    }
    char *heap_end = (char *)sbrk(0);
    for (;;)
        kassay_forward(KASSAY_IDLE, &__data_start, &_end, heap_end - mallinfo2().arena / 16 * 16, heap_end);
}
