/* Host code that was compiled to PTX, and is interpreted. */
#include <string.h>

#include "validator/launcher/runtime.h"
#include "validator/simt/simt.h"

enum {
    HOST_MEMORY_BYTES = 768 << 20,
    CALL_STEPS = 30 * 1000 * 1000,
    PROGRAM_STEPS = 300 * 1000 * 1000,
};

struct Interpreted {
    SimtMemory *memory;
    SimtProgram *program;
    const PtxFunction *entry;
    BoundService *bindings; /* By function index. */
    uint64_t arguments_address;
};

static bool serve_call(void *context, const SimtExternalCall *call) {
    Launcher *launcher = context;
    BoundService *binding = &launcher->interpreted->bindings[call->function->index];
    if (binding->name == NULL)
        *binding = bind_service(&launcher->arena, call->function->name);
    launcher->line = call->line;
    Arguments arguments = arguments_of(call->arguments, call->function->parameter_count);
    uint64_t result = 0;
    bool goes_on = serve_bound(launcher, binding, &arguments, &result);
    if (call->result_size > 0)
        memcpy(call->result, &result, call->result_size < sizeof result ? call->result_size : sizeof result);
    return goes_on;
}

static bool serve_access(void *context, uint64_t address, void *bytes, size_t size, bool is_store, int line) {
    Launcher *launcher = context;
    launcher->line = line;
    launcher->api = "the host code";
    return host_access_outside(launcher, address, bytes, size, is_store);
}

static bool can_overlap_work(const PtxModule *host_code) {
    for (size_t i = 0; i < host_code->function_count; i++) {
        const PtxFunction *function = host_code->functions[i];
        if (!function->is_defined &&
            (strstr(function->name, "StreamCreate") || strstr(function->name, "LaunchKernelEx")))
            return true;
    }
    return false;
}

static RunStatus open_host(Launcher *launcher) {
    const PtxModule *ptx = launcher->ptx;
    struct Interpreted *own = launcher->interpreted = ARENA_NEW(&launcher->arena, struct Interpreted);
    Error cause;
    own->memory = simt_memory_new(SIMT_HOST_MEMORY, HOST_MEMORY_BYTES);
    own->program = simt_program_new(ptx, own->memory, &cause);
    if (own->program == NULL)
        stop_unsupported(launcher, GAP_FEATURE, "the host code cannot be loaded: %s", cause.message);
    for (size_t i = 0; i < ptx->variable_count; i++)
        if (ptx->variables[i]->is_managed)
            stop_unsupported(launcher, GAP_FEATURE, "the __managed__ variable %s",
                             ptx_plain_name(&launcher->arena, ptx->variables[i]->name));
    own->entry = ptx_find_function(ptx, KASSAY_ENTRY_SYMBOL);
    if (own->entry == NULL || !own->entry->is_defined) {
        error_format(&launcher->engine->error, "the host code's PTX lacks %s", KASSAY_ENTRY_SYMBOL);
        proceed(launcher, RUN_BROKEN);
    }
    launcher->can_overlap_work = can_overlap_work(ptx);
    own->bindings = ARENA_ARRAY(&launcher->arena, BoundService, ptx->function_count);
    SimtRegion arguments = {.name = "the arguments", .size = MOST_ENTRY_ARGUMENTS * sizeof(KassayArgument)};
    own->arguments_address = simt_allocate(own->memory, &arguments);
    return launcher->status;
}

static void close_host(Launcher *launcher) {
    if (launcher->interpreted == NULL)
        return;
    simt_program_free(launcher->interpreted->program);
    simt_memory_free(launcher->interpreted->memory);
}

static HostEnding enter(Launcher *launcher, const KassayArgument *arguments, size_t count) {
    struct Interpreted *own = launcher->interpreted;
    host_write(launcher, own->arguments_address, arguments, count * sizeof *arguments);
    uint64_t steps = launcher->call.is_whole_program ? PROGRAM_STEPS : CALL_STEPS;
    SimtHost host = {.call = serve_call, .access = serve_access, .context = launcher};
    SimtStatus status = simt_call(own->program, own->entry, &own->arguments_address, 1, &host, &steps,
                                  launcher->engine->findings);
    if (status == SIMT_OUT_OF_STEPS)
        return HOST_OVERRAN;
    return status == SIMT_FINISHED ? HOST_RETURNED : HOST_STOPPED;
}

static bool read_memory(Launcher *launcher, uint64_t address, void *bytes, size_t size) {
    return simt_read(launcher->interpreted->memory, address, bytes, size);
}

static bool write_memory(Launcher *launcher, uint64_t address, const void *bytes, size_t size) {
    return simt_write(launcher->interpreted->memory, address, bytes, size);
}

static uint64_t allocate(Launcher *launcher, uint64_t size, const char *name) {
    return simt_allocate(launcher->interpreted->memory, &(SimtRegion){.name = name, .size = size});
}

static void release(Launcher *launcher, uint64_t address) {
    simt_release(launcher->interpreted->memory, address);
}

static const PtxFunction *function_at(Launcher *launcher, uint64_t address) {
    return simt_function_at(launcher->interpreted->program, address);
}

static const PtxVariable *variable_at(Launcher *launcher, uint64_t address) {
    uint64_t offset = 0;
    const PtxVariable *variable = simt_variable_at(launcher->interpreted->program, address, &offset);
    return offset == 0 ? variable : NULL;
}

static HostRange *list_roots(Launcher *launcher, Arena *arena, size_t *count) {
    HostRange *roots = NULL;
    for (size_t i = 0; i < launcher->ptx->variable_count; i++) {
        const PtxVariable *variable = launcher->ptx->variables[i];
        if (can_hold_pointer(variable) && variable->size <= MOST_SEARCHED_BYTES)
            *ARENA_PUSH(arena, roots, *count) =
                (HostRange){simt_variable_address(launcher->interpreted->program, variable), variable->size};
    }
    return roots;
}

const HostOps interpreted_host = {
    "30 million instructions",
    open_host,
    close_host,
    enter,
    read_memory,
    write_memory,
    allocate,
    release,
    function_at,
    variable_at,
    list_roots,
};
