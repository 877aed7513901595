#include "tests/support/testing.h"

#include <string.h>

#include "base/buffer.h"
#include "base/random.h"
#include "tests/support/untrusted_ptx.h"
#include "validator/ptx/ptx.h"

static const PtxModule *features(Arena *arena) {
    Error error;
    const PtxModule *module = ptx_parse(arena, test_data(arena, "ptx/features.ptx"), &error);
    if (module == NULL)
        fail_msg("%s", error.message);
    return module;
}

static void declarations_join_their_definitions(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    const PtxModule *module = features(&arena);
    assert_string_equal(module->target, "sm_90a");
    assert_int_equal(module->function_count, 6);
    assert_int_equal(module->variable_count, 6);
    assert_false(ptx_find_function(module, "outside")->is_defined);
    const PtxFunction *twice = ptx_find_function(module, "twice");
    assert_string_equal(twice->parameters[0]->name, "number");
    assert_ptr_equal(twice->parameters[0]->owner, twice);
    assert_true(text_is(twice->header, ".func (.param .b32 result) twice(.param .b32 number)"));
    assert_true(text_ends_with(twice->text, "ret;\n}"));
    assert_ptr_equal(ptx_find_function(module, "doubled"), twice);
    assert_false(module->variables[0]->is_extern);
    assert_true(module->variables[5]->is_extern && module->variables[5]->size == 0);
}

static void initial_values_hold_numbers_and_addresses(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    const PtxModule *module = features(&arena);
    const PtxVariable *table = module->variables[0], *pointers = module->variables[1];
    const PtxVariable *packed = module->variables[2], *weights = module->variables[3];
    assert_true(text_equals(table->initial, (Text){"\1\0\0\0\2", 5}));
    assert_int_equal(pointers->relocation_count, 2);
    assert_true(pointers->relocations[0].variable == table && pointers->relocations[0].generic);
    assert_int_equal(pointers->relocations[0].addend, 4);
    assert_int_equal(pointers->relocations[1].offset, 16);
    assert_ptr_equal(pointers->relocations[1].function, ptx_find_function(module, "twice"));
    assert_int_equal(packed->relocation_count, 1);
    assert_true(packed->relocations[0].offset == 1 && packed->relocations[0].addend == 8);
    assert_int_equal(weights->size, 16);
    assert_memory_equal(weights->initial.data, ((float[]){1.5F, -2, 3, 10}), 16);
}

static void parameters_keep_their_own_alignment(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    const PtxFunction *kernel = ptx_find_function(features(&arena), "scopes");
    assert_int_equal(ptx_parameter_offset(kernel, 1), 8);
    assert_int_equal(ptx_parameter_offset(kernel, 2), 16);
    assert_int_equal(ptx_parameter_offset(kernel, 3), 36);
    assert_memory_equal(kernel->max_threads, ((uint32_t[]){128, 2, 1}), sizeof kernel->max_threads);
    assert_int_equal(kernel->required_threads[0], 0);
}

static void blocks_have_their_own_registers_and_labels(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    const PtxFunction *kernel = ptx_find_function(features(&arena), "scopes");
    const PtxInstruction *code = kernel->instructions;
    assert_int_equal(kernel->register_count, 6);
    assert_int_equal(kernel->registers[code[1].operands[0].index].bits, 16);
    assert_int_equal(code[0].operands[0].index, code[4].operands[0].index);
    assert_true(code[2].guard->negated && code[2].operands[0].kind == PTX_LABEL);
    assert_int_equal(code[2].operands[0].index, 4);
    assert_int_equal(code[3].operands[0].index, 5);
    assert_int_equal(code[5].operands[0].index, 8);
    assert_int_equal(code[4].operands[1].kind, PTX_SPECIAL);
    assert_string_equal(code[6].mnemonic, "mov.f32");
    assert_int_equal(code[6].operands[0].index, code[7].operands[1].items[1].index);
    assert_true(ptx_has_modifier(&code[7], "shared::cta"));
    assert_int_equal(code[7].operands[0].offset, -8);
}

static void operands_have_their_kinds(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    const PtxInstruction *code = ptx_find_function(features(&arena), "operands")->instructions;
    assert_int_equal(code[0].operands[0].kind, PTX_PAIR);
    assert_int_equal(code[0].operands[2].bits, 80);
    assert_true(code[0].operands[3].negated);
    assert_int_equal(code[1].operands[0].items[1].kind, PTX_SINK);
    assert_int_equal(code[2].operands[1].offset, 12);
    assert_int_equal(code[3].operands[0].item_count, 3);
    assert_true(code[3].operands[1].kind == PTX_NAME && code[3].operands[2].kind == PTX_NAME);
    assert_string_equal(code[4].operands[2].items[0].variable->name, "param0");
    assert_string_equal(code[4].operands[3].name, "shape");
    assert_string_equal(code[5].operands[1].function->name, "twice");
    const PtxOperand *cases = &code[6].operands[1];
    assert_true(cases->kind == PTX_LIST && cases->items[1].kind == PTX_LABEL && cases->items[1].index == 8);
}

static void inlined_code_gets_the_line_that_called_it(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    const PtxInstruction *code = ptx_find_function(features(&arena), "lines")->instructions;
    const int lines[] = {0, 10, 10, 4, 12, 12};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_int_equal(code[i].line, lines[i]);
}

