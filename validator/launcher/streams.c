/* Streams, events and captured graphs. Work reaches the engine in the order in which host code submits it,
 * which is one of the orders that CUDA allows, so there is never anything to wait for. */
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    LAST_BUILT_IN_STREAM = 2, /* The default, the legacy and the per-thread stream. */
    LEGACY_STREAM = 1,
    MOST_GRAPH_BYTES = 16 << 20,
};

static void perform(Launcher *launcher, const Operation *operation) {
    launcher->line = operation->line;
    launcher->api = operation->api;
    if (!count_operation(launcher) || !flush_managed_memory(launcher))
        return;
    if (operation->kind == OPERATION_LAUNCH)
        perform_launch(launcher, &operation->request);
    else if (operation->kind == OPERATION_COPY)
        perform_copy(launcher, &operation->transfer);
    else
        perform_fill(launcher, &operation->transfer);
}

/* NULL has ended the call: CUDA's behaviour with such a handle is undefined. */
static Block *handle_of(Launcher *launcher, BlockKind kind, uint64_t handle) {
    static const char *const names[] = {
        [BLOCK_STREAM] = "stream", [BLOCK_EVENT] = "event", [BLOCK_GRAPH] = "graph"};
    Block *block = block_at(launcher, kind, handle);
    if (block == NULL)
        stop_with_error(
            launcher, "invalid_launch", "Create it before its first use, and destroy it after its last.",
            "the %s given to %s was never created, or has been destroyed", names[kind], launcher->api);
    return block;
}

static bool check_stream(Launcher *launcher, uint64_t stream) {
    return stream <= LAST_BUILT_IN_STREAM || handle_of(launcher, BLOCK_STREAM, stream);
}

/* In a graph, each operation is followed by its parameters, padded so that the collector finds their
 * pointers. */
