/* Graphs, captured from a stream or built node by node.
 *
 * A graph is a list of operations, each with its node's number, and a list of edges. Instantiating it puts
 * the operations in one order that the edges allow. The latest node that is ready goes first, so that a
 * missing edge shows in the output. A node's handle is an address within its graph's block. */
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    MOST_NODES = 4096,
    MOST_EDGES = 4 * MOST_NODES,
    CAPTURING_STREAM = 2, /* The per-thread stream, which always exists. */
};

typedef struct {
    uint32_t before, after;
} Edge;

static Block *new_graph(Launcher *launcher) {
    return allocate_block(launcher, BLOCK_GRAPH, MOST_NODES + 1);
}

static uint64_t serve_create(Launcher *launcher, const Arguments *arguments) {
    const Block *graph = new_graph(launcher);
    return graph ? give_word(launcher, arguments->at[0], graph->address) : 0;
}

static uint64_t serve_begin_capture(Launcher *launcher, const Arguments *arguments) {
    if (arguments->at[0] <= LEGACY_STREAM)
        return stop_with_error(launcher, "invalid_launch", "Capture a stream that cudaStreamCreate made.",
                               "the default stream cannot be captured into a graph");
    if (launcher->call.capture)
        return stop_unsupported(launcher, GAP_FEATURE, "two graph captures at once");
    if (check_stream(launcher, arguments->at[0]))
        launcher->call.capture = new_graph(launcher);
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

/* The number, from 1, of the node whose handle is at `handles[index]`. 0 has ended the call. */
static uint32_t read_node(Launcher *launcher, const Block *graph, uint64_t handles, uint64_t index) {
    uint64_t handle = 0;
    host_read(launcher, handles + index * sizeof handle, &handle, sizeof handle);
    if (handle - graph->address - 1 < graph->node_count)
        return (uint32_t)(handle - graph->address);
    return (uint32_t)stop_with_error(launcher, "invalid_launch", "Name only nodes that were added before.",
                                     "%s is given something that is not a node of its graph", launcher->api);
}

static void add_edge(Launcher *launcher, Block *graph, Edge edge) {
    if (graph->edges.size >= MOST_EDGES * sizeof edge)
        stop_unsupported(launcher, GAP_LIMIT, "a graph of over %d edges", MOST_EDGES);
    else
        buffer_append(&graph->edges, (Text){(const char *)&edge, sizeof edge});
}

/* Each submits what a node does, from the arguments that describe it. */
typedef uint64_t NodeWork(Launcher *launcher, const uint64_t *at);

static uint64_t capture_node(Launcher *launcher, Block *graph, uint32_t node, NodeWork *work,
                             const uint64_t *at) {
    Block *outer = launcher->call.capture;
    launcher->call.capture = graph;
    launcher->call.captured_node = node;
    uint64_t error = work(launcher, at);
    launcher->call.capture = outer;
    launcher->call.captured_node = 0;
    return error;
}

/* The arguments start with (node, graph, dependencies, their count). */
static uint64_t add_node(Launcher *launcher, const uint64_t *at, NodeWork *work) {
    Block *graph = handle_of(launcher, BLOCK_GRAPH, at[1]);
    if (graph == NULL)
        return 0;
    if (graph->node_count == MOST_NODES)
        return stop_unsupported(launcher, GAP_LIMIT, "a graph of over %d nodes", MOST_NODES);
    uint32_t node = graph->node_count + 1;
    for (uint64_t i = 0; i < at[3] && is_running(launcher); i++)
        add_edge(launcher, graph, (Edge){read_node(launcher, graph, at[2], i), node});
    graph->node_count = node;
    give_word(launcher, at[0], graph->address + node);
    return work && is_running(launcher) ? capture_node(launcher, graph, node, work, at + 4) : cudaSuccess;
}

static uint64_t submit_kernel_node(Launcher *launcher, const uint64_t *at) {
    struct cudaKernelNodeParams node;
    if (!host_read(launcher, at[0], &node, sizeof node))
        return 0;
    LaunchCall call = {(uintptr_t)node.func, (uintptr_t)node.kernelParams, node.sharedMemBytes, node.gridDim,
                       node.blockDim};
    LaunchRequest request;
    char parameters[PARAMETER_BUFFER_BYTES];
    return read_launch(launcher, &call, &request, parameters)
               ? submit_launch(launcher, &request, CAPTURING_STREAM)
               : 0;
}

static uint64_t submit_fill_node(Launcher *launcher, const uint64_t *at) {
    struct cudaMemsetParams node;
    if (!host_read(launcher, at[0], &node, sizeof node))
        return 0;
    Transfer fill = {.to = alias_resolve(launcher, (uintptr_t)node.dst),
                     .width = node.width * node.elementSize,
                     .height = node.height,
                     .value = node.value,
                     .value_bytes = node.elementSize};
    fill.to_pitch = node.height > 1 ? node.pitch : fill.width;
    return submit_fill(launcher, fill, CAPTURING_STREAM);
}

static uint64_t submit_copy_node(Launcher *launcher, const uint64_t *at) {
    return submit_copy(launcher, one_row(at[0], at[1], at[2]), at[3], CAPTURING_STREAM);
}

static uint64_t submit_volume_node(Launcher *launcher, const uint64_t *at) {
    return submit_volume_copy(launcher, at[0], CAPTURING_STREAM);
}

static uint64_t serve_add_kernel(Launcher *launcher, const Arguments *arguments) {
    return add_node(launcher, arguments->at, submit_kernel_node);
}

static uint64_t serve_add_fill(Launcher *launcher, const Arguments *arguments) {
    return add_node(launcher, arguments->at, submit_fill_node);
}

static uint64_t serve_add_copy(Launcher *launcher, const Arguments *arguments) {
    return add_node(launcher, arguments->at, submit_copy_node);
}

static uint64_t serve_add_volume_copy(Launcher *launcher, const Arguments *arguments) {
    return add_node(launcher, arguments->at, submit_volume_node);
}

static uint64_t serve_add_empty(Launcher *launcher, const Arguments *arguments) {
    return add_node(launcher, arguments->at, NULL);
}

/* The arguments are (graph, from, to, the edges' data, count). */
static uint64_t serve_add_edges(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    Block *graph = handle_of(launcher, BLOCK_GRAPH, at[0]);
    for (uint64_t i = 0; graph && i < at[4] && is_running(launcher); i++)
        add_edge(launcher, graph,
                 (Edge){read_node(launcher, graph, at[1], i), read_node(launcher, graph, at[2], i)});
    return cudaSuccess;
}

static void copy_node(Buffer *operations, const Block *graph, uint32_t node) {
    Operation operation;
    for (Text rest = buffer_text(&graph->operations); next_operation(&rest, &operation);)
        if (operation.node == node)
            append_operation(operations, &operation);
}

/* What was captured comes first, as node 0. False when the edges make a cycle. */
static bool copy_in_order(Buffer *operations, const Block *graph) {
    SCOPED_ARENA(arena);
    int64_t *waits = ARENA_ARRAY(&arena, int64_t, graph->node_count + 1);
    const Edge *edges = (const Edge *)graph->edges.data;
    size_t edge_count = graph->edges.size / sizeof *edges;
    for (size_t i = 0; i < edge_count; i++)
        waits[edges[i].after]++;
    buffer_truncate(operations, 0);
    copy_node(operations, graph, 0);
    for (uint32_t done = 0; done < graph->node_count; done++) {
        uint32_t node = graph->node_count;
        while (node > 0 && waits[node] != 0)
            node--;
        if (node == 0)
            return false;
        waits[node] = -1;
        for (size_t i = 0; i < edge_count; i++)
            waits[edges[i].after] -= edges[i].before == node;
        copy_node(operations, graph, node);
    }
    return true;
}

static uint64_t instantiate(Launcher *launcher, Block *instance, uint64_t graph_handle) {
    const Block *graph = handle_of(launcher, BLOCK_GRAPH, graph_handle);
    if (graph == NULL || graph == instance || !count_operation(launcher))
        return 0;
    instance->origin = graph->address;
    if (copy_in_order(&instance->operations, graph))
        return cudaSuccess;
    return stop_with_error(launcher, "invalid_launch", "Remove an edge.", "the graph's edges make a cycle");
}

static uint64_t serve_instantiate(Launcher *launcher, const Arguments *arguments) {
    Block *instance = allocate_block(launcher, BLOCK_GRAPH, 1);
    if (instance == NULL)
        return 0;
    instantiate(launcher, instance, arguments->at[1]);
    return give_word(launcher, arguments->at[0], instance->address);
}

static uint64_t serve_update(Launcher *launcher, const Arguments *arguments) {
    Block *instance = handle_of(launcher, BLOCK_GRAPH, arguments->at[0]);
    cudaGraphExecUpdateResultInfo success = {cudaGraphExecUpdateSuccess, NULL, NULL};
    if (arguments->at[2])
        host_write(launcher, arguments->at[2], &success, sizeof success);
    return instance ? instantiate(launcher, instance, arguments->at[1]) : 0;
}

static uint64_t replace_kernel(Launcher *launcher, Block *graph, uint64_t node, const uint64_t *at) {
    Buffer old = graph->operations;
    graph->operations = (Buffer){0};
    uint64_t error = cudaErrorInvalidValue;
    Operation operation;
    for (Text rest = buffer_text(&old); next_operation(&rest, &operation);)
        if (node > 0 && operation.node == node)
            error = capture_node(launcher, graph, operation.node, submit_kernel_node, at);
        else
            append_operation(&graph->operations, &operation);
    buffer_free(&old);
    return error;
}

static uint64_t serve_set_instance_kernel(Launcher *launcher, const Arguments *arguments) {
    Block *instance = handle_of(launcher, BLOCK_GRAPH, arguments->at[0]);
    return instance
               ? replace_kernel(launcher, instance, arguments->at[1] - instance->origin, arguments->at + 2)
               : 0;
}

static uint64_t serve_set_kernel(Launcher *launcher, const Arguments *arguments) {
    const Block *holder = blocks_find(&launcher->blocks, arguments->at[0]);
    Block *graph = handle_of(launcher, BLOCK_GRAPH, holder ? holder->address : 0);
    return graph ? replace_kernel(launcher, graph, arguments->at[0] - graph->address, arguments->at + 1) : 0;
}

static uint64_t serve_destroy(Launcher *launcher, const Arguments *arguments) {
    return destroy_handle(launcher, BLOCK_GRAPH, arguments->at[0]);
}

static uint64_t serve_launch(Launcher *launcher, const Arguments *arguments) {
    const Block *graph = handle_of(launcher, BLOCK_GRAPH, arguments->at[0]);
    if (graph == NULL || !check_stream(launcher, arguments->at[1]))
        return 0;
    if (launcher->call.capture)
        return stop_unsupported(launcher, GAP_FEATURE, "a graph's launch during a capture");
    if (flush_stream(launcher, arguments->at[1]))
        perform_all(launcher, buffer_text(&graph->operations), &arguments->at[1]);
    return cudaSuccess;
}

const Service graph_services[] = {
    {"cudaGraphCreate", serve_create},
    {"cudaStreamBeginCapture", serve_begin_capture},
    {"cudaStreamEndCapture", serve_end_capture},
    {"cudaStreamIsCapturing", serve_is_capturing},
    {"cudaGraphAddKernelNode", serve_add_kernel},
    {"cudaGraphAddMemsetNode", serve_add_fill},
    {"cudaGraphAddMemcpyNode", serve_add_volume_copy},
    {"cudaGraphAddMemcpyNode1D", serve_add_copy},
    {"cudaGraphAddEmptyNode", serve_add_empty},
    {"cudaGraphAddDependencies", serve_add_edges},
    {"cudaGraphKernelNodeSetParams", serve_set_kernel},
    {"cudaGraphInstantiate", serve_instantiate},
    {"cudaGraphInstantiateWithFlags", serve_instantiate},
    {"cudaGraphExecKernelNodeSetParams", serve_set_instance_kernel},
    {"cudaGraphExecUpdate", serve_update},
    {"cudaGraphLaunch", serve_launch},
    {"cudaGraphDestroy", serve_destroy},
    {"cudaGraphExecDestroy", serve_destroy},
    {0},
};
