/* A launcher's life: loading it, calling its entry, and handing each external call to the function that
 * serves it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    HOST_MEMORY_BYTES = 768 << 20,

    CALL_STEPS = 30 * 1000 * 1000,
    PROGRAM_STEPS = 300 * 1000 * 1000,
    MOST_SERVED_CALLS = 2 * 1000 * 1000,
    /* The budget of work for the device grows with the sizes, so that an endless loop ends early on a small
     * case while a few launches for each row pass on a large one. */
    BASE_OPERATIONS = 4096,
    OPERATIONS_FOR_EACH_ROW = 16,
    MOST_OPERATIONS = 1 << 18,
    PROGRAM_OPERATIONS = 1 << 14,
    PYTHON_OPERATIONS = 1 << 16,
    /* On inputs of more bytes than this, host code that outruns its steps may be long and not endless. */
    SMALL_INPUT_BYTES = 1 << 18,
    HOST_COMPUTE_SHARE = 16,
};

typedef struct Binding {
    const char *name; /* As host code spelled it; NULL until the function is first called. */
    const Service *service;
} Binding;

static const Service *find_service(const char *name) {
    static const Service *const tables[] = {
        launch_services, device_services,   allocation_services, transfer_services,    kernel_services,
        stream_services, library_services,  tensor_services,     tensor_view_services, tensor_copy_services,
        python_services, operator_services, tensor_map_services,
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Service *service = tables[i]; service->name; service++)
            if (strcmp(service->name, name) == 0)
                return service;
    return NULL;
}

/* Undoes the renaming of runtime functions, by NVRTC and by kassay_runtime.h. */
static Binding bind(Arena *arena, const char *symbol) {
    Text name = text_of(symbol);
    if (text_ends_with(name, "_ptsz") || text_ends_with(name, "_ptds"))
        name.size -= strlen("_ptsz");
    Binding binding = {.name = arena_string(arena, name)};
    if (text_starts_with(name, "__cudaCDP2"))
        binding.name = arena_format(arena, "cuda%s", binding.name + strlen("__cudaCDP2"));
    else if (text_starts_with(name, "__kassay_cuda"))
        binding.name += strlen("__kassay_");
    binding.service = find_service(binding.name);
    return binding;
}

static bool refuse_unknown(Launcher *launcher, const char *symbol) {
    static const char *const libraries[] = {"cublas",   "cudnn",    "cufft", "curand",
                                            "cusparse", "cusolver", "nccl",  "npp"};
    const char *name = ptx_plain_name(&launcher->call.arena, symbol);
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (text_starts_with(text_of(name), libraries[i]))
            return stop_unsupported(launcher, GAP_LIBRARY, "the host code leaves work to %s", name);
    return stop_unsupported(launcher, GAP_FEATURE,
                            "the host code calls %s, which neither the source nor kassay defines", name);
}

static bool serve_call(void *context, const SimtExternalCall *call) {
    Launcher *launcher = context;
    Binding *binding = &launcher->bindings[call->function->index];
    if (binding->name == NULL)
        *binding = bind(&launcher->arena, call->function->name);
    launcher->line = call->line;
    launcher->api = text_starts_with(text_of(binding->name), "__kassay_") ? "the host code" : binding->name;
    if (binding->service == NULL)
        return refuse_unknown(launcher, binding->name);
    if (++launcher->call.served > MOST_SERVED_CALLS)
        return false;

    Arguments arguments = {0};
    for (size_t i = 0; i < call->function->parameter_count && i < MOST_CALL_ARGUMENTS; i++) {
        arguments.bytes[i] = call->arguments[i];
        if (call->arguments[i].size <= sizeof(uint64_t))
            memcpy(&arguments.at[i], call->arguments[i].data, call->arguments[i].size);
    }
    uint64_t result = binding->service->serve(launcher, &arguments);
    if (call->result_size > 0)
        memcpy(call->result, &result, call->result_size < sizeof result ? call->result_size : sizeof result);
    return is_running(launcher) && !launcher->call.has_exited;
}

