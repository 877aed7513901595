/* A Python program on its way through its trials, as the server sees it. The server starts the workers, hands
 * their sockets to the judge, and compiles what the judge asks for. It relays nothing. */
#pragma once

#include "validator/pipeline/validation.h"

enum {
    MOST_REAL_BUILDS = 4
};

/* Something that the program has asked to have compiled. */
typedef struct {
    Sha256 key;
    const json_t *request; /* An InlineRequest, or NULL for Triton's PTX. */
    bool is_native;        /* The fast path built it, and could not serve it. */
    bool has_native_code;
    bool needs_real_build; /* Even so it met a gap. */
    Text library;
} AskedModule;

typedef struct {
    Validation *validation;
    const Target *card; /* NULL without a GPU for it. */
    ProgramSource source;
    Posing posing;         /* At the problem's own sizes. Without a source when the problem is a task. */
    const Build *launcher; /* Not NULL when the program is only there to run its operators. */
    Build reference;       /* A task's. */
    AskedModule *asked;    /* In all its trials. */
    size_t asked_count;
    size_t *numbers; /* For each module of the trial in progress, its place among those. */
    size_t number_count;
    json_t *kernels;
    Buffer ptx;
    double card_memory; /* The part of the card's that its trial should need, or 0 if unknown. */
    Trials trials;
} ProgramRun;

/* What the sizing worker found. validator/pytorch/python/sizing.py says how. */
typedef struct {
    NamedNumbers for_cpu, for_card; /* Empty where the problem's own sizes fit. */
    bool fits_cpu, fits_card;
    double card_bytes; /* That its trial on the card should need. */
    bool is_dear;      /* Even the least sizes take long on the CPU. */
    const char **undefined;
    size_t undefined_count;
} Sizing;

/* sizing.c: a finding says when the problem is broken. `own_steps` is how many warp instructions the
 * program's kernels take at the problem's own sizes, or 0. */
bool program_size(ProgramRun *run, double own_steps, Sizing *sizing, Findings *findings, Error *error);

/* program_trial.c: runs one trial, with a new worker for the program. */
bool program_trial(ProgramRun *run, Trial trial, bool on_gpu, Evidence *evidence, Findings *found,
                   Error *error);

/* modules.c: compiles what a `build` or an `assemble` asks for. The caller owns the reply's body. */
bool program_serve_module(ProgramRun *run, const Message *ask, bool on_gpu, Message *reply, Error *error);

/* modules.c: notes a module that the last trial could not serve. Gives whether it is now to be native, so
 * that another try is worthwhile. */
bool program_note_unserved(ProgramRun *run, const Evidence *evidence, const Findings *found);

/* modules.c: really builds what has come to need that. `has_built` says whether there was any. */
bool program_build_libraries(ProgramRun *run, bool *has_built, Findings *findings, Error *error);
