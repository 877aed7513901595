/* Runs a probe on the CPU. */
#include "tests/differential/probe.h"

#include "validator/simt/simt.h"

enum {
    MEMORY_LIMIT = 256 << 20,
    STEP_LIMIT = 1 << 20
};

static bool launch(SimtProgram *program, SimtMemory *memory, const PtxFunction *kernel, const Probe *probe,
                   uint64_t *results, Error *error) {
    SCOPED_ARENA(arena);
    size_t operand_bytes = probe->input_count * probe->cases * sizeof(uint64_t);
    size_t result_bytes = probe_result_count(probe) * sizeof(uint64_t);
    uint64_t addresses[] = {
        simt_allocate(memory, &(SimtRegion){.name = "operands", .size = operand_bytes}),
        simt_allocate(memory, &(SimtRegion){.name = "results", .size = result_bytes}),
    };
    simt_write(memory, addresses[0], probe_operands(&arena, probe), operand_bytes);
    simt_write(memory, addresses[1], results, result_bytes);
    SimtLaunch shape = {
        .kernel = kernel,
        .grid = {(uint32_t)(probe->cases / WARP_LANES), 1, 1},
        .block = {WARP_LANES, 1, 1},
        .parameters = {(const char *)addresses, sizeof addresses},
        .trusted = probe->is_from_table,
    };
    Findings findings = {.arena = &arena};
    uint64_t steps = STEP_LIMIT;
    if (simt_launch(program, &shape, &steps, NULL, &findings) != SIMT_FINISHED || findings_stop(&findings))
        return error_set(error, "%s", findings.count ? findings.items[0].message : "it ran out of steps");
    return simt_read(memory, addresses[1], results, result_bytes);
}

const uint64_t *probe_interpret(Arena *arena, const Probes *probes, Probe *probe, Error *error) {
    Text text = probes_module(arena, probes, &probe, 1, probe->target ? probe->target : "sm_90a");
    const PtxModule *module = ptx_parse(arena, text, error);
    if (module == NULL)
        return NULL;
    SimtMemory *memory = simt_memory_new(SIMT_DEVICE_MEMORY, MEMORY_LIMIT);
    SimtProgram *program = simt_program_new(module, memory, error);
    uint64_t *results = ARENA_ARRAY(arena, uint64_t, probe_result_count(probe));
    bool ran = program && launch(program, memory, module->functions[0], probe, results, error);
    simt_program_free(program);
    simt_memory_free(memory);
    return ran ? results : NULL;
}
