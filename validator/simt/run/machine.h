/* The state of one run: a grid of blocks of warps, each with paths that lanes are on and the frames of calls.
 *
 * grid.c gives blocks turns, block.c gives warps turns, and warp.c runs a warp's paths a segment at a time. A
 * launcher is one warp with one lane (host.c). Whatever ends a run or drops a block does so by
 * `machine_halt`, which jumps back to where it began; so nothing that runs owns memory, which is all the
 * program's. */
#pragma once

#include <setjmp.h>

#include "validator/simt/program.h"
#include "validator/simt/run/lanes.h"
#include "validator/simt/watch/knowledge.h"

enum {
    MOST_WARPS = 32,
    MOST_THREADS = MOST_WARPS * WARP_LANES,
    BARRIER_COUNT = 16,
    MOST_CLUSTER_BLOCKS = 16,
    SHARED_CHUNKS = 64,
    REMEMBERED_PATTERNS = 1024,
    REMEMBERED_SHAPES = 64,
    MOST_WARNINGS = 3,
    LONGEST_HINT = 200,
    HALF_WARP = WARP_LANES / 2,
};

/* The lanes of a row whose values cannot be trusted, and why. */
typedef struct {
    Lanes lanes;
    Mark mark;
} Taint;

/* One call, made by some lanes of a warp together. */
typedef struct Frame {
    Code *code;
    Row *rows;
    Taint *taints;
    Lanes lanes; /* Those that have not left it. */
    uint32_t depth;
    uint64_t stack_start, stack_end;
    struct Frame *caller;
    const Segment *call_site;
    struct Frame *next_spare;
} Frame;

typedef enum {
    PATH_READY,
    PATH_DEFERRED,    /* It is spinning, so the warp's other paths go first. */
    PATH_AT_MATRIX,   /* At the start of its segment, for the rest of the warp. */
    PATH_AT_EXCHANGE, /* At the end of its segment, as is the next. */
    PATH_AT_BARRIER,
} PathState;

/* Lanes that are at one place. */
typedef struct {
    Frame *frame;
    const Segment *segment;
    Lanes lanes;
    PathState state;
} Path;

/* Lanes that a racing value sent one way or the other, in a branch that only computes. */
typedef struct {
    Taint taint;
    const Frame *frame;
    uint32_t branch_rank, join_rank;
} Steering;

/* What shows that a warp is waiting for another. A lap ends at each backward branch. */
typedef struct {
    uint64_t polled, polled_before; /* Hashes of the addresses and values read in a lap; 0 for none. */
    uint64_t changes_before;
    uint32_t laps;
    bool polled_global, polled_in_slice;
} Spin;

typedef struct Warp {
    uint32_t index;
    Lanes live;
    Lanes busy;               /* Those that have touched global or shared memory. */
    Lanes at_cluster_barrier; /* Those that have arrived in its current phase. */
    bool is_tainted, is_at_barrier;
    size_t path_count;
    Path paths[WARP_LANES];
    Spin spin;
    Steering steering;
    WarpOrder order;
    uint8_t *stack; /* For each lane, `stack_capacity` bytes and as many marks. */
    uint64_t stack_capacity;
    struct AsyncCopies *copies;
    struct BulkStores *bulk_stores;
    struct Warp *next_spare;
} Warp;

/* One block's copy of a shared variable. */
typedef struct {
    uint8_t *bytes;
    Mark *marks;
    History *history;
    uint32_t size, capacity;
    uint64_t block, launch; /* The serial numbers that the bytes and the history belong to. */
    /* The 64ths of it that were written, and that have reads in the log, since the barrier at `epoch`. */
    uint64_t written_chunks, logged_chunks;
    uint64_t copied_chunks;  /* Those that a bulk copy has written, which no barrier orders. */
    uint64_t suspect_chunks; /* Those that may have marks on bytes that are not poison. */
    uint32_t epoch, chunk_bits;
} SharedArea;

typedef struct {
    uint32_t arrivals;       /* Of warps. */
    uint32_t waiting;        /* Warps, one bit each. */
    uint32_t threads, votes; /* For a reduction. */
    bool is_counted;         /* It was given a number of threads. */
    Taint taint;
    const Op *first_op;
    uint32_t first_thread;
} Barrier;

/* One block's latest access to another's shared memory. */
typedef struct {
    Event event;
    int line;
} Visit;

