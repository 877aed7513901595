/* Streams and events.
 *
 * An engine does one thing at a time, so a launcher's work must be put in one of the orders that CUDA allows.
 * Work on the default stream is done at once. Work on any other waits until something needs it, and the
 * stream that was used last goes first, so that a missing dependency between streams shows in the output.
 * Each piece of work also carries what CUDA really promises of its order, for an engine that looks for races.
 */
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    LAST_BUILT_IN_STREAM = 2, /* The default, the legacy and the per-thread stream. */
    MOST_WAITING_BYTES = 1 << 18,
    MOST_GRAPH_BYTES = 16 << 20,
};

static Stream stream_of(const Launcher *launcher, uint64_t handle) {
    const Block *block = block_at(launcher, BLOCK_STREAM, handle);
    return (Stream){handle == LEGACY_STREAM ? 0 : handle, block && block->is_non_blocking};
}

/* A response can use a library's namespace too, but then its kernel begins on one of its own lines. */
static bool is_from_library(const PtxFunction *kernel) {
    return ptx_is_library_kernel(kernel->name) && kernel->instruction_count > 0 &&
           kernel->instructions[0].line == 0;
}

/* CUB's merge sort reads before its griddepcontrol.wait, which is no fault of the response's. */
static WorkKind kind_of_launch(const LaunchRequest *request) {
    bool may_overlap = request->is_dependent && !is_from_library(request->kernel->function);
    return may_overlap ? WORK_DEPENDENT_KERNEL : WORK_KERNEL;
}

static WorkOrder order_of_work(Launcher *launcher, const Operation *operation, uint64_t stream) {
    if (!launcher->can_overlap_work)
        return (WorkOrder){0};
    WorkKind kind = operation->kind == OPERATION_LAUNCH ? kind_of_launch(&operation->request) : WORK_TRANSFER;
    WorkOrder order = stream_order_add(&launcher->call.stream_order, stream_of(launcher, stream), kind,
                                       ++launcher->work_count);
    order.line = operation->line;
    return order;
}

static void perform(Launcher *launcher, Operation *operation) {
    launcher->line = operation->line;
    launcher->api = operation->api;
    operation->order.begins_call = !launcher->call.has_performed;
    launcher->call.has_performed = true;
    if (!count_operation(launcher) || !flush_managed_memory(launcher))
        return;
    if (operation->kind == OPERATION_LAUNCH)
        perform_launch(launcher, &operation->request, &operation->order);
    else if (order_transfer(launcher, operation))
        (operation->kind == OPERATION_COPY ? perform_copy : perform_fill)(launcher, &operation->transfer);
}

Block *handle_of(Launcher *launcher, BlockKind kind, uint64_t handle) {
    static const char *const names[] = {
        [BLOCK_STREAM] = "stream", [BLOCK_EVENT] = "event", [BLOCK_GRAPH] = "graph"};
    Block *block = block_at(launcher, kind, handle);
    if (block == NULL)
        stop_with_error(
            launcher, "invalid_launch", "Create it before its first use, and destroy it after its last.",
            "the %s given to %s was never created, or has been destroyed", names[kind], launcher->api);
    return block;
}

bool check_stream(Launcher *launcher, uint64_t stream) {
    return stream <= LAST_BUILT_IN_STREAM || handle_of(launcher, BLOCK_STREAM, stream);
}

/* In a list, each operation is followed by its parameters, padded so that the collector finds their pointers.
 */
