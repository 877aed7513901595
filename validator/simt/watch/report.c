#include "validator/simt/watch/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "validator/simt/instructions/request.h"
#include "validator/simt/run/cluster.h"

/* What an address is in, or next to. */
typedef struct {
    const char *kind, *name;
    int64_t offset;
    uint64_t size;
} Neighbour;

__attribute__((format(printf, 2, 3))) static const char *make_name(Machine *machine, const char *format,
                                                                   ...) {
    char *name = machine->names[machine->next_name++ % COUNT_OF(machine->names)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof machine->names[0], format, arguments);
    va_end(arguments);
    return name;
}

const char *name_kernel(Machine *machine) {
    if (machine->launch == NULL)
        return "the launcher";
    SCOPED_ARENA(arena);
    return make_name(machine, "%s", ptx_plain_name(&arena, machine->launch->kernel->name));
}

/* With only as many coordinates as the shape has. */
static void write_index(char text[static 40], const uint32_t index[3], const uint32_t shape[3]) {
    if (shape[2] > 1)
        snprintf(text, 40, "(%u, %u, %u)", index[0], index[1], index[2]);
    else if (shape[1] > 1)
        snprintf(text, 40, "(%u, %u)", index[0], index[1]);
    else
        snprintf(text, 40, "%u", index[0]);
}

const char *name_thread(Machine *machine, const uint32_t block[3], uint32_t thread) {
    if (machine->launch == NULL)
        return "the host";
    const uint32_t *shape = machine->launch->block;
    char thread_text[40], block_text[40];
    write_index(thread_text,
                (uint32_t[]){thread % shape[0], thread / shape[0] % shape[1], thread / shape[0] / shape[1]},
                shape);
    write_index(block_text, block, machine->launch->grid);
    return make_name(machine, "thread %s of block %s", thread_text, block_text);
}

const char *name_lane(Machine *machine, uint32_t lane) {
    return name_thread(machine, machine->block->id, thread_of(machine, lane));
}

static bool find_shared(Machine *machine, Arena *arena, uint64_t generic, Neighbour *found) {
    const Block *owner = machine->host ? NULL : cluster_owner(machine, &generic);
    uint32_t address = (uint32_t)generic;
    size_t slot = address >> SHARED_SLOT_BITS;
    if (owner == NULL || slot == NULL_SHARED_SLOT)
        return false;
    const PtxVariable *variable = machine->program->shared_variables[slot];
    *found = (Neighbour){
        .kind = slot == DYNAMIC_SHARED_SLOT ? "dynamic shared " : "shared ",
        .name = variable ? ptx_plain_name(arena, variable->name) : "memory",
        .offset = (int64_t)address - shared_slot_address(slot),
        .size = shared_slot_size(machine, slot),
    };
    if (owner != machine->block)
        found->name = arena_format(arena, "%s in the block of rank %u", found->name, owner->rank);
    return true;
}

static bool find_neighbour(Machine *machine, Arena *arena, uint64_t address, Neighbour *found) {
    const uint64_t reach = UINT64_C(1) << 36;
    const Region *region = region_near(machine->memory, address);
    LocalRange local;
    if (region)
        *found = (Neighbour){"", region->name, (int64_t)(address - region->address), region->size};
    else if (address - SHARED_WINDOW <= UINT32_MAX)
        return find_shared(machine, arena, address, found);
    else if (find_local_range(machine, address, &local))
        *found = (Neighbour){"", local.start == LOCAL_WINDOW ? "its local memory" : "a local array",
                             (int64_t)(address - local.start), local.size};
    else if (machine->launch && address - PARAMETER_WINDOW + reach < 2 * reach)
        *found = (Neighbour){"the kernel's ", "parameters", (int64_t)(address - PARAMETER_WINDOW),
                             machine->launch->parameters.size};
    else
        return false;
    return true;
}

const char *name_address(Machine *machine, uint64_t address) {
    SCOPED_ARENA(arena);
    Neighbour near;
    if (!find_neighbour(machine, &arena, address, &near))
        return make_name(machine, "address 0x%" PRIx64, address);
    return make_name(machine, "byte %" PRId64 " of %s%s", near.offset, near.kind, near.name);
}

