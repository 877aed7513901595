/* Parsing on the server's behalf. The server never parses source or PTX itself, and CMakeLists.txt checks
 * that it links no parser. Outside the judging of a record, where there may be no toolkit and no validator,
 * it calls these functions. Each has a fresh confined worker do the job, and believes only the types of its
 * answer.
 *
 * The workers' nursery starts at the first call. Any thread may call, and results live in `arena`. */
#pragma once

#include "validator/parsing/mutants.h"
#include "validator/source/device_code.h"
#include "validator/task/task.h"

/* main() begins by calling this, which never returns in one of these workers. */
void parsing_serve_if_worker(int argc, char **argv);

/* See decompilation_task. Gives an object, which the caller owns, with the `task` or else a `refusal`. */
json_t *parsing_decompilation(Text ptx, const json_t *launch, Error *error);

/* See ptx_reference_expand. It needs no worker for a task whose reference is not PTX. */
bool parsing_expand_ptx(Arena *arena, const Task *task, Text source, Text *expanded, Error *error);

/* See ptx_has_atomics. What cannot be parsed may have them. */
bool parsing_may_have_atomics(Text ptx);

/* See mutations_of. Each lies within the source. */
bool parsing_mutations(Arena *arena, Text source, Mutations *mutations, Error *error);

/* A Reading's `normalised`, which is empty for a response without code. */
bool parsing_normalised_hash(Text response, Sha256 *hash, Error *error);

/* See device_code. */
bool parsing_device_code(Arena *arena, Text source, Text ptx, DeviceCode *code, Error *error);
