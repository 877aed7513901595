#include "tests/support/testing.h"

#include "kernels/harness/values.h"

static void small_floats_have_their_standard_bits(void **state) {
    (void)state;
    assert_int_equal(encode_real(ELEMENT_F16, 1), 0x3C00);
    assert_int_equal(encode_real(ELEMENT_F16, -65504), 0xFBFF);
    assert_int_equal(encode_real(ELEMENT_F16, 0x1p-24), 1);
    assert_int_equal(encode_real(ELEMENT_F16, 2049), encode_real(ELEMENT_F16, 2048));
    assert_int_equal(encode_real(ELEMENT_F16, 2051), encode_real(ELEMENT_F16, 2052));
    assert_int_equal(encode_real(ELEMENT_BF16, 3), 0x4040);
    assert_int_equal(encode_real(ELEMENT_E4M3, 448), 0x7E);
    assert_int_equal(encode_real(ELEMENT_E5M2, 57344), 0x7B);
}

static void every_finite_small_float_survives_a_round_trip(void **state) {
    (void)state;
    const ElementType types[] = {ELEMENT_F16, ELEMENT_BF16, ELEMENT_E4M3, ELEMENT_E5M2};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        for (Bits bits = 0; bits <= small_float_of(types[i]).largest; bits++)
            assert_int_equal(encode_real(types[i], decode_element(types[i], bits)), bits);
        assert_true(isnan(decode_element(types[i], element_mask(types[i]))));
    }
}

static void wide_inputs_cover_both_signs_and_every_decade(void **state) {
    (void)state;
    InputRecipe recipe = {.type = ELEMENT_F32, .distribution = {VALUES_WIDE, 0.01, 100}, .seed = 5};
    Draws draws = draws_of(&recipe.distribution);
    int counts[2][4] = {0};
    for (Bits i = 0; i < 80000; i++) {
        double value = decode_element(ELEMENT_F32, input_element(&recipe, &draws, i));
        assert_true(fabs(value) >= 0.01F && fabs(value) <= 100);
        counts[value < 0][(int)fmin(fmax(log10(fabs(value)) + 2, 0), 3)]++;
    }
    for (int i = 0; i < 8; i++)
        assert_in_range(counts[i / 4][i % 4], 9000, 11000);
}

static double value_at(ValueKind kind, Bits count, Bits columns, Bits index) {
    InputRecipe recipe = {ELEMENT_F32, count, {kind, -100, 100}, .seed = 3, .columns = columns};
    Draws draws = draws_of(&recipe.distribution);
    return decode_element(ELEMENT_F32, input_element(&recipe, &draws, index));
}

static void runs_have_both_zeros_and_ties_in_rows_of_any_length(void **state) {
    (void)state;
    const Bits count = 360, lengths[] = {3, 40, 360};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        int zeros[2] = {0}, ties = 0;
        for (Bits index = 1; index < count; index++) {
            double value = value_at(VALUES_RUNS, count, lengths[i], index);
            zeros[signbit(value) != 0] += value == 0;
            ties += value != 0 && value == value_at(VALUES_RUNS, count, lengths[i], index - 1);
        }
        assert_true(zeros[0] > 0 && zeros[1] > 0 && ties > 0);
    }
}

static void peaks_and_ends_lie_at_the_edges_of_rows(void **state) {
    (void)state;
    const Bits columns = 10, peaks[] = {9, 0, 8, 1};
    for (Bits index = 0; index < columns * COUNT_OF(peaks); index++) {
        Bits column = index % columns;
        assert_int_equal(value_at(VALUES_PEAKED, 40, columns, index) > 0, column == peaks[index / columns]);
        assert_int_equal(value_at(VALUES_ENDS, 40, columns, index) > 0, column == 0 || column == 9);
    }
}

static void an_edit_changes_only_its_elements(void **state) {
    (void)state;
    InputRecipe plain = {
        .type = ELEMENT_I32, .distribution = {VALUES_INTEGER, -1e6, 1e6}, .edited = {99, 99, 99}};
    InputRecipe edited = plain;
    edited.edited[1] = 7;
    Draws draws = draws_of(&plain.distribution);
    for (Bits i = 0; i < 50; i++)
        assert_int_equal(input_element(&plain, &draws, i) != input_element(&edited, &draws, i), i == 7);
}

static void nan_never_passes_and_exact_allows_only_rounding(void **state) {
    (void)state;
    assert_false(element_passes(ELEMENT_F32, NAN, (ExpectedElement){1, INFINITY}, false));
    assert_true(element_passes(ELEMENT_F32, 1.5, (ExpectedElement){1, 0.5}, false));
    assert_false(element_passes(ELEMENT_F32, 1.5, (ExpectedElement){1, 0.5}, true));
    assert_true(element_passes(ELEMENT_F16, 2048, (ExpectedElement){2049, 0}, true));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_floats_have_their_standard_bits),
        cmocka_unit_test(every_finite_small_float_survives_a_round_trip),
        cmocka_unit_test(wide_inputs_cover_both_signs_and_every_decade),
        cmocka_unit_test(runs_have_both_zeros_and_ties_in_rows_of_any_length),
        cmocka_unit_test(peaks_and_ends_lie_at_the_edges_of_rows),
        cmocka_unit_test(an_edit_changes_only_its_elements),
        cmocka_unit_test(nan_never_passes_and_exact_allows_only_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
