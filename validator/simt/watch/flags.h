/* Words through which threads hand data over: flags, counters, locks and mbarriers.
 *
 * A flag holds what its writers released, once for each block and once for the device. An atomic adds to
 * that, so that a counter tells of all who raised it, and a store replaces it. */
#pragma once

#include "validator/simt/instructions/request.h"

typedef struct {
    View released;
    uint32_t time; /* A block's: when it last grew. The device's: when a store last replaced the others. */
    uint32_t
        copier; /* Of an mbarrier: its number among the cluster's, from 1, once a bulk copy reports to it. */
} Flag;

/* Each takes lanes of a located request that has been read or written, and does nothing unless the machine
 * watches. */
void flags_observe(Machine *machine, const Request *request, Lanes lanes);
void flags_publish(Machine *machine, const Request *request, Lanes lanes);

/* A lock is taken in no fixed order, so each of its holders must fence as if any other had come before. An
 * atomic that waits and changes a word takes one, and a write of the old value gives it back. */
void flags_take_lock(Machine *machine, const Request *request, uint32_t lane, uint64_t free_value);
void flags_note_fence(Machine *machine, Scope scope);
void flags_note_access(Machine *machine, const Request *request);
bool flags_is_unlock(const Machine *machine, const Request *request, uint32_t lane);

/* An mbarrier gathers what arrives in a phase, and a wait learns what the completed phases gathered. */
void mbarrier_order_reset(Machine *machine, uint64_t address);
void mbarrier_order_arrive(Machine *machine, const Op *op, uint64_t address, Lanes lanes);
void mbarrier_order_copy(Machine *machine, uint64_t address, uint32_t copy);
void mbarrier_order_complete_phase(Machine *machine, uint64_t address);
void mbarrier_order_wait(Machine *machine, const Op *op, uint64_t address, Lanes lanes);