typedef struct Block {
    uint64_t serial;
    uint64_t steps;   /* That it has taken. */
    uint64_t tickets; /* How often one of its threads has drawn a number with a global atomic. */
    uint32_t id[3];
    uint32_t record; /* Its index in the workspace's. */
    Warp *warps[MOST_WARPS];
    uint32_t all_warps, live_warps; /* One bit each. */
    bool runs_backwards;            /* Its last warp goes first. */
    uint32_t start_time;
    uint32_t barrier_time;   /* Of its start or its last full barrier. */
    bool has_news;           /* Some thread has learnt something since then. */
    bool has_named_barriers; /* Otherwise `named_barriers` is stale. */
    NamedBarrier *named_barriers;
    Table flags;
    Table acquired_maps;                  /* The bytes of tensor maps, by their addresses. */
    uint32_t copier_record, copier_count; /* For the bulk copies that report to its mbarriers. */
    Barrier barriers[BARRIER_COUNT];
    uint32_t rank;        /* In its cluster. */
    struct Block *leader; /* That of rank 0, which has the next three for all. */
    struct Block *members[MOST_CLUSTER_BLOCKS];
    uint32_t cluster_phase, cancelled_clusters;
    Visit visits[MOST_CLUSTER_BLOCKS]; /* By rank. */
    SharedArea *shared;                /* By slot. */
    bool
        is_guessing; /* It took a branch on a value that a sample cannot know, so its faults prove nothing. */
    SimtCounters counters;
    struct Block *next; /* Among the resident or the spare ones. */
} Block;

typedef struct {
    uint32_t of_lane[WARP_LANES];
} LoggedBases;

/* A warp's read of shared memory that is not yet in the words' histories. The reads of an unrolled loop share
 * their bases, which keeps the log in the cache. */
typedef struct {
    SharedArea *area;
    uint32_t bases, bias; /* A lane's offset is its base, from this item of `log_bases`, plus the bias. */
    Stamp stamp;          /* Of lane 0. */
    Lanes lanes;
    uint32_t size;
} LoggedRead;

typedef struct {
    uint64_t key;
    uint32_t wavefronts, needed;
} BankPattern;

/* How the lanes of an address register lie to each other. An unrolled loop loads through one register many
 * times, with different offsets, and this is worked out only for the first. */
typedef struct {
    uint32_t bases[WARP_LANES]; /* Idle lanes repeat the first running one. */
    Lanes lanes;
    uint32_t size;
    uint32_t lowest, highest;
    uint32_t owner;        /* The register that last had it. */
    uint32_t logged_bases; /* Where the log has the bases, if `log_serial` is the log's. */
    uint64_t log_serial;
    bool is_aligned;     /* If the lowest is. */
    bool halves_agree;   /* In each half of the warp, all lanes have one address. */
    bool halves_count;   /* In each half, lanes have consecutive words. */
    BankPattern pattern; /* With a key of 0 until it is needed. */
} LoadShape;

/* What a program's runs reuse. */
typedef struct Workspace {
    Row *scratch;
    Taint scratch_taints[SCRATCH_ROWS];
    Row *spare_inputs, *spare_outputs; /* MOST_OPERANDS of each. */
    Row *thread_ids[3];                /* By warp. */
    uint32_t thread_ids_shape[3];
    Block *spare_blocks;
    Warp *spare_warps;
    BlockRecord *records;
    Turn *turns;
    BulkCopy *copies;
    ClockPool clocks;
    CrowdPool crowds;
    LoggedRead *log;
    LoggedBases *log_bases;
    size_t record_capacity, turn_capacity, copy_capacity, log_capacity, log_bases_capacity;
    uint64_t log_serial; /* It advances when an empty log gets a read. */
    BankPattern *patterns;
    LoadShape shapes[REMEMBERED_SHAPES];
    uint64_t host_stack; /* A region that no call is using, or 0. */
} Workspace;

typedef struct {
    int line;
    char message[LONGEST_DESCRIPTION], hint[LONGEST_HINT];
} Warning;

struct Machine {
    /* What is running. */
    Row *banks[STORED_BANKS];
    Lanes lanes; /* Those that run the op. An op that ends a segment clears those that it sends elsewhere. */
    Shortcut needed_shortcut;
    int width; /* Lanes that arithmetic computes. */
    Frame *frame;
    const Segment *segment;
    Warp *warp;
    Block *block;
    SimtCounters *counters; /* The block's, or NULL. */

    SimtProgram *program;
    SimtMemory *memory;
    Workspace *workspace;
    const SimtLaunch *launch; /* NULL for a launcher. */
    const SimtHost *host;     /* NULL for a kernel. */
    Findings *findings;
    uint64_t stack_address;
    uint64_t grid_workspace;
    uint32_t cluster[3], cluster_blocks; /* Ones in a launch without clusters. */
    uint64_t steps, first_steps;
    bool watches; /* For races and undefined values. */
    bool is_sampled;
    bool has_waiting_blocks; /* Some have not started, since the GPU would have no room for them. */
    Warning warnings[MOST_WARNINGS];
    size_t warning_count;

    Block *const *resident; /* The head of their list. */
    LaunchOrder order;
    size_t log_count, log_bases_count;

    /* Signs of progress and of waiting, for the scheduler. */
    uint64_t changes; /* Stores that changed memory, and calls of the outside. */
    uint64_t skipped_cycles;
    bool turn_is_over, awaits_others, awaits_mbarrier, read_clock;
    int lap_line;

    SimtStatus status; /* SIMT_FINISHED with a halt drops the block. */
    jmp_buf halt;
    char names[4][160]; /* For the parts of a message. */
    size_t next_name;
};

/* machine.c */

