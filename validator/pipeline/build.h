/* From a unit to what the engines run, with the steps that do not depend on each other side by side. */
#pragma once

#include "base/hash.h"
#include "validator/pipeline/crew.h"

typedef struct Build Build;
typedef struct BuildOrder BuildOrder;

/* Host code that nvcc built. A judge asks for it by its name. */
typedef struct NativeProgram {
    Sha256 name;
    Text executable;
    const struct NativeProgram *next;
} NativeProgram;

struct BuildOrder {
    /* When not NULL, it makes the PTX in place of the fast path. */
    bool (*translate)(const BuildOrder *order, Build *build, Findings *findings, Error *error);
    /* When not NULL, it is called as soon as there is PTX, for work that need not wait for the assembler. */
    void (*when_translated)(void *context, const Build *build);
    void *context;
    const json_t *reading; /* A reader's answer, or any object with its `unit` and `bundle`. */
    const Target *target;
    const Target *built_for; /* NULL, or a narrower architecture of the target's cards. */
    const Target *card;      /* NULL without a GPU. */
    bool checks_spaces;
};

/* The texts live in the arena that it was built in. */
struct Build {
    Text host_ptx, device_ptx;
    const NativeProgram *native, *card_native; /* NULL when the host code is interpreted. */
    Text cubin;                                /* For the target. Empty when a finding says why. */
    json_t *kernels;
    /* For the card. Empty when the card lacks something that the kernels use. */
    Text card_host_ptx, card_cubin;
    Errand card_assembly;
};

static inline const Target *build_architecture(const BuildOrder *order) {
    return order->built_for ? order->built_for : order->target;
}

/* Builds for the target, and begins to build for the card. */
bool build_for_target(const Crew *crew, Arena *arena, const BuildOrder *order, Build *build,
                      Findings *findings, Error *error);
bool build_finish_for_card(const Crew *crew, Arena *arena, const BuildOrder *order, Build *build,
                           Error *error);

/* Both steps, for the service's own code, where any finding is a fault. */
bool build_own_code(const Crew *crew, Arena *arena, const BuildOrder *order, Build *build, Error *error);

/* Both steps, for kernels that come as PTX and have no host code. The order needs no reading. */
bool build_from_ptx(const Crew *crew, Arena *arena, const BuildOrder *order, Text device_ptx, Build *build,
                    Findings *findings, Error *error);

void build_release(Build *build);

/* What one engine needs of a build. */
LauncherProgram build_program(const Build *build, const Target *target, bool for_card);
