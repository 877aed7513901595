/* The two ways in which a row's function is run when the machine cannot call it as it is: lane by lane, or
 * between the adjustments that ftz, sat and a rounding mode ask for. */
#include "validator/simt/alu/lanes.h"

#include <fenv.h>

static void load_lanes(const AluOp *op, const Row *const *inputs, int index, int lanes, uint64_t *values) {
    const AluType *type = mode_of(op)->input_types[index];
    const Row *row = inputs[index];
    for (int lane = 0; lane < lanes; lane++) {
        if (type->bits == 1)
            values[lane] = predicate_input(op, inputs, index) >> lane & 1;
        else if (type->bits == 64)
            values[lane] = row->u64[lane];
        else
            values[lane] = extend(row->u32[lane], type->bits, type->kind == ALU_TYPE_SIGNED);
    }
}

static void store_lanes(Row *row, int bits, int lanes, const uint64_t *values) {
    if (bits == 1)
        row->predicate = 0;
    for (int lane = 0; lane < lanes; lane++) {
        if (bits == 1)
            row->predicate |= (uint32_t)(values[lane] & 1) << lane;
        else if (bits == 64)
            row->u64[lane] = values[lane];
        else
            row->u32[lane] = (uint32_t)values[lane];
    }
}

static void run_lane_by_lane(const AluOp *op, Row *const *outputs, const Row *const *inputs, int lanes) {
    static const uint64_t absent[WARP_LANES];
    uint64_t loaded[ALU_LANE_INPUTS][WARP_LANES], results[2][WARP_LANES];
    const uint64_t *values[ALU_LANE_INPUTS] = {absent, absent, absent, absent};
    for (int i = 0; i < (int)op->input_count; i++) {
        load_lanes(op, inputs, i, lanes, loaded[i]);
        values[i] = loaded[i];
    }
    const AluMode *mode = mode_of(op);
    for (int i = 0; i < lanes; i++) {
        AluLane lane = {mode, values[0][i], values[1][i], values[2][i], values[3][i], op->input_count, 0};
        results[0][i] = mode->form->lane(&lane);
        results[1][i] = lane.second_output;
    }
    store_lanes(outputs[0], op->outputs[0].bits, lanes, results[0]);
    if (op->output_count > 1)
        store_lanes(outputs[1], op->outputs[1].bits, lanes, results[1]);
}

double alu_float_input(const AluLane *lane, const AluType *type, uint64_t bits, int element) {
    double value = float_decode(type->format, bits >> (element * type->bits / type->elements));
    return has(lane, ALU_FTZ) ? float_flush(type->format, value) : value;
}

/* A card flushes what is below the least normal number once it is rounded to the format's full precision,
 * which is finer than a subnormal's. Twice such a value is normal, and so rounds in that way. */
static bool is_tiny(const FloatFormat *format, double value, Rounding rounding) {
    double doubled = float_decode(format, float_encode(format, 2 * value, rounding, false));
    return float_flush(format, doubled / 2) == 0;
}

uint64_t alu_float_result(const AluLane *lane, const AluType *type, double value, int element) {
    const FloatFormat *format = type->format;
    if (has(lane, ALU_SAT))
        value = clamp_to_unit(value);
    if (has(lane, ALU_RELU) && value <= 0)
        value = 0;
    if (has(lane, ALU_FTZ) && is_tiny(format, value, lane->mode->rounding))
        value = copysign(0, value);
    uint64_t bits = float_encode(format, value, lane->mode->rounding, has(lane, ALU_SATFINITE));
    return bits << (element * type->bits / type->elements);
}

LANE_INLINE uint32_t flushed(uint32_t bits) {
    return choose(bits & 0x7F800000, bits, bits & 0x80000000);
}

LANE_INLINE uint32_t saturated(float value) {
    return choose(value > 0, choose(value < 1, bits_of_float(value), bits_of_float(1)), 0);
}

