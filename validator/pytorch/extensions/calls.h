/* One call of an extension's function, or one launch of a Triton kernel, on any engine. */
#pragma once

#include "validator/launcher/launcher.h"
#include "validator/ptx/ptx.h"

/* A module as one engine has it. Set `program`; it is loaded at its first call. */
typedef struct {
    LauncherProgram program; /* Without host code, it is Triton's. */
    Launcher *launcher;
    EngineModule *kernels;
    const PtxModule *ptx;
    Arena arena;
} Instance;

typedef struct {
    const json_t *request;
    Text parameters; /* Of a Triton launch, with Python's addresses in them. */
    /* The storages of its tensors where Python has them, and where the engine has. */
    CallArgument held[MOST_ENTRY_ARGUMENTS], placed[MOST_ENTRY_ARGUMENTS];
    size_t storage_count;
    json_t *returned;
    CallReport report;
    Launch launch; /* Triton's, for the report. */
} Call;

/* False when the request has too many storages. Both lists of them are Python's at first. */
bool call_read(const json_t *request, Text parameters, Call *call);

/* The report and the returned tensors last until call_end, which always follows. */
RunStatus call_begin(Call *call, Engine *engine, Instance *instance);
RunStatus call_end(Instance *instance, RunStatus status);

uint64_t call_lent_bytes(const Call *call);
