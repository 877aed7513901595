/* Cuts a function's ops into segments and ranks them. The compiler's own order will not do: it moves rare
 * paths past the point where they join, and lanes that were run in that order would never meet again. */
#include "validator/simt/decode/decoder.h"

#include "validator/simt/instructions/instructions.h"

enum {
    DEEPEST_LOOP = 32,
    /* Finding loops takes time by their depth. With this much spent on each segment, a worse order must do.
     */
    LOOP_SEARCH_EFFORT = 64,
};

typedef struct Node {
    Segment *segment;
    struct Node **predecessors;
    size_t predecessor_count;
    size_t visited_successors;
    size_t finish; /* Its place in the postorder, from 1; 0 when it cannot be reached. */
    bool is_visited;
    const struct Node *loop; /* The head of the last loop that it was found in. */
    size_t depth;
    size_t unranked_predecessors;
    struct Node *next_ready;
} Node;

typedef struct {
    Arena *arena;
    Code *code;
    Node *nodes;
    Node **stack;
} Graph;

static size_t successor_count(const Segment *segment) {
    return (segment->last ? segment->last->label_count : 0) + (segment->next != NULL);
}

/* The next segment comes last. */
static Node *successor(const Graph *graph, const Segment *segment, size_t index) {
    bool is_target = segment->last && index < segment->last->label_count;
    return &graph->nodes[(is_target ? segment->targets[index] : segment->next) - graph->code->segments];
}

static bool goes_back(const Node *from, const Node *to) {
    return to->finish >= from->finish;
}

static void search_depth_first(Graph *graph) {
    size_t height = 0, finished = 0;
    graph->stack[height++] = &graph->nodes[0];
    graph->nodes[0].is_visited = true;
    while (height > 0) {
        Node *node = graph->stack[height - 1];
        if (node->visited_successors == successor_count(node->segment)) {
            node->finish = ++finished;
            height--;
            continue;
        }
        Node *next = successor(graph, node->segment, node->visited_successors++);
        *ARENA_PUSH(graph->arena, next->predecessors, next->predecessor_count) = node;
        if (!next->is_visited)
            graph->stack[height++] = next;
        next->is_visited = true;
    }
}

/* Walks back from the edges that return to `head`, and gives the number of edges seen. */
static size_t deepen_loop(Graph *graph, Node *head) {
    size_t height = 0, effort = 0;
    graph->stack[height++] = head;
    while (height > 0) {
        const Node *node = graph->stack[--height];
        effort += node->predecessor_count;
        for (size_t i = 0; i < node->predecessor_count; i++) {
            Node *member = node->predecessors[i];
            if (member->loop == head || !goes_back(member, head))
                continue;
            member->loop = head;
            member->depth += member != head;
            if (member != head)
                graph->stack[height++] = member;
        }
    }
    head->depth += head->loop == head || effort > head->predecessor_count;
    return effort;
}

/* A topological order of the forward edges, which finishes a loop before it takes any way out. */
static void assign_ranks(Graph *graph) {
    Node *ready[DEEPEST_LOOP] = {&graph->nodes[0]};
    size_t depth = 0;
    for (uint32_t rank = 0; ready[depth]; rank++) {
        Node *node = ready[depth];
        ready[depth] = node->next_ready;
        node->segment->rank = rank;
        graph->code->by_rank[rank] = node->segment;
        for (size_t i = 0; i < successor_count(node->segment); i++) {
            Node *next = successor(graph, node->segment, i);
            if (goes_back(node, next) || --next->unranked_predecessors > 0)
                continue;
            size_t level = next->depth < DEEPEST_LOOP ? next->depth : DEEPEST_LOOP - 1;
            next->next_ready = ready[level];
            ready[level] = next;
            depth = level > depth ? level : depth;
        }
        while (depth > 0 && ready[depth] == NULL)
            depth--;
    }
}

static void rank_segments(Decoder *decoder, Code *code) {
    size_t count = code->segment_count;
    Graph graph = {decoder->scratch, code, ARENA_ARRAY(decoder->scratch, Node, count),
                   ARENA_ARRAY(decoder->scratch, Node *, count)};
    code->by_rank = ARENA_ARRAY(decoder->arena, const Segment *, count);
    for (size_t i = 0; i < count; i++)
        graph.nodes[i].segment = &code->segments[i];
    search_depth_first(&graph);
    size_t effort = 0;
    for (Node *node = graph.nodes; node < graph.nodes + count; node++) {
        for (size_t i = 0; i < node->predecessor_count; i++)
            node->unranked_predecessors += !goes_back(node->predecessors[i], node);
        if (effort < LOOP_SEARCH_EFFORT * count)
            effort += deepen_loop(&graph, node);
    }
    assign_ranks(&graph);
}

static void add_op(Segment *segment, const Op *op) {
    if (op->ends_segment)
        segment->last = op;
    else
        segment->op_count++;
    segment->needs_whole_warp |= op->needs_whole_warp;
    if (op->alu) {
        segment->computed[op->alu->unit]++;
        *(op->alu->unit == ALU_TENSOR ? &segment->tensor_flops : &segment->flops) += op->alu->flops;
    }
}

static void link_segment(Decoder *decoder, Code *code, Segment *segment, const size_t *segment_of) {
    const Op *last = segment->last;
    if (last == NULL || last->is_guarded || !(last->leaves_function || last->label_count > 0))
        segment->next = segment + 1;
    if (last == NULL)
        return;
    segment->ends_in_branch = last->run == run_branch;
    segment->targets = ARENA_ARRAY(decoder->arena, const Segment *, last->label_count);
    for (size_t i = 0; i < last->label_count; i++)
        segment->targets[i] = &code->segments[segment_of[last->labels[i].index]];
}

void cut_segments(Decoder *decoder, Code *code, Op *ops) {
    size_t count = decoder->function->instruction_count + 1;
    bool *starts = ARENA_ARRAY(decoder->scratch, bool, count + 1);
    for (size_t i = 0; i < count; i++) {
        starts[i] |= ops[i].starts_segment;
        starts[i + 1] |= ops[i].ends_segment;
        for (size_t label = 0; label < ops[i].label_count; label++)
            starts[ops[i].labels[label].index] = true;
    }
    size_t *segment_of = ARENA_ARRAY(decoder->scratch, size_t, count);
    for (size_t i = 1; i < count; i++)
        segment_of[i] = segment_of[i - 1] + starts[i];
    code->segment_count = segment_of[count - 1] + 1;
    code->segments = ARENA_ARRAY(decoder->arena, Segment, code->segment_count);
    for (size_t i = 0; i < count; i++) {
        Segment *segment = &code->segments[segment_of[i]];
        if (segment->ops == NULL)
            segment->ops = &ops[i];
        add_op(segment, &ops[i]);
    }
    for (size_t i = 0; i < code->segment_count; i++)
        link_segment(decoder, code, &code->segments[i], segment_of);
    rank_segments(decoder, code);
}
