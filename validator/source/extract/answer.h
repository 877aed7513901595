/* The part of a response that is its answer, as plain text: without the model's reasoning, without a wrapping
 * of JSON or of escapes, and with "\n" for every line end. */
#pragma once

#include "base/arena.h"

typedef struct {
    Text text;
    bool follows_reasoning;
    bool stops_in_reasoning; /* The response ends before its answer begins. */
    bool was_escaped;
} Answer;

Answer answer_of(Arena *arena, Text response);
