/* Prints how many million warp instructions the CPU engine runs in a second of one core, on typical kernels:
 * when it looks for hazards, when it also counts, and when it trusts the kernel. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "tests/support/compile_cases.h"
#include "tests/support/testing.h"
#include "validator/simt/simt.h"

enum {
    MATRIX_BYTES = 512 * 512 * sizeof(float),
    REPEATS = 9,
};

static const struct {
    const char *name;
    uint32_t blocks;
} kernels[] = {{"vector_add", 1024},   {"naive_matmul", 16}, {"tiled_matmul", 16},
               {"register_matmul", 8}, {"wmma_matmul", 8},   {"mma_matmul", 4},
               {"tree_sum", 256},      {"warp_softmax", 64}, {"histogram", 64}};

static void fill_fractions(void *context, uint64_t offset, void *bytes, size_t size) {
    (void)context;
    for (size_t i = 0; i < size / sizeof(float); i++)
        ((float *)bytes)[i] = (float)((offset / sizeof(float) + i) * 37 % 256) / 256;
}

/* The best of some runs, since other processes can only slow one down. */
static double measure(SimtProgram *program, const SimtLaunch *launch, bool counts) {
    SCOPED_ARENA(arena);
    double best = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        Findings findings = {.arena = &arena};
        SimtCounters counters = {0};
        uint64_t steps = UINT64_MAX;
        clock_t start = clock();
        if (simt_launch(program, launch, &steps, counts ? &counters : NULL, &findings) != SIMT_FINISHED)
            return 0;
        double rate = (double)(UINT64_MAX - steps) * CLOCKS_PER_SEC / 1e6 / (double)(clock() - start);
        best = rate > best ? rate : best;
    }
    return best;
}

static void measure_all(const PtxModule *module, const char *only) {
    Error error;
    SimtMemory *memory = simt_memory_new(SIMT_DEVICE_MEMORY, 1 << 28);
    SimtProgram *program = simt_program_new(module, memory, &error);
    SimtRegion input = {"input", MATRIX_BYTES, .read_only = true, .fill = fill_fractions};
    uint64_t buffers[] = {simt_allocate(memory, &input), simt_allocate(memory, &input),
                          simt_allocate(memory, &(SimtRegion){.name = "output", .size = MATRIX_BYTES})};
    printf("%-16s %8s %8s %8s\n", "kernel", "hazards", "counters", "trusted");
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        if (only && strcmp(only, kernels[i].name) != 0)
            continue;
        SimtLaunch launch = {
            .kernel = ptx_find_function(module, kernels[i].name),
            .grid = {kernels[i].blocks, 1, 1},
            .block = {256, 1, 1},
            .parameters = {(const char *)buffers, sizeof buffers},
        };
        double watched = measure(program, &launch, false), counted = measure(program, &launch, true);
        launch.trusted = true;
        printf("%-16s %8.1f %8.1f %8.1f\n", kernels[i].name, watched, counted,
               measure(program, &launch, false));
    }
    simt_program_free(program);
    simt_memory_free(memory);
}

/* An argument names the one kernel to run. */
int main(int argument_count, char **arguments) {
    SCOPED_ARENA(arena);
    void *bench;
    if (compile_bench_set_up(&bench) != 0)
        return 1;
    Compiled compiled =
        compile_bench_run(bench, &arena, &(Unit){.source = test_data(&arena, "simt/benchmark.cu")});
    compile_bench_tear_down(&bench);
    Error error;
    const PtxModule *module = ptx_parse(&arena, compiled.translation.device_ptx, &error);
    if (module == NULL)
        return 1;
    measure_all(module, argument_count > 1 ? arguments[1] : NULL);
    return 0;
}
