/* Gives PTX's unbounded registers rows. An unrolled kernel names thousands, nearly all for a few instructions
 * within one segment; those take turns in the scratch bank, and only the rest cost each warp a row. */
#include "validator/simt/decode/decoder.h"

#include "validator/simt/instructions/instructions.h"

typedef struct {
    const Segment *segment; /* Where it first appears. */
    const Op *last_use;
    bool is_lasting, is_read;
    bool has_row, holds_scratch;
    uint32_t row;
} Register;

typedef struct {
    Code *code;
    Register *registers;
    uint32_t free_rows[SCRATCH_ROWS];
    size_t free_count;
} Allocator;

static void note_use(Allocator *allocator, const Segment *segment, const Op *op, Slot slot, bool is_write) {
    if (slot.bank != BANK_FRAME)
        return;
    Register *used = &allocator->registers[slot.index];
    if (used->segment == NULL) {
        used->segment = segment;
        used->is_lasting = !is_write;
    }
    bool keeps_other_lanes = is_write && op->is_guarded;
    bool may_wait = op->ends_segment && op->label_count == 0;
    used->is_lasting |= used->segment != segment || keeps_other_lanes || may_wait;
    used->is_read |= !is_write;
    used->last_use = op;
}

static void note_uses(Allocator *allocator, const Segment *segment, const Op *op) {
    if (op->is_guarded)
        note_use(allocator, segment, op, op->guard, false);
    for (size_t i = 0; i < op->input_count; i++)
        note_use(allocator, segment, op, op->inputs[i], false);
    for (size_t i = 0; i < op->output_count; i++)
        note_use(allocator, segment, op, op->outputs[i], true);
}

/* Turns a register's number into its row, and gives the register. */
static Register *assign(Allocator *allocator, Slot *slot) {
    if (slot->bank != BANK_FRAME)
        return NULL;
    Register *used = &allocator->registers[slot->index];
    if (!used->has_row) {
        used->has_row = true;
        used->is_lasting |= allocator->free_count == 0;
        used->holds_scratch = !used->is_lasting;
        used->row = used->is_lasting ? (uint32_t)allocator->code->frame_rows++
                                     : allocator->free_rows[--allocator->free_count];
    }
    slot->bank = used->is_lasting ? BANK_FRAME : BANK_SCRATCH;
    slot->index = used->row;
    return used;
}

/* Rows are freed after all are given, so an output never takes the row of one of its op's inputs. */
static void assign_op(Allocator *allocator, Op *op) {
    Register *used[2 * MOST_OPERANDS + 1];
    size_t count = 0;
    for (size_t i = 0; i < op->output_count; i++) {
        used[count] = assign(allocator, &op->outputs[i]);
        op->result_is_read |= used[count] && used[count]->is_read;
        count++;
    }
    for (size_t i = 0; i < op->input_count; i++)
        used[count++] = assign(allocator, &op->inputs[i]);
    if (op->is_guarded)
        used[count++] = assign(allocator, &op->guard);
    for (size_t i = 0; i < count; i++) {
        if (used[i] && used[i]->holds_scratch && used[i]->last_use == op) {
            used[i]->holds_scratch = false;
            allocator->free_rows[allocator->free_count++] = used[i]->row;
        }
    }
}

void find_repeated_bases(Decoder *decoder, const Code *code, Op *ops) {
    /* For each register, the segment in which a load has used it since it was last written. */
    const Segment **used_in = ARENA_ARRAY(decoder->scratch, const Segment *, register_numbers(decoder));
    for (const Segment *segment = code->segments; segment < code->segments + code->segment_count; segment++) {
        for (Op *op = &ops[segment->ops - ops], *end = op + segment->op_count; op < end; op++) {
            bool has_shape = op->run == run_shared_load || op->run == run_shared_word_load;
            if (has_shape && !op->is_guarded && op->inputs[0].bank == BANK_FRAME) {
                op->repeats_base = used_in[op->inputs[0].index] == segment;
                used_in[op->inputs[0].index] = segment;
            }
            for (size_t i = 0; i < op->output_count; i++)
                if (op->outputs[i].bank == BANK_FRAME)
                    used_in[op->outputs[i].index] = NULL;
        }
    }
}

void allocate_registers(Decoder *decoder, Code *code, Op *ops) {
    const PtxFunction *function = decoder->function;
    Allocator allocator = {code, ARENA_ARRAY(decoder->scratch, Register, register_numbers(decoder)), {0}, 0};
    for (uint32_t row = SCRATCH_ROWS - 1; row > SINK_ROW; row--)
        allocator.free_rows[allocator.free_count++] = row;
    for (const Segment *segment = code->segments; segment < code->segments + code->segment_count; segment++)
        for (size_t i = 0; i < segment->op_count + (segment->last != NULL); i++)
            note_uses(&allocator, segment, &segment->ops[i]);
    for (Op *op = ops; op <= ops + function->instruction_count; op++) {
        assign_op(&allocator, op);
        op->shortcut = compute_shortcut(op);
    }
}
