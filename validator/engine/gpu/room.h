/* A card such as the GB10 has no memory but the host's. No cgroup counts what it takes, and running out hangs
 * the machine, so kassay keeps within bounds itself. pytorch/python/device.py does the same. */
#pragma once

#include <stdint.h>

#include "validator/engine/gpu/driver.h"

/* How many more bytes this process may take. Any number on a card with memory of its own, which refuses by
 * itself. */
uint64_t room_left(const Driver *driver, CUdevice device);
