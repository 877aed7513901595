/* cp.async. The bytes are copied at once, but are marked as racing until their thread has waited for them;
 * only then does the copy count as that thread's write. */
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/races.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

enum {
    MOST_PENDING = 1024,
    WIDEST_COPY = 16,
};

/* The op's inputs. */
enum {
    TARGET,
    SOURCE,
    SOURCE_SIZE
};

typedef struct {
    const Op *op;
    Lanes lanes;
    uint32_t addresses[WARP_LANES], groups[WARP_LANES];
    Mark marks[WARP_LANES]; /* The source's. */
} PendingCopy;

typedef struct AsyncCopies {
    uint32_t committed[WARP_LANES];
    PendingCopy *pending;
    size_t count, capacity;
} AsyncCopies;

typedef struct {
    int64_t source_offset;
    uint32_t size;
} CopyDetail;

void async_reset(Warp *warp) {
    if (warp->copies == NULL)
        return;
    warp->copies->count = 0;
    memset(warp->copies->committed, 0, sizeof warp->copies->committed);
}

static AsyncCopies *copies_of(Machine *machine) {
    if (machine->warp->copies == NULL)
        machine->warp->copies = machine_allocate(machine, 1, sizeof(AsyncCopies));
    return machine->warp->copies;
}

static void land(Machine *machine, PendingCopy *copy, Lanes lanes) {
    uint32_t size = ((const CopyDetail *)copy->op->detail)->size;
    Stamp now = stamp_now(machine, copy->op, ACCESS_STORE);
    FOR_EACH_LANE (lane, lanes) {
        size_t slot = copy->addresses[lane] >> SHARED_SLOT_BITS;
        SharedArea *area = shared_area(machine, machine->block, slot);
        uint32_t offset = copy->addresses[lane] - shared_slot_address(slot);
        area->written_chunks |= shared_chunks(area, offset, offset);
        memset(area->marks + offset, copy->marks[lane], size);
        for (uint32_t word = 0; word < size / WORD_BYTES; word++) {
            Stamp *stores = &area->history[offset / WORD_BYTES + word].stores;
            if (stores->time == CROWD_TIME)
                history_drop(&machine->workspace->crowds, stores, STORES, TAG_BYTES);
            *stores = stamp_for_lane(now, lane, offset, size);
        }
    }
    copy->lanes &= ~lanes;
}

/* Lands the running lanes' copies but for their last `kept` groups; -1 lands the uncommitted ones too. */
static void wait_for_groups(Machine *machine, int64_t kept) {
    AsyncCopies *copies = copies_of(machine);
    size_t left = 0;
    for (PendingCopy *copy = copies->pending; copies->count > 0 && copy < copies->pending + copies->count;
         copy++) {
        Lanes due = 0;
        FOR_EACH_LANE (lane, copy->lanes & machine->lanes)
            due |= (int64_t)copies->committed[lane] - copy->groups[lane] > kept ? lane_bit(lane) : 0;
        land(machine, copy, due);
        if (copy->lanes != 0)
            copies->pending[left++] = *copy;
    }
    copies->count = left;
}

void async_land_all(Machine *machine, const Op *op) {
    (void)op;
    wait_for_groups(machine, -1);
}

static void run_wait(Machine *machine, const Op *op) {
    wait_for_groups(machine, op->offset);
}

static void run_commit(Machine *machine, const Op *op) {
    (void)op;
    AsyncCopies *copies = copies_of(machine);
    FOR_EACH_LANE (lane, machine->lanes)
        copies->committed[lane]++;
}

static PendingCopy *add_pending(Machine *machine) {
    AsyncCopies *copies = copies_of(machine);
    if (copies->count == MOST_PENDING) {
        for (size_t i = 0; i < copies->count; i++)
            land(machine, &copies->pending[i], copies->pending[i].lanes);
        copies->count = 0;
    }
    if (copies->count == copies->capacity)
        copies->pending = machine_grow(machine, copies->pending, &copies->capacity, sizeof(PendingCopy));
    return &copies->pending[copies->count++];
}

static void hold_back(Machine *machine, const Request *target) {
    PendingCopy *copy = add_pending(machine);
    copy->op = target->op;
    copy->lanes = target->lanes;
    Mark mark;
    if (!origin_find(machine, true, target->op->line, &mark))
        origin_describe(machine, mark,
                        "Commit the copies, wait for their group with cp.async.wait_group, and then call "
                        "__syncthreads() before reading the tile.",
                        "what cp.async copies at line %d is read before its thread has waited for it",
                        target->op->line);
    FOR_EACH_LANE (lane, target->lanes) {
        copy->addresses[lane] = (uint32_t)target->addresses[lane];
        copy->groups[lane] = machine->warp->copies->committed[lane];
        copy->marks[lane] = request_mark(target, lane, 0, target->size);
        memset(target->marks[lane], mark, target->size);
        shared_area_suspect(machine, target->addresses[lane]);
    }
}

