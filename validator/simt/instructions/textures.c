/* tex, on texture objects of one or two dimensions. Each tap is a load through the read-only cache. */
#include "validator/simt/instructions/instructions.h"
#include "validator/simt/instructions/request.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

/* Its inputs. A second coordinate that the instruction lacks is 0. */
enum {
    HANDLE,
    X,
    Y
};

/* The op's variant is its number of dimensions, and its type that of its coordinates. */
static const Texture *texture_of(Machine *machine, const Op *op, uint32_t lane) {
    const Texture *texture = memory_texture(machine->memory, input_value(machine, op, HANDLE, lane));
    if (texture == NULL)
        fail(machine, "out_of_bounds", op->line,
             "Check what cudaCreateTextureObject returns, and destroy the object only after its last launch.",
             "%s reads through a texture object that does not exist.", name_lane(machine, lane));
    bool is_linear_fetch = op->variant == 1 && op->type.kind != 'f';
    if (is_linear_fetch != (texture->pitch == 0))
        fail(machine, "out_of_bounds", op->line,
             "Read linear memory with tex1Dfetch, and pitched memory or an array with tex1D or tex2D.",
             "%s reads a texture in a way that its kind of memory does not define.",
             name_lane(machine, lane));
    return texture;
}

static void find_taps(Machine *machine, const Op *op, const Texture *texture, uint32_t lane, Taps *taps) {
    const Row *x = input_row(machine, op, X), *y = input_row(machine, op, Y);
    if (op->type.kind == 'f')
        texture_sample(texture, (float[]){x->f32[lane], y->f32[lane]}, taps);
    else
        texture_fetch(texture, (int32_t[]){x->i32[lane], y->i32[lane]}, taps);
}

static void read_tap(Machine *machine, const Op *op, const Texture *texture, Lanes lanes, size_t tap,
                     Taps *taps, Taint *taints) {
    uint32_t size = texture->channel_bits / 8;
    Request request;
    request_open(&request, op, 0, texel_bytes(texture), false);
    FOR_EACH_LANE (lane, lanes) {
        request.addresses[lane] = taps[lane].addresses[tap];
        request.lanes |= request.addresses[lane] ? lane_bit(lane) : 0;
    }
    if (request.lanes == 0)
        return;
    request_locate(machine, &request);
    request_read(machine, &request);
    count_request(machine, &request, false);
    FOR_EACH_LANE (lane, request.lanes) {
        for (uint32_t channel = 0; channel < texture->channels; channel++) {
            memcpy(&taps[lane].texels[tap][channel], request.bytes[lane] + channel * size, size);
            Mark mark = request_mark(&request, lane, channel * size, size);
            if (mark != MARK_CLEAN)
                taints[channel] = taint_merge(taints[channel], (Taint){lane_bit(lane), mark});
        }
    }
}

/* For lanes that have one texture. */
static void read_texture(Machine *machine, const Op *op, Lanes lanes, Row *results, Taint *taints) {
    const Texture *texture = texture_of(machine, op, lowest_lane(lanes));
    Taps taps[WARP_LANES];
    FOR_EACH_LANE (lane, lanes)
        find_taps(machine, op, texture, lane, &taps[lane]);
    for (size_t tap = 0; tap < (texture->filters ? MOST_TAPS : 1); tap++)
        read_tap(machine, op, texture, lanes, tap, taps, taints);
    FOR_EACH_LANE (lane, lanes)
        for (size_t channel = 0; channel < TEXTURE_CHANNELS; channel++)
            results[channel].u32[lane] = texture_blend(texture, &taps[lane], channel);
}

static void run_texture(Machine *machine, const Op *op) {
    Row *results = machine->workspace->spare_outputs;
    Taint taints[TEXTURE_CHANNELS] = {0};
    for (size_t input = HANDLE; input <= Y; input++)
        taint_check(machine, op, op->inputs[input], "decides an address");
    const Row *handles = input_row(machine, op, HANDLE);
    for (Lanes rest = machine->lanes, alike; rest != 0; rest &= ~alike) {
        alike = 0;
        FOR_EACH_LANE (lane, rest)
            alike |= handles->u64[lane] == handles->u64[lowest_lane(rest)] ? lane_bit(lane) : 0;
        read_texture(machine, op, alike, results, taints);
    }
    for (size_t channel = 0; channel < TEXTURE_CHANNELS; channel++) {
        output_finish(machine, op, channel, &results[channel]);
        taint_set(machine, op->outputs[channel], taints[channel]);
    }
}

static bool has_words(const Slot *slots, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (slots[i].bits != 32 && slots[i].bank != BANK_SCRATCH)
            return false;
    return true;
}

/* {four results}, [handle, {coordinates}] */
bool decode_texture(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    const PtxOperand *place = &instruction->operands[1];
    op->run = run_texture;
    op->variant = has_modifier(decoder, "2d") ? 2 : 1;
    op->space = PTX_GLOBAL;
    op->cache = CACHE_READ_ONLY;
    op->touches_memory = op->is_private = true;
    if (decoder->program->is_host || instruction->operand_count != 2 || has_modifier(decoder, "f16") ||
        place->kind != PTX_ADDRESS || place->item_count != 1U + op->variant ||
        place->items[0].kind != PTX_REGISTER)
        return false;
    PtxOperand coordinates = {.kind = PTX_VECTOR, .items = place->items + 1, .item_count = op->variant};
    return add_output(decoder, op, &instruction->operands[0]) && op->output_count == TEXTURE_CHANNELS &&
           add_input(decoder, op, &place->items[0], TYPE_U64) &&
           add_input(decoder, op, &coordinates, op->type) &&
           (op->variant == 2 || add_constant(decoder, op, 0, 32)) && decoder->inputs[HANDLE].bits == 64 &&
           has_words(decoder->inputs + X, 2) && has_words(decoder->outputs, TEXTURE_CHANNELS);
}
