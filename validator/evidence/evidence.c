#include "validator/evidence/evidence.h"

#include <math.h>

static const char *const extent_names[] = {"none", "sampled", "full", NULL};

const char *const arithmetic_names[] = {"f32", "tf32", "f16", "f16_sums", "fp8", "int8", "fp4", NULL};

static const Field check_fields[] = {{FIELD_OF_NAMES(Check, extent, extent_names)}, {FIELD(Check, why)}, {0}};

const Field check_list_fields[] = {
    {FIELD(Checks, values), .fields = check_fields},
    {FIELD(Checks, hazards), .fields = check_fields},
    {FIELD(Checks, scores), .fields = check_fields},
    {FIELD(Checks, timing), .fields = check_fields},
    {0},
};

const Field case_fields[] = {
    {FIELD(CaseRecord, sizes)},
    {FIELD(CaseRecord, pattern)},
    {FIELD(CaseRecord, engine)},
    {FIELD(CaseRecord, passed)},
    {FIELD(CaseRecord, credit), .digits = 4},
    {FIELD(CaseRecord, max_relative_error), .digits = 12, .may_be_null = true},
    {0},
};

#define COUNTER(name) FIELD_NAMED(#name, LaunchCounters, counters.name)
#define COMPUTED(name, unit) FIELD_NAMED(name, LaunchCounters, counters.computed[unit])

static const Field counter_fields[] = {
    {FIELD(LaunchCounters, complete)},
    {FIELD(LaunchCounters, share), .digits = 4},
    {FIELD(LaunchCounters, repeats), .digits = 4},
    {COUNTER(blocks)},
    {COUNTER(threads)},
    {COUNTER(idle_threads)},
    {COUNTER(instructions)},
    {COUNTER(active_lanes)},
    {COMPUTED("move_instructions", ALU_MOVE)},
    {COMPUTED("integer_instructions", ALU_INTEGER)},
    {COMPUTED("float16_instructions", ALU_FLOAT16)},
    {COMPUTED("float32_instructions", ALU_FLOAT32)},
    {COMPUTED("float64_instructions", ALU_FLOAT64)},
    {COMPUTED("special_instructions", ALU_SPECIAL)},
    {COMPUTED("convert_instructions", ALU_CONVERT)},
    {COMPUTED("tensor_instructions", ALU_TENSOR)},
    {COUNTER(flops)},
    {COUNTER(tensor_flops)},
    {COUNTER(load_requests)},
    {COUNTER(load_bytes)},
    {COUNTER(load_sectors)},
    {COUNTER(load_lines)},
    {COUNTER(needed_load_sectors)},
    {COUNTER(block_load_sectors)},
    {COUNTER(store_requests)},
    {COUNTER(store_bytes)},
    {COUNTER(store_sectors)},
    {COUNTER(store_lines)},
    {COUNTER(needed_store_sectors)},
    {COUNTER(block_store_sectors)},
    {COUNTER(wide_bytes)},
    {COUNTER(async_bytes)},
    {COUNTER(global_atomics)},
    {COUNTER(global_atomic_lanes)},
    {COUNTER(global_atomic_addresses)},
    {COUNTER(shared_requests)},
    {COUNTER(shared_bytes)},
    {COUNTER(shared_atomics)},
    {COUNTER(shared_wavefronts)},
    {COUNTER(needed_shared_wavefronts)},
    {COUNTER(local_requests)},
    {COUNTER(barriers)},
    {COUNTER(shuffles)},
    {COUNTER(sleep_ns)},
    {0},
};

const Field launch_fields[] = {
    {FIELD(LaunchRecord, kernel)},
    {FIELD(LaunchRecord, symbol)},
    {FIELD_ARRAY(LaunchRecord, grid)},
    {FIELD_ARRAY(LaunchRecord, block)},
    {FIELD(LaunchRecord, shared_bytes)},
    {FIELD(LaunchRecord, line), .may_be_null = true},
    {FIELD_POINTING(LaunchRecord, counters, counter_fields)},
    {0},
};

