#include <string.h>

#include "base/json.h"
#include "tests/support/compile_cases.h"
#include "tests/support/testing.h"
#include "validator/ptx/ptx.h"

static void check_cases(CompileBench *bench, const char *file, bool is_extension,
                        Compiled (*compile)(CompileBench *, Arena *, const Unit *)) {
    SCOPED_ARENA(arena);
    CompileCases cases = compile_cases_read(&arena, file);
    int failures = 0;
    for (const CompileCase *at = cases.items; at < cases.items + cases.count; at++) {
        Compiled compiled =
            compile(bench, &arena, &(Unit){.source = at->source, .is_extension = is_extension});
        Finding first = compiled.findings.count ? compiled.findings.items[0] : (Finding){.message = ""};
        bool shows_path = strstr(first.message, bench->toolkit.root) || strstr(first.message, "/dev/") ||
                          strstr(first.message, "/proc/");
        if (strcmp(compiled_outcome(&compiled), at->expected) != 0 || (at->line && first.line != at->line) ||
            shows_path || (compiled.findings.count == 0) != (compiled.cubin.size > 0)) {
            print_error("%s: wanted %s at line %d, got %s at line %d: %s\n", at->name, at->expected, at->line,
                        compiled_outcome(&compiled), first.line, first.message);
            failures++;
        }
    }
    assert_int_equal(failures, 0);
}

static void accepts_what_nvcc_accepts(void **state) {
    check_cases(*state, "accepted.cu", false, compile_bench_run);
}

static void refuses_what_nvcc_refuses(void **state) {
    check_cases(*state, "refused.cu", false, compile_bench_settle);
}

static void leaves_to_nvcc_what_nvrtc_lacks(void **state) {
    check_cases(*state, "gaps.cu", false, compile_bench_run);
}

static void builds_extensions_as_pytorch_does(void **state) {
    check_cases(*state, "extensions.cu", true, compile_bench_settle);
}

static bool has(Text text, const char *needle) {
    return text_find(text, 0, needle) < text.size;
}

static Unit two_parts(Arena *arena) {
    return (Unit){.source = test_data(arena, "compile/two_parts.cu"),
                  .entry = test_data(arena, "compile/two_parts_entry.cu")};
}

static void each_part_holds_only_what_it_reaches(void **state) {
    SCOPED_ARENA(arena);
    Unit unit = two_parts(&arena);
    Compiled compiled = compile_bench_run(*state, &arena, &unit);
    Text host = compiled.translation.host_ptx, device = compiled.translation.device_ptx;
    assert_string_equal(compiled_outcome(&compiled), "none");
    assert_true(has(host, "host_counter") && has(host, "__kassay_entry") && has(host, ".maxntid 128"));
    assert_false(has(host, "device_helper") || has(host, "never_launched") || has(host, "%tid"));
    assert_true(has(device, "device_helper") && has(device, "never_launched") && has(device, "unread_table"));
    assert_false(has(device, "host_counter") || has(device, "__cudaCDP") ||
                 has(device, "/"
                             "include"));

    Error error;
    assert_non_null(ptx_parse(&arena, host, &error));
    const PtxFunction *kernel = ptx_find_function(ptx_parse(&arena, device, &error), "scale");
    int conversion_line = 0;
    for (size_t i = 0; i < kernel->instruction_count; i++)
        if (strcmp(kernel->instructions[i].mnemonic, "cvt.f32.f16") == 0)
            conversion_line = kernel->instructions[i].line;
    assert_int_equal(conversion_line, 18);
}

static void host_code_does_not_see_the_architecture(void **state) {
    SCOPED_ARENA(arena);
    Unit unit = two_parts(&arena);
    Translation translation = compile_bench_run(*state, &arena, &unit).translation;
    assert_true(has(translation.host_ptx, "70001") && !has(translation.host_ptx, "70002"));
    assert_true(has(translation.device_ptx, "70002") && !has(translation.device_ptx, "70001"));
}

static void an_error_in_the_entry_is_a_wrong_signature(void **state) {
    SCOPED_ARENA(arena);
    Unit unit = two_parts(&arena);
    unit.source = text_of("void launch(int);");
    Compiled compiled = compile_bench_settle(*state, &arena, &unit);
    assert_string_equal(compiled_outcome(&compiled), "wrong_signature");

    unit.source = text_of("void launch(flaot *);");
    compiled = compile_bench_settle(*state, &arena, &unit);
    assert_string_equal(compiled_outcome(&compiled), "compile_error");
    assert_null(findings_find(&compiled.findings, "wrong_signature"));
}

