/* The GPUs that a candidate can be judged for, from validator/data/targets.json. Targets last as long as the
 * process, and any thread may use them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name; /* "sm_120a" */
    int major, minor;
    const char *typical_card;
    int sm_count; /* Of the typical card, as are the clock, the memory and the rates. */
    int clock_mhz;
    double l2_bytes, memory_bytes, memory_gb_per_s, f32_tflops, f16_tensor_tflops;
    double fp8_tensor_tflops, fp4_tensor_tflops; /* 0 without such instructions. */
    int f64_slowdown;                            /* How many float32 operations one in float64 costs. */
    int threads_per_block, threads_per_sm, blocks_per_sm;
    int registers_per_sm, registers_per_block;
    int block_limit[3], grid_limit[3];
    int shared_per_sm, shared_per_block, shared_per_block_opt_in, shared_reserved_per_block; /* Bytes. */
    int constant_bytes, parameter_bytes;
} Target;

/* NULL for an unknown name. */
const Target *target_find(const char *name);

/* The most specific target that runs on a card of this compute capability, or NULL. */
const Target *target_of_card(int major, int minor);

size_t target_count(void);
const Target *target_at(size_t index);

/* Whether the target has a feature that targets.json names, such as "wgmma" or "block_scale". */
bool target_has(const Target *target, const char *feature);

/* How many such blocks fit on one SM at a time; 0 when not even one does. */
int target_resident_blocks(const Target *target, int threads, int registers_per_thread, size_t shared_bytes);
