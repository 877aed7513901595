/* Finds what to call in a source, and how. In order of preference: `solve` or `solution`, a launcher or an
 * extension function that fits the task, a launch that the response makes or shows, and a bare kernel. */
#pragma once

#include "validator/source/entry/binding.h"
#include "validator/verdict/findings.h"

typedef struct {
    Arena *arena;
    const Outline *outline;
    const Task *task;
    const Sizes *pinned;
    const json_t *launch; /* The record's, or NULL. */
    Text usage;           /* Statements of the response that show a launch. */
} EntryRequest;

typedef struct {
    const char *kind; /* As in a Reading; NULL when there is no entry. */
    const char *name;
    Text statements; /* For write_entry. */
    bool is_guess;
} Entry;

/* Without an entry, a finding says why. */
Entry find_entry(const EntryRequest *request, Findings *findings);

/* For a source without a task. The unit must rename main, which C++ does not let anyone call. */
Entry entry_of_main(const Outline *outline);
extern const char rename_main_option[];

/* The ways to launch a kernel that has no launcher. Each gives no entry where it does not apply. */
Entry launch_as_recorded(const EntryRequest *request, const Fit *kernel, Findings *findings);
Entry launch_as_decompiled(const EntryRequest *request, Findings *findings);
Entry launch_as_shown(const EntryRequest *request);
Entry launch_as_inferred(const EntryRequest *request, const Fit *kernel);

/* Whether this code asks a tensor for a second axis where the task has only vectors. Such a task says nothing
 * of a tensor's shape, so the prompt may well have promised a matrix. */
bool wants_matrix(const EntryRequest *request, Span code);
