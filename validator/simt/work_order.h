/* Where a launch or a transfer stands among the rest of a launcher's call, as its streams and events say.
 * This is a vector clock with one entry for each stream. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    ORDERED_STREAMS = 16 /* Streams past these share the last entry, and so count as one. */
};

/* For each stream, the serial number of the latest work that is certain to be complete. */
typedef struct {
    uint32_t completed[ORDERED_STREAMS];
} StreamClock;

/* All zeros says that the work overlaps with no other, and then nothing about it is kept. */
typedef struct {
    uint32_t stream, serial; /* Serial numbers rise from 1. */
    StreamClock after;
    /* For a programmatic dependent launch, the kernel that is complete only after `griddepcontrol.wait`. */
    uint32_t primary;
    bool begins_call; /* It is the first to be run, so all that ran before it is complete. */
    int line;
} WorkOrder;