static size_t padded(size_t size) {
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

void append_operation(Buffer *operations, const Operation *operation) {
    Text parameters = operation->request.launch.parameters;
    buffer_append(operations, (Text){(const char *)operation, sizeof *operation});
    char *room = memset(buffer_extend(operations, padded(parameters.size)), 0, padded(parameters.size));
    if (parameters.size > 0)
        memcpy(room, parameters.data, parameters.size);
}

bool next_operation(Text *rest, Operation *operation) {
    if (rest->size == 0)
        return false;
    memcpy(operation, rest->data, sizeof *operation);
    Text *parameters = &operation->request.launch.parameters;
    parameters->data = rest->data + sizeof *operation;
    *rest = text_slice(*rest, sizeof *operation + padded(parameters->size), rest->size);
    return true;
}

void perform_all(Launcher *launcher, Text operations, const uint64_t *graph_stream) {
    const char *api = launcher->api;
    int line = launcher->line;
    for (Operation operation; is_running(launcher) && next_operation(&operations, &operation);) {
        if (graph_stream)
            operation.order = order_of_work(launcher, &operation, *graph_stream);
        perform(launcher, &operation);
    }
    launcher->api = api;
    launcher->line = line;
}

bool flush_stream(Launcher *launcher, uint64_t stream) {
    for (Block **link = &launcher->call.waiting_streams; *link;) {
        Block *waiting = *link;
        bool is_implied = stream <= LAST_BUILT_IN_STREAM && !waiting->is_non_blocking;
        if (stream != EVERY_STREAM && stream != waiting->address && !is_implied) {
            link = &waiting->next_waiting;
            continue;
        }
        *link = waiting->next_waiting;
        perform_all(launcher, buffer_text(&waiting->operations), NULL);
        buffer_truncate(&waiting->operations, 0);
    }
    return is_running(launcher);
}

bool finish_stream(Launcher *launcher, uint64_t stream) {
    StreamOrder *order = &launcher->call.stream_order;
    if (launcher->can_overlap_work && stream == EVERY_STREAM) {
        stream_order_host_waits_for_all(order);
    } else if (launcher->can_overlap_work) {
        StreamClock clock = stream_order_now(order, stream_of(launcher, stream));
        stream_order_host_waits(order, &clock);
    }
    return flush_stream(launcher, stream);
}

/* A copy to or from ordinary host memory has used that memory by the time it returns. */
static bool uses_pageable_memory(Launcher *launcher, const Operation *operation) {
    const Block *to = blocks_find(&launcher->blocks, operation->transfer.to);
    const Block *from = blocks_find(&launcher->blocks, operation->transfer.from);
    bool is_fixed = to && (block_is_on_device(to) || to->kind == BLOCK_PINNED) && from &&
                    (block_is_on_device(from) || from->kind == BLOCK_PINNED);
    return operation->kind == OPERATION_COPY &&
           !(is_fixed && (block_is_on_device(to) || block_is_on_device(from)));
}

/* So has one to or from any host memory, unless it is called as asynchronous. */
static bool makes_host_wait(Launcher *launcher, const Operation *operation) {
    const Transfer *transfer = &operation->transfer;
    bool has_host_end = operation->kind == OPERATION_COPY && (is_host_address(launcher, transfer->to) ||
                                                              is_host_address(launcher, transfer->from));
    return uses_pageable_memory(launcher, operation) || (has_host_end && !strstr(operation->api, "Async"));
}

static void enqueue(Launcher *launcher, Block *stream, const Operation *operation) {
    if (stream->operations.size == 0) {
        stream->next_waiting = launcher->call.waiting_streams;
        launcher->call.waiting_streams = stream;
    }
    append_operation(&stream->operations, operation);
    if (stream->operations.size > MOST_WAITING_BYTES)
        flush_stream(launcher, stream->address);
}

static void capture(Launcher *launcher, const Operation *operation, uint64_t stream) {
    Buffer *operations = &launcher->call.capture->operations;
    if (stream <= LEGACY_STREAM)
        stop_unsupported(launcher, GAP_FEATURE, "work on the default stream during a graph's capture");
    else if (operations->size > MOST_GRAPH_BYTES)
        stop_unsupported(launcher, GAP_LIMIT, "a graph of over %d MB", MOST_GRAPH_BYTES >> 20);
    else
        append_operation(operations, operation);
}

uint64_t submit(Launcher *launcher, Operation operation, uint64_t stream) {
    operation.line = launcher->line;
    operation.api = launcher->api;
    operation.node = launcher->call.captured_node;
    if (!check_stream(launcher, stream))
        return 0;
    if (launcher->call.capture) {
        capture(launcher, &operation, stream);
        return cudaSuccess;
    }
    operation.order = order_of_work(launcher, &operation, stream);
    if (stream > LAST_BUILT_IN_STREAM)
        enqueue(launcher, block_at(launcher, BLOCK_STREAM, stream), &operation);
    else if (flush_stream(launcher, stream))
        perform(launcher, &operation);
    if (makes_host_wait(launcher, &operation))
        finish_stream(launcher, stream);
    return cudaSuccess;
}

uint64_t destroy_handle(Launcher *launcher, BlockKind kind, uint64_t handle) {
    Block *block = block_at(launcher, kind, handle);
    if (block == NULL)
        return fail_api(launcher, cudaErrorInvalidResourceHandle, "invalid_launch",
                        "Destroy each handle once.", "%s fails: its handle is not a live one", launcher->api);
    release_block(launcher, block);
    return cudaSuccess;
}

static uint64_t serve_stream_create(Launcher *launcher, const Arguments *arguments) {
    Block *stream = allocate_block(launcher, BLOCK_STREAM, 1);
    if (stream == NULL)
        return 0;
    stream->is_non_blocking = arguments->at[1] & cudaStreamNonBlocking;
    return give_word(launcher, arguments->at[0], stream->address);
}

static uint64_t serve_stream_destroy(Launcher *launcher, const Arguments *arguments) {
    return destroy_handle(launcher, BLOCK_STREAM, arguments->at[0]);
}

static uint64_t serve_device_synchronize(Launcher *launcher, const Arguments *arguments) {
    (void)arguments;
    finish_stream(launcher, EVERY_STREAM);
    return cudaSuccess;
}

static uint64_t serve_stream_synchronize(Launcher *launcher, const Arguments *arguments) {
    if (check_stream(launcher, arguments->at[0]))
        finish_stream(launcher, arguments->at[0]);
    return cudaSuccess;
}

/* Recording an event has done the work before it, so waiting for it only adds to the order. */
static uint64_t serve_stream_wait(Launcher *launcher, const Arguments *arguments) {
    const Block *event = block_at(launcher, BLOCK_EVENT, arguments->at[1]);
    if (check_stream(launcher, arguments->at[0]) && event)
        stream_order_wait(&launcher->call.stream_order, stream_of(launcher, arguments->at[0]),
                          &event->recorded);
    return cudaSuccess;
}

static uint64_t serve_event_create(Launcher *launcher, const Arguments *arguments) {
    const Block *event = allocate_block(launcher, BLOCK_EVENT, 1);
    return event ? give_word(launcher, arguments->at[0], event->address) : 0;
}

static uint64_t serve_event_destroy(Launcher *launcher, const Arguments *arguments) {
    return destroy_handle(launcher, BLOCK_EVENT, arguments->at[0]);
}

static uint64_t serve_event_record(Launcher *launcher, const Arguments *arguments) {
    Block *event = handle_of(launcher, BLOCK_EVENT, arguments->at[0]);
    if (event == NULL || !check_stream(launcher, arguments->at[1]) ||
        !flush_stream(launcher, arguments->at[1]))
        return 0;
    event->time_ns = ++launcher->clock_ns;
    event->recorded = stream_order_now(&launcher->call.stream_order, stream_of(launcher, arguments->at[1]));
    return cudaSuccess;
}

static uint64_t serve_event_wait(Launcher *launcher, const Arguments *arguments) {
    const Block *event = handle_of(launcher, BLOCK_EVENT, arguments->at[0]);
    if (event)
        stream_order_host_waits(&launcher->call.stream_order, &event->recorded);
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

const Service stream_services[] = {
    {"cudaStreamCreate", serve_stream_create},
    {"cudaStreamCreateWithFlags", serve_stream_create},
    {"cudaStreamCreateWithPriority", serve_stream_create},
    {"cudaStreamDestroy", serve_stream_destroy},
    {"cudaDeviceSynchronize", serve_device_synchronize},
    {"cudaStreamSynchronize", serve_stream_synchronize},
    {"cudaStreamQuery", serve_stream_synchronize},
    {"cudaStreamWaitEvent", serve_stream_wait},
    {"cudaEventCreate", serve_event_create},
    {"cudaEventCreateWithFlags", serve_event_create},
    {"cudaEventDestroy", serve_event_destroy},
    {"cudaEventRecord", serve_event_record},
    {"cudaEventRecordWithFlags", serve_event_record},
    {"cudaEventSynchronize", serve_event_wait},
    {"cudaEventQuery", serve_event_wait},
    {"cudaEventElapsedTime", serve_elapsed_time},
    {0},
};
