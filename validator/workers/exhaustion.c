#include "validator/workers/exhaustion.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sandbox/message.h"
#include "validator/verdict/findings.h"

enum {
    MOST_CPU_SECONDS = 30,
    HANDLER_STACK_BYTES = 64 << 10,
    LARGEST_FRAME_BYTES = 1 << 20
};

/* A handler cannot allocate, so the answers are made beforehand. */
static struct {
    int socket;
    Buffer out_of_time, out_of_memory, out_of_stack;
    uintptr_t stack_start;
    size_t stack_bytes, memory_bytes;
} watch;

static void prepare_answer(Buffer *frame, unsigned long long limit, const char *unit) {
    SCOPED_ARENA(arena);
    Findings findings = {.arena = &arena, .stage = STAGE_COMPILE_EXECUTE};
    findings_unsupported(&findings, GAP_LIMIT, 0, "Use fewer templates, macros and forced inlines.",
                         "compiling needs more than the limit of %llu %s", limit, unit);
    json_auto_t *body = json_pack("{s:o}", "findings", findings_to_json(&findings));
    message_frame(frame, body);
}

static bool is_past_the_stack(const void *address) {
    uintptr_t depth = watch.stack_start - (uintptr_t)address;
    return depth > watch.stack_bytes / 2 && depth < watch.stack_bytes + LARGEST_FRAME_BYTES;
}

/* What failed may have been to double a large array. */
static bool is_short_of_memory(void) {
    struct rusage usage;
    return errno == ENOMEM ||
           (getrusage(RUSAGE_SELF, &usage) == 0 && (size_t)usage.ru_maxrss * 1024 > watch.memory_bytes / 4);
}

static void answer_and_end(int signal, siginfo_t *details, void *context) {
    (void)context;
    const Buffer *frame = signal == SIGXCPU                                          ? &watch.out_of_time
                          : signal == SIGSEGV && is_past_the_stack(details->si_addr) ? &watch.out_of_stack
                          : is_short_of_memory()                                     ? &watch.out_of_memory
                                                                                     : NULL;
    _exit(frame == NULL || write(watch.socket, frame->data, frame->size) < 0);
}

static rlim_t limit_of(int resource, rlim_t most) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < most ? limit.rlim_cur : most;
}

void exhaustion_watch(int socket, unsigned long long memory_bytes) {
    static const int signals[] = {SIGXCPU, SIGSEGV, SIGABRT, SIGTRAP, SIGILL};
    static char handler_stack[HANDLER_STACK_BYTES];
    struct rlimit seconds = {0};
    getrlimit(RLIMIT_CPU, &seconds);
    seconds.rlim_cur = limit_of(RLIMIT_CPU, MOST_CPU_SECONDS);
    setrlimit(RLIMIT_CPU, &seconds);

    watch.socket = socket;
    watch.memory_bytes = limit_of(RLIMIT_AS, memory_bytes);
    watch.stack_bytes = limit_of(RLIMIT_STACK, memory_bytes);
    watch.stack_start = (uintptr_t)__builtin_frame_address(0);
    prepare_answer(&watch.out_of_time, seconds.rlim_cur, "s of CPU time");
    prepare_answer(&watch.out_of_memory, watch.memory_bytes >> 20, "MiB of memory");
    prepare_answer(&watch.out_of_stack, watch.stack_bytes >> 20, "MiB of stack");

    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    struct sigaction action = {.sa_sigaction = answer_and_end, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &action, NULL);
}
