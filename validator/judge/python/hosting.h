/* The inside of a program's candidate, shared by the files that serve its asks. */
#pragma once

#include "base/hash.h"
#include "validator/judge/python/program.h"

enum {
    MOST_SAMPLED_KINDS = 32
};

/* An extension, or a Triton kernel, which has no host code. It is loaded at its first call. */
typedef struct {
    LauncherProgram program;
    Launcher *launcher;
    const PtxModule *ptx;
    EngineModule *kernels;
} Module;

/* The engine's copy of one of Python's storages. */
typedef struct {
    uint64_t identity, bytes, address;
    uint64_t last_use;
    bool is_kept;
} Mirror;

typedef struct {
    Candidate candidate;
    Arena arena;
    Testbed *testbed;
    const Trial *trial;
    Evidence *evidence;
    Peer peer;
    Module **modules;
    size_t module_count;
    Mirror *mirrors;
    size_t mirror_count;
    uint64_t uses;
    /* Of the run in progress. `call` is NULL while the program loads. */
    Call *call;
    Delivery delivery;
    Findings tainted; /* What would explain a wrong output. */
    size_t kernel_calls, operator_calls;
    Sha256 sampled_kinds[MOST_SAMPLED_KINDS];
    size_t sampled_kind_count;
} Program;

/* One call of an extension's function, or one launch of a Triton kernel. */
typedef struct {
    Program *program;
    Arena arena;
    const KernelsAsk *ask;
    const char *function;
    Module *module;
    CallSetup setup;
    bool drops_launches;
    CallArgument storages[MOST_ENTRY_ARGUMENTS]; /* On the engine. */
    uint32_t next_buffer;                        /* The first number that Python has not been given. */
    json_t *returned;
    CallReport report;
    CallFacts facts; /* Summed over its parts. */
} KernelCall;

typedef RunStatus AskFunction(void *program, const json_t *details, Text blob);

/* modules.c: the server compiles. */
AskFunction serve_build, serve_assemble;
void modules_add(Program *program, LauncherProgram code);
void modules_free(Program *program);

/* kernel_calls.c. A call has one part, and one more after each operator that it calls. */
AskFunction serve_call;
RunStatus kernel_call_serve(KernelCall *call, RunStatus (*invoke)(KernelCall *, void *), void *context);
RunStatus kernel_call_load_launcher(KernelCall *call);
RunStatus kernel_call_begin_part(KernelCall *call);
RunStatus kernel_call_end_part(KernelCall *call, RunStatus status);

/* launch.c and entry.c */
AskFunction serve_launch, serve_enter;

/* operators.c: the OperatorFunction of a KernelCall. */
OperatorFunction serve_operator;

/* mirrors.c */

/* Sets the call's `storages`. */
RunStatus mirrors_fetch(KernelCall *call);

/* Hands Python what the call changed and returned, and puts the returned tensors in Python's terms. */
RunStatus mirrors_return(KernelCall *call);

/* Releases those that are not worth keeping, or else all. */
RunStatus mirrors_trim(Program *program, bool keeps_some);

/* A buffer of plausible values, which costs only the pages that are touched. CPU only. */
uint64_t mirror_made_up(Testbed *testbed, const char *name, int type, uint64_t bytes);
