/* The machine's own instructions. Each file holds a family: how it is decoded, next to how it runs. */
#pragma once

#include "validator/simt/decode/decoder.h"
#include "validator/simt/run/machine.h"

/* compute.c: whatever the ALU has. */
DecodeFunction decode_compute;
Shortcut compute_shortcut(const Op *op);
OpFunction run_unsupported;

/* special.c */
bool special_slot(const char *name, Slot *slot);

/* control.c */
DecodeFunction decode_branch, decode_indexed_branch, decode_trap, decode_sleep, decode_fence,
    decode_grid_dependency, decode_nothing;
OpFunction run_branch;

/* calls.c */
DecodeFunction decode_call, decode_return, decode_exit, decode_alloca, decode_stack_save,
    decode_stack_restore;

/* transfer.c */
DecodeFunction decode_load, decode_store, decode_convert_address, decode_test_space;
OpFunction run_load, run_store;

/* Whether the op releases or acquires, and its scope. */
void decode_ordering(const Decoder *decoder, Op *op, Scope usual);

/* shared_load.c */
OpFunction run_shared_load, run_shared_word_load;

/* host_memory.c */
OpFunction run_host_load, run_host_store;

/* atomics.c */
DecodeFunction decode_atomic, decode_reduction;

/* exchange.c */
DecodeFunction decode_shuffle, decode_vote, decode_match, decode_warp_reduce, decode_elect,
    decode_active_mask, decode_warp_sync;

/* Runs the exchanges for which all the lanes have come. False when there is none. */
bool exchange_resolve(Machine *machine);

/* barriers.c */
DecodeFunction decode_barrier;

/* For a warp none of whose paths can run: it arrives at their barrier, if they agree on one. */
void barrier_arrive(Machine *machine);
void barrier_notice_exit(Machine *machine);
_Noreturn void fail_barrier_deadlock(Machine *machine);

/* async.c */
DecodeFunction decode_async_copy;
void async_reset(Warp *warp);

/* Lands every copy that the running lanes have begun. */
void async_land_all(Machine *machine, const Op *op);

/* mbarrier.c */
DecodeFunction decode_mbarrier, decode_copy_arrival;

/* bulk.c */
DecodeFunction decode_bulk_copy, decode_async_store;
void bulk_decode_reduction(Op *op, int update_kind);

/* Puts a lane's copy to global memory, by the times of its stamps, in that lane's open group. */
void bulk_group_add(Machine *machine, const Op *op, uint32_t lane, uint32_t reads, uint32_t writes);
void bulk_reset(Warp *warp);
void bulk_notice_exit(Machine *machine);

/* tensors.c */
DecodeFunction decode_tensor_copy, decode_tensor_map;

/* textures.c */
DecodeFunction decode_texture;

/* clusters.c */
DecodeFunction decode_cluster_barrier, decode_cluster_address, decode_launch_control;

/* matrices.c */
DecodeFunction decode_load_matrix, decode_store_matrix, decode_wmma;
