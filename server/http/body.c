#include "server/http/body.h"

#include <unistd.h>

#include "base/file.h"

enum {
    MOST_BYTES_IN_MEMORY = 256 << 10
};

Body body_start(bool is_hashed) {
    Body body = {.file = -1, .is_hashed = is_hashed};
    sha256_init(&body.hash);
    return body;
}

static bool move_to_file(Body *body, Error *error) {
    if ((body->file = file_temporary(error)) < 0)
        return false;
    bool is_moved = file_write_descriptor(body->file, buffer_text(&body->memory), error);
    buffer_free(&body->memory);
    return is_moved;
}

bool body_append(Body *body, Text piece, Error *error) {
    body->size += piece.size;
    if (body->is_hashed)
        sha256_update(&body->hash, piece.size, (const uint8_t *)piece.data);
    if (body->file >= 0)
        return file_write_descriptor(body->file, piece, error);
    buffer_append(&body->memory, piece);
    return body->size <= MOST_BYTES_IN_MEMORY || move_to_file(body, error);
}

void body_free(Body *body) {
    buffer_free(&body->memory);
    if (body->file >= 0)
        close(body->file);
    body->file = -1;
}

Input *body_input(Body *body, uint64_t limit) {
    if (body->file < 0)
        return input_of_text(buffer_text(&body->memory), limit);
    lseek(body->file, 0, SEEK_SET);
    return input_of_descriptor(body->file, limit);
}

bool body_text(Body *body, size_t limit, Arena *arena, Text *text, Error *error) {
    Input *input = body_input(body, limit);
    *text = arena_text(arena, input_look(input, SIZE_MAX));
    bool is_whole = !input->failed || error_set(error, "%s", input->error.message);
    input_free(input);
    return is_whole;
}
