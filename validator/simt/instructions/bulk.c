/* Bulk copies of ranges, the groups that copies to global memory are awaited in, and st.async. */
#include "validator/simt/instructions/copies.h"
#include "validator/simt/instructions/instructions.h"
#include "validator/simt/instructions/mbarrier.h"
#include "validator/simt/watch/order.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

/* A copy's inputs. */
enum {
    TARGET,
    SOURCE,
    SIZE,
    BARRIER,
    MULTICAST
};

typedef struct {
    int64_t source_offset, barrier_offset;
    PtxSpace source_space;
    bool multicasts;
    Update *update; /* NULL unless it is a reduction. */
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

void bulk_group_add(Machine *machine, const Op *op, uint32_t lane, uint32_t reads, uint32_t writes) {
    BulkStores *stores = stores_of(machine);
    if (stores->count == stores->capacity)
        stores->pending = machine_grow(machine, stores->pending, &stores->capacity, sizeof(PendingStore));
    stores->pending[stores->count++] = (PendingStore){reads, writes, lane, stores->committed[lane], op->line};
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

/* Gives the time of its stamps in the target. */
static uint32_t copy_range(Machine *machine, const Op *op, uint32_t lane, uint64_t target, uint32_t size) {
    const BulkDetail *detail = op->detail;
    uint64_t source = request_address(machine, op, lane, SOURCE, detail->source_offset, detail->source_space);
    Copy copy;
    copy_begin(machine, &copy, op, lane);
    copy.update = detail->update;
    for (uint32_t done = 0; done < size; done += COPY_PIECE)
        copy_piece(&copy, target + done, source + done, COPY_PIECE);
    copy_end(&copy);
    return copy.writes;
}

static void load_range(Machine *machine, const Op *op, uint32_t lane, uint64_t target, uint32_t size) {
    const BulkDetail *detail = op->detail;
    Destination destinations[MOST_CLUSTER_BLOCKS];
    Destination first = {target,
                         request_address(machine, op, lane, BARRIER, detail->barrier_offset, PTX_SHARED)};
    size_t count =
        copy_destinations(machine, op, lane, first, detail->multicasts ? MULTICAST : 0, destinations);
    for (const Destination *to = destinations; to < destinations + count; to++)
        mbarrier_complete_copy(machine, op, lane, to->barrier,
                               copy_range(machine, op, lane, to->target, size), size);
}

static void run_bulk_copy(Machine *machine, const Op *op) {
    taint_check(machine, op, op->inputs[SIZE], "is a copy's size");
    FOR_EACH_LANE (lane, machine->lanes) {
        uint64_t target = request_address(machine, op, lane, TARGET, op->offset, op->space);
        uint32_t size = (uint32_t)input_value(machine, op, SIZE, lane);
        if (size % COPY_PIECE != 0)
            fail(machine, "misaligned", op->line, "Copy the tail with ordinary loads.",
                 "%s asks cp.async.bulk for %u bytes, which is not a multiple of 16.",
                 name_lane(machine, lane), size);
        if (op->space == PTX_SHARED)
            load_range(machine, op, lane, target, size);
        else
            copy_range(machine, op, lane, target, size);
    }
}

void bulk_decode_reduction(Op *op, int update_kind) {
    op->access = update_kind == UPDATE_ADD ? ACCESS_SUM : ACCESS_UPDATE;
}

/* [target], [source], size [, [barrier] [, multicast mask]] */
static bool decode_copy(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    const PtxOperand *operands = instruction->operands;
    BulkDetail *detail = ARENA_NEW(decoder->arena, BulkDetail);
    op->detail = detail;
    op->run = run_bulk_copy;
    op->space = instruction_space(instruction);
    bool is_load = op->space == PTX_SHARED;
    detail->source_space = is_load && has_modifier(decoder, "global") ? PTX_GLOBAL : PTX_SHARED;
    detail->multicasts = has_modifier(decoder, "multicast::cluster");
    if (has_modifier(decoder, "reduce")) {
        detail->update = ARENA_NEW(decoder->arena, Update);
        if (!decode_named_update(decoder, detail->update))
            return false;
        bulk_decode_reduction(op, detail->update->kind);
    }
    return instruction->operand_count >= 3U + is_load + detail->multicasts &&
           add_address(decoder, op, &operands[0], op->space, &op->offset) &&
           add_address(decoder, op, &operands[1], detail->source_space, &detail->source_offset) &&
           add_input(decoder, op, &operands[2], TYPE_U32) && op->input_count == 3 &&
           (!is_load || add_address(decoder, op, &operands[3], PTX_SHARED, &detail->barrier_offset)) &&
           (!detail->multicasts || add_input(decoder, op, &operands[4], TYPE_U32));
}

/* A store of registers that completes like a copy. Its inputs are the target, the barrier and the values. */
static void run_async_store(Machine *machine, const Op *op) {
    uint32_t size = op->type.bits / 8;
    FOR_EACH_LANE (lane, machine->lanes) {
        Request request;
        request_open(&request, op, lane_bit(lane), op->elements * size, true);
        request_aim(machine, &request, 0, op->offset, PTX_SHARED);
        for (uint32_t i = 0; i < op->elements; i++) {
            uint64_t value = input_value(machine, op, 2 + i, lane);
            Taint taint = taint_of(machine, op->inputs[2 + i]);
            memcpy(request.data[lane] + i * size, &value, size);
            if (has_lane(taint.lanes, lane))
                request_taint(&request, lane, i * size, size, taint.mark);
        }
        uint64_t barrier = request_address(machine, op, lane, 1, *(const int64_t *)op->detail, PTX_SHARED);
        copy_from_registers(machine, &request, barrier);
    }
}

/* [target], value, [barrier] */
bool decode_async_store(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    int64_t *barrier_offset = ARENA_NEW(decoder->arena, int64_t);
    op->detail = barrier_offset;
    op->run = run_async_store;
    op->elements = (uint8_t)instruction_elements(instruction);
    op->stores_inputs = true;
    return !decoder->program->is_host && instruction->operand_count == 3 && op->type.bits >= 32 &&
           op->elements * op->type.bits / 8 <= COPY_PIECE &&
           add_address(decoder, op, &instruction->operands[0], PTX_SHARED, &op->offset) &&
           add_address(decoder, op, &instruction->operands[2], PTX_SHARED, barrier_offset) &&
           add_input(decoder, op, &instruction->operands[1], op->type) && op->input_count == 2 + op->elements;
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
        op->scope = SCOPE_DEVICE;
        return has_modifier(decoder, "tensor") ? decode_tensor_copy(decoder, op) : decode_copy(decoder, op);
    }
    return true;
}
