#include "tests/support/testing.h"
#include "validator/task/target.h"

static void finds_targets_by_name_and_by_card(void **state) {
    (void)state;
    assert_string_equal(target_of_card(12, 1)->name, "sm_121a");
    assert_string_equal(target_of_card(8, 9)->name, "sm_89");
    assert_null(target_of_card(7, 0));
    assert_null(target_find("sm_80a"));
    assert_null(target_at(target_count()));
    for (size_t i = 0; i < target_count(); i++) {
        const Target *target = target_at(i);
        assert_ptr_equal(target_find(target->name), target);
        assert_true(target->sm_count > 0 && target->memory_gb_per_s > 0 && target->f32_tflops > 0);
        assert_int_equal(target_resident_blocks(target, 1024, 64, (size_t)target->shared_per_block_opt_in),
                         1);
    }
}

static void variants_add_features(void **state) {
    (void)state;
    assert_true(target_has(target_find("sm_90a"), "wgmma") && target_has(target_find("sm_90a"), "tma"));
    assert_false(target_has(target_find("sm_90"), "wgmma") || target_has(target_find("sm_120a"), "wgmma"));
    assert_true(target_has(target_find("sm_120f"), "block_scale"));
    assert_false(target_has(target_find("sm_120"), "block_scale"));
}

static void each_resource_limits_residency(void **state) {
    (void)state;
    const Target *target = target_find("sm_120a");
    assert_int_equal(target_resident_blocks(target, 32, 16, 0), 24);
    assert_int_equal(target_resident_blocks(target, 256, 16, 0), 6);
    assert_int_equal(target_resident_blocks(target, 256, 65, 0), 3);
    assert_int_equal(target_resident_blocks(target, 256, 16, 49 << 10), 2);
    assert_int_equal(target_resident_blocks(target, 256, 16, (49 << 10) + 1), 1);
    assert_int_equal(target_resident_blocks(target, 1024, 65, 0), 0);
    assert_int_equal(target_resident_blocks(target, 1025, 16, 0), 0);
    assert_int_equal(target_resident_blocks(target, 32, 16, 101377), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_targets_by_name_and_by_card),
        cmocka_unit_test(variants_add_features),
        cmocka_unit_test(each_resource_limits_residency),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
