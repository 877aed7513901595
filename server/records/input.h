/* The bytes of a file or a request's body, as a stream in which compression is undone. It reads no further
 * than it is asked to, so a pipe is answered line by line. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

typedef struct Input Input;
struct Input {
    Text window;  /* Read and not yet taken. */
    int64_t line; /* Of the next byte, from 1. */
    bool failed;  /* The stream ended early, and `error` says why. */
    Error error;
    /* The rest is private. */
    bool (*fill)(Input *input); /* Appends to `storage`; false at the end. */
    void (*release)(void *decoder);
    void *decoder;
    Input *encoded;
    int descriptor;
    Buffer storage;
    uint64_t room; /* How many more bytes may be produced. */
    bool ended;
};

/* Both borrow their source, and fail past `limit` decompressed bytes. */
Input *input_of_descriptor(int descriptor, uint64_t limit);
Input *input_of_text(Text text, uint64_t limit);
void input_free(Input *input);

/* Takes an input, and gives its text in UTF-8. A byte-order mark says what it is in, or else `encoding`,
 * which is a name of iconv's or NULL for UTF-8. UTF-8 is not checked here, so that a bad byte costs only its
 * line. */
Input *input_as_text(Input *input, const char *encoding);

/* The whole text of a file that is not read piece by piece. It is followed by a NUL. */
bool input_read_file(Arena *arena, const char *path, size_t limit, Text *text, Error *error);

/* The window, after it has grown to at least `size` bytes or the stream has ended. */
Text input_look(Input *input, size_t size);

/* The next byte, or EOF. */
static inline int input_peek(Input *input) {
    return input->window.size > 0 || input_look(input, 1).size > 0 ? (unsigned char)*input->window.data : EOF;
}

static inline int input_take(Input *input) {
    int byte = input_peek(input);
    if (byte != EOF) {
        input->window = (Text){input->window.data + 1, input->window.size - 1};
        input->line += byte == '\n';
    }
    return byte;
}

/* Takes bytes up to either stop, a newline or the window's end. Valid until the next call. */
Text input_take_run(Input *input, char stop, char other_stop);

/* Takes the whole window, without counting its lines. Empty at the end. */
Text input_take_window(Input *input);

/* Takes a UTF-8 byte-order mark if one is next: files that were joined have them in the middle. */
bool input_skip_mark(Input *input);
