#include "validator/pytorch/extensions/calls.h"

#include <string.h>

#include "base/json.h"
#include "validator/launcher/tensors.h"

bool call_read(const json_t *request, Text parameters, Call *call) {
    const json_t *storages = json_object_get(request, "storages");
    *call = (Call){.request = request, .parameters = parameters, .storage_count = json_array_size(storages)};
    if (call->storage_count > MOST_ENTRY_ARGUMENTS)
        return false;
    for (size_t i = 0; i < call->storage_count; i++) {
        const json_t *storage = json_array_get(storages, i);
        const TensorType *type = tensor_type((int)json_get_integer(storage, "type", -1));
        call->held[i] = call->placed[i] = (CallArgument){
            .name = json_get_string(storage, "name", "a tensor"),
            .value = {.address = (uint64_t)json_get_integer(storage, "address", 0),
                      .type = (int)(type ? type->element : ELEMENT_TYPE_COUNT)},
            .bytes = (uint64_t)json_get_integer(storage, "bytes", 0),
        };
    }
    return true;
}

uint64_t call_lent_bytes(const Call *call) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < call->storage_count; i++)
        bytes += call->held[i].bytes;
    return bytes;
}

static RunStatus call_function(Call *call, Engine *engine, Instance *instance, Arena *arena) {
    RunStatus status =
        instance->launcher ? RUN_OK : launcher_new(engine, &instance->program, &instance->launcher);
    PythonCall *python = ARENA_NEW(arena, PythonCall);
    *python = (PythonCall){
        .function = json_get_string(call->request, "function", ""),
        .arguments = json_object_get(call->request, "arguments"),
        .keywords = json_object_get(call->request, "keywords"),
        .storages = call->placed,
        .storage_count = call->storage_count,
        .returned = call->returned,
    };
    return status == RUN_OK ? launcher_call_from_python(instance->launcher, python, &call->report) : status;
}

/* Moves each pointer to the engine's copy of its storage. Triton's own last parameters stay null. */
static Text place_parameters(const Call *call, const PtxFunction *kernel, Arena *arena) {
    size_t size = ptx_parameter_offset(kernel, kernel->parameter_count);
    char *placed = arena_new(arena, size + 1, 1);
    memcpy(placed, call->parameters.data, call->parameters.size < size ? call->parameters.size : size);
    const json_t *pointers = json_object_get(call->request, "pointers");
    for (size_t i = 0; i < json_array_size(pointers); i++) {
        size_t offset = (size_t)json_get_integer(json_array_get(pointers, i), "offset", -1);
        size_t storage = (size_t)json_get_integer(json_array_get(pointers, i), "storage", -1);
        uint64_t address;
        if (offset >= size || size - offset < sizeof address || storage >= call->storage_count)
            continue;
        memcpy(&address, placed + offset, sizeof address);
        address += call->placed[storage].value.address - call->held[storage].value.address;
        memcpy(placed + offset, &address, sizeof address);
    }
    return (Text){placed, size};
}

/* Triton has checked the block and the shared memory against the target. */
static bool read_grid(const json_t *grid, const Target *target, Launch *launch, Findings *findings) {
    for (size_t axis = 0; axis < 3; axis++) {
        json_int_t blocks = json_integer_value(json_array_get(grid, axis));
        launch->grid[axis] = (uint32_t)blocks;
        if (blocks >= 1 && blocks <= target->grid_limit[axis])
            continue;
        findings_error(findings, "invalid_launch", 0, "Put the long side of the grid on its first axis.",
                       "%s is launched with %lld programs on axis %zu; %s allows %d", launch->symbol, blocks,
                       axis, target->name, target->grid_limit[axis]);
        return false;
    }
    return true;
}

static RunStatus load_kernels(Engine *engine, Instance *instance) {
    Error cause;
    instance->ptx = ptx_parse(&instance->arena, instance->program.image.ptx, &cause);
    if (instance->ptx)
        return engine->ops->load(engine, &instance->program.image, &instance->kernels);
    findings_unsupported(engine->findings, GAP_FEATURE, 0, NULL, "kassay cannot read Triton's PTX: %s",
                         cause.message);
    return RUN_STOPPED;
}

static RunStatus launch_kernel(Call *call, Engine *engine, Instance *instance, Arena *arena) {
    RunStatus status = instance->ptx ? RUN_OK : load_kernels(engine, instance);
    if (status != RUN_OK) {
        instance->ptx = NULL;
        return status;
    }
    const Target *target = instance->program.target;
    const PtxFunction *kernel =
        ptx_find_function(instance->ptx, json_get_string(call->request, "function", ""));
    int64_t threads = json_get_integer(call->request, "threads", 0);
    int64_t shared_bytes = json_get_integer(call->request, "shared_bytes", 0);
    if (kernel == NULL || threads < 1 || threads > target->threads_per_block || shared_bytes < 0 ||
        shared_bytes > target->shared_per_block_opt_in) {
        findings_error(engine->findings, "invalid_launch", 0, "Use fewer warps, stages or smaller blocks.",
                       "%s cannot launch this kernel", target->name);
        return RUN_STOPPED;
    }
    call->launch = (Launch){.symbol = kernel->name,
                            .block = {(uint32_t)threads, 1, 1},
                            .shared_bytes = (uint32_t)shared_bytes,
                            .parameters = place_parameters(call, kernel, arena)};
    if (!read_grid(json_object_get(call->request, "grid"), target, &call->launch, engine->findings))
        return RUN_STOPPED;
    call->report = (CallReport){.launches = &call->launch, .launch_count = 1};
    return engine->ops->launch(engine, instance->kernels, &call->launch);
}

RunStatus call_begin(Call *call, Engine *engine, Instance *instance) {
    Arena *arena = engine->findings->arena;
    json_array_clear(call->returned);
    call->report = (CallReport){0};
    return (instance->program.host_ptx.size > 0 ? call_function : launch_kernel)(call, engine, instance,
                                                                                 arena);
}

RunStatus call_end(Instance *instance, RunStatus status) {
    RunStatus ended = instance->launcher ? launcher_end_call(instance->launcher) : RUN_OK;
    return first_failure(status, ended);
}
