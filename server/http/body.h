/* A request's body as it arrives. A small one stays in memory, and a large one goes to a temporary file. */
#pragma once

#include <jansson.h>
#include <nettle/sha2.h>

#include "base/arena.h"
#include "server/records/input.h"

typedef struct {
    uint64_t size;
    Buffer memory;
    int file; /* -1 while it is all in memory. */
    bool is_hashed;
    struct sha256_ctx hash;
} Body;

Body body_start(bool is_hashed);
bool body_append(Body *body, Text piece, Error *error);
void body_free(Body *body);

/* The body, decompressed if need be, up to `limit` bytes. */
Input *body_input(Body *body, uint64_t limit);
bool body_text(Body *body, size_t limit, Arena *arena, Text *text, Error *error);

/* The body as one value, within the limits of lenient_json.h. */
json_t *body_json(Body *body, size_t limit, Error *error);
