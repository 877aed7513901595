#include "validator/launcher/stream_order.h"

static void join(StreamClock *clock, const StreamClock *other) {
    for (size_t i = 0; i < ORDERED_STREAMS; i++)
        if (other->completed[i] > clock->completed[i])
            clock->completed[i] = other->completed[i];
}

static OrderedStream *find(StreamOrder *order, Stream stream) {
    for (size_t i = 0; i <= order->other_count; i++)
        if (order->streams[i].stream.handle == stream.handle)
            return &order->streams[i];
    if (order->other_count + 1 < ORDERED_STREAMS)
        order->streams[++order->other_count].stream = stream;
    OrderedStream *last = &order->streams[order->other_count];
    last->stream.is_non_blocking &= stream.is_non_blocking;
    return last;
}

StreamClock stream_order_now(StreamOrder *order, Stream stream) {
    const OrderedStream *own = find(order, stream), *usual = order->streams;
    StreamClock clock = order->host;
    for (const OrderedStream *other = order->streams; other <= usual + order->other_count; other++) {
        bool both_block = !own->stream.is_non_blocking && !other->stream.is_non_blocking;
        if (other == own || (both_block && (own == usual || other == usual)))
            join(&clock, &other->clock);
    }
    return clock;
}

WorkOrder stream_order_add(StreamOrder *order, Stream stream, WorkKind kind, uint32_t serial) {
    OrderedStream *own = find(order, stream);
    WorkOrder work = {.stream = (uint32_t)(own - order->streams),
                      .serial = serial,
                      .after = stream_order_now(order, stream)};
    if (kind == WORK_DEPENDENT_KERNEL && own->last_kernel > order->host.completed[work.stream])
        work.primary = own->last_kernel;
    own->clock = work.after;
    own->clock.completed[work.stream] = serial;
    own->last_kernel = kind == WORK_TRANSFER ? 0 : serial;
    return work;
}

void stream_order_wait(StreamOrder *order, Stream stream, const StreamClock *event) {
    join(&find(order, stream)->clock, event);
}

void stream_order_host_waits(StreamOrder *order, const StreamClock *clock) {
    join(&order->host, clock);
}

void stream_order_host_waits_for_all(StreamOrder *order) {
    for (size_t i = 0; i <= order->other_count; i++)
        join(&order->host, &order->streams[i].clock);
}