void machine_begin(Machine *machine, SimtProgram *program, uint64_t steps, Findings *findings);
_Noreturn void machine_halt(Machine *machine, SimtStatus status);
void machine_spend(Machine *machine, uint64_t steps);

/* Zeroed and counted against the memory's limit. They last as long as the program. */
void *machine_allocate(Machine *machine, size_t count, size_t item_size);
void *machine_grow(Machine *machine, void *items, size_t *capacity, size_t item_size);

/* A frame of the running warp, on top of `caller`, which is NULL for the first. */
Frame *frame_new(Machine *machine, const PtxFunction *function, Frame *caller, Lanes lanes);

/* Takes lanes out of the frame, which ends with its last. */
void frame_leave(Frame *frame, Lanes lanes);

/* Moves the end of a frame's stack up. The added bytes are unwritten. */
void frame_extend(Machine *machine, Frame *frame, uint64_t bytes);

/* warp.c */

/* Makes it the running one, at the start of `function`. */
void warp_start(Machine *machine, Warp *warp, const PtxFunction *function, Lanes lanes);

/* Runs the warp until it ends, waits at a barrier, or has had its turn. */
void warp_run(Machine *machine, Warp *warp);

void warp_add_path(Warp *warp, Path path);
Path warp_take_path(Warp *warp, size_t index);

/* Has the running lanes wait at the op that ends their segment. */
void warp_park(Machine *machine, PathState state);

/* Points the banks at a path's frame. */
void machine_enter(Machine *machine, const Path *path);

/* Ends every call of an unfinished warp. */
void warp_abandon(Warp *warp);

/* grid.c */

/* Takes a cluster that has not started out of the launch, for the running one to do its work. Gives its first
 * block's place in the grid, or false. */
bool grid_cancel_cluster(Machine *machine, uint32_t id[3]);

/* block.c */

void block_place(const Machine *machine, uint64_t cluster_index, uint32_t rank, uint32_t id[3]);

/* Makes it the running one. It is linked into `*place` before anything can halt. `leader` is NULL for
 * the first of a cluster. */
void block_start(Machine *machine, uint64_t cluster_index, uint32_t rank, Block *leader, Block **place);
void block_take_turn(Machine *machine, Block *block);
void block_release(Machine *machine, Block *block);

/* progress.c */

/* Notes a read that may be a wait for another thread. */
void note_poll(Machine *machine, uint64_t address, uint64_t value);

typedef enum {
    LAP_GO_ON,
    LAP_END_TURN,
    LAP_DEFER,
} LapVerdict;

LapVerdict end_lap(Machine *machine);

/* Brent's search for a cycle, over the states of a run in which memory does not change. */
typedef struct {
    uint64_t changes, idle_passes, state, next_save;
    uint64_t skipped_cycles;
} Stall;

/* Called after each pass over the blocks. True when they have provably come back to an earlier state. */
bool is_endless(Machine *machine, Stall *stall, const Block *blocks);
_Noreturn void fail_endless(Machine *machine, const Stall *stall);

/* Operands. */

void special_fill(Machine *machine, Slot slot, Row *row);

INLINED Row *slot_row(const Machine *machine, Slot slot) {
    return &machine->banks[slot.bank][slot.index];
}

/* The row of input `index`, which stays valid during the op. */
INLINED const Row *input_row(Machine *machine, const Op *op, size_t index) {
    Slot slot = op->inputs[index];
    if (slot.bank < STORED_BANKS)
        return slot_row(machine, slot);
    special_fill(machine, slot, &machine->workspace->spare_inputs[index]);
    return &machine->workspace->spare_inputs[index];
}

INLINED uint64_t input_value(Machine *machine, const Op *op, size_t index, uint32_t lane) {
    return row_get(input_row(machine, op, index), op->inputs[index].bits, lane);
}

INLINED Lanes predicate_lanes(const Machine *machine, Slot slot) {
    return slot_row(machine, slot)->predicate ^ (slot.negated ? ALL_LANES : 0);
}

/* Whether an output's inactive lanes hold nothing that is needed. */
INLINED bool may_overwrite(const Machine *machine, Slot slot) {
    return slot.bank == BANK_SCRATCH || machine->lanes == machine->frame->lanes;
}

/* Where to put all the lanes of output `index`, before `output_finish`. */
INLINED Row *output_row(Machine *machine, const Op *op, size_t index) {
    Slot slot = op->outputs[index];
    return may_overwrite(machine, slot) ? slot_row(machine, slot) : &machine->workspace->spare_outputs[index];
}

INLINED void output_finish(Machine *machine, const Op *op, size_t index, const Row *row) {
    Slot slot = op->outputs[index];
    if (row != slot_row(machine, slot))
        row_blend(slot_row(machine, slot), row, slot.bits, machine->lanes);
}

INLINED uint32_t thread_of(const Machine *machine, uint32_t lane) {
    return machine->warp->index * WARP_LANES + lane;
}

INLINED uint8_t *stack_of(const Warp *warp, uint32_t lane) {
    return warp->stack + 2 * warp->stack_capacity * lane;
}