/* The processor rounds as the instruction does. The call between is opaque, so nothing moves across. */
static void run_rounded(const AluOp *op, Row *const *outputs, const Row *const *inputs, int lanes) {
    static const int modes[] = {
        [ROUND_TO_ZERO] = FE_TOWARDZERO, [ROUND_DOWN] = FE_DOWNWARD, [ROUND_UP] = FE_UPWARD};
    fesetround(modes[mode_of(op)->rounding]);
    mode_of(op)->plain(op, outputs, inputs, lanes);
    fesetround(FE_TONEAREST);
}

static bool has_directed_rounding(const AluMode *mode) {
    return !mode->form->rounds_itself && mode->rounding >= ROUND_TO_ZERO && mode->rounding <= ROUND_UP &&
           !(mode->flags & ALU_INTEGRAL);
}

static void run_plain(const AluOp *op, Row *const *outputs, const Row *const *inputs, int lanes) {
    (has_directed_rounding(mode_of(op)) ? run_rounded : mode_of(op)->plain)(op, outputs, inputs, lanes);
}

LANE_INLINE bool is_least_normal(uint32_t bits) {
    return (bits & 0x7FFFFFFF) == 0x00800000;
}

/* Flushes the results that only a subnormal's coarser rounding made normal, as is_tiny does. */
static void flush_rounded_up(const AluOp *op, Row *result, const Row *const *inputs, int lanes) {
    const AluMode *mode = mode_of(op);
    Row scaled[ALU_LANE_INPUTS], doubled;
    const Row *rows[ALU_LANE_INPUTS];
    for (size_t i = 0; i < op->input_count; i++) {
        rows[i] = &scaled[i];
        EACH_LANE {
            if (mode->input_types[i]->bits == 64)
                scaled[i].f64[lane] = ldexp(inputs[i]->f64[lane], mode->form->doubling[i]);
            else
                scaled[i].f32[lane] = ldexpf(inputs[i]->f32[lane], mode->form->doubling[i]);
        }
    }
    run_plain(op, (Row *[]){&doubled}, rows, lanes);
    for (int lane = 0; lane < lanes; lane++)
        if (is_least_normal(result->u32[lane]) && fabsf(doubled.f32[lane]) < 0x1p-125F)
            result->u32[lane] &= 0x80000000;
}

WARP_FUNCTION(run_adjusted) {
    const AluMode *mode = mode_of(op);
    Row copies[ALU_LANE_INPUTS];
    const Row *adjusted[ALU_LANE_INPUTS];
    for (size_t i = 0; i < op->input_count; i++) {
        const Row *input = adjusted[i] = inputs[i];
        if (!(mode->flags & ALU_FTZ))
            continue;
        if (mode->input_types[i]->format == &FLOAT_F32) {
            EACH_LANE {
                copies[i].u32[lane] = flushed(input->u32[lane]);
            }
        } else {
            copies[i] = *input; /* The output may be the same row, and the inputs may be needed again. */
        }
        adjusted[i] = &copies[i];
    }
    run_plain(op, outputs, adjusted, lanes);
    Row *output = outputs[0];
    if (mode->output_types[0]->format != &FLOAT_F32)
        return;
    if (mode->flags & ALU_FTZ) {
        uint32_t borderline = 0;
        EACH_LANE {
            output->u32[lane] = flushed(output->u32[lane]);
            borderline |= is_least_normal(output->u32[lane]);
        }
        if (borderline && mode->form->doubling[0])
            flush_rounded_up(op, output, adjusted, lanes);
    }
    if (mode->flags & ALU_SAT) {
        EACH_LANE {
            output->u32[lane] = saturated(output->f32[lane]);
        }
    }
}

static AluFunction *fastest_version(const AluForm *form) {
#ifdef __x86_64__
    if (form->avx512 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq"))
        return form->avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return form->avx2;
#endif
    return form->portable;
}

void alu_choose_function(AluOp *op, AluMode *mode) {
    static const AluForm adjuster = {WARP(run_adjusted)};
    if (mode->form->lane) {
        op->run = run_lane_by_lane;
        return;
    }
    op->run = mode->plain = fastest_version(mode->form);
    if (mode->flags & (ALU_FTZ | ALU_SAT))
        op->run = fastest_version(&adjuster);
    else if (has_directed_rounding(mode))
        op->run = run_rounded;
}
