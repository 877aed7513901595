/* KernelBench files: a prompt's `Model`, and a response's `ModelNew` with CUDA in its strings. The Python is
 * read and never run. */
#pragma once

#include "validator/source/python/follower.h"
#include "validator/task/task.h"
#include "validator/verdict/findings.h"

typedef struct {
    bool is_posed; /* The prompt has a Model. */
    Value inputs;  /* What get_inputs gives: a sequence of tensors with constant extents, or unknown. */
    Value constructor_arguments; /* What get_init_inputs gives. */
    Text operator; /* The one PyTorch function that `forward` applies, along the last axis; or empty. */
} Problem;

/* The last `Model` of a prompt. Everything is unknown when it has none. */
Problem read_problem(Arena *arena, Text prompt);

/* The Python of a problem that can be run: a Model with get_inputs, or KernelBot's ref_kernel with
 * generate_input. Empty when there is none. `is_bare` says that the text has no prose. */
Text runnable_problem(Arena *arena, Text prompt, bool is_bare);

typedef struct {
    Text python;
    Text given_source; /* CUDA from the response's other blocks. */
    const Problem *problem;
    const Task *task; /* May be NULL. */
    const Sizes *pinned;
    bool has_problem_shapes; /* The pinned sizes are the problem's, so its inputs keep their own shapes. */
} ModelRequest;

typedef struct {
    Text source;
    const char **options;
    size_t option_count;
    bool is_extension;
    bool is_unfinished; /* The Python ends inside a string or a bracket. */
    bool has_forward;   /* Without one, the source stands on its own. */
    Text statements;    /* For write_entry; empty when `forward` could not be followed. */
    Text function;      /* The last one that it calls. */
    /* What is wrong with the Python, or why it could not be followed; its code is NULL when neither. */
    Finding finding;
} Model;

Model read_model(Arena *arena, const ModelRequest *request);
