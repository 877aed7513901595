/* What the C and C++ library's stand-ins need: output, a clock, and the ways to give up. */
#include <stdio.h>
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    CLOCK_READING_NS = 1000
};

/* Keeps the last line, which usually says why the host code then gives up. */
static void print(Launcher *launcher, Text text) {
    CallState *call = &launcher->call;
    size_t size = strlen(call->printed);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\n') {
            call->has_printed_newline = true;
            continue;
        }
        if (call->has_printed_newline)
            size = 0;
        call->has_printed_newline = false;
        if (size + 1 < sizeof call->printed)
            call->printed[size++] = text.data[i];
    }
    call->printed[size] = '\0';
}

static uint64_t serve_print(Launcher *launcher, const Arguments *arguments) {
    char text[LONGEST_QUOTE];
    size_t size = arguments->at[1] < sizeof text ? arguments->at[1] : sizeof text;
    if (host_read(launcher, arguments->at[0], text, size))
        print(launcher, (Text){text, size});
    return 0;
}

static uint64_t serve_printf(Launcher *launcher, const Arguments *arguments) {
    SCOPED_BUFFER(text);
    format_for_host(launcher, arguments->at[0], arguments->at[1], &text);
    print(launcher, buffer_text(&text));
    return text.size;
}

static uint64_t serve_format(Launcher *launcher, const Arguments *arguments) {
    SCOPED_BUFFER(text);
    format_for_host(launcher, arguments->at[2], arguments->at[3], &text);
    uint64_t size = text.size, capacity = arguments->at[1];
    if (capacity == 0)
        return size;
    if (size >= capacity)
        buffer_truncate(&text, capacity - 1);
    buffer_append_char(&text, '\0');
    host_write(launcher, arguments->at[0], text.data, text.size);
    return size;
}

static uint64_t serve_clock(Launcher *launcher, const Arguments *arguments) {
    (void)arguments;
    launcher->clock_ns += CLOCK_READING_NS;
    return launcher->clock_ns;
}

static uint64_t serve_exit(Launcher *launcher, const Arguments *arguments) {
    int status = (int)arguments->at[0];
    if (status == 0 && launcher->call.is_whole_program) {
        launcher->call.has_exited = true;
        return 0;
    }
    const char *how = arena_format(&launcher->call.arena, "calls exit(%d)", status);
    return give_up(launcher, how, launcher->call.printed);
}

static uint64_t serve_abort(Launcher *launcher, const Arguments *arguments) {
    (void)arguments;
    return give_up(launcher, "aborts", launcher->call.printed);
}

static const char *quote(Launcher *launcher, uint64_t address) {
    return host_string(launcher, address, arena_new(&launcher->call.arena, LONGEST_QUOTE, 1), LONGEST_QUOTE);
}

static uint64_t serve_throw(Launcher *launcher, const Arguments *arguments) {
    return give_up(launcher, "throws", quote(launcher, arguments->at[0]));
}

/* A message of several pieces was printed instead, which is the cheapest way to compile it. */
static uint64_t serve_failed_check(Launcher *launcher, const Arguments *arguments) {
    const char *condition = quote(launcher, arguments->at[0]);
    return give_up(launcher, arena_format(&launcher->call.arena, "fails the check `%s`", condition),
                   arguments->at[1] ? quote(launcher, arguments->at[1]) : launcher->call.printed);
}

static uint64_t serve_assert(Launcher *launcher, const Arguments *arguments) {
    return give_up(launcher, "fails an assertion", quote(launcher, arguments->at[0]));
}

static uint64_t serve_unsupported(Launcher *launcher, const Arguments *arguments) {
    return stop_unsupported(launcher, GAP_FEATURE, "the host code needs %s, which kassay lacks",
                            quote(launcher, arguments->at[0]));
}

static uint64_t serve_library(Launcher *launcher, const Arguments *arguments) {
    return stop_unsupported(launcher, GAP_LIBRARY, "the host code leaves work to %s",
                            quote(launcher, arguments->at[0]));
}

const Service library_services[] = {
    {"vprintf", serve_printf},
    {"__assertfail", serve_assert},
    {"__kassay_print", serve_print},
    {"__kassay_format", serve_format},
    {"__kassay_clock", serve_clock},
    {"__kassay_exit", serve_exit},
    {"__kassay_abort", serve_abort},
    {"__kassay_throw", serve_throw},
    {"__kassay_failed_check", serve_failed_check},
    {"__kassay_unsupported", serve_unsupported},
    {"__kassay_library", serve_library},
    {0},
};