static size_t padded(size_t size) {
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

static uint64_t capture(Launcher *launcher, const Operation *operation) {
    Buffer *operations = &launcher->call.capture->operations;
    if (operations->size > MOST_GRAPH_BYTES)
        return stop_unsupported(launcher, GAP_LIMIT, "a graph of over %d MB", MOST_GRAPH_BYTES >> 20);
    Text parameters = operation->request.launch.parameters;
    buffer_append(operations, (Text){(const char *)operation, sizeof *operation});
    char *room = memset(buffer_extend(operations, padded(parameters.size)), 0, padded(parameters.size));
    if (parameters.size > 0)
        memcpy(room, parameters.data, parameters.size);
    return cudaSuccess;
}

uint64_t submit(Launcher *launcher, Operation operation, uint64_t stream) {
    operation.line = launcher->line;
    operation.api = launcher->api;
    if (!check_stream(launcher, stream))
        return 0;
    if (launcher->call.capture && stream <= LEGACY_STREAM)
        return stop_unsupported(launcher, GAP_FEATURE, "work on the default stream during a graph's capture");
    if (launcher->call.capture)
        return capture(launcher, &operation);
    perform(launcher, &operation);
    return cudaSuccess;
}

static uint64_t give_handle(Launcher *launcher, uint64_t result, BlockKind kind) {
    Block *block = allocate_block(launcher, kind, 1);
    return block ? give_word(launcher, result, block->address) : 0;
}

static uint64_t destroy(Launcher *launcher, BlockKind kind, uint64_t handle) {
    Block *block = block_at(launcher, kind, handle);
    if (block == NULL)
        return fail_api(launcher, cudaErrorInvalidResourceHandle, "invalid_launch",
                        "Destroy each handle once.", "%s fails: its handle is not a live one", launcher->api);
    release_block(launcher, block);
    return cudaSuccess;
}

static uint64_t serve_stream_create(Launcher *launcher, const Arguments *arguments) {
    return give_handle(launcher, arguments->at[0], BLOCK_STREAM);
}

static uint64_t serve_stream_destroy(Launcher *launcher, const Arguments *arguments) {
    return destroy(launcher, BLOCK_STREAM, arguments->at[0]);
}

static uint64_t serve_stream_wait(Launcher *launcher, const Arguments *arguments) {
    check_stream(launcher, arguments->at[0]);
    return cudaSuccess;
}

static uint64_t serve_event_create(Launcher *launcher, const Arguments *arguments) {
    return give_handle(launcher, arguments->at[0], BLOCK_EVENT);
}

static uint64_t serve_event_destroy(Launcher *launcher, const Arguments *arguments) {
    return destroy(launcher, BLOCK_EVENT, arguments->at[0]);
}

static uint64_t serve_event_record(Launcher *launcher, const Arguments *arguments) {
    Block *event = handle_of(launcher, BLOCK_EVENT, arguments->at[0]);
    if (event && check_stream(launcher, arguments->at[1]))
        event->time_ns = ++launcher->clock_ns;
    return cudaSuccess;
}

static uint64_t serve_event_wait(Launcher *launcher, const Arguments *arguments) {
    handle_of(launcher, BLOCK_EVENT, arguments->at[0]);
    return cudaSuccess;
}

static uint64_t serve_elapsed_time(Launcher *launcher, const Arguments *arguments) {
    const Block *start = handle_of(launcher, BLOCK_EVENT, arguments->at[1]);
    const Block *end = handle_of(launcher, BLOCK_EVENT, arguments->at[2]);
    if (start == NULL || end == NULL)
        return 0;
    if (start->time_ns == 0 || end->time_ns == 0)
        return fail_api(launcher, cudaErrorInvalidResourceHandle, "invalid_launch",
                        "Record both events first.", "%s fails: one of its events was never recorded",
                        launcher->api);
    float ms = (float)(((double)end->time_ns - (double)start->time_ns) / 1e6);
    host_write(launcher, arguments->at[0], &ms, sizeof ms);
    return cudaSuccess;
}

static uint64_t serve_begin_capture(Launcher *launcher, const Arguments *arguments) {
    if (arguments->at[0] <= LEGACY_STREAM)
        return stop_with_error(launcher, "invalid_launch", "Capture a stream that cudaStreamCreate made.",
                               "the default stream cannot be captured into a graph");
    if (launcher->call.capture)
        return stop_unsupported(launcher, GAP_FEATURE, "two graph captures at once");
    if (check_stream(launcher, arguments->at[0]))
        launcher->call.capture = allocate_block(launcher, BLOCK_GRAPH, 1);
    return cudaSuccess;
}

static uint64_t serve_end_capture(Launcher *launcher, const Arguments *arguments) {
    const Block *graph = launcher->call.capture;
    launcher->call.capture = NULL;
    if (graph == NULL)
        return stop_with_error(launcher, "invalid_launch", "Call cudaStreamBeginCapture first.",
                               "cudaStreamEndCapture is called on a stream that is not being captured");
    return give_word(launcher, arguments->at[1], graph->address);
}

static uint64_t serve_is_capturing(Launcher *launcher, const Arguments *arguments) {
    return give_int(launcher, arguments->at[1],
                    launcher->call.capture ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone);
}

static uint64_t serve_instantiate(Launcher *launcher, const Arguments *arguments) {
    const Block *graph = handle_of(launcher, BLOCK_GRAPH, arguments->at[1]);
    Block *copy = graph && count_operation(launcher) ? allocate_block(launcher, BLOCK_GRAPH, 1) : NULL;
    if (copy == NULL)
        return 0;
    buffer_append(&copy->operations, buffer_text(&graph->operations));
    return give_word(launcher, arguments->at[0], copy->address);
}

static uint64_t serve_graph_destroy(Launcher *launcher, const Arguments *arguments) {
    return destroy(launcher, BLOCK_GRAPH, arguments->at[0]);
}

static uint64_t serve_graph_launch(Launcher *launcher, const Arguments *arguments) {
    const Block *graph = handle_of(launcher, BLOCK_GRAPH, arguments->at[0]);
    if (graph == NULL || !check_stream(launcher, arguments->at[1]))
        return 0;
    if (launcher->call.capture)
        return stop_unsupported(launcher, GAP_FEATURE, "a graph's launch during a capture");
    Text operations = buffer_text(&graph->operations);
    for (size_t offset = 0; offset < operations.size && is_running(launcher);) {
        Operation operation;
        memcpy(&operation, operations.data + offset, sizeof operation);
        Text *parameters = &operation.request.launch.parameters;
        parameters->data = operations.data + offset + sizeof operation;
        offset += sizeof operation + padded(parameters->size);
        perform(launcher, &operation);
    }
    return cudaSuccess;
}

const Service stream_services[] = {
    {"cudaStreamCreate", serve_stream_create},
    {"cudaStreamCreateWithFlags", serve_stream_create},
    {"cudaStreamCreateWithPriority", serve_stream_create},
    {"cudaStreamDestroy", serve_stream_destroy},
    {"cudaStreamSynchronize", serve_stream_wait},
    {"cudaStreamQuery", serve_stream_wait},
    {"cudaStreamWaitEvent", serve_stream_wait},
    {"cudaEventCreate", serve_event_create},
    {"cudaEventCreateWithFlags", serve_event_create},
    {"cudaEventDestroy", serve_event_destroy},
    {"cudaEventRecord", serve_event_record},
    {"cudaEventRecordWithFlags", serve_event_record},
    {"cudaEventSynchronize", serve_event_wait},
    {"cudaEventQuery", serve_event_wait},
    {"cudaEventElapsedTime", serve_elapsed_time},
    {"cudaStreamBeginCapture", serve_begin_capture},
    {"cudaStreamEndCapture", serve_end_capture},
    {"cudaStreamIsCapturing", serve_is_capturing},
    {"cudaGraphInstantiate", serve_instantiate},
    {"cudaGraphInstantiateWithFlags", serve_instantiate},
    {"cudaGraphLaunch", serve_graph_launch},
    {"cudaGraphDestroy", serve_graph_destroy},
    {"cudaGraphExecDestroy", serve_graph_destroy},
    {0},
};
