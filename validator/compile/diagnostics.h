/* The log of NVRTC or of nvcc, as a list. */
#pragma once

#include "base/arena.h"

#define ENTRY_FILE "kassay_entry.cu"
#define STAND_IN_FOLDER "stand-ins"

/* Put before a name to make it undeclared, where nvcc would not declare it. Messages do not show it. */
#define HIDDEN_PREFIX "__kassay_hidden_"

typedef enum {
    ORIGIN_NONE, /* The optimiser, or the end of the text. */
    ORIGIN_SOURCE,
    ORIGIN_ENTRY,
    ORIGIN_STAND_IN,
    ORIGIN_TOOLKIT,
} Origin;

typedef struct {
    bool is_error;
    Origin origin;
    /* In the source. For a place in a header, `line` is the one that instantiated it, or 0. */
    int line, column;
    bool is_in_instance; /* Of a template. */
    bool is_from_entry;  /* It lies in the entry, or in a template that only the entry uses. */
    const char *message; /* With its further lines, such as argument types, and without folders. */
} Diagnostic;

typedef struct {
    Diagnostic *items;
    size_t count;
} Diagnostics;

Diagnostics diagnostics_parse(Arena *arena, Text log);

/* NULL when there is none. Errors in the source come first, since one of them can cause errors in the entry.
 */
const Diagnostic *diagnostics_first_error(const Diagnostics *diagnostics);

bool diagnostic_says(const Diagnostic *diagnostic, const char *words);
