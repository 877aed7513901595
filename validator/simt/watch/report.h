/* How a run words what it found. A `fail_` function adds a finding and halts the machine. */
#pragma once

#include "validator/simt/run/machine.h"

/* Parts of messages. Each lasts until four more have been made. */
const char *name_kernel(Machine *machine);
const char *name_thread(Machine *machine, const uint32_t block[3], uint32_t thread);
const char *name_lane(Machine *machine, uint32_t lane); /* Of the running warp. */
const char *name_address(Machine *machine, uint64_t address);

/* The candidate's fault. The message is said to be "In KERNEL, ...". */
_Noreturn void fail(Machine *machine, const char *code, int line, const char *hint, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* What CUDA leaves undefined and present cards forgive. A launch warns of a few lines, once each. */
bool wants_warning(const Machine *machine, int line);
void warn_undefined(Machine *machine, int line, const char *hint, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* At the end of a launch. Beside a fault they would only mislead. */
void report_warnings(Machine *machine);

/* Our gap. */
_Noreturn void fail_unsupported(Machine *machine, Gap gap, int line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
_Noreturn void fail_out_of_memory(Machine *machine);

/* One lane's access. */
typedef struct {
    int line;
    uint32_t lane;
    uint64_t address;
    uint32_t size;
    bool is_store;
} Access;

_Noreturn void fail_out_of_bounds(Machine *machine, Access access);
_Noreturn void fail_misaligned(Machine *machine, Access access);
_Noreturn void fail_read_only(Machine *machine, Access access);
