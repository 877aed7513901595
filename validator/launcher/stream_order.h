/* What CUDA promises about the order of a call's work, whatever order an engine does it in. Each stream has a
 * vector clock, as do the host and each event. A zeroed StreamOrder starts a call. */
#pragma once

#include <stddef.h>

#include "validator/simt/work_order.h"

typedef struct {
    uint64_t handle;
    bool is_non_blocking; /* It and the default stream do not wait for each other. */
} Stream;

typedef struct {
    Stream stream;
    StreamClock clock;
    uint32_t last_kernel; /* Its serial number, or 0 when other work came after it. */
} OrderedStream;

typedef struct {
    OrderedStream streams[ORDERED_STREAMS]; /* The first is the default stream, whose handle is 0. */
    size_t other_count;
    StreamClock host;
} StreamOrder;

typedef enum {
    WORK_TRANSFER,
    WORK_KERNEL,
    WORK_DEPENDENT_KERNEL, /* It may start before the kernel ahead of it ends. */
} WorkKind;

/* Adds work to a stream. Serial numbers must rise. */
WorkOrder stream_order_add(StreamOrder *order, Stream stream, WorkKind kind, uint32_t serial);

/* All that the stream's next work would come after: what an event records, and what synchronising awaits. */
StreamClock stream_order_now(StreamOrder *order, Stream stream);

void stream_order_wait(StreamOrder *order, Stream stream, const StreamClock *event);
void stream_order_host_waits(StreamOrder *order, const StreamClock *clock);
void stream_order_host_waits_for_all(StreamOrder *order);
