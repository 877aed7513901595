/* What a source defines at file scope, found from its tokens alone. It is a good guess and no parse: it picks
 * entries and joins blocks, and never by itself makes a response wrong in a way that the compiler would not.
 */
#pragma once

#include "validator/source/outline/code.h"

typedef enum {
    ITEM_DECLARATION, /* A variable, a type or an alias. */
    ITEM_PROTOTYPE,
    ITEM_HOST_FUNCTION,
    ITEM_DEVICE_FUNCTION,
    ITEM_KERNEL,
    ITEM_STATEMENT, /* Belongs inside a function. */
} ItemKind;

typedef struct {
    ItemKind kind;
    Text name;         /* Empty when it has none. */
    const char *scope; /* "outer::inner::", or "". */
    int line;
    Span span;
    Span template_parameters, head, parameters, body; /* Of a function; the head precedes its name. */
    bool launches;                                    /* A kernel, itself or through what it names. */
    bool is_used;                                     /* Named by a function other than itself and main. */
} Item;

typedef struct {
    Code code;
    Item *items;
    size_t count;
    Names defined;  /* At file scope, with macros and without prototypes. Each to 1 + its last item, or 0. */
    Names declared; /* Anywhere: also parameters, members and locals. 1 for a name with a prototype. */
} Outline;

Outline outline_source(Arena *arena, Text source);

/* The last item of this kind and name, or NULL. */
const Item *outline_find(const Outline *outline, ItemKind kind, Text name);
size_t outline_count(const Outline *outline, ItemKind kind);

bool item_is_function(const Item *item);

/* Whether the identifier is being declared, as in `int x` and `float *x`. */
bool outline_declares_at(const Code *code, size_t index);

/* The index after the template arguments or parameters whose < is at `open`; at most `end`. */
size_t outline_after_angles(const Code *code, size_t open, size_t end);
