/* NVRTC, loaded at run time, behind one call that compiles a program held in memory. */
#pragma once

#include "base/arena.h"
#include "validator/compile/toolkit.h"

typedef struct NvrtcLibrary NvrtcLibrary;

NvrtcLibrary *nvrtc_library_new(const Toolkit *toolkit, Error *error);
void nvrtc_library_free(NvrtcLibrary *library);
const char *nvrtc_library_version(const NvrtcLibrary *library);

typedef struct {
    const char **items;
    size_t count;
} Strings;

static inline void strings_add(Arena *arena, Strings *strings, const char *string) {
    *ARENA_PUSH(arena, strings->items, strings->count) = string;
}

typedef struct {
    const char *name, *text;
    Strings header_names, header_texts, options;
} NvrtcInput;

static inline void nvrtc_input_add_header(Arena *arena, NvrtcInput *input, const char *name,
                                          const char *text) {
    strings_add(arena, &input->header_names, name);
    strings_add(arena, &input->header_texts, text);
}

typedef struct {
    Text ptx; /* Empty when the program has errors. */
    Text log;
} NvrtcOutput;

/* False when NVRTC itself failed. */
bool nvrtc_library_compile(const NvrtcLibrary *library, Arena *arena, const NvrtcInput *input,
                           NvrtcOutput *output, Error *error);
