#include "validator/pytorch/extensions/mirrors.h"

#include "base/json.h"
#include "validator/engine/cpu.h"

enum {
    LARGEST_TRUE_REALS = 1 << 20,
    LARGEST_COPY = 128 << 20
};

static RunStatus move_bytes(Engine *to, uint64_t to_address, Engine *from, uint64_t from_address,
                            uint64_t size) {
    if (size > LARGEST_COPY)
        return RUN_UNCOVERED;
    SCOPED_BUFFER(bytes);
    RunStatus status = from->ops->read(from, buffer_extend(&bytes, size), from_address, size);
    return status == RUN_OK ? to->ops->write(to, to_address, bytes.data, size) : status;
}

static Mirror new_mirror(const Mirrors *mirrors, const CallArgument *storage) {
    Mirror mirror = {.held = storage->value.address, .bytes = storage->bytes};
    Engine *engine = &mirrors->testbed->engine;
    ElementType type = (ElementType)storage->value.type;
    mirror.is_made_up = mirrors->makes_up_data && storage->bytes > LARGEST_TRUE_REALS && type <= ELEMENT_E5M2;
    if (!mirror.is_made_up) {
        engine->ops->allocate(engine, storage->bytes, storage->name, &mirror.placed);
        return mirror;
    }
    InputRecipe recipe = {.type = type,
                          .count = storage->bytes / (uint64_t)bytes_of_element(type),
                          .distribution = {VALUES_UNIFORM, 0.25, 1},
                          .seed = mirrors->count};
    mirror.placed = cpu_testbed_fill(mirrors->testbed, storage->name, &recipe, false);
    return mirror;
}

static const Mirror *mirror_of(Mirrors *mirrors, const CallArgument *storage) {
    for (size_t i = 0; i < mirrors->count; i++)
        if (mirrors->items[i].held == storage->value.address && mirrors->items[i].bytes == storage->bytes)
            return &mirrors->items[i];
    Mirror made = new_mirror(mirrors, storage);
    Mirror *kept = ARENA_PUSH(&mirrors->arena, mirrors->items, mirrors->count);
    *kept = made;
    return kept;
}

RunStatus mirrors_fetch(Mirrors *mirrors, Call *call) {
    RunStatus status = RUN_OK;
    for (size_t i = 0; i < call->storage_count && status == RUN_OK; i++) {
        if (call->held[i].bytes == 0)
            continue;
        const Mirror *mirror = mirror_of(mirrors, &call->held[i]);
        call->placed[i].value.address = mirror->placed;
        if (mirror->placed == 0)
            return RUN_UNCOVERED;
        if (!mirror->is_made_up)
            status = move_bytes(&mirrors->testbed->engine, mirror->placed, mirrors->python, mirror->held,
                                mirror->bytes);
    }
    return status;
}

/* Where Python has the block: among the call's storages, or else in a copy that it owns from now on. */
static RunStatus hand_over(Mirrors *mirrors, const Call *call, Mirror *block) {
    for (size_t i = 0; i < call->storage_count; i++)
        if (call->placed[i].value.address == block->placed)
            block->held = call->held[i].value.address;
    if (block->held != 0 || block->bytes == 0)
        return RUN_OK;
    Engine *python = mirrors->python;
    RunStatus status = python->ops->allocate(python, block->bytes, "a result", &block->held);
    if (status == RUN_OK)
        status = move_bytes(python, block->held, &mirrors->testbed->engine, block->placed, block->bytes);
    return status == RUN_OK ? python->ops->release(python, block->held) : status;
}

RunStatus mirrors_return(Mirrors *mirrors, Call *call) {
    RunStatus status = RUN_OK;
    for (size_t i = 0; i < call->storage_count && status == RUN_OK; i++)
        if (call->held[i].bytes > 0)
            status = move_bytes(mirrors->python, call->held[i].value.address, &mirrors->testbed->engine,
                                call->placed[i].value.address, call->held[i].bytes);
    for (size_t i = 0; i < json_array_size(call->returned) && status == RUN_OK; i++) {
        json_t *tensor = json_array_get(call->returned, i);
        Mirror block = {.placed = (uint64_t)json_get_integer(tensor, "block", 0),
                        .bytes = (uint64_t)json_get_integer(tensor, "block_bytes", 0)};
        if (block.placed == 0)
            continue;
        status = hand_over(mirrors, call, &block);
        uint64_t address = (uint64_t)json_get_integer(tensor, "address", 0) - block.placed + block.held;
        json_object_set_new(tensor, "address", json_integer((json_int_t)address));
    }
    return status;
}
