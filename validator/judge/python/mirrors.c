/* The engine's copies of Python's storages. A small one keeps its address from call to call, so a pointer to
 * a weight that host code has kept stays good. */
#include "base/json.h"
#include "validator/engine/cpu.h"
#include "validator/judge/python/hosting.h"
#include "validator/launcher/tensors.h"

enum {
    MOST_KEPT_MIRRORS = 96,
    LARGEST_KEPT_BYTES = 64 << 20,
    MOST_KEPT_BYTES = 128 << 20
};

/* Zeros are the safest indices. */
uint64_t mirror_made_up(Testbed *testbed, const char *name, int type, uint64_t bytes) {
    const TensorType *known = tensor_type(type);
    InputRecipe recipe = {ELEMENT_U8, bytes, {VALUES_INTEGER, 0, 0}, .seed = bytes};
    if (known && known->is_real && bytes % (uint64_t)known->size == 0)
        recipe = (InputRecipe){
            known->element, bytes / (uint64_t)known->size, {VALUES_UNIFORM, 0.25, 1}, .seed = bytes};
    return cpu_testbed_fill(testbed, name, &recipe, false);
}

static Mirror *find_mirror(const Program *program, const Storage *storage) {
    for (Mirror *mirror = program->mirrors; mirror < program->mirrors + program->mirror_count; mirror++)
        if (mirror->address && mirror->identity == storage->identity && mirror->bytes == storage->bytes)
            return mirror;
    return NULL;
}

static Mirror *free_mirror(Program *program) {
    for (Mirror *mirror = program->mirrors; mirror < program->mirrors + program->mirror_count; mirror++)
        if (mirror->address == 0)
            return mirror;
    return ARENA_PUSH(&program->arena, program->mirrors, program->mirror_count);
}

static RunStatus release(Engine *engine, Mirror *mirror) {
    uint64_t address = mirror->address;
    *mirror = (Mirror){0};
    return engine->ops->release(engine, address);
}

/* An unwritten storage gets new memory, which is poison and which the CPU engine knows to be unwritten. */
static RunStatus place(Program *program, const Storage *storage, uint64_t *address) {
    Engine *engine = &program->testbed->engine;
    Mirror *mirror = find_mirror(program, storage);
    RunStatus status = mirror && storage->is_unwritten ? release(engine, mirror) : RUN_OK;
    if (mirror == NULL || mirror->address == 0) {
        mirror = free_mirror(program);
        *mirror = (Mirror){storage->identity, storage->bytes,
                           .is_kept = !storage->is_hollow && !program->testbed->is_unwatched &&
                                      storage->bytes <= LARGEST_KEPT_BYTES};
        if (storage->is_hollow && !storage->is_unwritten)
            mirror->address = mirror_made_up(program->testbed, storage->name, storage->type, storage->bytes);
        else if (status == RUN_OK)
            status = engine->ops->allocate(engine, storage->bytes, storage->name, &mirror->address);
    }
    mirror->last_use = ++program->uses;
    *address = mirror->address;
    return program_require_room(engine, status, *address);
}

/* In a sample of a task, the task's own buffer is used, so that its values are those that a launcher meets.
 */
static uint64_t given_address(const Program *program, const Storage *storage) {
    const Call *call = program->call;
    bool is_given =
        call && storage->is_hollow && storage->given >= 0 && (size_t)storage->given < call->argument_count;
    return is_given && call->arguments[storage->given].bytes == storage->bytes
               ? call->arguments[storage->given].value.address
               : 0;
}

RunStatus mirrors_fetch(KernelCall *call) {
    Moves moves = {0};
    RunStatus status = RUN_OK;
    for (size_t i = 0; i < call->ask->storage_count && status == RUN_OK; i++) {
        const Storage *storage = &call->ask->storages[i];
        uint64_t address = given_address(call->program, storage);
        if (address == 0 && storage->bytes > 0)
            status = place(call->program, storage, &address);
        call->storages[i] = (CallArgument){storage->name, .value.address = address, .bytes = storage->bytes};
        if (!storage->is_hollow && !storage->is_unwritten)
            moves_add(&call->arena, &moves, i, address, storage->bytes);
    }
    return status == RUN_OK ? moves_from_python(&call->program->peer, moves) : status;
}

