/* The launch of a Triton kernel, which has no host code but Python. */
#include "validator/judge/python/hosting.h"

typedef struct {
    LaunchAsk ask;
    Text parameters;
} TritonLaunch;

/* Triton's own last parameters stay null. */
static Text place_parameters(KernelCall *call, const TritonLaunch *given, const PtxFunction *kernel) {
    size_t size = ptx_parameter_offset(kernel, kernel->parameter_count);
    char *placed = arena_new(&call->arena, size + 1, 1);
    memcpy(placed, given->parameters.data, given->parameters.size < size ? given->parameters.size : size);
    for (const Pointer *pointer = given->ask.pointers; pointer < given->ask.pointers + given->ask.pointer_count; pointer++) {
        uint64_t address;
        if (pointer->offset + sizeof address > size || pointer->storage >= call->ask->storage_count)
            continue;
        memcpy(&address, placed + pointer->offset, sizeof address);
        address += call->storages[pointer->storage].value.address;
        memcpy(placed + pointer->offset, &address, sizeof address);
    }
    return (Text){placed, size};
}

static bool fits_target(const LaunchAsk *ask, const Target *target, Findings *findings) {
    if (ask->threads < 1 || ask->threads > target->threads_per_block || ask->shared_bytes < 0 ||
        ask->shared_bytes > target->shared_per_block_opt_in)
        findings_error(findings, "invalid_launch", 0, "Use fewer warps, stages or smaller blocks.",
                       "%s cannot launch %s", target->name, ask->function);
    for (size_t axis = 0; axis < 3; axis++)
        if (ask->grid[axis] < 1 || ask->grid[axis] > target->grid_limit[axis])
            findings_error(findings, "invalid_launch", 0, "Put the long side of the grid on its first axis.",
                           "%s is launched with %lld programs on axis %zu; %s allows %d", ask->function,
                           (long long)ask->grid[axis], axis, target->name, target->grid_limit[axis]);
    return !findings_first_error(findings);
}

static RunStatus load(Program *program, Module *module) {
    Engine *engine = &program->testbed->engine;
    Error cause;
    module->ptx = ptx_parse(&program->arena, module->program.image.ptx, &cause);
    if (module->ptx)
        return engine->ops->load(engine, &module->program.image, &module->kernels);
    findings_unsupported(engine->findings, GAP_FEATURE, 0, NULL, "kassay cannot read Triton's PTX: %s", cause.message);
    return RUN_STOPPED;
}

static RunStatus launch_kernel(KernelCall *call, void *context) {
    const TritonLaunch *given = context;
    const LaunchAsk *ask = &given->ask;
    Engine *engine = &call->program->testbed->engine;
    Module *module = call->module;
    RunStatus status = module->kernels ? RUN_OK : load(call->program, module);
    if (status != RUN_OK)
        return status;
    const PtxFunction *kernel = ptx_find_function(module->ptx, ask->function);
    if (kernel == NULL || !kernel->is_kernel || !kernel->is_defined)
        return peer_refuse(&call->program->peer, "a launch of a kernel that was never built");
    if (!fits_target(ask, module->program.target, engine->findings))
        return RUN_STOPPED;
    Launch *launch = ARENA_NEW(&call->arena, Launch);
    *launch = (Launch){
        .symbol = kernel->name,
        .grid = {(uint32_t)ask->grid[0], (uint32_t)ask->grid[1], (uint32_t)ask->grid[2]},
        .block = {(uint32_t)ask->threads, 1, 1},
        .shared_bytes = (uint32_t)ask->shared_bytes,
        .parameters = place_parameters(call, given, kernel),
    };
    call->report = (CallReport){.launches = launch, .launch_count = 1};
    return engine->ops->launch(engine, module->kernels, launch);
}

RunStatus serve_launch(void *context, const json_t *details, Text blob) {
    TritonLaunch given = {.parameters = blob};
    KernelCall call = {.program = context, .ask = &given.ask.call};
    RunStatus status = peer_read(&call.program->peer, &call.arena, launch_ask_fields, details, &given.ask);
    call.function = given.ask.function;
    if (status == RUN_OK)
        status = kernel_call_serve(&call, launch_kernel, &given);
    arena_free(&call.arena);
    return status;
}
