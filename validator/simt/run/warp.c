/* Runs a warp. Its lanes split into paths at branches, and paths that come to one place merge. Each path can
 * make progress while the others spin or wait, as on every GPU since Volta. */
#include "validator/simt/run/machine.h"

#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/taint.h"

void warp_add_path(Warp *warp, Path path) {
    if (path.lanes == 0)
        return;
    for (Path *other = warp->paths; other < warp->paths + warp->path_count; other++) {
        if (other->segment == path.segment && other->frame == path.frame && other->state == path.state) {
            other->lanes |= path.lanes;
            return;
        }
    }
    warp->paths[warp->path_count++] = path;
}

Path warp_take_path(Warp *warp, size_t index) {
    Path path = warp->paths[index];
    warp->paths[index] = warp->paths[--warp->path_count];
    return path;
}

void warp_park(Machine *machine, PathState state) {
    warp_add_path(machine->warp, (Path){machine->frame, machine->segment, machine->lanes, state});
    machine->lanes = 0;
}

void warp_start(Machine *machine, Warp *warp, const PtxFunction *function, Lanes lanes) {
    *warp = (Warp){.index = warp->index,
                   .live = lanes,
                   .stack = warp->stack,
                   .stack_capacity = warp->stack_capacity,
                   .order.lanes = warp->order.lanes,
                   .copies = warp->copies,
                   .bulk_stores = warp->bulk_stores};
    async_reset(warp);
    bulk_reset(warp);
    machine->warp = warp;
    machine->lanes = lanes;
    Frame *frame = frame_new(machine, function, NULL, lanes);
    warp_add_path(warp, (Path){frame, frame->code->segments, lanes, PATH_READY});
}

void warp_abandon(Warp *warp) {
    while (warp->path_count > 0) {
        Path path = warp_take_path(warp, 0);
        for (Frame *frame = path.frame; frame && (frame->lanes & path.lanes); frame = frame->caller)
            frame_leave(frame, path.lanes);
    }
}

void machine_enter(Machine *machine, const Path *path) {
    machine->frame = path->frame;
    machine->segment = path->segment;
    machine->lanes = path->lanes;
    machine->banks[BANK_FRAME] = path->frame->rows;
    machine->banks[BANK_CONSTANT] = (Row *)path->frame->code->constants;
    if (machine->warp->is_tainted)
        machine->needed_shortcut = SHORTCUT_UNREACHABLE;
    else
        machine->needed_shortcut = path->lanes == path->frame->lanes ? SHORTCUT_WHOLE_WARP : SHORTCUT_ALWAYS;
}

INLINED Lanes guarded_lanes(Machine *machine, const Op *op) {
    if (!op->is_guarded)
        return machine->lanes;
    if (machine->warp->is_tainted)
        taint_check_guard(machine, op);
    return machine->lanes & predicate_lanes(machine, op->guard);
}

static void run_guarded(Machine *machine, const Op *op) {
    Lanes lanes = machine->lanes;
    machine->lanes = guarded_lanes(machine, op);
    if (machine->lanes != 0)
        op->run(machine, op);
    machine->lanes = lanes;
    if (machine->warp->is_tainted)
        taint_follow_guard(machine, op);
}

INLINED void run_ops(Machine *machine, const Segment *segment) {
    for (const Op *op = segment->ops, *end = op + segment->op_count; op < end; op++) {
        if (op->shortcut >= machine->needed_shortcut) {
            Row *output = slot_row(machine, op->outputs[0]);
            const Row *inputs[] = {slot_row(machine, op->inputs[0]), slot_row(machine, op->inputs[1]),
                                   slot_row(machine, op->inputs[2])};
            op->alu->run(op->alu, &output, inputs, machine->width);
        } else if (op->is_guarded) {
            run_guarded(machine, op);
        } else {
            op->run(machine, op);
        }
    }
}

/* Sends lanes on from the running segment, as a path of their own. */
static void send(Machine *machine, const Segment *to, Lanes lanes, PathState state) {
    warp_add_path(machine->warp, (Path){machine->frame, to, lanes, state});
}

/* Runs the op that ends the segment. Gives where the lanes go if they stay together; otherwise they are all
 * on paths. */