static void only_listed_options_are_honoured(void **state) {
    SCOPED_ARENA(arena);
    Unit unit = two_parts(&arena);
    assert_false(has(compile_bench_run(*state, &arena, &unit).translation.device_ptx, "div.approx"));

    const char *options[] = {"--use_fast_math",  "-DOFFSET=80001",    "-maxrregcount=32",
                             "--no-such-option", "-include=absent.h", "-DX=1\n#error"};
    unit.options = options;
    unit.option_count = COUNT_OF(options);
    Compiled compiled = compile_bench_run(*state, &arena, &unit);
    assert_string_equal(compiled_outcome(&compiled), "none");
    Text device = compiled.translation.device_ptx;
    assert_true(has(device, "div.approx") && has(device, "80001") && has(device, "maxrregcount 32"));
}

static void a_precompiled_bundle_changes_nothing(void **state) {
    CompileBench *bench = *state;
    SCOPED_ARENA(arena);
    Unit unit = two_parts(&arena);
    Translation before = compile_bench_run(bench, &arena, &unit).translation;
    assert_int_not_equal(before.wanted_bundle, 0);
    assert_int_equal(before.wanted_bundle, compiler_bundle_of(&unit));

    compiler_precompile(bench->compiler, ~0U);
    compiler_precompile(bench->compiler, before.wanted_bundle);
    Translation after = compile_bench_run(bench, &arena, &unit).translation;
    assert_int_equal(after.wanted_bundle, 0);
    assert_true(text_equals(before.device_ptx, after.device_ptx));
}

static void ptx_assembles_for_another_target(void **state) {
    CompileBench *bench = *state;
    SCOPED_ARENA(arena);
    Unit unit = two_parts(&arena);
    Compiled compiled = compile_bench_run(bench, &arena, &unit);
    Assembly assembly;
    Error error;
    assert_true(assemble(&arena, &bench->toolkit, compiled.translation.device_ptx, target_find("sm_90a"),
                         &assembly, &compiled.findings, &error));
    assert_int_equal(compiled.findings.count, 0);
    assert_true(text_starts_with(assembly.cubin, "\177ELF") && !text_equals(assembly.cubin, compiled.cubin));

    assert_int_equal(json_array_size(assembly.kernels), 2);
    for (size_t i = 0; i < 2; i++) {
        const json_t *kernel = json_array_get(assembly.kernels, i);
        bool is_scale = strcmp(json_get_string(kernel, "name", ""), "scale") == 0;
        assert_int_equal(json_get_integer(kernel, "shared_bytes", -1), is_scale ? 512 : 0);
        assert_in_range(json_get_integer(kernel, "registers", 0), 1, 255);
        assert_int_equal(json_get_integer(kernel, "spill_store_bytes", -1), 0);
    }
    json_decref(assembly.kernels);
}

static void a_folder_without_a_toolkit_is_named(void **state) {
    (void)state;
    Toolkit toolkit;
    Error error;
    assert_false(toolkit_find(TEST_DATA, &toolkit, &error));
    assert_non_null(strstr(error.message, TEST_DATA " has no NVRTC"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepts_what_nvcc_accepts),
        cmocka_unit_test(refuses_what_nvcc_refuses),
        cmocka_unit_test(leaves_to_nvcc_what_nvrtc_lacks),
        cmocka_unit_test(builds_extensions_as_pytorch_does),
        cmocka_unit_test(each_part_holds_only_what_it_reaches),
        cmocka_unit_test(host_code_does_not_see_the_architecture),
        cmocka_unit_test(an_error_in_the_entry_is_a_wrong_signature),
        cmocka_unit_test(only_listed_options_are_honoured),
        cmocka_unit_test(a_precompiled_bundle_changes_nothing),
        cmocka_unit_test(ptx_assembles_for_another_target),
        cmocka_unit_test(a_folder_without_a_toolkit_is_named),
    };
    return cmocka_run_group_tests(tests, compile_bench_set_up, compile_bench_tear_down);
}
