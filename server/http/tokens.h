/* Bearer tokens. The file has a line "SCOPE SHA256 NAME" for each, and is read again when it changes. Any
 * thread may use a Tokens. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Each includes those before it. */
typedef enum {
    ACCESS_NONE,
    ACCESS_READ,
    ACCESS_SUBMIT,
    ACCESS_ADMIN,
} Access;

typedef struct Tokens Tokens;

Tokens *tokens_open(const char *path, Error *error);
void tokens_free(Tokens *tokens);

/* Takes the same time whichever token matches. A file that has become unreadable lets nobody in. */
Access tokens_access(Tokens *tokens, Text token);

/* Adds a new token to the file, and gives it. */
const char *tokens_add(Arena *arena, const char *path, const char *scope, const char *name, Error *error);

const char *access_name(Access access);
