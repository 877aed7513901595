/* The GPU engine: kernels on a card, through the Driver API. One lasts as long as its worker, and serves one
 * candidate after another. */
#pragma once

#include "validator/engine/gpu/driver.h"
#include "validator/engine/testbed.h"

/* Makes a context on card `index`. It needs files and threads that a confined worker
 * no longer gets. */
Testbed *gpu_testbed_new(const Driver *driver, int index, Error *error);

/* Loads kernels/harness/harness.cu, as built for the card, and measures the card unless its peaks are
 * `known`. */
bool gpu_testbed_start(Testbed *testbed, Text harness_cubin, const Peaks *known, Error *error);

/* What was measured and found, for an entry of the health's `devices`. */
json_t *gpu_testbed_describe(const Testbed *testbed);

/* Whether a fault or a kernel that still runs has ruined the context. The worker must then be replaced. */
bool gpu_testbed_is_spent(const Testbed *testbed);

/* Gives back the large buffers that it would keep for the next candidate, for other processes to use. */
void gpu_testbed_shrink(Testbed *testbed);

/* Wipes all that a candidate could have left behind. */
void gpu_testbed_scrub(Testbed *testbed);
