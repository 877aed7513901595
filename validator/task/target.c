#include "validator/task/target.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/assets.h"
#include "base/json.h"

enum {
    MOST_TARGETS = 64,
    WARP_SIZE = 32,
    /* An SM's registers are split among its schedulers, and are handed to warps in units. */
    SCHEDULERS_PER_SM = 4,
    REGISTER_UNIT = 256,
    SHARED_UNIT = 128,
};

typedef struct {
    Target target; /* First, so that a Target leads back to its entry. */
    char name[16];
    const json_t *features, *variant_features;
} Entry;

static pthread_once_t loading = PTHREAD_ONCE_INIT;
static json_t *table;
static Entry entries[MOST_TARGETS];
static size_t entry_count;

static int integer_of(const json_t *object, const char *key) {
    return (int)json_get_integer(object, key, 0);
}

static void read_triple(const json_t *array, int triple[3]) {
    for (size_t axis = 0; axis < 3; axis++)
        triple[axis] = (int)json_integer_value(json_array_get(array, axis));
}

static Target read_target(const json_t *common, const json_t *architecture) {
    const json_t *card = json_object_get(architecture, "card");
    Target target = {
        .major = integer_of(architecture, "major"),
        .minor = integer_of(architecture, "minor"),
        .typical_card = json_get_string(card, "name", ""),
        .sm_count = integer_of(card, "sm_count"),
        .clock_mhz = integer_of(card, "clock_mhz"),
        .l2_bytes = json_get_double(card, "l2_mib", 0) * (1 << 20),
        .memory_bytes = json_get_double(card, "memory_gib", 0) * (1 << 30),
        .memory_gb_per_s = json_get_double(card, "memory_gb_per_s", 0),
        .f32_tflops = json_get_double(card, "f32_tflops", 0),
        .f16_tensor_tflops = json_get_double(card, "f16_tensor_tflops", 0),
        .fp8_tensor_tflops = json_get_double(card, "fp8_tensor_tflops", 0),
        .fp4_tensor_tflops = json_get_double(card, "fp4_tensor_tflops", 0),
        .f64_slowdown = integer_of(architecture, "f64_slowdown"),
        .threads_per_block = integer_of(common, "threads_per_block"),
        .threads_per_sm = integer_of(architecture, "threads_per_sm"),
        .blocks_per_sm = integer_of(architecture, "blocks_per_sm"),
        .registers_per_sm = integer_of(common, "registers_per_sm"),
        .registers_per_block = integer_of(common, "registers_per_block"),
        .shared_per_sm = integer_of(architecture, "shared_per_sm"),
        .shared_per_block = integer_of(common, "shared_per_block"),
        .shared_per_block_opt_in = integer_of(architecture, "shared_per_block_opt_in"),
        .shared_reserved_per_block = integer_of(common, "shared_reserved_per_block"),
        .constant_bytes = integer_of(common, "constant_bytes"),
        .parameter_bytes = integer_of(common, "parameter_bytes"),
    };
    read_triple(json_object_get(common, "block_limit"), target.block_limit);
    read_triple(json_object_get(common, "grid_limit"), target.grid_limit);
    return target;
}

static void add_entry(const json_t *architecture, const char *suffix, const json_t *variant_features) {
    assert(entry_count < MOST_TARGETS);
    Entry *entry = &entries[entry_count++];
    entry->target = read_target(json_object_get(table, "common"), architecture);
    snprintf(entry->name, sizeof entry->name, "sm_%d%d%s", entry->target.major, entry->target.minor, suffix);
    entry->target.name = entry->name;
    entry->features = json_object_get(architecture, "features");
    entry->variant_features = variant_features;
}

static void load(void) {
    table = asset_json("validator/data/targets.json");
    const json_t *architectures = json_object_get(table, "architectures");
    for (size_t i = 0; i < json_array_size(architectures); i++) {
        const json_t *architecture = json_array_get(architectures, i);
        add_entry(architecture, "", NULL);
        const char *suffix;
        json_t *features;
        json_object_foreach(json_object_get(architecture, "variants"), suffix, features)
            add_entry(architecture, suffix, features);
    }
}

size_t target_count(void) {
    pthread_once(&loading, load);
    return entry_count;
}

const Target *target_at(size_t index) {
    return index < target_count() ? &entries[index].target : NULL;
}

const Target *target_find(const char *name) {
    for (size_t i = 0; name && i < target_count(); i++)
        if (strcmp(entries[i].name, name) == 0)
            return &entries[i].target;
    return NULL;
}

const Target *target_of_card(int major, int minor) {
    /* An architecture's variants are listed from the least specific to the most. */
    for (size_t i = target_count(); i-- > 0;)
        if (entries[i].target.major == major && entries[i].target.minor == minor)
            return &entries[i].target;
    return NULL;
}

static bool lists(const json_t *features, const char *feature) {
    for (size_t i = 0; i < json_array_size(features); i++)
        if (strcmp(json_string_value(json_array_get(features, i)), feature) == 0)
            return true;
    return false;
}

bool target_has(const Target *target, const char *feature) {
    const Entry *entry = (const Entry *)target;
    return lists(entry->features, feature) || lists(entry->variant_features, feature);
}

static int round_up(int value, int unit) {
    return (value + unit - 1) / unit * unit;
}

static int smaller(int left, int right) {
    return left < right ? left : right;
}

int target_resident_blocks(const Target *target, int threads, int registers_per_thread, size_t shared_bytes) {
    if (threads < 1 || threads > target->threads_per_block ||
        shared_bytes > (size_t)target->shared_per_block_opt_in)
        return 0;
    int warps = round_up(threads, WARP_SIZE) / WARP_SIZE;
    int blocks = smaller(target->blocks_per_sm, target->threads_per_sm / WARP_SIZE / warps);

    int shared = round_up((int)shared_bytes + target->shared_reserved_per_block, SHARED_UNIT);
    blocks = smaller(blocks, target->shared_per_sm / shared);

    if (registers_per_thread < 1)
        return blocks;
    int per_warp =
        round_up(smaller(registers_per_thread, target->registers_per_sm) * WARP_SIZE, REGISTER_UNIT);
    if (per_warp * round_up(warps, SCHEDULERS_PER_SM) > target->registers_per_block)
        return 0;
    int resident_warps = target->registers_per_sm / SCHEDULERS_PER_SM / per_warp * SCHEDULERS_PER_SM;
    return smaller(blocks, resident_warps / warps);
}
