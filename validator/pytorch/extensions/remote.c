#include "validator/pytorch/extensions/remote.h"

#include <string.h>

#include "base/json.h"
#include "sandbox/message.h"
#include "validator/launcher/launcher.h"

enum {
    PIECE_BYTES = 16 << 20
};

static json_t *operation(const char *name, uint64_t address, uint64_t size) {
    return json_pack("{s:s, s:I, s:I}", "operation", name, "address", (json_int_t)address, "size",
                     (json_int_t)size);
}

static json_t *with(json_t *body, const char *key, json_t *value) {
    json_object_set_new(body, key, value);
    return body;
}

/* Takes over the body, as `ask` does. */
static RunStatus tell(Engine *engine, json_t *body, Text blob) {
    Message message = {.body = body, .blobs = {blob}};
    MessageStatus status = message_send(((Remote *)engine)->socket, &message, NO_DEADLINE, &engine->error);
    json_decref(body);
    return status == MESSAGE_OK ? RUN_OK : RUN_BROKEN;
}

/* Python raises the cause of a failed operation itself. Either result may be NULL. */
static RunStatus ask(Engine *engine, json_t *body, uint64_t *address, void *bytes, size_t size) {
    SCOPED_ARENA(arena);
    Message answer;
    if (tell(engine, with(body, "waits", json_true()), (Text){0}) != RUN_OK ||
        message_receive(((Remote *)engine)->socket, &arena, &answer, NO_DEADLINE, &engine->error) !=
            MESSAGE_OK)
        return RUN_BROKEN;
    json_auto_t *told = answer.body;
    if (json_get_bool(told, "failed", false) || answer.blobs[0].size != size)
        return RUN_STOPPED;
    if (address)
        *address = (uint64_t)json_get_integer(told, "address", 0);
    if (bytes)
        memcpy(bytes, answer.blobs[0].data, size);
    return RUN_OK;
}

/* Python was given the machine code when it asked for the build. */
static RunStatus remote_load(Engine *engine, const KernelImage *image, EngineModule **module) {
    (void)engine;
    (void)image;
    *module = NULL;
    return RUN_OK;
}

static RunStatus remote_find_variable(Engine *engine, EngineModule *module, const char *symbol,
                                      uint64_t *address) {
    (void)module;
    return ask(engine, with(operation("find", 0, 0), "symbol", json_from_string(symbol)), address, NULL, 0);
}

static RunStatus remote_allocate(Engine *engine, uint64_t size, const char *name, uint64_t *address) {
    (void)name;
    return ask(engine, operation("allocate", 0, size), address, NULL, 0);
}

static RunStatus remote_release(Engine *engine, uint64_t address) {
    return tell(engine, operation("release", address, 0), (Text){0});
}

static RunStatus remote_write(Engine *engine, uint64_t to, const void *bytes, size_t size) {
    RunStatus status = RUN_OK;
    for (size_t done = 0; done < size && status == RUN_OK; done += PIECE_BYTES) {
        Text piece = text_slice((Text){bytes, size}, done, done + PIECE_BYTES);
        status = tell(engine, operation("write", to + done, piece.size), piece);
    }
    return status;
}

static RunStatus remote_read(Engine *engine, void *bytes, uint64_t from, size_t size) {
    RunStatus status = RUN_OK;
    for (size_t done = 0; done < size && status == RUN_OK; done += PIECE_BYTES) {
        size_t piece = size - done < PIECE_BYTES ? size - done : PIECE_BYTES;
        status = ask(engine, operation("read", from + done, piece), NULL, (char *)bytes + done, piece);
    }
    return status;
}

static RunStatus remote_copy(Engine *engine, uint64_t to, uint64_t from, size_t size) {
    return tell(engine, with(operation("copy", to, size), "from", json_integer((json_int_t)from)), (Text){0});
}

static RunStatus remote_fill(Engine *engine, uint64_t to, uint32_t pattern, size_t width, size_t count) {
    json_t *body = with(operation("fill", to, count), "pattern", json_integer(pattern));
    return tell(engine, with(body, "width", json_integer((json_int_t)width)), (Text){0});
}

static RunStatus remote_assign(Engine *engine, const KassayTensor *to, const KassayTensor *from) {
    json_t *body = with(operation("assign", 0, 0), "to", tensor_layout_to_json(to));
    return tell(engine, with(body, "from", tensor_layout_to_json(from)), (Text){0});
}

static RunStatus remote_launch(Engine *engine, EngineModule *module, const Launch *launch) {
    (void)module;
    if (launch->cooperative || launch->cluster[0]) {
        findings_unsupported(engine->findings, GAP_FEATURE, launch->line, NULL,
                             "a cooperative launch, or one in clusters, from Python");
        return RUN_STOPPED;
    }
    const uint32_t *grid = launch->grid, *block = launch->block;
    json_t *body =
        with(operation("launch", 0, launch->shared_bytes), "symbol", json_from_string(launch->symbol));
    json_t *extents =
        json_pack("[i, i, i, i, i, i]", grid[0], grid[1], grid[2], block[0], block[1], block[2]);
    return tell(engine, with(body, "extents", extents), launch->parameters);
}

static const EngineOps remote_ops = {
    .load = remote_load,
    .find_variable = remote_find_variable,
    .allocate = remote_allocate,
    .release = remote_release,
    .write = remote_write,
    .read = remote_read,
    .copy = remote_copy,
    .fill = remote_fill,
    .launch = remote_launch,
    .assign = remote_assign,
};

Remote remote_of(int socket, int sm_count) {
    return (Remote){.engine = {.ops = &remote_ops, .sm_count = sm_count}, .socket = socket};
}
