/* Clusters: blocks that are resident together and can reach each other's shared memory. In a launch without
 * them, each block is a cluster of its own.
 *
 * A block names its own shared variables by their slots. The slots after those name the variables of rank 0,
 * then of rank 1, and so on. */
#pragma once

#include "validator/simt/run/machine.h"

/* The block that owns a generic shared address, which becomes that block's own name for it. NULL if there is
 * no such block. */
Block *cluster_owner(const Machine *machine, uint64_t *address);

/* mapa: the running block's name for the same place in the block of this rank. */
uint64_t cluster_map_address(Machine *machine, const Op *op, uint64_t address, uint32_t rank);

/* A lane uses another block's shared memory. That block must have started, and must not end before this is
 * over. A bulk copy is not the lane's own access. */
void cluster_note_visit(Machine *machine, Block *owner, int line, uint32_t lane, bool is_copy);

/* For the running warp, which has ended. */
void cluster_notice_exit(Machine *machine);

/* The cluster's barrier. Waiting is false while some living thread has yet to arrive. */
void cluster_arrive(Machine *machine, const Op *op);
bool cluster_wait(Machine *machine, const Op *op);

bool cluster_has_ended(const Block *block);
