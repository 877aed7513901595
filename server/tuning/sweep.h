/* A sweep: a record's `tune`, turned into ordinary candidates. Each is the record with one configuration as
 * its `defines`, one size as its `sizes`, and the sweep's name as its `run`. So the queue does the work, and
 * the store keeps every outcome and whatever an interrupted sweep has left to do. */
#pragma once

#include "server/records/reader.h"
#include "server/service.h"
#include "server/tuning/archive.h"
#include "server/tuning/space.h"

typedef struct {
    json_t *record;   /* Admitted by the service. */
    const char *name; /* NULL for one that follows from the record, so that the same order resumes. */
    Sampling sampling;
} SweepOrder;

/* The reader's one record, admitted. */
json_t *sweep_read_record(Service *service, RecordReader *reader, Error *error);

/* Gives the order a name if it has none. */
void sweep_name(Arena *arena, SweepOrder *order);

/* Queues the points that the sweep lacks, as one batch, and those again that ended in a fault or were
 * cancelled. Calls for one name must not overlap. `batch` stays empty when nothing was lacking. */
TuningStatus sweep_start(Service *service, const SweepOrder *order, Id *batch, Error *error);
