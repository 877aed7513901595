/* What all bulk copies have in common. The bytes move as soon as a copy is issued, but its accesses are its
 * own, and stay unordered until a thread learns of its completion: from an mbarrier when it writes shared
 * memory, and from its group when it writes global memory.
 *
 * A copy is made of pieces of 16 bytes. The warp's lanes carry them 32 at a time, so that they are checked
 * and counted like coalesced accesses. */
#pragma once

#include "validator/simt/instructions/request.h"
#include "validator/simt/instructions/updates.h"

enum {
    COPY_PIECE = 16
};

/* One lane's copy. */
typedef struct {
    Machine *machine;
    const Op *op; /* Its space is the target's. */
    uint32_t issuer;
    uint32_t reads, writes; /* The times of its stamps; 0 when nothing is watched. */
    const Update *update;   /* NULL unless it is a reduction. */
    uint16_t filling;       /* Repeated in the part of a loaded piece that has no source. */
    bool rounds_to_tf32;

    uint32_t count; /* Of the pieces that wait for lanes. */
    uint64_t targets[WARP_LANES], sources[WARP_LANES];
    uint8_t sizes[WARP_LANES];
} Copy;

void copy_begin(Machine *machine, Copy *copy, const Op *op, uint32_t issuer);

/* Only the first `size` bytes of the piece exist in global memory. */
void copy_piece(Copy *copy, uint64_t target, uint64_t source, uint32_t size);

void copy_end(Copy *copy);

/* For a request that one lane has aimed and filled: writes it as a copy, and reports that to the mbarrier. */
void copy_from_registers(Machine *machine, Request *request, uint64_t barrier);

/* Where one lane's copy into shared memory goes: to one block, or by multicast to several. */
typedef struct {
    uint64_t target, barrier;
} Destination;

/* `multicast` is the op's input that holds the mask of blocks, or 0. Gives how many there are. */
size_t copy_destinations(Machine *machine, const Op *op, uint32_t lane, Destination first, size_t multicast,
                         Destination destinations[MOST_CLUSTER_BLOCKS]);