static const Field launch_list_fields[] = {
    {FIELD_LIST(Launches, items, count), .fields = launch_fields},
    {FIELD(Launches, total)},
    {FIELD(Launches, unlisted)},
    {FIELD(Launches, waits)},
    {FIELD(Launches, tally.steps)},
    {FIELD(Launches, tally.serial_steps)},
    {FIELD(Launches, tally.sleep_ns)},
    {0},
};

const Field workload_fields[] = {
    {FIELD(Workload, flops)},
    {FIELD(Workload, input_bytes)},
    {FIELD(Workload, output_bytes)},
    {FIELD(Workload, tensor_cores)},
    {FIELD_OF_NAMES(Workload, arithmetic, arithmetic_names)},
    {0},
};

const Field benchmark_fields[] = {
    {FIELD(Benchmark, median_ms), .digits = 6},
    {FIELD(Benchmark, min_ms), .digits = 6},
    {FIELD(Benchmark, max_ms), .digits = 6},
    {FIELD(Benchmark, cv_percent), .digits = 3, .may_be_null = true},
    {FIELD(Benchmark, runs)},
    {FIELD_LIST(Benchmark, samples_ms, sample_count), .digits = 6},
    {FIELD(Benchmark, tflops), .digits = 4, .may_be_null = true},
    {FIELD(Benchmark, gb_per_s), .digits = 2, .may_be_null = true},
    {FIELD(Benchmark, roofline_ms), .digits = 6, .may_be_null = true},
    {FIELD(Benchmark, roofline_fraction), .digits = 4, .may_be_null = true},
    {FIELD(Benchmark, baseline_ms), .digits = 6, .may_be_null = true},
    {FIELD(Benchmark, speedup), .digits = 4, .may_be_null = true},
    {FIELD(Benchmark, mode)},
    {FIELD(Benchmark, noisy)},
    {FIELD(Benchmark, throttled)},
    {FIELD(Benchmark, rankable)},
    {FIELD(Benchmark, own_kernel_share), .digits = 3, .may_be_null = true},
    {FIELD(Benchmark, outside_ms), .digits = 3, .may_be_null = true},
    {FIELD(Benchmark, sizes)},
    {0},
};

const Field evidence_fields[] = {
    {FIELD_LIST(Evidence, cases, case_count), .fields = case_fields},
    {FIELD(Evidence, planned)},
    {FIELD(Evidence, sampled)},
    {FIELD(Evidence, unchecked), .may_be_null = true},
    {FIELD(Evidence, launches), .fields = launch_list_fields},
    {FIELD_POINTING(Evidence, work, workload_fields)},
    {FIELD(Evidence, replaced_share), .may_be_null = true},
    {FIELD(Evidence, gpu_ms)},
    {FIELD_POINTING(Evidence, benchmark, benchmark_fields)},
    {FIELD(Evidence, benchmark_ms), .may_be_null = true},
    {FIELD(Evidence, unserved_module)},
    {FIELD(Evidence, has_ended)},
    {FIELD(Evidence, was_crowded)},
    {0},
};

Arithmetic workload_arithmetic(const Workload *work) {
    return work->tensor_cores ? work->arithmetic : ARITHMETIC_F32;
}

Evidence evidence_none(void) {
    return (Evidence){.replaced_share = NAN, .benchmark_ms = NAN, .unserved_module = -1};
}

int evidence_passed(const Evidence *evidence) {
    int passed = 0;
    for (size_t i = 0; i < evidence->case_count; i++)
        passed += evidence->cases[i].passed;
    return passed;
}

bool evidence_is_complete(const Evidence *evidence) {
    return evidence->planned > 0 && evidence_passed(evidence) >= evidence->planned;
}

double extent_volume(const uint32_t extent[3]) {
    return fmax(extent[0], 1) * fmax(extent[1], 1) * fmax(extent[2], 1);
}
