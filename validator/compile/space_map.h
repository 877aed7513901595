/* A rough map of a source, from its tokens alone: its functions and variables, and which code is the host's
 * and which the device's. NVRTC sees all of it as device code, so this is the only record of the difference.
 * What a macro declares is not seen. */
#pragma once

#include "validator/source/lexer.h"

typedef enum {
    SPACE_NONE = 0, /* Outside every function. */
    SPACE_HOST = 1,
    SPACE_DEVICE = 2,
    SPACE_BOTH = SPACE_HOST | SPACE_DEVICE,
} Space;

typedef enum {
    DECLARED_FUNCTION,
    DECLARED_KERNEL,
    DECLARED_VARIABLE,
    DECLARED_CONSTANT, /* Device code may use its value, but not its address. */
} DeclarationKind;

/* Places are indexes of tokens. */
typedef struct {
    DeclarationKind kind;
    Space usable_in;  /* SPACE_BOTH for a constexpr function, and for a variable of the device. */
    bool is_template; /* Or in one. */
    size_t start;     /* After any template head. */
    size_t name;
    size_t end;
} Declaration;

typedef struct {
    Declaration *declarations; /* Those outside functions, in order. */
    size_t declaration_count;
    unsigned char *spaces; /* The Space that each token lies in. */
    bool *is_space_mark;   /* For each token: __host__, __device__, or a macro that holds one. */
    bool is_complete;      /* False when brackets do not pair up, as when #if branches share one. */
} SpaceMap;

SpaceMap space_map_of(Arena *arena, const Tokens *tokens);

/* The token after the template arguments that open at `open`, or `open` when none do. */
size_t skip_template_arguments(const Tokens *tokens, size_t open);

/* Whether the token starts the directive #NAME. */
bool starts_directive(const Token *token, const char *name);

/* The token after the directive that `at` lies in. */
size_t directive_end(const Tokens *tokens, size_t at);