static void symbols_give_their_plain_names(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    static const char *const cases[][2] = {
        {"solve", "solve"},
        {"_Z6matmulPKfS0_Pfiii", "matmul"},
        {"_Z4tileILi32ELb1EEvPf", "tile"},
        {"_ZL6hiddenv", "hidden"},
        {"_Z5scaleB6devicef", "scale"},
        {"_ZN12_GLOBAL__N_16reduceB6deviceIfLi256EEEvPT_", "reduce"},
        {"_ZNK3BoxIN2ns4ItemELi12EE4sizeEv", "size"},
        {"_ZN3BoxIL4Mode1EE3runEv", "run"},
        {"_ZNSt6vectorIfSaIfEEC2Em", "vector"},
        {"_ZZ6kernelILi16EEvPKfS1_E4tile", "tile"},
        {"_ZZN2ns1kEPA32_fE1s_0", "s"},
        {"_ZZ5solveENKUliE0_clEi", "operator()"},
        {"__nv_static_33__3362539d_11_solution_cu_cb88eee8__Z1kP1B", "k"},
        {"_Z99short", "_Z99short"},
        {"_ZN", "_ZN"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(ptx_plain_name(&arena, cases[i][0]), cases[i][1]);
}

static void errors_name_the_line_and_the_cause(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    static const char *const cases[][2] = {
        {"\n.entry k() {\n ret;", "line 3: expected a name before the end"},
        {".global .b8 a[1] = {1, 2};", "no more values"},
        {".global .b8 a[1 / 0];", "divisor"},
        {".global .b8 a[0x7FFFFFFFFFFFFFFF][4];", "smaller array"},
        {".global .align 3 .b8 a;", "power of two"},
        {".global .u64 a = missing;", "declared variable"},
        {".entry k() { @p ret; }", "declared predicate"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        assert_null(ptx_parse(&arena, text_of(cases[i][0]), &error));
        assert_non_null(strstr(error.message, cases[i][1]));
    }
}

static void deep_nesting_is_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {{".entry k() ", "{"},       {".entry k() { mov a, ", "("},
                                           {".entry k() { mov ", "{"}, {".entry k() { mov ", "[a,"},
                                           {".global .b8 a = ", "{"},  {".global .b8 a = ", "-"},
                                           {".global .b8 a = ", "1?"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_ARENA(arena);
        SCOPED_BUFFER(text);
        Error error;
        buffer_append_string(&text, cases[i][0]);
        for (int depth = 0; depth < 100000; depth++)
            buffer_append_string(&text, cases[i][1]);
        assert_null(ptx_parse(&arena, buffer_text(&text), &error));
        assert_non_null(strstr(error.message, "less nesting"));
    }
}

/* The first word that starts at or after a random place. */
static Text random_word(Text text, uint64_t *seed) {
    size_t start = random_next(seed) % text.size;
    start += strcspn(text.data + start, " .,;[]{}\n");
    start += strspn(text.data + start, " .,;[]{}\n");
    return (Text){text.data + start, strcspn(text.data + start, " .,;[]{}\n")};
}

/* One word is replaced by another, or by a number. */
static Text mutated(Arena *arena, Text text, uint64_t *seed) {
    Text old = random_word(text, seed), other = random_word(text, seed);
    if (random_next(seed) % 4 == 0)
        other = text_of(arena_format(arena, "%lld", (long long)random_next(seed) >> random_next(seed) % 64));
    return text_of(arena_format(arena, "%.*s%.*s%s", (int)(old.data - text.data), text.data, TEXT_ARGS(other),
                                old.data + old.size));
}

static void survive_mutants(const char *file, bool (*survive)(Text)) {
    SCOPED_ARENA(arena);
    Text original = test_data(&arena, file);
    uint64_t seed = 1;
    size_t accepted = 0, rounds = 1500;
    assert_true(survive(original));
    for (size_t round = 0; round < rounds; round++) {
        SCOPED_ARENA(scratch);
        Text text = mutated(&scratch, original, &seed);
        accepted += survive(round % 2 ? mutated(&scratch, text, &seed) : text);
    }
    assert_in_range(accepted, rounds / 50, rounds - rounds / 10);
}

static void mutants_parse_or_fail_cleanly(void **state) {
    (void)state;
    survive_mutants("ptx/features.ptx", untrusted_ptx_parse);
}

static void mutants_run_or_fail_cleanly(void **state) {
    (void)state;
    survive_mutants("ptx/busy.ptx", untrusted_ptx_run);
    survive_mutants("ptx/copies.ptx", untrusted_ptx_run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(declarations_join_their_definitions),
        cmocka_unit_test(initial_values_hold_numbers_and_addresses),
        cmocka_unit_test(parameters_keep_their_own_alignment),
        cmocka_unit_test(blocks_have_their_own_registers_and_labels),
        cmocka_unit_test(operands_have_their_kinds),
        cmocka_unit_test(inlined_code_gets_the_line_that_called_it),
        cmocka_unit_test(symbols_give_their_plain_names),
        cmocka_unit_test(errors_name_the_line_and_the_cause),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(mutants_parse_or_fail_cleanly),
        cmocka_unit_test(mutants_run_or_fail_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
