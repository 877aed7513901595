/* What the stages have to say about a candidate. The codes are listed in docs/results.md. */
#pragma once

#include <jansson.h>

#include "base/arena.h"

typedef enum {
    STAGE_SYNTAX,
    STAGE_API,
    STAGE_COMPILE_EXECUTE,
    STAGE_BENCHMARK,
    STAGE_COUNT,
} Stage;

typedef enum {
    SEVERITY_INFO,
    SEVERITY_WARNING,
    SEVERITY_ERROR, /* The candidate is at fault. */
} Severity;

/* Why a candidate could not be judged: a result's `unverified_reason`. */
typedef enum {
    GAP_NONE,
    GAP_NO_TASK,
    GAP_LIBRARY,     /* It leaves the work to cuBLAS, cuDNN or the like. */
    GAP_LANGUAGE,    /* Its kernel is not CUDA. */
    GAP_PYTORCH,     /* It takes PyTorch, and there is none. */
    GAP_TOOLCHAIN,   /* It takes nvcc or CUTLASS, and there is none. */
    GAP_SANDBOX,     /* Its Python needs what the sandbox lacks or forbids. */
    GAP_RANDOM,      /* It draws other random numbers than the reference. */
    GAP_FEATURE,     /* Valid CUDA that kassay lacks. */
    GAP_INSTRUCTION, /* No engine here has one of its instructions. */
    GAP_SIZES,       /* No engine here can run its sizes. */
    GAP_GUESS,       /* It failed under a task or a launch that kassay guessed. */
    GAP_LIMIT,       /* It is past one of the service's limits. */
    GAP_COUNT,
} Gap;

typedef struct {
    const char *code;
    Severity severity;
    Stage stage;
    Gap gap;
    int line; /* In the extracted source; 0 when there is none. */
    const char *message;
    const char *hint; /* The likely fix, or NULL. */
} Finding;

/* Set `arena` and `stage`, and the list is ready. It copies every string, and keeps a bounded number of
 * findings: a repeat of one code, line and message is dropped. */
typedef struct {
    Arena *arena;
    Stage stage; /* Given to the findings that are added from now on. */
    Finding *items;
    size_t count;
} Findings;

void findings_error(Findings *findings, const char *code, int line, const char *hint, const char *format, ...)
    __attribute__((format(printf, 5, 6)));
void findings_warning(Findings *findings, const char *code, int line, const char *hint, const char *format,
                      ...) __attribute__((format(printf, 5, 6)));

/* Our gap, and not the candidate's fault: a warning with the code `unsupported`. */
void findings_unsupported(Findings *findings, Gap gap, int line, const char *hint, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

void findings_add(Findings *findings, Finding finding);
void findings_add_all(Findings *findings, const Findings *more);

/* The first finding that is an error, has a gap, or has this code; or NULL. */
const Finding *findings_first_error(const Findings *findings);
const Finding *findings_first_gap(const Findings *findings);
const Finding *findings_find(const Findings *findings, const char *code);

/* Whether an error or a gap makes the later stages pointless. */
bool findings_stop(const Findings *findings);

/* Whether one has the same code, line and severity. */
bool findings_has_like(const Findings *findings, const Finding *finding);

/* Those that pass the test, in the same arena. */
Findings findings_where(const Findings *findings, bool (*passes)(const Finding *));

/* Meeting a limit can depend on the machine's load, so such an outcome is not kept for the next time. */
bool findings_would_recur(const Findings *findings);

json_t *findings_to_json(const Findings *findings);

/* Adds the findings of a worker's message, skipping whatever is malformed. */
void findings_add_json(Findings *findings, const json_t *array);

const char *stage_name(Stage stage);
const char *gap_name(Gap gap);
