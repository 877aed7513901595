/* cp.async.bulk. The bytes move as soon as a copy is issued, but its accesses are its own, and stay unordered
 * until a thread learns of its completion: from an mbarrier for a load, and from its group for a store. */
#include "validator/simt/instructions/instructions.h"
#include "validator/simt/instructions/mbarrier.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/order.h"
#include "validator/simt/watch/report.h"

enum {
    BULK_PIECE = 16
};

/* The op's inputs. */
enum {
    TARGET,
    SOURCE,
    SIZE,
    BARRIER
};

typedef struct {
    int64_t source_offset, barrier_offset;
} BulkDetail;

/* A store's reads can be awaited apart from its writes, so each has its own stamps. */
typedef struct {
    uint32_t reads, writes;
    uint32_t lane, group;
    int line;
} PendingStore;

typedef struct BulkStores {
    uint32_t committed[WARP_LANES];
    PendingStore *pending;
    size_t count, capacity;
    size_t unread; /* Those before this one have been read. */
} BulkStores;

void bulk_reset(Warp *warp) {
    if (warp->bulk_stores)
        *warp->bulk_stores =
            (BulkStores){.pending = warp->bulk_stores->pending, .capacity = warp->bulk_stores->capacity};
}

static BulkStores *stores_of(Machine *machine) {
    if (machine->warp->bulk_stores == NULL)
        machine->warp->bulk_stores = machine_allocate(machine, 1, sizeof(BulkStores));
    return machine->warp->bulk_stores;
}

static PendingStore begin_store(Machine *machine, const Op *op, uint32_t lane) {
    BulkStores *stores = stores_of(machine);
    if (stores->count == stores->capacity)
        stores->pending = machine_grow(machine, stores->pending, &stores->capacity, sizeof(PendingStore));
    uint32_t reads = order_begin_copy(machine, lane), writes = order_begin_copy(machine, lane);
    return stores->pending[stores->count++] =
               (PendingStore){reads, writes, lane, stores->committed[lane], op->line};
}

static bool is_done(const Machine *machine, uint32_t copy) {
    return order_copy(machine, copy)->done.lanes != 0;
}

/* It becomes an access that its thread makes now. */
static void finish(Machine *machine, uint32_t copy) {
    BulkCopy *side = order_copy(machine, copy);
    if (is_done(machine, copy))
        return;
    side->done = side->issue;
    side->done.time = machine->order.time;
}

static void run_commit(Machine *machine, const Op *op) {
    (void)op;
    BulkStores *stores = stores_of(machine);
    FOR_EACH_LANE (lane, machine->lanes)
        stores->committed[lane]++;
}

/* The op's variant says that only the reads are awaited, and its offset how many groups are not. */
static void run_wait(Machine *machine, const Op *op) {
    BulkStores *stores = stores_of(machine);
    size_t left = op->variant ? stores->unread : 0;
    for (size_t i = left; i < stores->count; i++) {
        PendingStore store = stores->pending[i];
        bool is_due =
            has_lane(machine->lanes, store.lane) && stores->committed[store.lane] - store.group > op->offset;
        if (is_due)
            finish(machine, store.reads);
        if (is_due && !op->variant)
            finish(machine, store.writes);
        else
            stores->pending[left++] = store;
    }
    stores->count = left;
    stores->unread = op->variant ? stores->unread : 0;
    while (stores->unread < stores->count && is_done(machine, stores->pending[stores->unread].reads))
        stores->unread++;
}

void bulk_notice_exit(Machine *machine) {
    const BulkStores *stores = machine->warp->bulk_stores;
    if (stores == NULL || stores->unread == stores->count)
        return;
    const PendingStore *store = &stores->pending[stores->unread];
    warn_undefined(
        machine, store->line,
        "Add cp.async.bulk.commit_group and cp.async.bulk.wait_group.read 0 before the thread ends.",
        "%s ends while its bulk copy may still be reading shared memory, which the next block gets.",
        name_lane(machine, store->lane));
}

/* One lane's copy. The times of its stamps are 0 when nothing is watched. */
typedef struct {
    const Op *op;
    uint32_t issuer, reads, writes;
} Copy;