void fail(Machine *machine, const char *code, int line, const char *hint, const char *format, ...) {
    if (machine->block->is_guessing)
        machine_halt(machine, SIMT_FINISHED);
    char message[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    findings_error(machine->findings, code, line, hint, "In %s, %s", name_kernel(machine), message);
    machine_halt(machine, SIMT_FAULTED);
}

bool wants_warning(const Machine *machine, int line) {
    for (size_t i = 0; i < machine->warning_count; i++)
        if (machine->warnings[i].line == line)
            return false;
    return machine->watches && machine->warning_count < MOST_WARNINGS && !machine->block->is_guessing;
}

void warn_undefined(Machine *machine, int line, const char *hint, const char *format, ...) {
    if (!wants_warning(machine, line))
        return;
    Warning *warning = &machine->warnings[machine->warning_count++];
    warning->line = line;
    snprintf(warning->hint, sizeof warning->hint, "%s", hint);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning->message, sizeof warning->message, format, arguments);
    va_end(arguments);
}

void report_warnings(Machine *machine) {
    for (size_t i = 0; machine->status != SIMT_FAULTED && i < machine->warning_count; i++)
        findings_warning(machine->findings, "undefined_behaviour", machine->warnings[i].line,
                         machine->warnings[i].hint, "In %s, %s", name_kernel(machine),
                         machine->warnings[i].message);
}

void fail_unsupported(Machine *machine, Gap gap, int line, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    findings_unsupported(machine->findings, gap, line, NULL, "%s", message);
    machine_halt(machine, SIMT_UNSUPPORTED);
}

void fail_out_of_memory(Machine *machine) {
    fail_unsupported(machine, GAP_LIMIT, 0,
                     "Interpreting %s takes more than the %" PRIu64 " MiB that it may use.",
                     name_kernel(machine), machine->memory->limit >> 20);
}

static const char *name_access(Machine *machine, Access access) {
    return make_name(machine, "%s %s %u byte%s", name_lane(machine, access.lane),
                     access.is_store ? "writes" : "reads", access.size, access.size == 1 ? "" : "s");
}

/* Of the neighbour, or UINT64_MAX when there is none. */
static uint64_t size_near(Machine *machine, uint64_t address) {
    SCOPED_ARENA(arena);
    Neighbour near;
    return find_neighbour(machine, &arena, address, &near) ? near.size : UINT64_MAX;
}

static _Noreturn void fail_wild_pointer(Machine *machine, Access access) {
    uint64_t window = window_of(access.address);
    const char *where = "through a pointer that lies in no allocation";
    const char *hint = "Check that the pointer is initialised, and the index that is added to it.";
    if (window == HOST_WINDOW && machine->launch) {
        where = "through a pointer to host memory";
        hint = "A kernel needs device memory: allocate it with cudaMalloc and fill it with cudaMemcpy.";
    } else if (window == DEVICE_WINDOW && machine->launch) {
        where = "in memory that has been freed";
        hint = "Free a buffer only after the last kernel that uses it is launched.";
    } else if (access.address <= UINT32_MAX) {
        where = "through a null pointer";
    }
    fail(machine, "out_of_bounds", access.line, hint, "%s %s.", name_access(machine, access), where);
}

void fail_out_of_bounds(Machine *machine, Access access) {
    uint64_t size = size_near(machine, access.address);
    if (size == UINT64_MAX)
        fail_wild_pointer(machine, access);
    const char *hint = "Guard the access with a check of its index, also in the last, partial block or tile.";
    if (access.address >> SHARED_SLOT_BITS == (SHARED_WINDOW >> SHARED_SLOT_BITS) + DYNAMIC_SHARED_SLOT)
        hint =
            "The third launch argument must give the size, in bytes, of all the dynamic shared memory used.";
    else if (region_near(machine->memory, access.address) == NULL)
        hint = "Check the array's size against the block's dimensions and the largest index used.";
    fail(machine, "out_of_bounds", access.line, hint, "%s at %s, which has %" PRIu64 " bytes.",
         name_access(machine, access), name_address(machine, access.address), size);
}

void fail_misaligned(Machine *machine, Access access) {
    if (size_near(machine, access.address) == UINT64_MAX)
        fail_wild_pointer(machine, access);
    fail(machine, "misaligned", access.line,
         "A wide access needs an address that is a multiple of its size. Rows are aligned only when their "
         "length "
         "is; take a scalar path otherwise.",
         "%s at %s, which is not a multiple of %u.", name_access(machine, access),
         name_address(machine, access.address), access.size);
}

void fail_read_only(Machine *machine, Access access) {
    const Region *region = region_near(machine->memory, access.address);
    if (region == NULL || region->owner)
        fail(machine, "out_of_bounds", access.line, "Only the host can write constant memory and parameters.",
             "%s at %s, which is constant.", name_access(machine, access),
             name_address(machine, access.address));
    fail(machine, "input_modified", access.line,
         "Inputs are read-only. Work in the output or in scratch memory.", "%s at %s, which is an input.",
         name_access(machine, access), name_address(machine, access.address));
}
