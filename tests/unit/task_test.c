#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "validator/task/catalogue.h"
#include "validator/task/decompilation.h"
#include "validator/task/ptx_reference.h"

#define assert_contains(string, part)                                                                        \
    do {                                                                                                     \
        if (!strstr(string, part))                                                                           \
            fail_msg("\"%s\" lacks \"%s\"", string, part);                                                   \
    } while (0)

static const Binding BINDINGS[] = {{"m", 33}, {"n", 4}};

static void expressions_follow_c(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t value;
    } cases[] = {
        {"(m + 15) / 16", 3},
        {"2*m*n", 264},
        {"m - n - 1", 28},
        {"1 << n + 1", 32},
        {"-m / n", -8},
        {"-m % n", -1},
        {"ceil_div(m, n)", 9},
        {"ceil_div(-m, n)", -8},
        {"m >> 1 <= 16", 1},
        {"min(m, max(n,7))", 7},
        {"m < n || n == 4 && m != 0", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        int64_t value = 0;
        assert_true(expression_evaluate(text_of(cases[i].text), BINDINGS, 2, &value, &error));
        assert_int_equal(value, cases[i].value);
    }
}

static void bad_expressions_name_their_fault(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "missing"},         {"m +", "missing"},
        {"(m", "\")\""},         {"k", "unknown name"},
        {"m / (n - 4)", "zero"}, {"m << 62", "overflow"},
        {"m n", "unexpected"},   {"99999999999999999999", "overflow"},
        {"1 << 64", "shift"},    {"----------------------------------------1", "deeply"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        int64_t value = 0;
        assert_false(expression_evaluate(text_of(cases[i][0]), BINDINGS, 2, &value, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

/* A small valid task, with the members of `changes` put over it. */
static json_t *definition_with(const char *changes) {
    SCOPED_ARENA(arena);
    Error error;
    json_t *definition = json_parse(test_data(&arena, "tasks/minimal.json"), &error);
    assert_int_equal(json_object_update_new(definition, json_parse(text_of(changes), &error)), 0);
    return definition;
}

static void faults_in_a_task_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{\"pattern\": {}}", "unknown member \"pattern\""},
        {"{\"name\": \"../x\"}", "identifier"},
        {"{\"sizes\": []}", "must be an object"},
        {"{\"sizes\": {\"rows\": 0}}", "least <= most"},
        {"{\"family\": \"none\"}", "unknown family"},
        {"{\"arguments\": [\"const float* x\"]}", "with its shape"},
        {"{\"arguments\": [\"const float x[rows]\"]}", "needs an output"},
        {"{\"arguments\": [\"float y[depth]\"]}", "unknown name \"depth\""},
        {"{\"arguments\": [\"quad y[rows]\"]}", "unknown type"},
        {"{\"arguments\": [\"float y[rows]\", \"float eps\"]}", "needs its value"},
        {"{\"patterns\": {\"p\": {\"z\": \"wide(1, 2)\"}}}", "must be inputs"},
        {"{\"patterns\": {\"p\": {\"x\": \"wide(0, 2)\"}}}", "above 0"},
        {"{\"patterns\": {\"a\": {}, \"b\": {}}}", "default_pattern"},
        {"{\"patterns\": {\"a\": {}}, \"default_pattern\": \"b\"}", "\"b\" must be"},
        {"{\"size_order\": [\"rows\", \"rows\"]}", "each size once"},
        {"{\"arguments\": [\"float y[rows]\", \"int cols\", \"int rows\"], \"repeat\": [4, 8]}",
         "size_order"},
        {"{\"arguments\": [\"half y[rows]\"], \"takes_answers\": true}", "one output, of floats"},
        {"{\"small\": [[1, 17]]}", "multiple of 4"},
        {"{\"small\": [[1, 4, \"odd\"]]}", "unknown pattern"},
        {"{\"large\": [[100000, 100000]]}", "GiB"},
        {"{\"reference\": \"#include \\\"families/none.cuh\\\"\"}", "no header"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_ARENA(arena);
        Error error;
        json_auto_t *definition = definition_with(cases[i][0]);
        assert_null(task_parse(&arena, definition, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

static void faults_in_a_ptx_reference_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {".version 8.0", "no .entry"},
        {".entry k(.param .u64 a", "PTX line 1"},
        {".func f() { ret; }", ".func"},
        {".entry k(.param .u64 a) { ret; }", "fewer parameters"},
        {".entry k(.param .u64 a, .param .u32 b) { ret; }", "does not fit y"},
        {".entry k(.param .u64 a, .param .u64 b, .param .u32 c, .param .u32 d) { ret; }", "needs \"block\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_ARENA(arena);
        Error error;
        json_auto_t *definition = definition_with(
            "{\"launch\": {\"grid\": \"rows\"}, \"tolerance\": {\"absolute\": 0, \"relative\": 0}}");
        json_object_del(definition, "reference");
        json_object_set_new(definition, "reference_ptx", json_string(cases[i][0]));
        const Task *task = task_parse(&arena, definition, &error);
        assert_false(ptx_reference_expand(&arena, task, task->reference, &(Text){0}, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

static json_t *decompilation_of(const char *instruction) {
    SCOPED_BUFFER(ptx);
    buffer_format(&ptx,
                  "// sqrt.f16 %%ctaid.y .extern .shared\n.entry to_f16(.param .u64 y) {"
                  ".reg .b64 p; .reg .b32 f; .reg .b16 h; ld.param.u64 p, [y]; %s; st.f32 [p], f; }",
                  instruction);
    return decompilation_task(buffer_text(&ptx), NULL, &(Error){0});
}

static void a_decompilation_is_guessed_from_instructions_and_not_from_words(void **state) {
    (void)state;
    static const struct {
        const char *instruction;
        double tolerance;
    } cases[] = {{"neg.f32 f, f", 1e-4},
                 {"cvt.f32.f16 f, h", 1e-4},
                 {"cvt.rn.bf16.f32 h, f", 1e-2},
                 {"neg.f16x2 f, f", 1e-2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *task = decompilation_of(cases[i].instruction);
        assert_true(json_get_double(json_object_get(task, "tolerance"), "relative", 0) == cases[i].tolerance);
    }
    json_auto_t *plain = decompilation_of("neg.f32 f, f"), *tall = decompilation_of("mov.u32 f, %ctaid.y");
    SCOPED_BUFFER(guesses);
    json_append(&guesses, json_object_get(plain, "launch"));
    json_append(&guesses, json_object_get(plain, "patterns"));
    json_append(&guesses, json_object_get(json_object_get(tall, "launch"), "grid"));
    assert_string_equal(guesses.data, "{\"grid\":[1,1,1],\"block\":256,\"shared_bytes\":0}"
                                      "{\"usual\":{\"p0_before\":\"uniform(-2, 2)\"}}[1,2,1]");
}

static void chosen_cases_start_at_the_least_and_reach_each_limit(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    Error error;
    json_auto_t *definition = definition_with("{}");
    const Task *task = task_parse(&arena, definition, &error);
    assert_non_null(task);
    assert_true(task->small_case_count >= 10);
    assert_string_equal(task_describe_sizes(&arena, task, &task->small_cases[0].sizes), "rows=1 cols=4");
    for (size_t i = 0; i < task->size_count; i++)
        assert_int_equal(task->large_cases[i].sizes.of[i], task->sizes[i].most);
    assert_true(task_accepts(task, &task->benchmark_sizes, &error));
}

static json_t *with_sorted_keys(const json_t *definition) {
    char *text = json_dumps(definition, JSON_SORT_KEYS);
    json_t *sorted = json_parse(text_of(text), &(Error){0});
    free(text);
    return sorted;
}

static void a_case_follows_the_arguments_or_the_stated_order(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{\"benchmark\": [8, 12]}", "rows=8 cols=12"},
        {"{\"benchmark\": [8.0, 12], \"sizes\": {\"rows\": 9.0, \"cols\": 1e2}}", "rows=8 cols=12"},
        {"{\"benchmark\": [8, 12], \"size_order\": [\"cols\", \"rows\"]}", "cols=8 rows=12"},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        SCOPED_ARENA(arena);
        json_auto_t *written = definition_with(cases[i / 2][0]), *sorted = with_sorted_keys(written);
        const Task *task = task_parse(&arena, i % 2 ? sorted : written, &(Error){0});
        assert_string_equal(task_describe_sizes(&arena, task, &task->benchmark_sizes), cases[i / 2][1]);
    }
}

static void sorting_the_keys_changes_no_built_in_task(void **state) {
    for (size_t index = 0; index < catalogue_count(*state); index++) {
        SCOPED_ARENA(arena);
        const Task *task = catalogue_at(*state, index);
        json_auto_t *definition = with_sorted_keys(task->definition);
        Error error;
        const Task *sorted = task_parse(&arena, definition, &error);
        if (sorted == NULL) {
            fail_msg("%s: %s", task->name, error.message);
            return;
        }
        assert_string_equal(task_prompt(&arena, sorted, "sm_120a"), task_prompt(&arena, task, "sm_120a"));
        assert_memory_equal(sorted->small_cases, task->small_cases,
                            task->small_case_count * sizeof(TaskCase));
        for (size_t i = 0; i < task->pattern_count; i++)
            assert_string_equal(sorted->patterns[i].name, task->patterns[i].name);
    }
}

static int open_catalogue(void **state) {
    Error error;
    *state = catalogue_new(NULL, &error);
    if (!*state)
        fail_msg("%s", error.message);
    return 0;
}

static int close_catalogue(void **state) {
    catalogue_free(*state);
    return 0;
}

static void a_task_is_found_and_described(void **state) {
    SCOPED_ARENA(arena);
    const Task *task = catalogue_find(*state, "layer_norm");
    assert_string_equal(task_signature(&arena, task),
                        "extern \"C\" void solve(const float* x, const float* gamma, const float* beta, "
                        "float* y, int rows, int cols, float eps)");
    assert_contains(task_prompt(&arena, task, "sm_120a"), "`gamma` is an input of shape [cols]");
    assert_null(strstr(task->baseline.data, "families/"));
    assert_string_equal(catalogue_find(*state, "19_relu")->name, "relu");
    assert_null(catalogue_find(*state, "no_such_task"));
}

static void pinned_sizes_are_checked(void **state) {
    const Task *task = catalogue_find(*state, "matmul_f16");
    Error error;
    Sizes pinned;
    json_auto_t *valid = json_pack("{s:i}", "n", 64), *odd = json_pack("{s:i}", "n", 65);
    json_auto_t *unknown = json_pack("{s:i}", "rows", 64);
    assert_true(task_read_pinned(task, valid, &pinned, &error));
    assert_true(pinned.of[0] == 0 && pinned.of[1] == 64);
    assert_false(task_read_pinned(task, odd, &pinned, &error));
    assert_false(task_read_pinned(task, unknown, &pinned, &error));
}

static void a_users_task_replaces_only_their_own(void **state) {
    Error error;
    json_auto_t *first = definition_with("{}"), *second = definition_with("{\"flops\": \"rows\"}");
    json_auto_t *clash = definition_with("{\"name\": \"gemm\"}");
    size_t count = catalogue_count(*state);
    const Task *replaced = catalogue_add(*state, first, &error);
    const Task *kept = catalogue_add(*state, second, &error);
    assert_ptr_equal(catalogue_find(*state, replaced->name), kept);
    assert_string_not_equal(replaced->hash.hex, kept->hash.hex);
    assert_null(catalogue_add(*state, clash, &error));
    assert_int_equal(catalogue_count(*state), count + 1);
}

static void a_name_is_found_in_any_case(void **state) {
    assert_non_null(catalogue_find(*state, "RELU"));
    assert_ptr_equal(catalogue_find(*state, "RELU"), catalogue_find(*state, "relu"));
    assert_null(catalogue_find(*state, "relu."));
}

static void built_in_tasks_reach_their_limits_and_own_their_aliases(void **state) {
    for (size_t index = 0; index < catalogue_count(*state); index++) {
        const Task *task = catalogue_at(*state, index);
        assert_true(task->baseline.size > 0 && task->keywords.count > 0 && task->small_case_count >= 8);
        for (size_t i = 0; i < task->aliases.count; i++)
            assert_ptr_equal(catalogue_find(*state, task->aliases.items[i]), task);
        for (size_t size = 0; size < task->size_count; size++) {
            bool reached = false;
            for (size_t i = 0; i < task->large_case_count; i++)
                reached |= task->large_cases[i].sizes.of[size] == task->sizes[size].most;
            if (!reached)
                fail_msg("%s never reaches the limit of %s", task->name, task->sizes[size].name);
        }
    }
}

#define catalogue_test(name) cmocka_unit_test_setup_teardown(name, open_catalogue, close_catalogue)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_follow_c),
        cmocka_unit_test(bad_expressions_name_their_fault),
        cmocka_unit_test(faults_in_a_task_are_named),
        cmocka_unit_test(faults_in_a_ptx_reference_are_named),
        cmocka_unit_test(a_decompilation_is_guessed_from_instructions_and_not_from_words),
        cmocka_unit_test(chosen_cases_start_at_the_least_and_reach_each_limit),
        catalogue_test(a_task_is_found_and_described),
        cmocka_unit_test(a_case_follows_the_arguments_or_the_stated_order),
        catalogue_test(sorting_the_keys_changes_no_built_in_task),
        catalogue_test(pinned_sizes_are_checked),
        catalogue_test(a_users_task_replaces_only_their_own),
        catalogue_test(a_name_is_found_in_any_case),
        catalogue_test(built_in_tasks_reach_their_limits_and_own_their_aliases),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
