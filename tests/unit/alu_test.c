/* What the differential test cannot show: the decoder's promises, and the forms that Hopper lacks, whose
 * expected values here follow from the PTX ISA's definitions. */
#include "tests/support/testing.h"

#include "base/random.h"
#include "validator/simt/alu/forms.h"

typedef struct {
    Arena arena;
    AluOp op;
    Row inputs[ALU_MOST_INPUTS], outputs[ALU_MOST_OUTPUTS];
} Bench;

#define SCOPED_BENCH(name) Bench name __attribute__((cleanup(bench_free))) = {0}

static void bench_free(Bench *bench) {
    arena_free(&bench->arena);
}

/* The instruction may name the registers p, b, h, r, d and q, which have 1 to 128 bits. */
static bool decode(Bench *bench, const char *instruction) {
    Error error;
    const char *text = arena_format(&bench->arena,
                                    ".entry k() { .reg .pred p; .reg .b8 b; .reg .b16 h; .reg .b32 r; "
                                    ".reg .b64 d; .reg .b128 q; %s; }",
                                    instruction);
    const PtxModule *module = ptx_parse(&bench->arena, text_of(text), &error);
    assert_non_null(module);
    return alu_decode(&bench->arena, module->functions[0], module->functions[0]->instructions, &bench->op);
}

static void fill(Bench *bench, size_t input, uint64_t value) {
    for (int lane = 0; lane < WARP_LANES; lane++) {
        if (bench->op.inputs[input].bits == 64)
            bench->inputs[input].u64[lane] = value;
        else
            bench->inputs[input].u32[lane] = (uint32_t)value;
    }
}

static void run(Bench *bench, AluFunction *function) {
    const Row *inputs[ALU_MOST_INPUTS];
    Row *outputs[ALU_MOST_OUTPUTS];
    for (size_t i = 0; i < ALU_MOST_INPUTS; i++)
        inputs[i] = &bench->inputs[i];
    for (size_t i = 0; i < ALU_MOST_OUTPUTS; i++)
        outputs[i] = &bench->outputs[i];
    function(&bench->op, outputs, inputs, WARP_LANES);
}

static void unknown_forms_are_not_guessed(void **state) {
    (void)state;
    static const char *const instructions[] = {
        "frob.f32 r, r",
        "add.f32.frob r, r, r",
        "add.rn.rz.f32 r, r, r",
        "add.f32 r, r",
        "add.f32 r, r, r, r",
        "add.s32 r, r, r + 1",
        "add.s32 1, r, r",
        "add.s32 r, p, r",
        "add r, r, r",
        "mul.s32 r, r, r",
        "cvt.f32.f64 r, d",
        "cvt.rs.f16x2.f32 r, r, r, r",
        "mov.b128 q, {d, d}",
        "mov.b64 d, {r, r, r}",
        "ld.global.f32 r, [d]",
        "vadd4.u32.u32.u32 r.b0, r, r, r",
        "mma.sync.aligned.m16n8k8.col.row.f16.f16.f16.f16 {r, r}, {r, r}, {r}, {r, r}",
    };
    for (size_t i = 0; i < COUNT_OF(instructions); i++) {
        SCOPED_BENCH(bench);
        if (decode(&bench, instructions[i]))
            fail_msg("%s was decoded", instructions[i]);
    }
}

static void decoding_tells_cost_and_flow(void **state) {
    (void)state;
    SCOPED_BENCH(bench);
    const AluOp *op = &bench.op;
    assert_true(decode(&bench, "fma.ftz.rn.f32 r, r, 1.5, r"));
    assert_true(op->unit == ALU_FLOAT32 && op->flops == 2 && op->inputs[1].constant == 0x3FC00000);
    assert_true(decode(&bench, "fma.rn.f16x2 r, r, r, r"));
    assert_true(op->unit == ALU_FLOAT16 && op->flops == 4);
    assert_true(decode(&bench, "addc.cc.u32 r, r, r"));
    assert_true(op->unit == ALU_INTEGER && op->outputs[1].operand == NULL && op->inputs[2].operand == NULL);
    assert_true(decode(&bench, "selp.b32 r, 1, 2, !p"));
    assert_true(op->flow == ALU_FLOW_SELECT && op->inputs[0].constant == 2);
    assert_true(
        decode(&bench, "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {r, r}, {r, r}, {r}, {r, r}"));
    assert_true(op->flow == ALU_FLOW_WARP && op->unit == ALU_TENSOR && op->flops == 64);
}

