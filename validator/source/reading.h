/* Reading a response: the syntax and API stages. It finds the source, checks it against the rule tables,
 * finds the task if the record names none, and writes the code that calls the candidate's entry. Nothing here
 * compiles or runs anything. */
#pragma once

#include "base/hash.h"
#include "validator/source/unit.h"
#include "validator/task/catalogue.h"
#include "validator/task/target.h"
#include "validator/verdict/findings.h"

typedef struct {
    Text prompt, response;

    const Task *task;     /* NULL when the record names none. */
    Catalogue *catalogue; /* Where to look for one then. */
    const Target *target;
    Sizes pinned;             /* 0 for a size that is free. */
    const json_t *launch;     /* The record's, or NULL. */
    bool prompt_is_reference; /* The record's `reference` stands in for its prompt. */
} ReadingRequest;

typedef struct {
    Unit unit;
    const char *language; /* "cuda", "triton" and so on; NULL when there is no code. */
    const char *chosen;   /* Which part of the response was taken, in words. */
    Sha256 normalised;    /* Of the source without comments and spacing, and with its own names numbered. */
    const Task *task;
    const char *task_found_by; /* "record", "prompt", "problem_name" or "inferred"; NULL without a task. */
    /* "solve", "launcher", "extension", "bare_kernel", "lifted_from_main", "main" or "python"; NULL without
     * an entry.
     */
    const char *entry_kind;
    const char *entry_name;
    bool is_guess; /* The task, the launch or the binding is our guess, which must never make a kernel wrong.
                    */
    Text problem;  /* The Python of a PyTorch problem, when that is what is judged. */
    const char *precision; /* That the prompt asks for, or NULL. */
    /* Not empty for a candidate that Python runs. These are the members of a ProgramSource, and the caller
     * owns `extension`. */
    Text program, companion;
    json_t *extension;
    bool ends_response;
    double syntax_ms, api_ms;
} Reading;

/* After a gap, `unit.source` may still be worth compiling; it is empty when it is not. */
Reading read_response(Arena *arena, const ReadingRequest *request, Findings *findings);

/* The unit of a task's own source, whose function `name` takes the task's arguments in their order. */
Unit read_task_source(Arena *arena, const Task *task, Text source, const char *name);