static uint32_t source_size(Machine *machine, const Op *op, uint32_t size, uint32_t lane) {
    if (op->inputs[SOURCE_SIZE].bits == 1)
        return has_lane(predicate_lanes(machine, op->inputs[SOURCE_SIZE]), lane) ? 0 : size;
    uint64_t wanted = input_value(machine, op, SOURCE_SIZE, lane);
    return wanted < size ? (uint32_t)wanted : size;
}

/* Only the bytes that are asked for are read, so a copy may end exactly where its buffer does. */
static void copy_partly(Machine *machine, Request *target, uint32_t lane, uint64_t address, uint32_t size) {
    Request source = {0};
    if (address % target->size != 0)
        fail_misaligned(machine, (Access){target->op->line, lane, address, target->size, false});
    for (uint32_t offset = 0; offset < size; offset++) {
        request_open(&source, target->op, lane_bit(lane), 1, false);
        source.addresses[lane] = address + offset;
        request_copy(machine, &source, target, offset);
    }
}

static void run_copy(Machine *machine, const Op *op) {
    const CopyDetail *detail = op->detail;
    Request source, target;
    request_open(&target, op, machine->lanes, detail->size, true);
    request_aim(machine, &target, TARGET, op->offset, PTX_SHARED);
    request_locate(machine, &target);
    Lanes whole = 0, partial = 0;
    FOR_EACH_LANE (lane, machine->lanes) {
        if ((uint32_t)target.addresses[lane] >> SHARED_SLOT_BITS >= machine->program->shared_slot_count)
            fail(machine, "out_of_bounds", op->line, "Use cp.async.bulk to copy into another block.",
                 "%s gives cp.async another block's shared memory.", name_lane(machine, lane));
        uint32_t size = source_size(machine, op, detail->size, lane);
        *(size == detail->size ? &whole : &partial) |= size > 0 ? lane_bit(lane) : 0;
        memset(target.data[lane], 0, WIDEST_COPY);
    }
    request_open(&source, op, whole | partial, detail->size, false);
    if (source.lanes != 0)
        request_aim(machine, &source, SOURCE, detail->source_offset, PTX_GLOBAL);
    FOR_EACH_LANE (lane, partial)
        copy_partly(machine, &target, lane, source.addresses[lane],
                    source_size(machine, op, detail->size, lane));
    if (whole != 0) {
        source.lanes = whole;
        request_copy(machine, &source, &target, 0);
        count_request(machine, &source, false);
    }

    request_write(machine, &target);
    count_request(machine, &target, false);
    if (machine->counters)
        machine->counters->async_bytes += lane_count(whole) * detail->size;
    if (machine->watches)
        hold_back(machine, &target);
}

/* [target], [source], size [, source size or whether to ignore the source] [, cache policy] */
static bool decode_copy(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    const PtxOperand *operands = instruction->operands;
    if (instruction->operand_count < 3 ||
        (operands[2].bits != 4 && operands[2].bits != 8 && operands[2].bits != WIDEST_COPY))
        return false;
    CopyDetail *detail = ARENA_NEW(decoder->arena, CopyDetail);
    detail->size = (uint32_t)operands[2].bits;
    op->detail = detail;
    op->run = run_copy;
    bool has_source_size = instruction->operand_count > (has_modifier(decoder, "L2::cache_hint") ? 4 : 3);
    return add_address(decoder, op, &operands[0], PTX_SHARED, &op->offset) &&
           add_address(decoder, op, &operands[1], PTX_GLOBAL, &detail->source_offset) &&
           add_input(decoder, op, &operands[has_source_size ? 3 : 2], TYPE_U32);
}

bool decode_async_copy(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    if (decoder->program->is_host)
        return false;
    if (has_modifier(decoder, "bulk"))
        return decode_bulk_copy(decoder, op);
    if (has_modifier(decoder, "mbarrier"))
        return decode_copy_arrival(decoder, op);
    if (has_modifier(decoder, "commit_group")) {
        op->run = run_commit;
    } else if (has_modifier(decoder, "wait_all")) {
        op->run = async_land_all;
    } else if (has_modifier(decoder, "wait_group") && instruction->operand_count == 1) {
        op->run = run_wait;
        op->offset = (int64_t)(instruction->operands[0].bits & UINT32_MAX);
    } else {
        return decode_copy(decoder, op);
    }
    return true;
}