INLINED const Segment *leave_segment(Machine *machine, const Segment *segment) {
    const Op *last = segment->last;
    if (last == NULL)
        return segment->next;
    Lanes lanes = machine->lanes, chosen = guarded_lanes(machine, last);
    if (chosen == 0)
        return segment->next;
    if (segment->ends_in_branch && chosen == lanes)
        return segment->targets[0];
    machine->lanes = chosen;
    last->run(machine, last);
    Lanes staying = (lanes & ~chosen) | machine->lanes;
    machine->lanes = lanes;
    if (staying == lanes)
        return segment->next;
    send(machine, segment->next, staying, PATH_READY);
    return NULL;
}

/* A lap also ends when only some lanes go round again. */
static void end_split_lap(Machine *machine, const Segment *from) {
    Warp *warp = machine->warp;
    for (size_t i = 0; i < warp->path_count; i++) {
        const Path *path = &warp->paths[i];
        if (path->state != PATH_READY || path->frame != machine->frame || !(path->lanes & machine->lanes) ||
            path->segment->rank > from->rank)
            continue;
        if (end_lap(machine) == LAP_DEFER) {
            Path spinning = warp_take_path(warp, i);
            send(machine, spinning.segment, spinning.lanes, PATH_DEFERRED);
        }
        return;
    }
}

/* Runs the machine's lanes until they split, wait, or come to `meeting_rank`. False ends the warp's turn. */
static bool run_path(Machine *machine, uint32_t meeting_rank) {
    for (const Segment *segment = machine->segment;; machine->segment = segment) {
        if (segment->needs_whole_warp && machine->lanes != machine->warp->live) {
            warp_park(machine, PATH_AT_MATRIX);
            return true;
        }
        uint32_t steps = segment->op_count + (segment->last != NULL);
        if (machine->steps < steps)
            machine_spend(machine, steps);
        machine->steps -= steps;
        if (machine->counters)
            count_segment(machine->counters, segment, machine->lanes);
        run_ops(machine, segment);
        const Segment *next = leave_segment(machine, segment);
        if (next == NULL) {
            if (segment->last && segment->last->label_count > 0)
                end_split_lap(machine, segment);
            return true;
        }
        LapVerdict verdict = next->rank <= segment->rank ? end_lap(machine) : LAP_GO_ON;
        if (verdict != LAP_GO_ON || next->rank >= meeting_rank) {
            send(machine, next, machine->lanes, verdict == LAP_DEFER ? PATH_DEFERRED : PATH_READY);
            return verdict != LAP_END_TURN;
        }
        segment = next;
    }
}

/* Deeper calls finish first, so that their lanes catch up. */
static bool runs_before(const Path *path, const Path *other) {
    if (path->frame->depth != other->frame->depth)
        return path->frame->depth > other->frame->depth;
    return path->segment->rank < other->segment->rank;
}

/* Enters the path that should run next, and gives the rank at which it would meet another. */
static bool choose_path(Machine *machine, Warp *warp, uint32_t *meeting_rank) {
    const Path *best = NULL;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->state == PATH_READY && (best == NULL || runs_before(path, best)))
            best = path;
    if (best == NULL)
        return false;
    Path chosen = warp_take_path(warp, (size_t)(best - warp->paths));
    machine_enter(machine, &chosen);
    *meeting_rank = UINT32_MAX;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->state == PATH_READY && path->frame == chosen.frame && path->segment->rank < *meeting_rank)
            *meeting_rank = path->segment->rank;
    return true;
}

/* Makes the paths in this state ready, and says whether there were any. */
static bool wake(Warp *warp, PathState state) {
    bool found = false;
    for (size_t i = warp->path_count; i-- > 0;) {
        if (warp->paths[i].state != state)
            continue;
        Path path = warp_take_path(warp, i);
        path.state = PATH_READY;
        warp_add_path(warp, path);
        found = true;
    }
    return found;
}

void warp_run(Machine *machine, Warp *warp) {
    machine->warp = warp;
    while (warp->path_count > 0) {
        uint32_t meeting_rank;
        if (choose_path(machine, warp, &meeting_rank)) {
            if (!run_path(machine, meeting_rank))
                return;
        } else if (warp->path_count == 1 && wake(warp, PATH_AT_MATRIX)) {
            continue;
        } else if (!exchange_resolve(machine)) {
            if (!wake(warp, PATH_DEFERRED))
                barrier_arrive(machine);
            return;
        }
    }
}
