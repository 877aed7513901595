#include "validator/simt/instructions/outside.h"

#include <string.h>

#include "validator/simt/watch/report.h"

enum {
    MOST_ARGUMENTS = 64,
    MOST_ARGUMENT_BYTES = 8192,
    ARGUMENT_ALIGNMENT = 16,
    DEVICE_HEAP_BYTES = 8 * 1024 * 1024, /* The driver's default. */
};

static void call_host(Machine *machine, const Op *op, const PtxFunction *function) {
    const CallSite *site = op->detail;
    _Alignas(ARGUMENT_ALIGNMENT) char bytes[MOST_ARGUMENT_BYTES];
    Text arguments[MOST_ARGUMENTS];
    uint64_t frame = machine->stack_address + machine->frame->stack_start, used = 0;
    bool fits =
        function->parameter_count <= site->argument_count && function->parameter_count <= MOST_ARGUMENTS;
    for (size_t i = 0; fits && i < function->parameter_count; i++) {
        StackRange range = site->arguments[i];
        fits = range.size <= sizeof bytes - used &&
               simt_read(machine->memory, frame + range.offset, bytes + used, range.size);
        arguments[i] = (Text){bytes + used, range.size};
        used += (range.size + ARGUMENT_ALIGNMENT - 1) / ARGUMENT_ALIGNMENT * ARGUMENT_ALIGNMENT;
    }
    if (!fits || site->result.size > sizeof bytes - used)
        fail_unsupported(machine, GAP_LIMIT, op->line, "The arguments of %s cannot be passed.",
                         function->name);
    SimtExternalCall call = {function, arguments, memset(bytes + used, 0, site->result.size),
                             site->result.size, op->line};
    machine->changes++;
    if (!machine->host->call(machine->host->context, &call))
        machine_halt(machine, SIMT_STOPPED);
    if (!simt_write(machine->memory, frame + site->result.offset, call.result, call.result_size))
        fail_out_of_memory(machine);
}

static uint8_t *place_of(const Machine *machine, StackRange range, uint32_t lane) {
    return stack_of(machine->warp, lane) + machine->frame->stack_start + range.offset;
}

static uint64_t first_argument(const Machine *machine, const CallSite *site, uint32_t lane) {
    uint64_t value = 0;
    if (site->argument_count > 0 && site->arguments[0].size == sizeof value)
        memcpy(&value, place_of(machine, site->arguments[0], lane), sizeof value);
    return value;
}

static void set_result(const Machine *machine, const CallSite *site, uint32_t lane, uint64_t value) {
    size_t size = site->result.size < sizeof value ? site->result.size : sizeof value;
    if (size == 0)
        return;
    memcpy(place_of(machine, site->result, lane), &value, size);
    memset(place_of(machine, site->result, lane) + machine->warp->stack_capacity, MARK_CLEAN, size);
}

/* Each takes a lane's first argument and gives its result. */
typedef uint64_t Builtin(Machine *machine, int line, uint32_t lane, uint64_t argument);

static uint64_t print_nothing(Machine *machine, int line, uint32_t lane, uint64_t format) {
    (void)machine, (void)line, (void)lane, (void)format;
    return 0;
}

static uint64_t fail_assertion(Machine *machine, int line, uint32_t lane, uint64_t message) {
    char condition[160] = "";
    for (size_t i = 0; i + 1 < sizeof condition; i++)
        if (!simt_read(machine->memory, message + i, &condition[i], 1) || condition[i] == '\0')
            break;
    fail(machine, "kernel_trap", line, "The kernel must handle every valid size and input.",
         "%s fails the assertion `%s`.", name_lane(machine, lane), condition);
}

static uint64_t allocate(Machine *machine, int line, uint32_t lane, uint64_t size) {
    (void)line, (void)lane;
    SimtProgram *program = machine->program;
    if (size > DEVICE_HEAP_BYTES)
        return 0;
    uint64_t address =
        simt_allocate(machine->memory, &(SimtRegion){.name = "a block from malloc", .size = size});
    if (address == 0 || !memory_charge(machine->memory, 4 * sizeof address))
        fail_out_of_memory(machine);
    program->charged += 4 * sizeof address;
    region_near(machine->memory, address)->heap = program;
    *ARENA_PUSH(&program->arena, program->heap_blocks, program->heap_block_count) = address;
    machine->changes++;
    return address;
}

static uint64_t release(Machine *machine, int line, uint32_t lane, uint64_t address) {
    const Region *region = region_near(machine->memory, address);
    if (machine->memory->is_rehearsing)
        machine_halt(machine, SIMT_STOPPED);
    if (address != 0 && (region == NULL || region->heap == NULL || !simt_release(machine->memory, address)))
        fail(machine, "out_of_bounds", line, "Free each block from malloc once.",
             "%s frees a pointer that malloc did not give.", name_lane(machine, lane));
    return 0;
}

static const struct {
    const char *name;
    Builtin *run;
} builtins[] = {
    {"vprintf", print_nothing}, {"__assertfail", fail_assertion}, {"malloc", allocate}, {"free", release}};

void call_outside(Machine *machine, const Op *op, const PtxFunction *function) {
    if (machine->host) {
        call_host(machine, op, function);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (strcmp(builtins[i].name, function->name) != 0)
            continue;
        FOR_EACH_LANE (lane, machine->lanes)
            set_result(machine, op->detail, lane,
                       builtins[i].run(machine, op->line, lane, first_argument(machine, op->detail, lane)));
        return;
    }
    fail_unsupported(machine, GAP_FEATURE, op->line, "A kernel calls %s, which the CPU engine lacks.",
                     function->name);
}
