/* What a launcher's runtime asks of the card. */
#include "validator/engine/gpu/card.h"

#include <stdlib.h>
#include <string.h>

#include "validator/engine/gpu/room.h"

struct EngineModule {
    CUmodule handle;
    bool trusted;
};

static RunStatus gpu_load(Engine *engine, const KernelImage *image, EngineModule **module) {
    Card *card = card_of(engine);
    CUmodule handle = NULL;
    CUresult result = card->driver->cuModuleLoadData(&handle, image->cubin.data);
    if (result != CUDA_SUCCESS && !image->trusted && card_wait(card) == RUN_OK) {
        findings_unsupported(engine->findings, GAP_INSTRUCTION, 0, NULL,
                             "the card here cannot load the kernels (%s)",
                             driver_error_name(card->driver, result));
        return RUN_STOPPED;
    }
    if (result != CUDA_SUCCESS)
        return card_check(card, result, "loading a module");
    *module = memory_new(1, sizeof **module);
    **module = (EngineModule){.handle = handle, .trusted = image->trusted};
    return RUN_OK;
}

static void gpu_unload(Engine *engine, EngineModule *module) {
    Card *card = card_of(engine);
    if (module && !card->is_spent && card_wait(card) == RUN_OK)
        card->driver->cuModuleUnload(module->handle);
    if (module && !module->trusted)
        textures_destroy_all(card);
    free(module);
}

static RunStatus gpu_find_variable(Engine *engine, EngineModule *module, const char *symbol,
                                   uint64_t *address) {
    Card *card = card_of(engine);
    CUdeviceptr found = 0;
    CUresult result = card->driver->cuModuleGetGlobal(&found, NULL, module->handle, symbol);
    *address = found;
    return result == CUDA_ERROR_NOT_FOUND ? RUN_OK : card_check(card, result, "finding a variable");
}

static RunStatus gpu_allocate(Engine *engine, uint64_t size, const char *name, uint64_t *address) {
    Slot *slot = NULL;
    RunStatus status = slots_take(card_of(engine), size, name, NULL, &slot);
    *address = slot ? slot->address : 0;
    return status;
}

static RunStatus gpu_release(Engine *engine, uint64_t address) {
    Card *card = card_of(engine);
    Slot *slot = slots_find(card, address);
    if (slot == NULL || card->is_spent)
        return RUN_OK;
    if (card->held_count > 0) {
        slot->is_released = true;
        return RUN_OK;
    }
    RunStatus status = card->in_call ? slots_inspect(card, slot) : RUN_OK;
    return status == RUN_OK ? slots_give_back(card, slot) : status;
}

static RunStatus gpu_write(Engine *engine, uint64_t to, const void *bytes, size_t size) {
    return card_submit(card_of(engine), &(Work){.kind = WORK_WRITE, .to = to, .bytes = {bytes, size}});
}

static RunStatus gpu_read(Engine *engine, void *bytes, uint64_t from, size_t size) {
    Card *card = card_of(engine);
    if (card->in_call) {
        CallFacts *facts = &card->testbed.facts;
        facts->bytes_read_back += engine->is_converting ? 0 : size;
        facts->lacks_conversions |= engine->is_converting;
        facts->was_live = true;
        if (facts->bytes_read_back > card->call.most_read_back)
            return RUN_UNCOVERED;
    }
    RunStatus status = card_flush(card);
    return status == RUN_OK ? card_read(card, bytes, from, size) : status;
}

static RunStatus gpu_copy(Engine *engine, uint64_t to, uint64_t from, size_t size) {
    return card_submit(card_of(engine), &(Work){.kind = WORK_COPY, .to = to, .from = from, .count = size});
}

static RunStatus gpu_fill(Engine *engine, uint64_t to, uint32_t pattern, size_t width, size_t count) {
    Work work = {.kind = WORK_FILL, .to = to, .pattern = pattern, .width = width, .count = count};
    return card_submit(card_of(engine), &work);
}

/* The driver gives a kernel's stack to every thread that the card could hold, which can be tens of gigabytes.
 */
static bool has_room_for_stacks(const Card *card, CUfunction function) {
    enum {
        USUAL_STACK_BYTES = 1024 /* The context has these already. */
    };
    const Driver *driver = card->driver;
    int bytes = 0;
    driver->cuFuncGetAttribute(&bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function);
    if (bytes <= USUAL_STACK_BYTES)
        return true;
    uint64_t threads =
        (uint64_t)card->testbed.engine.sm_count *
        (uint64_t)driver_attribute(driver, card->device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    return threads * (uint64_t)bytes <= room_left(driver, card->device);
}

static RunStatus gpu_launch(Engine *engine, EngineModule *module, const Launch *launch) {
    Card *card = card_of(engine);
    Work work = {.kind = WORK_LAUNCH, .launch = *launch, .trusted = module->trusted};
    CUresult result = card->driver->cuModuleGetFunction(&work.function, module->handle, launch->symbol);
    if (result != CUDA_SUCCESS)
        return card_check(card, result, "finding a kernel");
    if (!module->trusted && !has_room_for_stacks(card, work.function)) {
        findings_unsupported(engine->findings, GAP_INSTRUCTION, launch->line,
                             "Keep large arrays out of local memory.",
                             "the kernel's local arrays need more memory than this machine can spare");
        return RUN_STOPPED;
    }
    /* The launcher's runtime has checked the opt-in. If this card lacks the room, the launch says so. */
    if (launch->shared_bytes > 0) {
        int bytes = (int)launch->shared_bytes;
        int allowed = 0;
        card->driver->cuFuncGetAttribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         work.function);
        if (bytes > allowed)
            card->driver->cuFuncSetAttribute(work.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             bytes);
    }
    return card_submit(card, &work);
}

/* The map has passed the rules that the driver documents, so a refusal is this card's own. */
static RunStatus gpu_encode_tensor_map(Engine *engine, const TensorMap *map, void *encoded) {
    const Driver *driver = card_of(engine)->driver;
    cuuint32_t steps[MOST_TENSOR_RANK];
    for (size_t axis = 0; axis < MOST_TENSOR_RANK; axis++)
        steps[axis] = map->steps[axis];
    void *address;
    memcpy(&address, &map->address, sizeof address);
    CUtensorMap made = {0};
    CUresult result = driver->cuTensorMapEncodeTiled(&made, map->type, map->rank, address, map->sizes,
                                                     map->strides, map->box, steps, map->interleave,
                                                     map->swizzle, map->promotion, map->fills_nan);
    memcpy(encoded, &made, TENSOR_MAP_BYTES);
    if (result == CUDA_SUCCESS)
        return RUN_OK;
    findings_unsupported(engine->findings, GAP_INSTRUCTION, 0, NULL,
                         "the card here refuses a tensor map (%s)", driver_error_name(driver, result));
    return RUN_STOPPED;
}

const EngineOps card_engine_ops = {
    .load = gpu_load,
    .unload = gpu_unload,
    .find_variable = gpu_find_variable,
    .allocate = gpu_allocate,
    .release = gpu_release,
    .write = gpu_write,
    .read = gpu_read,
    .copy = gpu_copy,
    .fill = gpu_fill,
    .launch = gpu_launch,
    .encode_tensor_map = gpu_encode_tensor_map,
    .create_texture = textures_create,
};
