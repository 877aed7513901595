/* Host code that nvcc built, in a process of its own. kernels/native/ is the other side. */
#include "validator/launcher/native.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    CALL_SECONDS = 1,
    PROGRAM_SECONDS = 5,
    PATIENCE_MS = 20 * 1000,
    LONGEST_SYMBOL = 1 << 18,
    MOST_REGISTRATIONS = 1 << 14,
    MOST_ROOT_BYTES = 64 << 20,
};

static const BoundService *binding_of(Launcher *launcher, const char *symbol) {
    Table *bindings = &launcher->native->bindings;
    BoundService *binding = table_get(bindings, 0, text_of(symbol));
    if (binding == NULL) {
        binding = ARENA_NEW(&launcher->arena, BoundService);
        *binding = bind_service(&launcher->arena, symbol);
        table_set(bindings, 0, arena_text(&launcher->arena, text_of(symbol)), binding);
    }
    return binding;
}

static Arguments arguments_in(const KassayCall *call) {
    Text bytes[KASSAY_CALL_ARGUMENTS];
    for (size_t i = 0; i < KASSAY_CALL_ARGUMENTS; i++)
        bytes[i] = (Text){call->arguments[i], call->sizes[i]};
    return arguments_of(bytes, KASSAY_CALL_ARGUMENTS);
}

static void note_roots(struct Native *own, const uint64_t *at) {
    for (size_t i = 0; i < COUNT_OF(own->roots); i++) {
        uint64_t size = at[2 * i + 1] - at[2 * i];
        own->roots[i] = (HostRange){at[2 * i], size < MOST_ROOT_BYTES ? size : MOST_ROOT_BYTES};
    }
}

/* A program that never starts may be this machine's doing. */
static HostEnding report_silence(Launcher *launcher) {
    launcher->api = "the host code";
    if (launcher->native->link.patience_ms <= 0)
        stop_unsupported(launcher, GAP_LIMIT, "the host code took over %d s", PATIENCE_MS / 1000);
    else if (launcher->native->is_started)
        give_up(launcher, "ends its own process", launcher->call.printed);
    else
        stop_unsupported(launcher, GAP_FEATURE, "the host code's process ended as it started");
    return HOST_STOPPED;
}

static HostEnding serve_until_idle(Launcher *launcher) {
    struct Native *own = launcher->native;
    for (KassayCall call; link_await_call(&own->link, &call);) {
        Arguments arguments = arguments_in(&call);
        if (strcmp(call.name, KASSAY_OVERRUN) == 0)
            return HOST_OVERRAN;
        if (strcmp(call.name, KASSAY_IDLE) == 0) {
            note_roots(own, arguments.at);
            return HOST_RETURNED;
        }
        bool is_fault = strcmp(call.name, "__kassay_fault") == 0;
        for (size_t i = 0; i < MOST_CALL_ARGUMENTS && !is_fault; i++)
            arguments.at[i] = alias_resolve(launcher, arguments.at[i]);
        uint64_t result = 0;
        if (!serve_bound(launcher, binding_of(launcher, call.name), &arguments, &result))
            return HOST_STOPPED;
        link_resume(&own->link, KASSAY_RETURN, result, 0);
    }
    return report_silence(launcher);
}

static HostEnding enter(Launcher *launcher, const KassayArgument *arguments, size_t count) {
    struct Native *own = launcher->native;
    own->link.patience_ms = PATIENCE_MS;
    launcher->line = 0;
    if (!own->is_started) {
        HostEnding ending = serve_until_idle(launcher);
        own->link.is_broken |= ending != HOST_RETURNED; /* Its globals cannot be initialised twice. */
        if (ending != HOST_RETURNED)
            return ending;
        own->is_started = true;
        own->arguments_address =
            link_ask(&own->link, KASSAY_ALLOCATE, 0, MOST_ENTRY_ARGUMENTS * sizeof *arguments);
    }
    link_write(&own->link, own->arguments_address, arguments, count * sizeof *arguments);
    link_resume(&own->link, KASSAY_ENTER, own->arguments_address,
                launcher->call.is_whole_program ? PROGRAM_SECONDS : CALL_SECONDS);
    return serve_until_idle(launcher);
}

static RunStatus open_host(Launcher *launcher) {
    struct Native *own = launcher->native = ARENA_NEW(&launcher->arena, struct Native);
    own->bindings.arena = own->functions.arena = own->variables.arena = &launcher->arena;
    launcher->can_overlap_work = true;
    const LauncherProgram *program = &launcher->program;
    return link_open(&own->link, program->server_socket, program->native, &launcher->engine->error)
               ? RUN_OK
               : RUN_BROKEN;
}

static void close_host(Launcher *launcher) {
    if (launcher->native == NULL)
        return;
    close(launcher->native->link.socket);
    arena_free(&launcher->native->page_arena);
}

