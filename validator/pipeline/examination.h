/* What building and running a source showed, from all the engines that saw it. It depends on the source and
 * the problem alone, so it can be kept for the next record that has both. */
#pragma once

#include "validator/judge/judge.h"

typedef struct {
    Evidence evidence;
    Checks checks;
    const char *engine, *device, *arch; /* NULL when nothing ran. */
    const char *seed, *ptx_hash, *cubin_hash;
    const json_t *kernels, *findings;
    /* When it has any, the verdict rests on a run at which the problem's size constants had these values. */
    NamedNumbers reduced;
    double compile_execute_ms;
} Examination;

extern const Field examination_fields[];

/* Of a source that never ran. */
Examination examination_none(void);

/* What the trials of one candidate saw. Each is evidence_none() when it did not take place. */
typedef struct {
    Evidence watched;              /* The CPU engine's cases, in full and with every access watched. */
    Evidence profile;              /* Its sample of the timed size. */
    Evidence valued[VALUE_SHARDS]; /* Its values at large sizes, when it decides on a task. */
    Evidence card;
    bool is_card_deciding;
    const char *unwatched; /* Why some kernel's hazards went unchecked, or NULL. */
} Trials;

Trials trials_none(void);

/* Whether the CPU engine has yet to compare a task's values at large sizes. */
bool trials_need_values(const Trials *trials, const Findings *findings);

/* Adds the findings of one trial. What an engine that does not decide could not do is no gap in the verdict,
 * and is noted in the trials. */
void trials_adopt(Trials *trials, Findings *findings, const Findings *found, bool decides);

/* Sets the examination's evidence and checks. */
void examination_conclude(Examination *examination, const Trials *trials, bool has_problem,
                          Findings *findings);
