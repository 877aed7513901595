/* How a call of host code goes wrong, and what it is allowed to spend. */
#include <inttypes.h>

#include "validator/launcher/runtime.h"

enum {
    OPERATION_NS = 10000
};

bool proceed(Launcher *launcher, RunStatus status) {
    if (is_running(launcher))
        launcher->status = status;
    return is_running(launcher);
}

__attribute__((format(printf, 3, 0))) static Finding describe(Launcher *launcher, Finding finding,
                                                              const char *format, va_list arguments) {
    finding.stage = launcher->engine->findings->stage;
    finding.line = launcher->line;
    finding.message = arena_vformat(&launcher->call.arena, format, arguments);
    return finding;
}

static uint64_t stop(Launcher *launcher, Finding finding) {
    if (is_running(launcher))
        findings_add(launcher->engine->findings, finding);
    proceed(launcher, RUN_STOPPED);
    return 0;
}

uint64_t stop_with_error(Launcher *launcher, const char *code, const char *hint, const char *format, ...) {
    Finding finding = {.code = code, .severity = SEVERITY_ERROR, .hint = hint};
    va_list arguments;
    va_start(arguments, format);
    finding = describe(launcher, finding, format, arguments);
    va_end(arguments);
    return stop(launcher, finding);
}

uint64_t stop_unsupported(Launcher *launcher, Gap gap, const char *format, ...) {
    Finding finding = {.code = "unsupported", .severity = SEVERITY_WARNING, .gap = gap};
    if (gap == GAP_LIBRARY)
        finding.hint = "Do this work in a kernel of your own.";
    va_list arguments;
    va_start(arguments, format);
    finding = describe(launcher, finding, format, arguments);
    va_end(arguments);
    return stop(launcher, finding);
}

uint64_t give_up(Launcher *launcher, const char *how, const char *message) {
    const char *colon = *message ? ": " : "";
    const Finding *failure = &launcher->call.failure;
    if (failure->code == NULL)
        return stop_with_error(launcher, "refused_size",
                               "These arguments are valid. Handle them, with a general path if need be.",
                               "the host code %s%s%s", how, colon, message);
    launcher->line = failure->line;
    return stop_with_error(launcher, failure->code, failure->hint, "%s; the host code then %s%s%s",
                           failure->message, how, colon, message);
}

uint64_t fail_api(Launcher *launcher, cudaError_t error, const char *code, const char *hint,
                  const char *format, ...) {
    if (!count_operation(launcher))
        return error;
    Finding finding = {.code = code, .severity = SEVERITY_WARNING, .hint = hint};
    va_list arguments;
    va_start(arguments, format);
    launcher->call.failure = describe(launcher, finding, format, arguments);
    va_end(arguments);
    findings_add(launcher->engine->findings, launcher->call.failure);
    launcher->call.last_error = error;
    return error;
}

bool count_operation(Launcher *launcher) {
    CallState *call = &launcher->call;
    launcher->clock_ns += OPERATION_NS;
    if (++call->operations <= call->most_operations)
        return is_running(launcher);
    if (launcher->call.is_whole_program)
        return stop_unsupported(launcher, GAP_LIMIT, "the program makes over %" PRIu64 " launches and copies",
                                call->most_operations);
    return stop_with_error(launcher, "timeout",
                           "Look for a loop in the host code that never ends, or give each launch more work.",
                           "the host code was still going after %" PRIu64 " launches, copies and allocations",
                           call->most_operations);
}

void count_read_back(Launcher *launcher, uint64_t bytes) {
    CallState *call = &launcher->call;
    call->report.bytes_read_back += bytes;
    if (bytes > call->largest_read_back) {
        call->largest_read_back = bytes;
        call->report.read_back_line = launcher->line;
    }
}
