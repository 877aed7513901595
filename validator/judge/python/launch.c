/* The launch of a kernel of Triton or CuTe DSL, whose host code has run in Python. */
#include "base/json.h"
#include "validator/judge/python/hosting.h"

enum {
    MOST_CLUSTER_BLOCKS = 8,
    MOST_LARGE_CLUSTER_BLOCKS = 16,
};

typedef struct {
    LaunchAsk ask;
    Text parameters;
} AskedLaunch;

static RunStatus encode_map(Engine *engine, char *place) {
    TensorMap map;
    char text[LONGEST_MAP_FAULT];
    memcpy(&map, place, sizeof map);
    const char *fault = tensor_map_fault(&map, text);
    if (fault == NULL)
        return engine->ops->encode_tensor_map(engine, &map, place);
    findings_error(engine->findings, "invalid_launch", 0,
                   "Take another path for the sizes that a descriptor cannot describe.",
                   "the driver would refuse a tensor descriptor: %s", fault);
    return RUN_STOPPED;
}

static RunStatus place_parameters(KernelCall *call, const AskedLaunch *given, Launch *launch) {
    const LaunchAsk *ask = &given->ask;
    size_t size = ptx_parameter_offset(launch->declaration, launch->declaration->parameter_count);
    if (size != given->parameters.size)
        return peer_refuse(&call->program->peer, "a launch with other parameters than its kernel's");
    char *placed = arena_new(&call->arena, size + 1, 1);
    memcpy(placed, given->parameters.data, size);
    launch->parameters = (Text){placed, size};
    RunStatus status = RUN_OK;
    for (const Pointer *pointer = ask->pointers;
         pointer < ask->pointers + ask->pointer_count && status == RUN_OK; pointer++) {
        uint64_t address;
        size_t end = pointer->offset + (pointer->begins_map ? (size_t)TENSOR_MAP_BYTES : sizeof address);
        if (end > size || pointer->storage >= call->ask->storage_count)
            return peer_refuse(&call->program->peer, "a pointer that is not among the parameters");
        memcpy(&address, placed + pointer->offset, sizeof address);
        address += call->storages[pointer->storage].value.address;
        memcpy(placed + pointer->offset, &address, sizeof address);
        if (pointer->begins_map)
            status = encode_map(&call->program->testbed->engine, placed + pointer->offset);
    }
    return status;
}

static double volume(const int64_t extents[3]) {
    return (double)extents[0] * (double)extents[1] * (double)extents[2];
}

static void check_extents(const LaunchAsk *ask, const Target *target, Findings *findings) {
    int most_clustered = target_has(target, "large_clusters") ? MOST_LARGE_CLUSTER_BLOCKS
                         : target_has(target, "clusters")     ? MOST_CLUSTER_BLOCKS
                                                              : 1;
    for (size_t axis = 0; axis < 3 && !findings_first_error(findings); axis++) {
        if (ask->grid[axis] < 1 || ask->grid[axis] > target->grid_limit[axis])
            findings_error(findings, "invalid_launch", 0, "Put the long side of the grid on its first axis.",
                           "%s is launched with %lld programs on axis %zu; %s allows %d", ask->function,
                           (long long)ask->grid[axis], axis, target->name, target->grid_limit[axis]);
        else if (ask->block[axis] < 1 || ask->block[axis] > target->block_limit[axis] ||
                 volume(ask->block) > target->threads_per_block)
            findings_error(findings, "invalid_launch", 0, "Use fewer warps.",
                           "%s is launched with a block of %.0f threads that %s does not allow",
                           ask->function, volume(ask->block), target->name);
        else if (ask->cluster[axis] < 1 || volume(ask->cluster) > most_clustered ||
                 ask->grid[axis] % ask->cluster[axis] != 0)
            findings_error(findings, "invalid_launch", 0, "Use smaller clusters, which divide the grid.",
                           "%s is launched in clusters of %.0f blocks; %s allows %d", ask->function,
                           volume(ask->cluster), target->name, most_clustered);
    }
}