static void add_return(KernelCall *call, Moves *moves, size_t buffer, const char *name, uint64_t address,
                       uint64_t bytes) {
    Testbed *testbed = call->program->testbed;
    if (call->setup.mode == CALL_SAMPLED)
        return;
    if (testbed->ops->spoil_tainted)
        testbed->ops->spoil_tainted(testbed, name, address, bytes, &call->program->tainted);
    moves_add(&call->arena, moves, buffer, address, bytes);
}

/* Without its kernels, a result that host code only cleared must not pass for one that they computed. */
static RunStatus poison_if_idle(KernelCall *call, const json_t *tensor, uint64_t block, uint64_t bytes) {
    Engine *engine = &call->program->testbed->engine;
    bool is_idle = call->drops_launches && call->setup.mode != CALL_SAMPLED &&
                   call->report.launch_count > 0 && !json_get_bool(tensor, "is_library_result", false);
    return is_idle ? engine->ops->fill(engine, block, SIMT_POISON, 1, bytes) : RUN_OK;
}

/* The block is one of the call's storages, or one that an earlier result lies in, or else a new buffer. */
static RunStatus return_tensor(KernelCall *call, json_t *tensor, Moves *moves) {
    uint64_t block = (uint64_t)json_get_integer(tensor, "block", 0),
             bytes = (uint64_t)json_get_integer(tensor, "bytes", 0);
    size_t buffer = call->next_buffer;
    for (size_t i = 0; i < call->ask->storage_count; i++)
        buffer = bytes > 0 && call->storages[i].value.address == block ? i : buffer;
    for (size_t i = 0; i < moves->count; i++)
        buffer = bytes > 0 && moves->items[i].address == block ? moves->items[i].piece.buffer : buffer;
    json_object_set_new(tensor, "buffer", json_integer((json_int_t)buffer));
    bool is_new = buffer == call->next_buffer;
    call->next_buffer += is_new;
    if (!is_new || bytes == 0)
        return RUN_OK;
    add_return(call, moves, buffer, "a returned tensor", block, bytes);
    return poison_if_idle(call, tensor, block, bytes);
}

RunStatus mirrors_return(KernelCall *call) {
    Moves moves = {0};
    RunStatus status = RUN_OK;
    for (size_t i = 0; i < call->ask->storage_count; i++)
        if (call->storages[i].bytes > 0)
            add_return(call, &moves, i, call->storages[i].name, call->storages[i].value.address,
                       call->storages[i].bytes);
    for (size_t i = 0; i < json_array_size(call->returned) && status == RUN_OK; i++)
        if (json_object_get(json_array_get(call->returned, i), "block"))
            status = return_tensor(call, json_array_get(call->returned, i), &moves);
    return status == RUN_OK ? moves_to_python(&call->program->peer, moves) : status;
}

static bool is_worth_keeping(const Program *program, const Mirror *mirror) {
    uint64_t newer = 0, newer_bytes = 0;
    for (const Mirror *other = program->mirrors; other < program->mirrors + program->mirror_count; other++) {
        bool is_newer = other->is_kept && other->last_use > mirror->last_use;
        newer += is_newer;
        newer_bytes += is_newer ? other->bytes : 0;
    }
    return mirror->is_kept && newer < MOST_KEPT_MIRRORS && newer_bytes < MOST_KEPT_BYTES;
}

RunStatus mirrors_trim(Program *program, bool keeps_some) {
    RunStatus status = RUN_OK;
    for (Mirror *mirror = program->mirrors; mirror < program->mirrors + program->mirror_count; mirror++)
        if (mirror->address && !(keeps_some && is_worth_keeping(program, mirror)))
            status = first_failure(status, release(&program->testbed->engine, mirror));
    return status;
}
