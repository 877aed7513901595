#include "tests/support/testing.h"

#include <math.h>

#include "base/assets.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/table.h"

static void hashes_the_standard_vector(void **state) {
    (void)state;
    Sha256 hash = sha256_of(text_of("abc"));
    assert_string_equal(hash.hex, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

static void pushed_items_survive_growth(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    size_t *items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < 10000; i++)
        *ARENA_PUSH(&arena, items, count) = 3 * i;
    for (size_t i = 0; i < count; i++)
        assert_int_equal(items[i], 3 * i);
}

static void ill_formed_bytes_become_replacement_characters(void **state) {
    (void)state;
    json_auto_t *string = json_from_string("a\xFF\xC3\xA9\xC0\x80");
    assert_string_equal(json_string_value(string), "a\uFFFD\u00E9\uFFFD\uFFFD");
    assert_true(json_is_null(json_from_double(NAN)));
}

static void cuts_between_characters(void **state) {
    (void)state;
    assert_true(text_is(text_cut(text_of("a\u20ACb"), 3), "a"));
    assert_true(text_is(text_cut(text_of("a\u20ACb"), 4), "a\u20AC"));
}

static void a_table_tells_groups_and_names_apart(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    Table table = {.arena = &arena};
    assert_null(table_find(&table, 0, text_of("")));
    for (size_t i = 0; i < 3000; i++)
        table_add(&table, i % 2, text_of(arena_format(&arena, "a long name %zu", i % 1000 / 2)))->number += i;
    assert_int_equal(table.count, 1000);
    assert_int_equal(table_find(&table, 1, text_of("a long name 3"))->number, 7 + 1007 + 2007);
    assert_null(table_find(&table, 2, text_of("a long name 3")));
}

static void errors_gain_context(void **state) {
    (void)state;
    Error error;
    assert_null(json_parse(text_of("{"), &error));
    assert_false(error_prefix(&error, "line %d", 7));
    assert_true(text_starts_with(text_of(error.message), "line 7: not JSON"));
}

static void every_asset_is_found_by_its_path(void **state) {
    (void)state;
    for (size_t i = 0; i < asset_count; i++)
        assert_ptr_equal(asset_find(asset_table[i].path), &asset_table[i]);
    assert_null(asset_find("kernels"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hashes_the_standard_vector),
        cmocka_unit_test(pushed_items_survive_growth),
        cmocka_unit_test(ill_formed_bytes_become_replacement_characters),
        cmocka_unit_test(cuts_between_characters),
        cmocka_unit_test(a_table_tells_groups_and_names_apart),
        cmocka_unit_test(errors_gain_context),
        cmocka_unit_test(every_asset_is_found_by_its_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
