/* Copies read a tensor map in global memory through a cache of their own. So a kernel that writes a map must
 * release it to that proxy, and each block that uses one must first acquire it. */
#pragma once

#include "validator/simt/instructions/instructions.h"

DecodeFunction decode_map_fence;

void map_note_release(Machine *machine);

/* For a copy's map, with its bytes. `written_at` is the time of this launch's last store to it, or 0. */
void map_check_fences(Machine *machine, const Op *op, uint32_t lane, uint64_t address, const uint8_t *bytes,
                      uint32_t written_at);
