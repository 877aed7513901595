/* What each kind of worker is asked, and what it answers. Every answer has `findings`, or else `error` for a
 * fault of ours. A worker answers one request and ends; only a GPU worker goes on, and the Python workers,
 * whose messages validator/judge/python/messages.h lists.
 *
 *   role       request                                           answer
 *   PROBE                                                        driver, cards, no_cards
 *   READ       task, target, pinned, launch; response, prompt    a Reading
 *              task, function; the task's source                 unit
 *              target, extension                                 an InlineBuild
 *   TRANSLATE  unit, target                                      nvrtc; host PTX, device PTX
 *   SPACES     unit, target
 *   ASSEMBLE   target; device PTX                                kernels; cubin
 *   NVCC       unit, target                                      doubt; outline PTX, device PTX, program
 *   HOST       a program, which it then becomes
 *   CPU        a Trial                                           evidence
 *   GPU        first the harness's cubin, then each Trial        evidence, is_spent
 *
 * The trial of a program is followed by the socket of its Python worker, and then that of its problem's, if
 * any. Before its answer the judge may ask the server to `build` an extension or to `assemble` PTX. Any judge
 * may ask for a `host`, and is handed the socket of a process that runs that native program. */
#pragma once

#include "sandbox/message.h"
#include "validator/judge/judge.h"

/* The word that makes this program a nursery. The kind, the toolkit's root, the usual target, the user's
 * tasks and CUTLASS's folder follow it. */
#define NURSERY_WORD "--nursery"
#define NURSERY_OF_COMPILERS "compilers"
#define NURSERY_OF_OTHERS "others"
#define NURSERY_OF_PYTHON "python" /* It has its interpreter in place of the tasks. */

typedef enum {
    ROLE_PROBE, /* Its variant is 1 to look for cards. */
    ROLE_READ,
    ROLE_TRANSLATE, /* Its variant is the bundle of headers to have precompiled. */
    ROLE_SPACES,
    ROLE_ASSEMBLE,
    ROLE_CPU,
    ROLE_GPU, /* Its variant is the card. */
    ROLE_NVCC,
    ROLE_HEAVY_NVCC, /* With the time and the memory for CUTLASS. */
    ROLE_HOST,
    ROLE_PYTHON, /* Its variant is 0 for the CPU, or else the card's number from 1. */
    ROLE_PYTHON_BUILD,
    ROLE_COUNT,
} Role;

/* A nursery is given `role + ROLE_COUNT * variant`. */
static inline int role_with_variant(Role role, unsigned variant) {
    return (int)(role + ROLE_COUNT * variant);
}

/* The caller owns the message's body. Its blobs are the trial's. */
Message trial_to_message(const Trial *trial);

/* The trial borrows from the message. */
bool trial_from_message(Arena *arena, const Message *message, Trial *trial, Error *error);

/* Takes over the answer's body. A judge that was late has none, and saw nothing. */
bool evidence_from_answer(Arena *arena, Message *answer, Evidence *evidence, Error *error);

json_t *sizes_to_json(const Sizes *sizes);
Sizes sizes_from_json(const json_t *array);

/* The task under `task`, which may be null, and the target under `target`. */
bool request_subject(Arena *arena, const json_t *request, const Task **task, const Target **target,
                     Error *error);
