/* The part of a response that is its answer, as plain text: without the model's reasoning, without a wrapping
 * of JSON or of escapes, and with "\n" for every line end.
 *
 * The tags and tokens of chat templates are data, in validator/data/chat_tokens.json:
 *
 *     reasoning_starts   open reasoning at the start of a line, or at the end of the prompt
 *     reasoning_words    open it as the very first word, where a decoder has skipped the tokens around them
 *     answer_starts      close it: the answer is what follows the last one
 *     ends               may follow the answer, as may any token between a pair of `end_brackets` */
#pragma once

#include "base/arena.h"

typedef struct {
    Text text;
    bool follows_reasoning;
    bool stops_in_reasoning; /* The response ends before its answer begins. */
    bool was_escaped;
} Answer;

Answer answer_of(Arena *arena, Text response);

/* The response, after the tag with which a chat template opened its reasoning at the end of the prompt. */
Text answer_whole_turn(Arena *arena, Text prompt, Text response);
