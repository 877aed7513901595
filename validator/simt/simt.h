/* The PTX interpreter. It runs a launcher as one thread whose external calls the caller serves, and a kernel
 * as warps whose every access is watched. No PTX can make it touch other memory, or run past its budget. Its
 * results do not depend on time or load.
 *
 * decode/ turns each function's PTX into segments of ops, once. run/ schedules blocks, warps and lanes over
 * them. instructions/ has each family's decoding and execution, and the requests that all accesses go
 * through. alu/ has the arithmetic. watch/ has happens-before (order.h), races (races.h), untrusted values
 * and counters. */
#pragma once

#include "validator/ptx/ptx.h"
#include "validator/simt/alu/alu.h"
#include "validator/simt/memory.h"
#include "validator/verdict/findings.h"

typedef struct SimtProgram SimtProgram;

/* Places the module's variables in `memory`; both must outlive the program. Functions are decoded once, when
 * first run. */
SimtProgram *simt_program_new(const PtxModule *module, SimtMemory *memory, Error *error);
void simt_program_free(SimtProgram *program);

/* From what the program can take the address of to that address, and back. An address within a variable gives
 * the variable and the offset. NULL when the address is neither. */
uint64_t simt_variable_address(const SimtProgram *program, const PtxVariable *variable);
const PtxVariable *simt_variable_at(const SimtProgram *program, uint64_t address, uint64_t *offset);
const PtxFunction *simt_function_at(const SimtProgram *program, uint64_t address);

typedef enum {
    SIMT_FINISHED,
    SIMT_FAULTED,      /* An error finding says where, with the line, block, threads and address. */
    SIMT_UNSUPPORTED,  /* A finding with a gap names the instruction or the limit. */
    SIMT_ENDLESS,      /* The program has provably stopped making progress; a `timeout` finding says where. */
    SIMT_OUT_OF_STEPS, /* It may be endless or only long. No finding is added. */
    SIMT_STOPPED,      /* The server of an external call ended the run. */
} SimtStatus;

/* Sums over the blocks that ran. A request is one warp's execution of one instruction. */
typedef struct {
    uint64_t blocks, threads;
    uint64_t idle_threads; /* Those that touched no global or shared memory. */
    uint64_t instructions; /* Warp instructions of every kind. */
    uint64_t active_lanes; /* Summed over them. */
    uint64_t computed[ALU_CLASS_COUNT];
    uint64_t flops, tensor_flops;
    uint64_t load_requests, load_bytes, load_sectors,
        load_lines; /* Global; of 32 and 128 bytes, by request. */
    uint64_t store_requests, store_bytes, store_sectors, store_lines;
    uint64_t needed_load_sectors, needed_store_sectors; /* The fewest that could hold each request's bytes. */
    uint64_t block_load_sectors, block_store_sectors;   /* Distinct within each block. */
    uint64_t wide_bytes;                                /* Global bytes moved 16 or more to a lane. */
    uint64_t async_bytes;                               /* Global bytes moved by cp.async. */
    uint64_t global_atomics, global_atomic_lanes,
        global_atomic_addresses; /* Addresses: distinct by request. */
    uint64_t shared_requests, shared_bytes, shared_atomics;
    uint64_t shared_wavefronts, needed_shared_wavefronts; /* With and without bank conflicts. */
    uint64_t local_requests, barriers, shuffles;
    uint64_t sleep_ns;               /* That warps asked for. */
    uint64_t most_block_store_bytes; /* No sum: the store_bytes of the block that stored most. */
} SimtCounters;

/* How evenly a launch that runs in full spreads its work. */
typedef struct {
    /* Of the block that took most. Where blocks draw their work from a counter, those that run first here
     * take all of it, so a block's steps count for one of the pieces that it drew. */
    uint64_t longest_steps;
    uint64_t longest_sleep_ns; /* Of the block that slept most, unless blocks waited for each other. */
} SimtSpread;

typedef struct {
    const PtxFunction *kernel;
    uint32_t grid[3], block[3];
    uint32_t shared_bytes; /* Dynamic. */
    Text parameters;       /* Laid out as ptx_parameter_offset says. */
    uint32_t cluster[3];   /* Zeros for those that the kernel requires, if any. */
    bool cooperative;
    bool trusted; /* Bounds are checked, but races and unwritten values are not looked for, nor counters kept.
                   */
    /* When not 0 and the grid has more, only this many blocks run: the first, the last, and some between.
     * Their whole clusters do. */
    uint32_t sampled_blocks;
    uint64_t only_block; /* Which one, in a sample of one. */
    /* Earlier launches were sampled, as this one may be, so unwritten global memory proves nothing: a block
     * whose course depends on it is dropped in silence, and so is one that waits for a block that did not
     * run. */
    bool after_sampling;
    /* The most blocks that the GPU would hold at once, or 0 for a generous guess. More never wait for each
     * other. */
    uint32_t resident_blocks;
    uint32_t sm_count; /* For %smid and %nsmid. 0 counts as 1. */
    WorkOrder order;
    /* A sampled block goes on with whatever values it finds, and what it did counts even if it then waits for
     * ever. By themselves, its findings prove nothing. */
    bool is_credulous;
    SimtSpread *spread; /* May be NULL. */
} SimtLaunch;

/* Each warp instruction takes one from `*steps`. The counters, which may be NULL, are added to; when the
 * steps run out, also for what unfinished blocks did. */
SimtStatus simt_launch(SimtProgram *program, const SimtLaunch *launch, uint64_t *steps,
                       SimtCounters *counters, Findings *findings);

/* A sample cannot show that a grid waits for more blocks than fit. This runs a launch that might do so until
 * a block ends, and then puts memory back as it was. It gives SIMT_ENDLESS, with the finding, or
 * SIMT_FINISHED. */
SimtStatus simt_rehearse_residency(SimtProgram *program, const SimtLaunch *launch, uint64_t steps,
                                   Findings *findings);

/* A launcher's call of a function that its module declares and does not define. */
typedef struct {
    const PtxFunction *function;
    const Text *arguments; /* The bytes of each of the function's parameters. */
    void *result;          /* Zeroed room for its result. */
    size_t result_size;
    int line;
} SimtExternalCall;

/* Each callback returns false to stop the run. */
typedef struct {
    bool (*call)(void *context, const SimtExternalCall *call);
    /* Serves, or refuses, a load or a store that lies outside the program's memory. */
    bool (*access)(void *context, uint64_t address, void *bytes, size_t size, bool is_store, int line);
    void *context;
} SimtHost;

/* Runs `function` as host code, with 64-bit arguments. A trap is a `refused_size`. */
SimtStatus simt_call(SimtProgram *program, const PtxFunction *function, const uint64_t *arguments,
                     size_t argument_count, const SimtHost *host, uint64_t *steps, Findings *findings);
