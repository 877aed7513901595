/* Random numbers: secret ones from the kernel, and repeatable ones from a seed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void random_secret(void *bytes, size_t size);

/* The next number of the SplitMix64 sequence, whose whole state is `*state`. */
uint64_t random_next(uint64_t *state);
