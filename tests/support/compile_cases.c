#include "tests/support/compile_cases.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/support/testing.h"
#include "validator/compile/nvcc.h"
#include "validator/compile/strays.h"

static CompileCase read_case(Arena *arena, Text heading, Text source) {
    size_t colon = text_find(heading, 0, ": ");
    CompileCase result = {
        .name = arena_string(arena, text_slice(heading, 0, colon)),
        .expected = arena_string(arena, text_slice(heading, colon + 2, heading.size)),
        .source = arena_text(arena, source),
    };
    Text line;
    for (int number = 1; text_next_line(&source, &line); number++)
        if (text_ends_with(line, "// <-"))
            result.line = number;
    return result;
}

CompileCases compile_cases_read(Arena *arena, const char *file) {
    static const char separator[] = "\n//// ";
    Text text = test_data(arena, arena_format(arena, "compile/%s", file));
    CompileCases cases = {0};
    for (size_t start = text_find(text, 0, separator), end = 0; start < text.size; start = end) {
        end = text_find(text, start + 1, separator);
        Text source = text_slice(text, start + sizeof separator - 1, end), heading;
        text_next_line(&source, &heading);
        *ARENA_PUSH(arena, cases.items, cases.count) = read_case(arena, heading, source);
    }
    assert_true(cases.count > 0);
    return cases;
}

int compile_bench_set_up(void **state) {
    static CompileBench bench = {.folder = "/tmp/kassay-test-XXXXXX"};
    Error error = {"cannot make a folder"};
    bench.target = target_find("sm_120a");
    if (mkdtemp(bench.folder) && toolkit_find(NULL, &bench.toolkit, &error))
        bench.compiler = compiler_new(&bench.toolkit, bench.target, bench.folder, &error);
    if (!bench.compiler)
        print_error("%s\n", error.message);
    *state = &bench;
    return bench.compiler ? 0 : 1;
}

int compile_bench_tear_down(void **state) {
    CompileBench *bench = *state;
    SCOPED_ARENA(arena);
    compiler_free(bench->compiler);
    glob_t files;
    if (glob(arena_format(&arena, "%s/*", bench->folder), 0, NULL, &files) == 0)
        for (size_t i = 0; i < files.gl_pathc; i++)
            unlink(files.gl_pathv[i]);
    globfree(&files);
    return rmdir(bench->folder);
}

static Compiled compile(CompileBench *bench, Arena *arena, const Unit *unit, json_t **kernels) {
    Compiled compiled = {.findings = {.arena = arena, .stage = STAGE_COMPILE_EXECUTE}};
    Findings *findings = &compiled.findings;
    Assembly assembly = {0};
    Error error;
    bool ran = compiler_translate(bench->compiler, arena, unit, bench->target, &compiled.translation,
                                  findings, &error);
    if (ran && findings->count == 0)
        strays_report(unit->source, compiled.translation.device_ptx, findings);
    ran = ran &&
          (findings->count > 0 ||
           compiler_check_spaces(bench->compiler, arena, unit, bench->target, findings, &error)) &&
          (findings->count > 0 || assemble(arena, &bench->toolkit, compiled.translation.device_ptx,
                                           bench->target, &assembly, findings, &error));
    if (!ran)
        fail_msg("%s", error.message);
    compiled.cubin = assembly.cubin;
    *kernels = assembly.kernels;
    return compiled;
}

Compiled compile_bench_run(CompileBench *bench, Arena *arena, const Unit *unit) {
    json_auto_t *kernels = NULL;
    return compile(bench, arena, unit, &kernels);
}

Compiled compile_bench_settle(CompileBench *bench, Arena *arena, const Unit *unit) {
    Compiled compiled = compile_bench_run(bench, arena, unit);
    const char *outcome = compiled_outcome(&compiled);
    if (strcmp(outcome, "unsupported_feature") != 0)
        return compiled;
    const char *folder = arena_format(arena, "%s/nvcc", bench->folder);
    assert_true(mkdir(folder, 0700) == 0 && chdir(folder) == 0);
    compiled = (Compiled){.findings = {.arena = arena, .stage = STAGE_COMPILE_EXECUTE}};
    NativeBuild build;
    Error error;
    if (!nvcc_build(arena, &bench->toolkit, unit, bench->target, &build, &compiled.findings, &error))
        fail_msg("%s", error.message);
    assert_int_equal(chdir("/"), 0);
    file_remove_folder(folder);
    compiled.is_doubted = build.doubt.is_raised;
    return compiled;
}

LauncherProgram compile_bench_program(CompileBench *bench, Arena *arena, const Unit *unit) {
    json_t *kernels = NULL;
    Compiled compiled = compile(bench, arena, unit, &kernels);
    if (compiled.findings.count > 0)
        fail_msg("line %d: %s", compiled.findings.items[0].line, compiled.findings.items[0].message);
    return (LauncherProgram){compiled.translation.host_ptx,
                             {.ptx = compiled.translation.device_ptx},
                             kernels,
                             .target = bench->target};
}

const char *compiled_outcome(const Compiled *compiled) {
    if (compiled->findings.count == 0)
        return "none";
    if (compiled->is_doubted)
        return "doubted";
    const Finding *first = &compiled->findings.items[0];
    return first->gap == GAP_NONE ? first->code : gap_name(first->gap);
}
