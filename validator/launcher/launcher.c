/* A launcher's life: loading it, and calling its entry. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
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

static RunStatus load(Launcher *launcher) {
    Engine *engine = launcher->engine;
    Error cause;
    const PtxModule *ptx = launcher->ptx = ptx_parse(&launcher->arena, launcher->program.host_ptx, &cause);
    if (ptx == NULL) {
        stop_unsupported(launcher, GAP_FEATURE, "the host code cannot be loaded: %s", cause.message);
        return launcher->status;
    }
    launcher->kernels = ARENA_ARRAY(&launcher->arena, Kernel *, ptx->function_count);
    launcher->variable_addresses = ARENA_ARRAY(&launcher->arena, uint64_t, ptx->variable_count);
    RunStatus status = launcher->host->open(launcher);
    return status == RUN_OK ? engine->ops->load(engine, &launcher->program.image, &launcher->module) : status;
}

RunStatus launcher_new(Engine *engine, const LauncherProgram *program, Launcher **launcher) {
    *launcher = memory_new(1, sizeof **launcher);
    (*launcher)->engine = engine;
    (*launcher)->program = *program;
    (*launcher)->host = program->native ? &native_host : &interpreted_host;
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
    launcher->host->close(launcher);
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
        stop_unsupported(launcher, GAP_LIMIT, "the host code does more work than kassay allows it");
    else
        stop_with_error(launcher, "timeout",
                        "Look for a loop in the host code whose condition never changes.",
                        "the host code was still running after %s", launcher->host->budget);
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

    KassayArgument values[MOST_ENTRY_ARGUMENTS];
    for (size_t i = 0; i < argument_count; i++)
        values[i] = arguments[i].value;
    HostEnding ending = launcher->host->enter(launcher, values, argument_count);
    if (ending == HOST_OVERRAN || call->served > MOST_SERVED_CALLS)
        report_long_run(launcher, input_bytes);
    else if (ending != HOST_RETURNED && !call->has_exited)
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