static bool serve_access(void *context, uint64_t address, void *bytes, size_t size, bool is_store, int line) {
    Launcher *launcher = context;
    launcher->line = line;
    launcher->api = "the host code";
    return host_access_outside(launcher, address, bytes, size, is_store);
}

static RunStatus load(Launcher *launcher) {
    Engine *engine = launcher->engine;
    Error cause;
    const PtxModule *ptx = launcher->ptx = ptx_parse(&launcher->arena, launcher->program.host_ptx, &cause);
    launcher->memory = simt_memory_new(SIMT_HOST_MEMORY, HOST_MEMORY_BYTES);
    launcher->host = ptx ? simt_program_new(ptx, launcher->memory, &cause) : NULL;
    if (launcher->host == NULL) {
        stop_unsupported(launcher, GAP_FEATURE, "the host code cannot be loaded: %s", cause.message);
        return launcher->status;
    }
    launcher->entry = ptx_find_function(ptx, KASSAY_ENTRY_SYMBOL);
    if (launcher->entry == NULL || !launcher->entry->is_defined) {
        error_format(&engine->error, "the host code's PTX lacks %s", KASSAY_ENTRY_SYMBOL);
        return RUN_BROKEN;
    }
    for (size_t i = 0; i < ptx->variable_count; i++) {
        Text declaration = ptx->variables[i]->text;
        if (text_find(declaration, 0, ".managed") < declaration.size) {
            stop_unsupported(launcher, GAP_FEATURE, "the __managed__ variable %s",
                             ptx_plain_name(&launcher->arena, ptx->variables[i]->name));
            return launcher->status;
        }
    }
    launcher->can_overlap_work = can_overlap_work(ptx);
    launcher->bindings = ARENA_ARRAY(&launcher->arena, Binding, ptx->function_count);
    launcher->kernels = ARENA_ARRAY(&launcher->arena, Kernel *, ptx->function_count);
    launcher->variable_addresses = ARENA_ARRAY(&launcher->arena, uint64_t, ptx->variable_count);
    SimtRegion arguments = {.name = "the arguments", .size = MOST_ENTRY_ARGUMENTS * sizeof(KassayArgument)};
    launcher->arguments_address = simt_allocate(launcher->memory, &arguments);
    return engine->ops->load(engine, &launcher->program.image, &launcher->module);
}

RunStatus launcher_new(Engine *engine, const LauncherProgram *program, Launcher **launcher) {
    *launcher = memory_new(1, sizeof **launcher);
    (*launcher)->engine = engine;
    (*launcher)->program = *program;
    RunStatus status = load(*launcher);
    if (status != RUN_OK) {
        launcher_free(*launcher);
        *launcher = NULL;
    }
    return status;
}

void launcher_free(Launcher *launcher) {
    if (launcher == NULL)
        return;
    size_t count = launcher->blocks.count;
    Block **blocks = blocks_list(&launcher->arena, &launcher->blocks);
    for (size_t i = 0; i < count; i++)
        release_block(launcher, blocks[i]);
    if (launcher->module)
        launcher->engine->ops->unload(launcher->engine, launcher->module);
    simt_program_free(launcher->host);
    simt_memory_free(launcher->memory);
    arena_free(&launcher->call.arena);
    arena_free(&launcher->arena);
    free(launcher);
}

RunStatus launcher_find_variable(Launcher *launcher, const char *symbol, uint64_t *address) {
    return launcher->engine->ops->find_variable(launcher->engine, launcher->module, symbol, address);
}

static uint64_t operation_budget(const CallArgument *arguments, size_t argument_count) {
    if (argument_count == 0)
        return PROGRAM_OPERATIONS;
    double rows = 0;
    for (size_t i = 0; i < argument_count; i++) {
        const KassayArgument *value = &arguments[i].value;
        double leading = 1;
        for (int axis = 0; axis + 1 < value->rank; axis++)
            leading *= (double)value->shape[axis];
        double last = value->rank > 0 ? (double)value->shape[value->rank - 1] : (double)value->integer;
        rows = leading > rows ? leading : rows;
        rows = last > rows ? last : rows;
    }
    double budget = BASE_OPERATIONS + OPERATIONS_FOR_EACH_ROW * rows;
    return budget < MOST_OPERATIONS ? (uint64_t)budget : MOST_OPERATIONS;
}

