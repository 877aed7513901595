#include "server/http/body.h"

#include <malloc.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "server/records/lenient_json.h"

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
    if (body->file < 0)
        return;
    close(body->file);
    body->file = -1;
    /* Each thread's heap would keep what the values of a large body took. */
    malloc_trim(0);
}

Input *body_input(Body *body, uint64_t limit) {
    if (body->file < 0)
        return input_of_text(buffer_text(&body->memory), limit);
    lseek(body->file, 0, SEEK_SET);
    return input_of_descriptor(body->file, limit);
}

/* Copies the text to `into` unless that is NULL, and measures it. */
static bool read_text(Body *body, size_t limit, char *into, size_t *size, Error *error) {
    Input *input = input_as_text(body_input(body, limit), NULL);
    *size = 0;
    for (Text piece; (piece = input_take_window(input)).size > 0; *size += piece.size)
        if (into)
            memcpy(into + *size, piece.data, piece.size);
    bool is_whole = !input->failed || error_set(error, "%s", input->error.message);
    input_free(input);
    return is_whole;
}

/* It is read twice, so that it is in memory only once. */
bool body_text(Body *body, size_t limit, Arena *arena, Text *text, Error *error) {
    if (!read_text(body, limit, NULL, &text->size, error))
        return false;
    char *bytes = arena_new(arena, text->size + 1, 1);
    text->data = bytes;
    return read_text(body, limit, bytes, &text->size, error);
}

json_t *body_json(Body *body, size_t limit, Error *error) {
    SCOPED_ARENA(arena);
    Text text;
    return body_text(body, limit, &arena, &text, error) ? lenient_json_parse(text, NULL, error) : NULL;
}