static void forms_that_hopper_lacks_follow_the_isa(void **state) {
    (void)state;
    static const struct {
        const char *instruction;
        uint64_t result, inputs[3];
    } cases[] = {
        /* e2m1 has 0, 0.5, 1, 1.5, 2, 3, 4 and 6. A tie goes to the even code, and NaN to the largest. */
        {"cvt.rn.satfinite.e2m1x2.f32 b, r, r", 0x4E, {0x40200000, 0xC0A00000}},      /* 2.5, -5 */
        {"cvt.rn.satfinite.e2m1x2.f32 b, r, r", 0x7F, {0xFFC00000, 0xFF800000}},      /* NaN, -inf */
        {"cvt.rn.satfinite.relu.e2m1x2.f32 b, r, r", 0x02, {0xBF800000, 0x3F400000}}, /* -1, 0.75 */
        {"cvt.rn.f16x2.e2m1x2 r, b", 0xC6003800, {0xF1}},
        {"cvt.rn.satfinite.e2m3x2.f32 h, r, r", 0x1F21, {0x42C80000, 0xBE000000}}, /* 100, -0.125 */
        {"cvt.rn.satfinite.e3m2x2.f32 h, r, r", 0x1F0C, {0x41E00000, 0x3F800000}}, /* 28, 1 */
        {"cvt.rn.f16x2.e3m2x2 r, h", 0xCF002C00, {0x3F01}},
        {"cvt.rn.f16x2.e2m3x2 r, h", 0x47803C00, {0x1F08}},
        {"cvt.rp.ue8m0x2.f32 h, r, r", 0x807F, {0x3F800001, 0x3F800000}},
        {"cvt.rz.ue8m0x2.f32 h, r, r", 0x7F00, {0xBFFFFFFF, 0}},
        {"cvt.rp.ue8m0x2.f32 h, r, r", 0xFF00, {0x7F7FFFFF, 0x00400000}},
        {"cvt.rp.satfinite.ue8m0x2.f32 h, r, r", 0xFEFF, {0x7F800000, 0x7FC00000}},
        {"cvt.rn.bf16x2.ue8m0x2 r, h", 0x00404000, {0x0080}},
        {"cvt.rn.satfinite.tf32.f32 r, r", 0x7F7FE000, {0x7F800000}},
        {"max.f32 r, r, r, r", 0x40000000, {0x7FC00000, 0x3F800000, 0x40000000}},
        {"max.abs.f32 r, r, r, r", 0x40400000, {0x3F800000, 0xC0400000, 0x40000000}},
        {"min.NaN.f32 r, r, r, r", 0x7FFFFFFF, {0, 0, 0x7FC00000}},
        {"add.rp.f32x2 d, d, d", 0x3F80000140000000, {0x3F8000003F800000, 0x000000013F800000}},
        {"sub.rm.f32x2 d, d, d", 0x8000000080000000, {0x3F80000000000000, 0x3F80000000000000}},
        {"mul.ftz.f32x2 d, d, d", 0x0000000040C00000, {0x0080000040000000, 0x3F00000040400000}},
        {"fma.rn.f32x2 d, d, d, d", 0x28800000, {0x3F800001, 0x3F800001, 0xBF800002}},
        {"fma.rn.f32.bf16 r, h, h, r", 0x40E00000, {0x4000, 0x4040, 0x3F800000}},
        {"sub.sat.f32.f16 r, h, r", 0x3F000000, {0x3E00, 0x3F800000}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_BENCH(bench);
        assert_true(decode(&bench, cases[i].instruction));
        for (size_t input = 0; input < bench.op.input_count; input++)
            fill(&bench, input, cases[i].inputs[input]);
        run(&bench, bench.op.run);
        uint64_t result =
            bench.op.outputs[0].bits == 64 ? bench.outputs[0].u64[31] : bench.outputs[0].u32[31];
        if (result != cases[i].result)
            fail_msg("%s gave %llx", cases[i].instruction, (unsigned long long)result);
    }
}

#define PRODUCT_OPERANDS " {r, r, r, r}, {r, r, r, r}, {r, r}, {r, r, r, r}"
#define SCALED_OPERANDS PRODUCT_OPERANDS ", r, {h, h}, r, {h, h}"

static void fill_factors(Bench *bench, uint32_t a, uint32_t b) {
    for (size_t input = 0; input < 6; input++)
        fill(bench, input, input < 4 ? a : b);
}

static void narrow_floats_have_their_places_in_a_byte(void **state) {
    (void)state;
    SCOPED_BENCH(bench);
    assert_true(
        decode(&bench, "mma.sync.aligned.kind::f8f6f4.m16n8k32.row.col.f32.e2m1.e3m2.f32" PRODUCT_OPERANDS));
    fill_factors(&bench, 0x14141414, 0x2C2C2C2C); /* 3 and -1 */
    run(&bench, bench.op.run);
    assert_true(bench.outputs[3].f32[9] == -96);
}

static void block_scales_come_from_the_chosen_lanes_and_bytes(void **state) {
    (void)state;
    SCOPED_BENCH(bench);
    assert_true(decode(
        &bench,
        "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0" PRODUCT_OPERANDS
        ", r, {h, h}, r, {h, h}"));
    enum {
        A_SCALES = 10,
        A_BYTE,
        A_THREAD,
        B_SCALES,
        B_BYTE,
        B_THREAD
    };
    fill_factors(&bench, 0x22222222, 0x22222222);
    fill(&bench, A_SCALES, 0x7F7F7F7F);
    fill(&bench, B_SCALES, 0x7F7F7F7F);
    fill(&bench, A_BYTE, 2);
    fill(&bench, A_THREAD, 1);
    fill(&bench, B_THREAD, 2);
    bench.inputs[A_SCALES].u32[4 * 1 + 3] = 0x81800000; /* Row 9 has scales 2 and 4. */
    bench.inputs[B_SCALES].u32[4 * 3 + 2] = 0x0000827F; /* Column 3 has 1 and 8. */
    run(&bench, bench.op.run);
    int lane = 4 * 1 + 1; /* It holds rows 1 and 9 of columns 2 and 3. */
    const float sums[] = {32 * (1 + 1), 32 * (1 + 8), 32 * (2 + 4), 32 * (2 + 4 * 8)};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        assert_true(bench.outputs[i].f32[lane] == sums[i]);
}

/* Gives the first result, with 2^top as its C, which one of its terms should cancel. */
static float sum_beside_cancellation(Bench *bench, int top) {
    fill(bench, 6, bits_of_float(ldexpf(1, top)));
    run(bench, bench->op.run);
    return bench->outputs[0].f32[0];
}

static void fp8_terms_are_cut_25_bits_below_the_largest(void **state) {
    (void)state;
    SCOPED_BENCH(bench);
    assert_true(decode(&bench, "mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e5m2.f32" PRODUCT_OPERANDS));
    bench.inputs[0].u32[0] = 0xBB3FF0; /* -2^13, 1.75 and -0.875 */
    bench.inputs[4].u32[0] = 0x3C3C6C; /* 2^12, 1 and 1 */
    assert_true(sum_beside_cancellation(&bench, 25) == 1);
}

static void fp4_groups_are_exact_and_keep_35_bits(void **state) {
    (void)state;
    SCOPED_BENCH(bench);
    assert_true(decode(&bench, "mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32."
                               "ue8m0" PRODUCT_OPERANDS ", r, {h, h}, r, {h, h}"));
    bench.inputs[0].u32[0] = 0xA; /* -1 times 1, scaled by 2^35. */
    bench.inputs[4].u32[0] = 0x2;
    bench.inputs[2].u32[0] = bench.inputs[5].u32[0] = 0x1111111; /* Seven quarters, scaled by 1. */
    fill(&bench, 10, 0x7F00 + 0x7F + 35);
    fill(&bench, 13, 0x7F7F);
    assert_true(sum_beside_cancellation(&bench, 35) == 1);
}

static void sparse_fp4_takes_the_scale_of_the_row_that_it_picks(void **state) {
    (void)state;
    SCOPED_BENCH(bench);
    assert_true(decode(&bench,
                       "mma.sp::ordered_metadata.sync.aligned.m16n8k128.row.col.kind::mxf4nvf4."
                       "block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3 {r, r, r, r}, {r, r, r, r}, "
                       "{r, r, r, r}, {r, r, r, r}, r, 0, r, {h, h}, r, {h, h}"));
    enum {
        METADATA = 12,
        A_SCALES = 14,
        B_SCALES = 17
    };
    fill(&bench, METADATA, 0x44444444);
    bench.inputs[2].u32[2] = 0x500;             /* Row 0 has a 3 in the second kept pair from k = 96. */
    bench.inputs[METADATA].u32[2] = 0x444C4444; /* That is the last pair of the eight, so k is 102. */
    bench.inputs[7].u32[0] = 0x27222222;        /* There column 0 has a 6, among ones. */
    fill(&bench, A_SCALES, 0x40383838);         /* 1, 1, 1 and 2 */
    fill(&bench, B_SCALES, 0x48383838);         /* 1, 1, 1 and 4 */
    run(&bench, bench.op.run);
    assert_true(bench.outputs[0].f32[0] == 3 * 6 * 2 * 4);
}

static void branch_free_conversions_match_the_general_ones(void **state) {
    (void)state;
    for (uint32_t half = 0; half <= 0xFFFF; half++) {
        double value = float_decode(&FLOAT_F16, half);
        assert_true(isnan(value) ? isnan(float_from_f16(half)) : float_from_f16(half) == value);
        const uint32_t lows[] = {0, 0x0FFF, 0x1000, 0x1001, 0x3000, 0x7FFF, 0x8000, 0x8001};
        for (size_t i = 0; i < COUNT_OF(lows); i++) {
            float single = float_of_bits(half << 16 | lows[i]);
            assert_int_equal(f16_from_float(single),
                             float_encode(&FLOAT_F16, single, ROUND_NEAREST_EVEN, false));
            assert_int_equal(bf16_from_float(single),
                             float_encode(&FLOAT_BF16, single, ROUND_NEAREST_EVEN, false));
        }
    }
}

/* A machine with AVX2 would otherwise never run the portable functions. */
static void portable_functions_give_the_same_bits(void **state) {
    (void)state;
    static const char *const instructions[] = {
        "fma.rn.f32 r, r, r, r", "fma.rn.f16x2 r, r, r, r", "ex2.approx.f32 r, r", "cvt.rni.s32.f32 r, r",
        "cvt.rmi.f32.f32 r, r",  "setp.ltu.f32 p, r, r",    "shr.s64 d, d, r",     "rem.u32 r, r, r",
    };
    uint64_t seed = 1;
    for (size_t i = 0; i < 100 * COUNT_OF(instructions); i++) {
        SCOPED_BENCH(bench);
        assert_true(decode(&bench, instructions[i % COUNT_OF(instructions)]));
        for (size_t input = 0; input < bench.op.input_count; input++)
            for (int lane = 0; lane < WARP_LANES; lane++)
                bench.inputs[input].u64[lane] = random_next(&seed);
        run(&bench, bench.op.run);
        Row fastest = bench.outputs[0];
        bench.outputs[0] = (Row){0};
        run(&bench, ((const AluMode *)bench.op.detail)->form->portable);
        assert_memory_equal(&fastest, &bench.outputs[0], sizeof fastest);
    }
}

/* With AVX-512 these take a way of their own, unless a value is extreme. */
static void products_of_halves_are_the_same_on_every_processor(void **state) {
    (void)state;
    static const char *const instructions[] = {
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32" PRODUCT_OPERANDS,
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32" PRODUCT_OPERANDS,
    };
    static const uint32_t masks[] = {0xBFFFBFFF, 0x83FFBFFF, 0x8000B801, 0xB7FFB7FF, 0x3FFF3FFF, UINT32_MAX};
    uint64_t seed = 1;
    for (size_t i = 0; i < 200 * COUNT_OF(masks); i++) {
        SCOPED_BENCH(bench);
        assert_true(decode(&bench, instructions[i / COUNT_OF(masks) % 2]));
        for (size_t input = 0; input < bench.op.input_count; input++)
            for (int lane = 0; lane < WARP_LANES; lane++)
                bench.inputs[input].u32[lane] = (uint32_t)random_next(&seed) & masks[i % COUNT_OF(masks)];
        run(&bench, bench.op.run);
        Row fastest[4];
        memcpy(fastest, bench.outputs, sizeof fastest);
        run(&bench, ((const AluMode *)bench.op.detail)->form->portable);
        assert_memory_equal(fastest, bench.outputs, sizeof fastest);
    }
}

/* A NaN in the last C sends the whole product the slow way, and changes no other result. */
static void products_are_the_same_the_quick_way(void **state) {
    (void)state;
    static const char *const kinds[] = {
        "m16n8k32.row.col.f32.e4m3.e5m2.f32" PRODUCT_OPERANDS,
        "m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m3.f32" PRODUCT_OPERANDS,
        "m16n8k32.row.col.kind::mxf8f6f4.block_scale.f32.e4m3.e3m2.f32.ue8m0" SCALED_OPERANDS,
        "m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0" SCALED_OPERANDS,
        "m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3" SCALED_OPERANDS,
    };
    uint64_t seed = 1;
    for (size_t i = 0; i < 100 * COUNT_OF(kinds); i++) {
        SCOPED_BENCH(bench);
        const char *kind = kinds[i % COUNT_OF(kinds)];
        assert_true(decode(&bench, arena_format(&bench.arena, "mma.sync.aligned.%s", kind)));
        for (size_t input = 0; input < bench.op.input_count; input++) {
            uint32_t kept = input < 6 ? 0xBFBFBFBF : input < 10 ? 0xBFFFFFFF : 0x1E1E1E1E;
            uint32_t added = input >= 10 && strstr(kind, "ue8m0") ? 0x60606060 : 0;
            for (int lane = 0; lane < WARP_LANES; lane++)
                bench.inputs[input].u32[lane] = ((uint32_t)random_next(&seed) & kept) | added;
        }
        run(&bench, bench.op.run);
        Row quick[3];
        memcpy(quick, bench.outputs, sizeof quick);
        bench.inputs[9].f32[0] = NAN;
        run(&bench, bench.op.run);
        assert_memory_equal(quick, bench.outputs, sizeof quick);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknown_forms_are_not_guessed),
        cmocka_unit_test(decoding_tells_cost_and_flow),
        cmocka_unit_test(forms_that_hopper_lacks_follow_the_isa),
        cmocka_unit_test(narrow_floats_have_their_places_in_a_byte),
        cmocka_unit_test(block_scales_come_from_the_chosen_lanes_and_bytes),
        cmocka_unit_test(fp8_terms_are_cut_25_bits_below_the_largest),
        cmocka_unit_test(fp4_groups_are_exact_and_keep_35_bits),
        cmocka_unit_test(sparse_fp4_takes_the_scale_of_the_row_that_it_picks),
        cmocka_unit_test(branch_free_conversions_match_the_general_ones),
        cmocka_unit_test(portable_functions_give_the_same_bits),
        cmocka_unit_test(products_are_the_same_the_quick_way),
        cmocka_unit_test(products_of_halves_are_the_same_on_every_processor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