/* A figure of the assembler's. */
static int resource_of(const Module *module, const char *symbol, const char *name) {
    for (size_t i = 0; i < json_array_size(module->program.kernels); i++) {
        const json_t *kernel = json_array_get(module->program.kernels, i);
        if (text_is(json_get_text(kernel, "symbol"), symbol))
            return (int)json_get_integer(kernel, name, 0);
    }
    return 0;
}

/* Gives how many blocks the engine holds at once, or 0 after an error. */
static uint32_t check_launch(const LaunchAsk *ask, const Module *module, Engine *engine) {
    const Target *target = module->program.target;
    Findings *findings = engine->findings;
    check_extents(ask, target, findings);
    if (findings_first_error(findings))
        return 0;
    double shared_bytes = (double)ask->shared_bytes + resource_of(module, ask->function, "shared_bytes");
    if (ask->shared_bytes < 0 || shared_bytes > target->shared_per_block_opt_in) {
        findings_error(findings, "arch_unsupported", 0, "Use smaller tiles or fewer stages.",
                       "%s is launched with %.0f bytes of shared memory; a block on %s has at most %d",
                       ask->function, shared_bytes, target->name, target->shared_per_block_opt_in);
        return 0;
    }
    int resident = engine->sm_count * target_resident_blocks(target, (int)volume(ask->block),
                                                             resource_of(module, ask->function, "registers"),
                                                             (size_t)shared_bytes);
    if (resident > 0 && !(ask->cooperative && volume(ask->grid) > resident))
        return (uint32_t)resident;
    findings_error(findings, "invalid_launch", 0, "Use fewer warps, or a smaller grid if it is cooperative.",
                   "only %d blocks of %s can be resident at once", resident, ask->function);
    return 0;
}

static RunStatus load(Program *program, Module *module) {
    Engine *engine = &program->testbed->engine;
    Error cause;
    module->ptx = ptx_parse(&program->arena, module->program.image.ptx, &cause);
    if (module->ptx)
        return engine->ops->load(engine, &module->program.image, &module->kernels);
    findings_unsupported(engine->findings, GAP_FEATURE, 0, NULL, "kassay cannot read the kernel's PTX: %s",
                         cause.message);
    return RUN_STOPPED;
}

static RunStatus launch_kernel(KernelCall *call, void *context) {
    const AskedLaunch *given = context;
    const LaunchAsk *ask = &given->ask;
    Engine *engine = &call->program->testbed->engine;
    Module *module = call->module;
    RunStatus status = module->kernels ? RUN_OK : load(call->program, module);
    if (status != RUN_OK)
        return status;
    const PtxFunction *kernel = ptx_find_function(module->ptx, ask->function);
    if (kernel == NULL || !kernel->is_kernel || !kernel->is_defined)
        return peer_refuse(&call->program->peer, "a launch of a kernel that was never built");
    Launch *launch = ARENA_NEW(&call->arena, Launch);
    *launch = (Launch){
        .symbol = kernel->name,
        .declaration = kernel,
        .shared_bytes = (uint32_t)ask->shared_bytes,
        .cooperative = ask->cooperative,
        .resident_blocks = check_launch(ask, module, engine),
    };
    if (launch->resident_blocks == 0)
        return RUN_STOPPED;
    for (size_t axis = 0; axis < 3; axis++) {
        launch->grid[axis] = (uint32_t)ask->grid[axis];
        launch->block[axis] = (uint32_t)ask->block[axis];
        launch->cluster[axis] = volume(ask->cluster) > 1 ? (uint32_t)ask->cluster[axis] : 0;
    }
    status = place_parameters(call, given, launch);
    call->report = (CallReport){.launches = launch, .launch_count = 1};
    return status == RUN_OK ? engine->ops->launch(engine, module->kernels, launch) : status;
}

RunStatus serve_launch(void *context, const json_t *details, Text blob) {
    AskedLaunch given = {.parameters = blob};
    KernelCall call = {.program = context, .ask = &given.ask.call};
    RunStatus status = peer_read(&call.program->peer, &call.arena, launch_ask_fields, details, &given.ask);
    call.function = given.ask.function;
    if (status == RUN_OK)
        status = kernel_call_serve(&call, launch_kernel, &given);
    arena_free(&call.arena);
    return status;
}