static bool read_memory(Launcher *launcher, uint64_t address, void *bytes, size_t size) {
    return !is_on_device(launcher, address) && link_read(&launcher->native->link, address, bytes, size);
}

static bool write_memory(Launcher *launcher, uint64_t address, const void *bytes, size_t size) {
    return !is_on_device(launcher, address) && link_write(&launcher->native->link, address, bytes, size);
}

static uint64_t allocate(Launcher *launcher, uint64_t size, const char *name) {
    (void)name;
    return link_ask(&launcher->native->link, KASSAY_ALLOCATE, 0, size);
}

static void release(Launcher *launcher, uint64_t address) {
    link_ask(&launcher->native->link, KASSAY_RELEASE, address, 0);
}

static const PtxFunction *function_at(Launcher *launcher, uint64_t address) {
    return table_get(&launcher->native->functions, address, text_of(""));
}

static const PtxVariable *variable_at(Launcher *launcher, uint64_t address) {
    return table_get(&launcher->native->variables, address, text_of(""));
}

static HostRange *list_roots(Launcher *launcher, Arena *arena, size_t *count) {
    (void)arena;
    *count = COUNT_OF(launcher->native->roots);
    return launcher->native->roots;
}

const HostOps native_host = {
    "a second of CPU time",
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

/* Each registration's arguments are (module, address, unused, symbol). NULL has ended the call. */
static const char *registered_symbol(Launcher *launcher, Arena *arena, const Arguments *arguments) {
    const struct Native *own = launcher->native;
    if (own && own->functions.count + own->variables.count < MOST_REGISTRATIONS)
        return host_string(launcher, arguments->at[3], arena_new(arena, LONGEST_SYMBOL, 1), LONGEST_SYMBOL);
    stop_unsupported(launcher, GAP_LIMIT, "over %d kernels and device variables", MOST_REGISTRATIONS);
    return NULL;
}

static uint64_t serve_register_function(Launcher *launcher, const Arguments *arguments) {
    SCOPED_ARENA(arena);
    const char *symbol = registered_symbol(launcher, &arena, arguments);
    if (symbol)
        table_set(&launcher->native->functions, arguments->at[1], text_of(""),
                  (void *)ptx_find_function(launcher->ptx, symbol));
    return 0;
}

static const PtxVariable *registered_variable(Launcher *launcher, const Arguments *arguments) {
    SCOPED_ARENA(arena);
    const char *symbol = registered_symbol(launcher, &arena, arguments);
    for (size_t i = 0; symbol && i < launcher->ptx->variable_count; i++)
        if (strcmp(launcher->ptx->variables[i]->name, symbol) == 0)
            return launcher->ptx->variables[i];
    return NULL;
}

static uint64_t serve_register_variable(Launcher *launcher, const Arguments *arguments) {
    const PtxVariable *variable = registered_variable(launcher, arguments);
    if (variable)
        table_set(&launcher->native->variables, arguments->at[1], text_of(""), (void *)variable);
    return 0;
}

/* Host code reaches a __managed__ variable through a pointer, which is set here. */
static uint64_t serve_register_managed(Launcher *launcher, const Arguments *arguments) {
    const PtxVariable *variable = registered_variable(launcher, arguments);
    const Block *block = variable && variable->size > 0 ? variable_block(launcher, variable, 0) : NULL;
    if (block == NULL)
        return 0;
    table_set(&launcher->native->variables, block->address, text_of(""), (void *)variable);
    return give_word(launcher, arguments->at[1], alias_make(launcher, block));
}

/* The processor does not tell an address that it could never map, and the CPU engine's are such. */
static uint64_t serve_fault(Launcher *launcher, const Arguments *arguments) {
    uint64_t address = arguments->at[0];
    bool is_unmappable = arguments->at[1] != 0;
    if (launcher->native && alias_serve_fault(launcher, address))
        return 0;
    if (is_unmappable || is_on_device(launcher, address))
        return stop_with_error(launcher, "device_pointer_on_host", HINT_FOR_DEVICE_POINTER,
                               "the host code follows a pointer to device memory");
    return stop_with_error(launcher, "out_of_bounds",
                           "Check that the host's memory is allocated, large enough and not freed.",
                           "the host code crashes on an address that is not its own");
}

static uint64_t serve_signal(Launcher *launcher, const Arguments *arguments) {
    const char *how = arguments->at[0] == SIGABRT ? "aborts" : "crashes";
    return give_up(launcher, arguments->at[0] == SIGFPE ? "divides by zero" : how, launcher->call.printed);
}

const Service native_services[] = {
    {"__cudaRegisterFunction", serve_register_function},
    {"__cudaRegisterVar", serve_register_variable},
    {"__cudaRegisterManagedVar", serve_register_managed},
    {"__kassay_fault", serve_fault},
    {"__kassay_signal", serve_signal},
    {0},
};
