/* For the hash tables of statistics, whose keys are two numbers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Its low bits are as good as any, so a table may mask it. */
static inline size_t pair_hash(uint64_t first, uint64_t second) {
    return (first * 0x9E3779B97F4A7C15U + second) * 0xBF58476D1CE4E5B9U >> 32;
}
