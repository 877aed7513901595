#include "validator/judge/launches.h"

#include <stddef.h>

#include "base/json.h"

enum {
    MOST_LISTED = 16
};

#define COUNTER(name)                                                                                        \
    { #name, offsetof(SimtCounters, name) }
#define COMPUTED(name, unit)                                                                                 \
    { name, offsetof(SimtCounters, computed[unit]) }

static const struct {
    const char *name;
    size_t offset;
} counters[] = {
    COUNTER(blocks),
    COUNTER(threads),
    COUNTER(idle_threads),
    COUNTER(instructions),
    COUNTER(active_lanes),
    COMPUTED("move_instructions", ALU_MOVE),
    COMPUTED("integer_instructions", ALU_INTEGER),
    COMPUTED("float16_instructions", ALU_FLOAT16),
    COMPUTED("float32_instructions", ALU_FLOAT32),
    COMPUTED("float64_instructions", ALU_FLOAT64),
    COMPUTED("special_instructions", ALU_SPECIAL),
    COMPUTED("convert_instructions", ALU_CONVERT),
    COMPUTED("tensor_instructions", ALU_TENSOR),
    COUNTER(flops),
    COUNTER(tensor_flops),
    COUNTER(load_requests),
    COUNTER(load_bytes),
    COUNTER(load_sectors),
    COUNTER(load_lines),
    COUNTER(needed_load_sectors),
    COUNTER(block_load_sectors),
    COUNTER(store_requests),
    COUNTER(store_bytes),
    COUNTER(store_sectors),
    COUNTER(store_lines),
    COUNTER(needed_store_sectors),
    COUNTER(block_store_sectors),
    COUNTER(wide_bytes),
    COUNTER(async_bytes),
    COUNTER(global_atomics),
    COUNTER(global_atomic_lanes),
    COUNTER(global_atomic_addresses),
    COUNTER(shared_requests),
    COUNTER(shared_bytes),
    COUNTER(shared_atomics),
    COUNTER(shared_wavefronts),
    COUNTER(needed_shared_wavefronts),
    COUNTER(local_requests),
    COUNTER(barriers),
    COUNTER(shuffles),
};

static json_t *counters_to_json(const LaunchCounters *counted) {
    json_t *object =
        json_pack("{s:b, s:o}", "complete", counted->complete, "share", json_rounded(counted->share, 4));
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        const uint64_t *value = (const uint64_t *)((const char *)&counted->counters + counters[i].offset);
        json_object_set_new(object, counters[i].name, json_integer((json_int_t)*value));
    }
    return object;
}

static json_t *dimensions_to_json(const uint32_t dimensions[3]) {
    return json_pack("[I, I, I]", (json_int_t)dimensions[0], (json_int_t)dimensions[1],
                     (json_int_t)dimensions[2]);
}

json_t *launches_to_json(const CallReport *report, const CallFacts *facts) {
    SCOPED_ARENA(arena);
    json_t *array = json_array();
    for (size_t i = 0; i < report->launch_count && i < MOST_LISTED; i++) {
        const Launch *launch = &report->launches[i];
        json_t *item = json_object();
        json_object_set_new(item, "kernel", json_from_string(ptx_plain_name(&arena, launch->symbol)));
        json_object_set_new(item, "symbol", json_from_string(launch->symbol));
        json_object_set_new(item, "grid", dimensions_to_json(launch->grid));
        json_object_set_new(item, "block", dimensions_to_json(launch->block));
        json_object_set_new(item, "shared_bytes", json_integer(launch->shared_bytes));
        json_object_set_new(item, "line", launch->line > 0 ? json_integer(launch->line) : json_null());
        json_object_set_new(item, "counters",
                            i < facts->launch_count ? counters_to_json(&facts->launches[i]) : json_null());
        json_array_append_new(array, item);
    }
    return array;
}
