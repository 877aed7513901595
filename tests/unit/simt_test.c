/* Runs the kernels of tests/data/simt/ as NVRTC compiles them. Each gets `in`, which is read-only and holds 0
 * to 999; `out`, which is unwritten; `zeros`; and 256 bytes of dynamic shared memory, on a card of 3 SMs. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/compile_cases.h"
#include "tests/support/testing.h"
#include "validator/simt/simt.h"

enum {
    INPUT_COUNT = 1000,
    BUFFER_BYTES = 16384,
    STEPS = 3000000,
};

typedef struct {
    const char *outcome;
    int line;
    const char *message;
    SimtCounters counters;
} Run;

static void fill_indices(void *context, uint64_t offset, void *bytes, size_t size) {
    (void)context;
    for (size_t i = 0; i < size / sizeof(int); i++)
        ((int *)bytes)[i] = (int)(offset / sizeof(int) + i);
}

static const PtxModule *compile(CompileBench *bench, Arena *arena, Text source) {
    Findings findings = {.arena = arena};
    Translation translation;
    Error error;
    assert_true(compiler_translate(bench->compiler, arena, &(Unit){.source = source}, bench->target,
                                   &translation, &findings, &error));
    if (findings_stop(&findings))
        fail_msg("line %d: %s", findings.items[0].line, findings.items[0].message);
    const PtxModule *module = ptx_parse(arena, translation.device_ptx, &error);
    assert_non_null(module);
    return module;
}

static void read_findings(Run *run, const Findings *findings) {
    const Finding *last = &findings->items[findings->count - 1];
    run->outcome = last->code;
    if (last->gap != GAP_NONE)
        run->outcome = gap_name(last->gap);
    run->line = last->line;
    run->message = last->message;
}

static Run run_kernel(Arena *arena, const PtxModule *module, SimtLaunch launch) {
    static const char zeros[BUFFER_BYTES];
    SimtMemory *memory = simt_memory_new(SIMT_DEVICE_MEMORY, 64 << 20);
    uint64_t buffers[] = {
        simt_allocate(
            memory, &(SimtRegion){"in", INPUT_COUNT * sizeof(int), .read_only = true, .fill = fill_indices}),
        simt_allocate(memory, &(SimtRegion){.name = "out", .size = BUFFER_BYTES}),
        simt_allocate(memory, &(SimtRegion){.name = "zeros", .size = BUFFER_BYTES}),
    };
    assert_true(simt_write(memory, buffers[2], zeros, sizeof zeros));
    Error error;
    SimtProgram *program = simt_program_new(module, memory, &error);
    assert_true(program && launch.kernel);
    launch.parameters = (Text){(const char *)buffers, sizeof buffers};
    launch.shared_bytes = 256;
    launch.sm_count = 3;
    Run run = {.outcome = "none", .message = ""};
    Findings findings = {.arena = arena};
    uint64_t steps = STEPS, tainted;
    SimtStatus status =
        launch.sampled_blocks ? simt_rehearse_residency(program, &launch, STEPS, &findings) : SIMT_FINISHED;
    if (status == SIMT_FINISHED)
        status = simt_launch(program, &launch, &steps, &run.counters, &findings);
    if (findings.count > 0)
        read_findings(&run, &findings);
    else if (status == SIMT_OUT_OF_STEPS)
        run.outcome = "out_of_steps";
    else if (simt_find_tainted(memory, buffers[1], BUFFER_BYTES, &tainted, &run.line))
        run.outcome = "tainted_output";
    assert_int_equal(status != SIMT_FINISHED, findings_stop(&findings) || steps == 0);
    simt_program_free(program);
    simt_memory_free(memory);
    return run;
}

static SimtLaunch launch_of(const PtxModule *module, const char *kernel, uint32_t blocks, uint32_t threads) {
    return (SimtLaunch){
        .kernel = ptx_find_function(module, kernel), .grid = {blocks, 1, 1}, .block = {threads, 1, 1}};
}

/* `text` starts after a heading's slashes, which are on line `first_line`, and ends at the next heading. */
static bool check_case(Arena *arena, const PtxModule *module, Text text, int first_line) {
    Text heading, line;
    text_next_line(&text, &heading);
    size_t name_start = text_find(text, 0, "KERNEL(") + strlen("KERNEL(");
    const char *name = arena_string(arena, text_slice(text, name_start, text_find(text, name_start, ")")));
    int wanted_line = 0;
    for (int number = first_line + 1; text_next_line(&text, &line); number++)
        wanted_line = text_ends_with(line, "// <-") ? number : wanted_line;
    char *wanted = arena_string(arena, heading), *flags = strchr(wanted, ' ');
    *flags++ = '\0';
    uint32_t blocks = strtoul(flags, &flags, 10), threads = strtoul(flags, &flags, 10);
    SimtLaunch launch = launch_of(module, name, blocks, threads);
    launch.cooperative = strstr(flags, "cooperative");
    launch.sampled_blocks = strstr(flags, "sampled") ? 4 : 0;
    launch.resident_blocks = strstr(flags, "resident=") ? strtoul(strchr(flags, '=') + 1, NULL, 10) : 0;

    Run run = run_kernel(arena, module, launch);
    bool holds = strcmp(run.outcome, wanted) == 0 && (wanted_line == 0 || run.line == wanted_line);
    holds &= strcmp(wanted, "out_of_steps") != 0 || run.counters.instructions > STEPS / 2;
    if (holds && strcmp(wanted, "none") == 0 && launch.sampled_blocks == 0) {
        uint64_t all = (uint64_t)blocks * threads;
        holds = strstr(flags, "stealing") ? run.counters.threads < all : run.counters.threads == all;
        launch.trusted = true;
        run = run_kernel(arena, module, launch);
        holds &= strcmp(run.outcome, wanted) == 0;
    }
    if (!holds)
        print_error("%s: wanted %s at line %d, got %s at line %d: %s\n", name, wanted, wanted_line,
                    run.outcome, run.line, run.message);
    return holds;
}

