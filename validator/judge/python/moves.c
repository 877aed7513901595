#include "validator/judge/python/moves.h"

#include <unistd.h>

#include "sandbox/descriptor.h"

enum {
    WINDOW_BYTES = 256 << 20,
    BLOB_BYTES = 16 << 20
};

/* As many pieces as pass at once. */
typedef struct {
    Arena arena;
    MoveOrder order;
    uint64_t *addresses;
    size_t address_count;
    uint64_t bytes;
} Batch;

RunStatus moves_open_window(Peer *peer) {
    Testbed *testbed = peer->testbed;
    int descriptor = -1;
    RunStatus status = testbed->is_gpu
                           ? testbed->ops->open_window(testbed, WINDOW_BYTES, &peer->window, &descriptor)
                           : RUN_OK;
    if (peer->window == 0)
        return status;
    SCOPED_ARENA(arena);
    WindowAnswer answer = {0};
    if (status == RUN_OK)
        status = peer_order(
            peer, (Order){"open_window", window_order_fields, .details = &(WindowOrder){WINDOW_BYTES}});
    if (status == RUN_OK && !descriptor_send(peer->socket, descriptor, &testbed->engine.error))
        status = RUN_BROKEN;
    close(descriptor);
    if (status == RUN_OK)
        status = peer_await(peer, &(Reply){&arena, window_answer_fields, .answer = &answer});
    if (!answer.is_open)
        moves_close_window(peer);
    return status;
}

void moves_close_window(Peer *peer) {
    if (peer->window)
        peer->testbed->ops->close_window(peer->testbed, peer->window, WINDOW_BYTES);
    peer->window = 0;
}

void moves_add(Arena *arena, Moves *moves, size_t buffer, uint64_t address, uint64_t bytes) {
    *ARENA_PUSH(arena, moves->items, moves->count) = (Move){{(uint32_t)buffer, bytes, 0, bytes}, address};
}

/* Between each piece's place on the engine, and the window or else `blob`. */
static RunStatus copy_pieces(Peer *peer, const Batch *batch, char *blob) {
    Engine *engine = &peer->testbed->engine;
    bool is_out = batch->order.is_to_python;
    RunStatus status = RUN_OK;
    uint64_t at = 0;
    for (size_t i = 0; i < batch->address_count && status == RUN_OK; i++) {
        uint64_t address = batch->addresses[i], bytes = batch->order.pieces[i].bytes,
                 passing = peer->window + at;
        if (peer->window)
            status = engine->ops->copy(engine, is_out ? passing : address, is_out ? address : passing, bytes);
        else if (is_out)
            status = engine->ops->read(engine, blob + at, address, bytes);
        else
            status = engine->ops->write(engine, address, blob + at, bytes);
        at += bytes;
    }
    return status == RUN_OK ? peer->testbed->ops->wait(peer->testbed) : status;
}

static RunStatus pass_batch(Peer *peer, Batch *batch) {
    Order order = {"move", move_order_fields, .details = &batch->order};
    Reply reply = {.arena = &batch->arena};
    uint64_t blob_bytes = peer->window ? 0 : batch->bytes;
    if (batch->order.is_to_python) {
        char *blob = arena_new(&batch->arena, blob_bytes + 1, 1);
        order.blob = (Text){blob, blob_bytes};
        RunStatus status = copy_pieces(peer, batch, blob);
        return status == RUN_OK ? peer_ask(peer, order, reply) : status;
    }
    RunStatus status = peer_order(peer, order);
    if (status == RUN_OK)
        status = peer_await(peer, &reply);
    if (status == RUN_OK && reply.blob.size != blob_bytes)
        return peer_refuse(peer, "other bytes than were asked for");
    return status == RUN_OK ? copy_pieces(peer, batch, (char *)reply.blob.data) : status;
}

static RunStatus flush(Peer *peer, Batch *batch) {
    RunStatus status = batch->bytes > 0 ? pass_batch(peer, batch) : RUN_OK;
    arena_free(&batch->arena);
    *batch = (Batch){.order.is_to_python = batch->order.is_to_python};
    return status;
}

static RunStatus pass(Peer *peer, Moves moves, bool is_to_python) {
    uint64_t capacity = peer->window ? WINDOW_BYTES : BLOB_BYTES;
    Batch batch = {.order.is_to_python = is_to_python};
    for (const Move *move = moves.items; move < moves.items + moves.count; move++) {
        for (uint64_t done = 0; done < move->piece.bytes;) {
            Piece piece = move->piece;
            piece.offset += done;
            piece.bytes =
                piece.bytes - done < capacity - batch.bytes ? piece.bytes - done : capacity - batch.bytes;
            *ARENA_PUSH(&batch.arena, batch.order.pieces, batch.order.piece_count) = piece;
            *ARENA_PUSH(&batch.arena, batch.addresses, batch.address_count) = move->address + done;
            batch.bytes += piece.bytes;
            done += piece.bytes;
            RunStatus status = batch.bytes == capacity ? flush(peer, &batch) : RUN_OK;
            if (status != RUN_OK)
                return status;
        }
    }
    return flush(peer, &batch);
}

RunStatus moves_to_python(Peer *peer, Moves moves) {
    return pass(peer, moves, true);
}

RunStatus moves_from_python(Peer *peer, Moves moves) {
    return pass(peer, moves, false);
}
