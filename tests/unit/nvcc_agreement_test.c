/* Asks nvcc and kassay whether the same sources compile. nvcc takes about a second for each, so by default
 * this tries a sample. `nvcc_agreement_test all` tries every case and every labelled response, and
 * `nvcc_agreement_test FILE.jsonl` the responses in that file. Extensions are tried only when
 * KASSAY_TORCH_INCLUDE names PyTorch's `include` folder. */
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "tests/support/compile_cases.h"
#include "tests/support/testing.h"
#include "validator/compile/headers.h"
#include "validator/source/reading.h"

static const char *nvcc;
static const char *records_path = TEST_DATA "/labelled.jsonl";
static size_t sample_step = 16;

typedef struct {
    int agreed, differed, gaps;
} Tally;

static void add_torch_options(Arena *arena, Strings *arguments) {
    const char *folder = getenv("KASSAY_TORCH_INCLUDE");
    const json_t *definitions = headers_table("extension_definitions");
    for (size_t i = 0; i < json_array_size(definitions); i++)
        strings_add(arena, arguments,
                    arena_format(arena, "-D%s", json_string_value(json_array_get(definitions, i))));
    strings_add(arena, arguments, arena_format(arena, "-I%s,%s/torch/csrc/api/include", folder, folder));
    strings_add(arena, arguments, "--pre-include=torch/extension.h");
    strings_add(arena, arguments, "-DTORCH_EXTENSION_NAME=extension");
}

static bool nvcc_compiles(const CompileBench *bench, const Unit *unit) {
    SCOPED_ARENA(arena);
    const char *path = arena_format(&arena, "%s/asked.cu", bench->folder);
    Error error;
    assert_true(file_write(path, unit->source, &error));

    const char *const fixed[] = {nvcc,
                                 "-std=c++17",
                                 "--expt-relaxed-constexpr",
                                 "--extended-lambda",
                                 "-c",
                                 "-o",
                                 "/dev/null",
                                 path,
                                 "-gencode=arch=compute_120a,code=sm_120a"};
    Strings arguments = {0};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        strings_add(&arena, &arguments, fixed[i]);
    if (unit->is_extension)
        add_torch_options(&arena, &arguments);
    strings_add(&arena, &arguments, NULL);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = 0;
    int status = 0;
    assert_int_equal(posix_spawn(&child, nvcc, &actions, NULL, (char *const *)arguments.items, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    assert_int_equal(waitpid(child, &status, 0), child);
    return status == 0;
}

/* A gap claims nothing, so it cannot disagree. */
static void compare(CompileBench *bench, const char *name, const Unit *unit, Tally *tally) {
    SCOPED_ARENA(arena);
    Compiled compiled = compile_bench_run(bench, &arena, unit);
    const Finding *error = findings_first_error(&compiled.findings);
    if (findings_first_gap(&compiled.findings)) {
        tally->gaps++;
    } else if (nvcc_compiles(bench, unit) == !error) {
        tally->agreed++;
    } else {
        print_error("%s: nvcc %s\n", name,
                    error ? arena_format(&arena, "accepts it; kassay says: %s", error->message)
                          : "refuses it");
        tally->differed++;
    }
}

static void check_tally(const Tally *tally) {
    print_message("%d agree, %d differ, %d unsupported\n", tally->agreed, tally->differed, tally->gaps);
    assert_int_equal(tally->differed, 0);
    assert_true(tally->agreed > 0);
}

static void agrees_on_the_tricky_cases(void **state) {
    SCOPED_ARENA(arena);
    const char *files[] = {"accepted.cu", "refused.cu"};
    Tally tally = {0};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        CompileCases cases = compile_cases_read(&arena, files[i]);
        for (size_t k = 0; k < cases.count; k += sample_step)
            compare(*state, cases.items[k].name, &(Unit){.source = cases.items[k].source}, &tally);
    }
    check_tally(&tally);
}

static void nvcc_compiles_what_is_called_a_gap(void **state) {
    SCOPED_ARENA(arena);
    CompileCases cases = compile_cases_read(&arena, "gaps.cu");
    /* The first cases need libraries that a toolkit may lack, so the sample starts from the last. */
    for (size_t k = 0; k < cases.count; k += sample_step) {
        const CompileCase *gap = &cases.items[cases.count - 1 - k];
        if (!nvcc_compiles(*state, &(Unit){.source = gap->source}))
            fail_msg("nvcc refuses %s", gap->name);
    }
}

static void agrees_on_the_responses(void **state) {
    CompileBench *bench = *state;
    SCOPED_ARENA(arena);
    Text lines, line;
    Error error;
    assert_true(file_read(&arena, records_path, SIZE_MAX, &lines, &error));
    Tally tally = {0};
    for (size_t number = 1; text_next_line(&lines, &line); number++) {
        json_t *record = number % sample_step == 0 ? json_parse(line, &error) : NULL;
        ReadingRequest request = {.response = json_get_text(record, "response"), .target = bench->target};
        Findings findings = {.arena = &arena};
        Unit unit = record ? read_response(&arena, &request, &findings).unit : (Unit){0};
        unit = (Unit){.source = unit.source, .is_extension = unit.is_extension};
        if (unit.source.size > 0 && !findings_find(&findings, "forbidden_api") &&
            (!unit.is_extension || getenv("KASSAY_TORCH_INCLUDE")))
            compare(bench, arena_format(&arena, "line %zu", number), &unit, &tally);
        json_decref(record);
    }
    check_tally(&tally);
}

int main(int argc, char **argv) {
    SCOPED_ARENA(arena);
    Toolkit toolkit;
    Error error;
    nvcc = toolkit_find(NULL, &toolkit, &error) ? arena_format(&arena, "%s/bin/nvcc", toolkit.root) : "";
    if (access(nvcc, X_OK) != 0) {
        print_message("skipped: the CUDA toolkit has no nvcc\n");
        return TEST_SKIPPED;
    }
    if (argc > 1)
        sample_step = 1;
    if (argc > 1 && strcmp(argv[1], "all") != 0) {
        records_path = argv[1];
        cmocka_set_test_filter("agrees_on_the_responses");
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_on_the_tricky_cases),
        cmocka_unit_test(nvcc_compiles_what_is_called_a_gap),
        cmocka_unit_test(agrees_on_the_responses),
    };
    return cmocka_run_group_tests(tests, compile_bench_set_up, compile_bench_tear_down);
}