static void check_cases(CompileBench *bench, const char *file) {
    static const char separator[] = "\n//// ";
    SCOPED_ARENA(arena);
    Text source = test_data(&arena, file);
    const PtxModule *module = compile(bench, &arena, source);
    int cases = 0, failures = 0, line = 1;
    for (size_t at = 0; at < source.size; at++) {
        line += source.data[at] == '\n';
        if (!text_starts_with(text_slice(source, at, source.size), separator))
            continue;
        cases++;
        failures += !check_case(
            &arena, module, text_slice(source, at + strlen(separator), text_find(source, at + 1, separator)),
            line);
    }
    assert_true(cases > 0);
    assert_int_equal(failures, 0);
}

static void runs_kernels_as_a_gpu_would(void **state) {
    check_cases(*state, "simt/execution.cu");
}

static void finds_hazards_and_spares_their_twins(void **state) {
    check_cases(*state, "simt/hazards.cu");
}

static void follows_handovers_by_the_memory_model(void **state) {
    check_cases(*state, "simt/handovers.cu");
}

static void copies_boxes_of_tensors(void **state) {
    check_cases(*state, "simt/tensors.cu");
}

static void runs_clusters(void **state) {
    check_cases(*state, "simt/clusters.cu");
}

static void accuses_no_library(void **state) {
    check_cases(*state, "simt/libraries.cu");
}

static void a_finding_names_the_threads_and_the_byte(void **state) {
    SCOPED_ARENA(arena);
    const PtxModule *module = compile(*state, &arena, test_data(&arena, "simt/hazards.cu"));
    assert_string_equal(
        run_kernel(&arena, module, launch_of(module, "before_the_start", 1, 32)).message,
        "In before_the_start, thread 0 of block 0 writes 4 bytes at byte -4 of out, which has 16384 bytes.");
    const char *race =
        run_kernel(&arena, module, launch_of(module, "reads_before_the_barrier", 1, 64)).message;
    assert_non_null(strstr(
        race, "thread 32 of block 0 reads byte 0 of shared tile, which thread 0 of block 0 wrote at line"));
}

static SimtCounters count(Arena *arena, const PtxModule *module, const char *kernel) {
    Run run = run_kernel(arena, module, launch_of(module, kernel, 1, 64));
    assert_string_equal(run.outcome, "none");
    return run.counters;
}

static void counts_what_accesses_cost(void **state) {
    SCOPED_ARENA(arena);
    const PtxModule *module = compile(*state, &arena, test_data(&arena, "simt/counters.cu"));
    SimtCounters coalesced = count(&arena, module, "coalesced"), strided = count(&arena, module, "strided");
    assert_true(coalesced.load_requests == 2 && coalesced.load_sectors == 32 && coalesced.load_lines == 8);
    assert_true(coalesced.needed_load_sectors == 32 && coalesced.block_load_sectors == 16);
    assert_true(coalesced.wide_bytes == 2048 && coalesced.idle_threads == 0);
    assert_int_equal(coalesced.active_lanes, 32 * coalesced.instructions);
    assert_true(strided.load_sectors == 32 && strided.needed_load_sectors == 4 &&
                strided.block_load_sectors == 16);
    assert_true(strided.store_lines == 16 && strided.store_bytes == 64 && strided.idle_threads == 48);

    SimtCounters conflicted = count(&arena, module, "conflicted"), padded = count(&arena, module, "padded");
    assert_true(conflicted.shared_wavefronts == 128 && conflicted.needed_shared_wavefronts == 4);
    assert_true(padded.shared_wavefronts == 4 && padded.shared_requests == 4 && padded.barriers == 2);
    SimtCounters contended = count(&arena, module, "contended");
    assert_true(contended.global_atomics == 2 && contended.global_atomic_lanes == 64);
    assert_int_equal(contended.global_atomic_addresses, 8);
}