/* Gives the bytes of the inputs. */
static uint64_t lend_arguments(Launcher *launcher, const CallArgument *arguments, size_t argument_count) {
    uint64_t input_bytes = 0;
    for (size_t i = 0; i < argument_count; i++) {
        const CallArgument *argument = &arguments[i];
        host_write(launcher, launcher->arguments_address + i * sizeof argument->value, &argument->value,
                   sizeof argument->value);
        if (argument->bytes == 0 || argument->value.address == 0)
            continue;
        input_bytes += argument->is_input ? argument->bytes : 0;
        Block *block = blocks_add(&launcher->blocks, argument->is_input ? BLOCK_INPUT : BLOCK_OUTPUT,
                                  argument->value.address, argument->bytes);
        if (block == NULL)
            continue;
        snprintf(block->name, sizeof block->name, "%s", argument->name);
        *ARENA_PUSH(&launcher->call.arena, launcher->call.lent, launcher->call.lent_count) = block;
    }
    return input_bytes;
}

static void report_long_run(Launcher *launcher, uint64_t input_bytes) {
    launcher->line = 0;
    bool has_read_inputs = launcher->call.report.bytes_read_back * HOST_COMPUTE_SHARE > input_bytes;
    if (has_read_inputs && !launcher->call.is_whole_program)
        proceed(launcher, RUN_UNCOVERED);
    else if (launcher->call.is_whole_program || launcher->call.python || input_bytes > SMALL_INPUT_BYTES)
        stop_unsupported(launcher, GAP_LIMIT, "the host code does more work than kassay interprets");
    else
        stop_with_error(
            launcher, "timeout", "Look for a loop in the host code whose condition never changes.",
            "the host code was still running after %d million instructions", CALL_STEPS / 1000000);
}

RunStatus launcher_call(Launcher *launcher, const CallArgument *arguments, size_t argument_count,
                        CallReport *report) {
    *report = (CallReport){0};
    if (argument_count > MOST_ENTRY_ARGUMENTS) {
        error_format(&launcher->engine->error, "a launcher takes at most %d arguments", MOST_ENTRY_ARGUMENTS);
        return RUN_BROKEN;
    }
    CallState *call = &launcher->call;
    launcher->status = RUN_OK;
    launcher->api = "the host code";
    call->is_whole_program = argument_count == 0 && call->python == NULL;
    call->most_operations = call->python ? PYTHON_OPERATIONS : operation_budget(arguments, argument_count);
    uint64_t input_bytes = lend_arguments(launcher, arguments, argument_count);

    uint64_t steps = call->is_whole_program ? PROGRAM_STEPS : CALL_STEPS;
    SimtHost host = {.call = serve_call, .access = serve_access, .context = launcher};
    SimtStatus status = simt_call(launcher->host, launcher->entry, &launcher->arguments_address, 1, &host,
                                  &steps, launcher->engine->findings);
    if (status == SIMT_OUT_OF_STEPS || call->served > MOST_SERVED_CALLS)
        report_long_run(launcher, input_bytes);
    else if (status != SIMT_FINISHED && !call->has_exited)
        proceed(launcher, RUN_STOPPED);
    finish_stream(launcher, EVERY_STREAM);
    flush_managed_memory(launcher);
    *report = call->report;
    return launcher->status;
}

RunStatus launcher_end_call(Launcher *launcher) {
    bool ended_well = is_running(launcher);
    launcher->status = RUN_OK;
    for (size_t i = 0; i < launcher->call.lent_count; i++)
        release_block(launcher, launcher->call.lent[i]);
    collect_tensors(launcher);
    /* After a fault the device may be past reading. */
    if (ended_well)
        collect_leaks(launcher);
    arena_free(&launcher->call.arena);
    launcher->call = (CallState){0};
    return launcher->status;
}
