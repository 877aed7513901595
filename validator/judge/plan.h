/* Which calls a candidate gets. */
#pragma once

#include "validator/evidence/evidence.h"
#include "validator/task/task.h"

typedef enum {
    SCALE_SMALL,  /* So small that running out of time on it is the candidate's fault. */
    SCALE_MEDIUM, /* Larger, yet worth trying in full on the CPU engine. */
    SCALE_LARGE,
} Scale;

typedef struct {
    const char *label; /* For messages: "m=33 n=65 k=17". */
    NamedNumbers named_sizes;
    const char *pattern_name;
    Scale scale;
    bool edits_last_data; /* Its inputs are the last call's, but for a few elements. */
    bool leaves_output;   /* The next call finds this answer in its output. */
    /* Of a task. A PyTorch problem learns its work as it runs. */
    Sizes sizes;
    size_t pattern;
    Workload work;
} Case;

typedef struct {
    Case *items;
    size_t count;
} Cases;

/* A large case, as the CPU engine compares its values. */
typedef struct {
    Case chosen;
    bool is_timed;
    bool
        is_required; /* Gold needs it decided: it is timed, or is the cheapest with some size at its limit. */
    bool is_dear;    /* Its arithmetic takes seconds, so a sample of its blocks is tried first. */
    bool is_vast;    /* Its bytes do, and it is not required, so a sample is enough. */
} LargeCase;

typedef struct {
    LargeCase *items;
    size_t count;
} LargeCases;

typedef struct {
    Cases small, large, repeats; /* `small` has the medium ones too. */
    LargeCases valued;           /* From the fewest bytes to the most. */
    Case benchmark;
} Plan;