typedef struct {
    SimtMemory *memory;
    uint64_t stray_address;
    int stray_value;
} Outside;

/* exchange(pointer, value) stores twice the value, and returns 1. */
static bool serve_exchange(void *context, const SimtExternalCall *call) {
    uint64_t pointer;
    int value;
    memcpy(&pointer, call->arguments[0].data, sizeof pointer);
    memcpy(&value, call->arguments[1].data, sizeof value);
    memcpy(call->result, &(int){1}, call->result_size);
    return simt_write(((Outside *)context)->memory, pointer, &(int){2 * value}, sizeof value);
}

static bool refuse_access(void *context, uint64_t address, void *bytes, size_t size, bool is_store,
                          int line) {
    (void)line;
    Outside *outside = context;
    assert_true(is_store && size == sizeof outside->stray_value);
    outside->stray_address = address;
    memcpy(&outside->stray_value, bytes, size);
    return false;
}

static void a_launcher_talks_to_its_host(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    Error error;
    const PtxModule *module = ptx_parse(&arena, test_data(&arena, "simt/launcher.ptx"), &error);
    Outside outside = {.memory = simt_memory_new(SIMT_HOST_MEMORY, 1 << 20)};
    SimtProgram *program = simt_program_new(module, outside.memory, &error);
    SimtHost host = {serve_exchange, refuse_access, &outside};
    Findings findings = {.arena = &arena};
    uint64_t steps = STEPS, argument = 20;
    assert_int_equal(
        simt_call(program, ptx_find_function(module, "round_trip"), &argument, 1, &host, &steps, &findings),
        SIMT_STOPPED);
    assert_true(outside.stray_address == 4096 && outside.stray_value == 41 && findings.count == 0);
    assert_int_equal(
        simt_call(program, ptx_find_function(module, "endless"), NULL, 0, &host, &steps, &findings),
        SIMT_ENDLESS);
    assert_int_equal(
        simt_call(program, ptx_find_function(module, "gives_up"), NULL, 0, &host, &steps, &findings),
        SIMT_FAULTED);
    assert_true(findings_find(&findings, "timeout") && findings_find(&findings, "refused_size"));
    simt_program_free(program);
    simt_memory_free(outside.memory);
}

static void memory_costs_only_what_is_touched(void **state) {
    (void)state;
    SimtMemory *memory = simt_memory_new(SIMT_DEVICE_MEMORY, 1 << 20);
    uint64_t large = simt_allocate(memory, &(SimtRegion){"large", 1ULL << 32, .fill = fill_indices});
    int values[1024];
    assert_true(simt_read(memory, large + (1ULL << 32) - 4, values, 4) && values[0] == (1 << 30) - 1);
    assert_false(simt_read(memory, large + (1ULL << 32) - 3, values, 4));
    assert_false(simt_copy(memory, large, large + (1 << 30), 1 << 20));
    assert_true(simt_release(memory, large));
    assert_false(simt_release(memory, large) || simt_read(memory, large, values, 4));

    uint64_t small = simt_allocate(memory, &(SimtRegion){"small", 8192, .fill = fill_indices});
    assert_true(simt_copy(memory, small + 12, small, sizeof values) &&
                simt_read(memory, small + 12, values, sizeof values));
    for (int i = 0; i < 1024; i++)
        assert_int_equal(values[i], i);
    simt_memory_free(memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_kernels_as_a_gpu_would),
        cmocka_unit_test(finds_hazards_and_spares_their_twins),
        cmocka_unit_test(follows_handovers_by_the_memory_model),
        cmocka_unit_test(copies_boxes_of_tensors),
        cmocka_unit_test(runs_clusters),
        cmocka_unit_test(accuses_no_library),
        cmocka_unit_test(a_finding_names_the_threads_and_the_byte),
        cmocka_unit_test(counts_what_accesses_cost),
        cmocka_unit_test(a_launcher_talks_to_its_host),
        cmocka_unit_test(memory_costs_only_what_is_touched),
    };
    return cmocka_run_group_tests(tests, compile_bench_set_up, compile_bench_tear_down);
}
