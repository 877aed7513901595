/* What a parsing worker is asked, and what it answers. Blobs follow a semicolon. An answer with `error` is a
 * failure.
 *
 *   job            request             answer
 *   DECOMPILATION  launch; PTX         task or refusal
 *   EXPAND_PTX     task; source        ; source
 *   ATOMICS        ; PTX               has_atomics
 *   MUTATIONS      ; source            Mutations
 *   NORMALISED     ; response          ; its hash
 *   DEVICE_CODE    ; source, PTX       ; kernels, CUDA, PTX */
#pragma once

#include "base/codec.h"
#include "validator/parsing/mutants.h"

/* The word that makes this program the nursery of these workers. */
#define PARSING_WORD "--parsing-nursery"

/* A request's `job`. */
typedef enum {
    PARSE_DECOMPILATION,
    PARSE_EXPAND_PTX,
    PARSE_ATOMICS,
    PARSE_MUTATIONS,
    PARSE_NORMALISED,
    PARSE_DEVICE_CODE,
    PARSE_JOB_COUNT
} ParsingJob;

extern const Field mutations_fields[];
