#include <math.h>

#include "base/codec.h"
#include "base/json.h"
#include "tests/support/testing.h"

typedef struct {
    int line;
    double share;
} Inner;

typedef struct {
    bool is_on;
    uint64_t count;
    uint32_t grid[2];
    const char *name;
    int colour;
    NamedNumbers sizes;
    Inner *items, *maybe;
    size_t item_count;
} Outer;

static const char *const colours[] = {"red", "green", NULL};
static const Field inner_fields[] = {
    {FIELD(Inner, line), .may_be_null = true}, {FIELD(Inner, share), .may_be_null = true, .digits = 2}, {0}};
static const Field outer_fields[] = {
    {FIELD(Outer, is_on)},
    {FIELD(Outer, count)},
    {FIELD_ARRAY(Outer, grid)},
    {FIELD(Outer, name)},
    {FIELD_OF_NAMES(Outer, colour, colours)},
    {FIELD(Outer, sizes)},
    {FIELD_LIST(Outer, items, item_count), .fields = inner_fields},
    {FIELD_POINTING(Outer, maybe, inner_fields)},
    {0},
};

static json_t *example(void) {
    return json_pack("{s:b, s:i, s:[i, i], s:s, s:s, s:{s:i}, s:[{s:i, s:f}, {s:n, s:n}], s:n}", "is_on", 1,
                     "count", 7, "grid", 3, 4, "name", "x", "colour", "green", "sizes", "n", 5, "items",
                     "line", 2, "share", 0.25, "line", "share", "maybe");
}

static void a_struct_comes_back_as_it_was_written(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    json_auto_t *json = example();
    Outer outer = {0};
    Error error;
    assert_true(codec_read(&arena, outer_fields, json, &outer, &error));
    assert_int_equal(outer.grid[1], 4);
    assert_int_equal(outer.colour, 1);
    assert_int_equal(outer.sizes.items[0].value, 5);
    assert_true(outer.item_count == 2 && isnan(outer.items[1].share) && outer.maybe == NULL);
    json_auto_t *again = codec_write(outer_fields, &outer);
    assert_true(json_equal(json, again));
}

static void each_fault_is_refused_by_name(void **state) {
    (void)state;
    static const struct {
        const char *member, *value, *message;
    } faults[] = {
        {"count", NULL, "`count`: missing"},
        {"count", "-1", "`count`: wrong type or range"},
        {"count", "null", "`count`: wrong type or range"},
        {"is_on", "1", "`is_on`: wrong type or range"},
        {"grid", "[1]", "`grid`: not an array of the right length"},
        {"colour", "\"blue\"", "`colour`: wrong type or range"},
        {"sizes", "{\"n\": 1.5}", "`sizes`: wrong type or range"},
        {"items", "[{\"line\": 1}]", "`items`: `share`: missing"},
        {"more", "1", "an unknown member"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        SCOPED_ARENA(arena);
        Error error;
        json_auto_t *json = example();
        json_object_del(json, faults[i].member);
        if (faults[i].value)
            json_object_set_new(json, faults[i].member, json_parse(text_of(faults[i].value), &error));
        assert_false(codec_read(&arena, outer_fields, json, &(Outer){0}, &error));
        assert_string_equal(error.message, faults[i].message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_struct_comes_back_as_it_was_written),
        cmocka_unit_test(each_fault_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