static Copy begin_copy(Machine *machine, const Op *op, uint32_t lane) {
    if (!machine->watches)
        return (Copy){op, lane, 0, 0};
    if (op->space == PTX_SHARED) {
        uint32_t time = order_begin_copy(machine, lane);
        return (Copy){op, lane, time, time};
    }
    PendingStore store = begin_store(machine, op, lane);
    return (Copy){op, lane, store.reads, store.writes};
}

static void open_pieces(Request *request, const Copy *copy, Lanes lanes, bool is_store) {
    request_open(request, copy->op, lanes, BULK_PIECE, is_store);
    request->copy = is_store ? copy->writes : copy->reads;
    request->issuer = copy->issuer;
}

/* The warp's lanes carry the pieces, so that the copy is checked and counted like coalesced accesses. */
static void copy_range(Machine *machine, const Copy *copy, uint64_t to, uint64_t from, uint64_t size) {
    Request source, target;
    for (uint64_t done = 0; done < size; done += WARP_LANES * BULK_PIECE) {
        uint64_t pieces = (size - done + BULK_PIECE - 1) / BULK_PIECE;
        Lanes lanes = pieces >= WARP_LANES ? ALL_LANES : lane_bit((uint32_t)pieces) - 1;
        machine_spend(machine, 1);
        open_pieces(&source, copy, lanes, false);
        open_pieces(&target, copy, lanes, true);
        for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
            source.addresses[lane] = from + done + lane * BULK_PIECE;
            target.addresses[lane] = to + done + lane * BULK_PIECE;
        }
        request_locate(machine, &target);
        request_copy(machine, &source, &target, 0);
        request_write(machine, &target);
        count_request(machine, &source, false);
        count_request(machine, &target, false);
    }
    if (machine->counters)
        machine->counters->async_bytes += size;
}

static void run_bulk_copy(Machine *machine, const Op *op) {
    const BulkDetail *detail = op->detail;
    bool is_load = op->space == PTX_SHARED;
    Request to, from, barriers;
    request_open(&to, op, machine->lanes, BULK_PIECE, true);
    request_open(&from, op, machine->lanes, BULK_PIECE, false);
    request_aim(machine, &to, TARGET, op->offset, op->space);
    request_aim(machine, &from, SOURCE, detail->source_offset, is_load ? PTX_GLOBAL : PTX_SHARED);
    if (is_load)
        mbarrier_locate(machine, &barriers, op, BARRIER, detail->barrier_offset);
    FOR_EACH_LANE (lane, machine->lanes) {
        uint32_t size = (uint32_t)input_value(machine, op, SIZE, lane);
        if (size % BULK_PIECE != 0)
            fail(machine, "misaligned", op->line, "Copy the tail with ordinary loads.",
                 "%s asks cp.async.bulk for %u bytes, which is not a multiple of 16.",
                 name_lane(machine, lane), size);
        Copy copy = begin_copy(machine, op, lane);
        copy_range(machine, &copy, to.addresses[lane], from.addresses[lane], size);
        if (is_load)
            mbarrier_complete_copy(machine, &barriers, lane, copy.writes, size);
    }
}

/* [target], [source], size [, [barrier]] */
static bool decode_copy(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    const PtxOperand *operands = instruction->operands;
    BulkDetail *detail = ARENA_NEW(decoder->arena, BulkDetail);
    op->detail = detail;
    op->run = run_bulk_copy;
    op->space = instruction_space(instruction);
    bool is_load = op->space == PTX_SHARED;
    if (!has_modifier(decoder, "global") || instruction->operand_count < (is_load ? 4 : 3))
        return false;
    return add_address(decoder, op, &operands[0], op->space, &op->offset) &&
           add_address(decoder, op, &operands[1], is_load ? PTX_GLOBAL : PTX_SHARED,
                       &detail->source_offset) &&
           add_input(decoder, op, &operands[2], TYPE_U32) && op->input_count == 3 &&
           (!is_load || add_address(decoder, op, &operands[3], PTX_SHARED, &detail->barrier_offset));
}

bool decode_bulk_copy(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    if (has_modifier(decoder, "prefetch"))
        return decode_nothing(decoder, op);
    if (has_modifier(decoder, "commit_group")) {
        op->run = run_commit;
    } else if (has_modifier(decoder, "wait_group") && instruction->operand_count == 1) {
        op->run = run_wait;
        op->variant = has_modifier(decoder, "read");
        op->offset = (int64_t)(instruction->operands[0].bits & UINT32_MAX);
    } else {
        return decode_copy(decoder, op);
    }
    return true;
}
